"""This module turns the blocks of deals that a pair of competitors played into a `Result`."""

import functools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np

from agents.arena.results.judged import by_side, judged_columns, judged_estimates, judged_samples
from agents.arena.results.model import Episode, Forfeit, Histogram, Members, Result
from agents.arena.run.counting import EPISODE, WORST_NAMED, BlockResult
from agents.arena.run.judging import JUDGED
from agents.arena.run.play import Job
from agents.arena.run.schedule import AGENT, OPPONENT, Block
from agents.arena.run.stopping import JUDGED_MEASURES
from agents.arena.run.transcripts import total_usage
from agents.intervals import mean_interval, rate_interval
from agents.players.entrants import Competitor, Entrant
from rummy_env import Setup
from rummy_env.jit import Array
from rummy_env.lowlevel import NOBODY, generators, spec_of

_MAX_BINS = 30


class Matchup:
    """A matchup holds all that one competitor played against another, from the first one's side.

    With two sides, the role OPPONENT reads the same blocks from the other side.
    """

    def __init__(
        self,
        setup: Setup,
        competitor: Competitor,
        opponent: Competitor,
        blocks: Mapping[Block, BlockResult],
        role: int = AGENT,
    ) -> None:
        self.setup, self.competitor, self.opponent = setup, competitor, opponent
        self.blocks, self.role = blocks, role
        self._by_role = (competitor, opponent) if role == AGENT else (opponent, competitor)
        self._meetings = len(competitor.members) * len(opponent.members)
        deals = max(block.stop for block in blocks)
        shape = (len(competitor.members), len(opponent.members), setup.sides, deals)
        # Copying records as bytes is many times faster than field by field.
        raw = np.empty(shape, f"V{EPISODE.itemsize}")
        for block, played in blocks.items():
            raw[self._index_of(block)][block.start : block.stop] = played.episodes.view(raw.dtype)
        episodes = raw.view(EPISODE)
        self._winners, self._forfeiters = episodes["winners"].copy(), episodes["forfeiter"].copy()
        won = episodes["won"].copy()
        self._won = won if role == AGENT else self._winners > won
        self._points = episodes["points"] * (1 if role == AGENT else -1) + 0.0  # Never -0.0.
        """These arrays are indexed by member, opponent's member, side and deal."""
        self.is_judged = all(played.judged is not None for played in blocks.values())

    @functools.cached_property
    def _judged(self) -> Array:
        judged = np.empty(self._points.shape, JUDGED)
        for block, played in self.blocks.items():
            index = self._index_of(block)
            own = by_side(cast(Array, played.judged), self.setup.sides)[:, index[2]]
            judged[index][block.start : block.stop] = own
        return judged

    def _index_of(self, block: Block) -> tuple[int, int, int]:
        (_, one), (_, other) = block.members
        return (one, other, block.side) if self.role == AGENT else (other, one, 1 - block.side)

    def _wins(self) -> Array:
        return win_shares(self._won, self._winners, self.setup.sides)

    def samples(self, measure: str) -> Array:
        """Return the means over the sides, by member, opponent's member and deal."""
        if measure in JUDGED_MEASURES:
            return judged_samples(measure, self._points, self._judged)
        return (self._wins() if measure == "win_rate" else self._points).mean(axis=2)

    def largest_score(self) -> float:
        return float(np.abs(self._points).max())

    def columns(self) -> dict[str, Array]:
        """Return a row for each member, opponent's member, deal and side, in that order."""
        members, others, sides, deals = self._points.shape
        member, other, deal, side = np.indices((members, others, deals, sides)).reshape(4, -1)
        index = member, other, side, deal
        forfeiters = name_array([*(each.name for each in self._by_role), ""])  # NOBODY is -1.

        def members_of(competitor: Competitor) -> Array:
            return name_array(m.name if competitor.is_group else "" for m in competitor.members)

        judged = judged_columns(self._points, self._judged) if self.is_judged else {}
        return {
            "deal": deal,
            "side": side,
            "agent": name_array([self.competitor.name]).repeat(len(deal)),
            "opponent": name_array([self.opponent.name]).repeat(len(deal)),
            "member": members_of(self.competitor)[member],
            "opponent_member": members_of(self.opponent)[other],
            "points": self._points[index],
            "win": self._wins()[index],
            "forfeiter": forfeiters[self._forfeiters[index]],
            "dealer": dealers_in(self.blocks)[deal],
            **{name: column[index] for name, column in judged.items()},
        }

    @property
    def typical_points(self) -> int:
        """Return what an unseen deal could be worth. In self-play, a deal's points may cancel."""
        is_self_play = self.competitor.name == self.opponent.name
        return 0 if is_self_play else spec_of(self.setup).typical_points

    @property
    def endings(self) -> dict[str, int]:
        return _count_endings(self.setup, self.blocks.values(), self._forfeiters)

    def _hands_without_winner(self) -> int:
        if self.setup.episode == "hand":
            return int(np.count_nonzero(self._winners == 0))
        return sum(played.unwon_hands for played in self.blocks.values())

    def forfeits_by(self, role: int) -> int:
        return int(np.count_nonzero(self._forfeiters == role))

    def result(self) -> Result:
        totals = play_totals(self.setup, self.blocks.values(), self._forfeiters)
        return Result(
            agent=self.competitor.name,
            opponent=self.opponent.name,
            **estimates(self.samples("points"), self.samples("win_rate"), self.typical_points),
            **(judged_estimates(self.samples, self.typical_points) if self.is_judged else {}),
            **splits(
                self.setup, self._points, self._wins(), dealers_in(self.blocks), self._meetings
            ),
            **totals,
            **total_usage(played.usage_of(self.role) for played in self.blocks.values()),
            histogram=_histogram(self._points.ravel()),
            forfeits=self.forfeits_by(self.role),
            worst=self.worst(),
            no_winner_rate=self._hands_without_winner() / totals["hands"],
            version=self.competitor.version,
            opponent_version=self.opponent.version,
            met_in_training=any(
                member.has_met(other, self.setup)
                for member in self.competitor.members
                for other in self.opponent.members
            ),
        )

    def worst(self, seed: int | None = None) -> list[Episode]:
        """Return its worst episodes. Given the evaluation's `seed`, add their actions."""
        points, worst = self._points.copy(), []
        for _ in range(WORST_NAMED):
            index = np.unravel_index(points.argmin(), points.shape)
            side, deal = int(index[2]), int(index[3])
            own = (block for block in self.blocks if self._index_of(block) == index[:3])
            block = next(block for block in own if block.start <= deal < block.stop)
            names = self._member_names(block, self.role)
            episode: Episode = {"deal": deal, "side": side, "points": float(points[index]), **names}
            # Forfeits tie, and ties go by deal, so a worst one is among the first of its block.
            for forfeit in self.blocks[block].forfeits:
                if (forfeit.deal, forfeit.role) == (deal, self.role):
                    episode["error"] = forfeit.error
            if seed is not None:  # In JSON, a list would take a line for each action.
                episode["actions"] = " ".join(map(str, self._actions_in(block, deal, seed)))
            worst.append(episode)
            points[index] = np.inf
        return worst

    def _actions_in(self, block: Block, deal: int, seed: int) -> list[int]:
        if logged := self.blocks[block].worst_actions:
            return dict(logged)[deal]
        job = Job(self.setup, block, seed, generators(seed, block.stop)[block.start :])
        return job.actions_in(deal, [self._entrant(block, role) for role in (AGENT, OPPONENT)])

    def _entrant(self, block: Block, role: int) -> Entrant:
        return self._by_role[role].members[block.members[role][1]]

    def first_forfeits(self, role: int, seed: int) -> Iterator[Forfeit]:
        """Yield the first few forfeits that the competitor in this role made in each block."""
        opponent = self._by_role[1 - role].name
        for block, played in self.blocks.items():
            names = self._member_names(block, role)
            for deal, side, offender, error in played.forfeits:
                if offender == role:
                    where: Forfeit = {"seed": seed, "deal": deal, "side": side, "error": error}
                    yield {"opponent": opponent, **where, **names}

    def _member_names(self, block: Block, role: int) -> Members:
        names = Members()
        if self._by_role[role].is_group:
            names["member"] = self._entrant(block, role).name
        if self._by_role[1 - role].is_group:
            names["opponent_member"] = self._entrant(block, 1 - role).name
        return names


def name_array(names: Iterable[object]) -> Array:
    """Return an array of objects, so that a long name is not copied into every row."""
    return np.array(list(map(str, names)), object)


def win_shares(won: Array, winners: Array, sides: int) -> Array:
    """Split one win among the winners, or among all sides after a draw."""
    return np.where(winners == 0, 1 / sides, won / np.maximum(winners, 1))


def estimates(points: Array, wins: Array, typical_points: float) -> dict[str, Any]:
    """Return the win rate and the mean points with their intervals, by the model's field names."""
    return {
        "win_rate": float(wins.mean()),
        "win_rate_ci": rate_interval(wins),
        "mean_points": float(points.mean()),
        "mean_points_ci": mean_interval(points, typical_points),
    }


def dealers_in(blocks: Mapping[Any, BlockResult]) -> Array:
    """Return the seat that dealt first in each deal."""
    dealers = np.empty(max(block.stop for block in blocks), np.int64)
    for block, played in blocks.items():
        dealers[block.start : block.stop] = played.dealers
    return dealers


def splits(setup: Setup, points: Array, wins: Array, dealers: Array, games: int) -> dict[str, Any]:
    """Return `by_seat` and `by_dealer`, from scores whose last axes are the seat and the deal.

    Every deal is played from every seat, so it gives each split one sample, of so many `games`.
    """
    seats, deals, typical = points.shape[-2], len(dealers), spec_of(setup).typical_points
    if points.size == seats * deals:  # Without groups, the intervals are quicker on one axis.
        points, wins = points.reshape(seats, deals), wins.reshape(seats, deals)

    def split(*index: Any) -> dict[str, Any]:
        return {"n": games * deals} | estimates(points[..., *index], wins[..., *index], typical)

    return {
        "by_seat": [split(seat, slice(None)) for seat in range(seats)],
        "by_dealer": [split((dealers + after) % seats, np.arange(deals)) for after in range(seats)],
    }


def play_totals(setup: Setup, blocks: Collection[BlockResult], forfeiters: Array) -> dict[str, Any]:
    """Return how much was played and how it ended. `forfeiters` has an entry for each episode."""
    endings = _count_endings(setup, blocks, forfeiters)
    hands = sum(endings.values())
    return {
        "n": forfeiters.size,
        "hands": hands,
        "end_reasons": {reason: count / hands for reason, count in endings.items()},
        "stall_rate": sum(endings[reason] / hands for reason in spec_of(setup).stall_reasons),
        "truncated_rate": sum(played.truncated for played in blocks) / forfeiters.size,
    }


def _count_endings(
    setup: Setup, blocks: Iterable[BlockResult], forfeiters: Array
) -> dict[str, int]:
    counts = np.sum([played.endings for played in blocks], axis=(0, 1))
    endings = dict(zip(spec_of(setup).end_reasons, counts[1:].tolist(), strict=True))
    forfeited = int(np.count_nonzero(forfeiters != NOBODY))
    return endings | ({"forfeit": forfeited} if forfeited else {})


def _histogram(points: Array) -> Histogram:
    """Give each bin the same number of whole scores, so that no bin stands out by its width."""
    low = math.floor(points.min()) - 0.5
    width = math.ceil((points.max() - low + 0.5) / _MAX_BINS)
    counts = np.bincount(((points - low) / width).astype(np.int64))
    return {"edges": (low + width * np.arange(len(counts) + 1)).tolist(), "counts": counts.tolist()}
