"""From a pair's blocks to its figures."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.arena.entrants import Team
from agents.arena.results.outcomes import Columns, as_names
from agents.arena.run.play import EPISODE, WORST_NAMED, Job, Outcome
from agents.arena.run.schedule import AGENT, Block
from agents.arena.stats.intervals import mean_interval, rate_interval
from rummy_env import Setup
from rummy_env.jit import Array
from rummy_env.lowlevel import NOBODY, generators, spec_of

_MAX_BINS = 30


@dataclass(frozen=True)
class Result:
    """How `agent` did in one seat, or partnership, against `opponent` in all the others."""

    agent: str
    opponent: str
    n: int
    """Hands or matches played."""
    win_rate: float
    """Its share of the wins. Winners split one, and all sides split a draw; par is 1 / sides."""
    win_rate_ci: tuple[float, float]
    mean_points: float
    """The mean zero-sum reward, in points, for a hand or a match."""
    mean_points_ci: tuple[float, float]
    hands: int
    end_reasons: dict[str, float]
    """The share of hands that ended in each way."""
    stall_rate: float
    """The share of hands that a rule against endless play had to stop."""
    truncated_rate: float
    """The share of matches cut off at `max_hands`."""
    histogram: dict[str, list[float]]
    """The `edges` and `counts` of the agent's points an episode."""
    forfeits: int
    """Episodes that the agent lost by raising an error or breaking the rules."""
    worst: list[dict[str, Any]]
    """The `deal`, `side` and `points` of the agent's worst episodes, and the `error` of one that
    it forfeited."""
    no_winner_rate: float = 0.0
    """The share of hands that nobody won."""
    version: int | None = None
    """Of a baseline, `ppo` or `search`; and so is `opponent_version`."""
    opponent_version: int | None = None
    met_in_training: bool = False
    """Whether the agent's network, or one that it started from, had this one of our agents as an
    opponent or a teacher. That is read from the configs of their run folders."""


class Meeting:
    """All that one team played against another, as the first saw it."""

    def __init__(
        self,
        setup: Setup,
        team: Team,
        rivals: Team,
        outcomes: Mapping[Block, Outcome],
        role: int = AGENT,
    ) -> None:
        """With two sides, the role RIVAL reads the same blocks from across the table."""
        self.setup, self.team, self.rivals = setup, team, rivals
        self.outcomes, self.role = outcomes, role
        deals = max(block.stop for block in outcomes)
        shape = (len(team.members), len(rivals.members), setup.sides, deals)
        # Copying records as bytes is many times faster than field by field.
        plain = np.empty(shape, f"V{EPISODE.itemsize}")
        for block, outcome in outcomes.items():
            plain[self._place_of(block)][block.start : block.stop] = outcome.episodes.view(
                plain.dtype
            )
        episodes = plain.view(EPISODE)
        self._winners, self._forfeiters = episodes["winners"].copy(), episodes["forfeiter"].copy()
        self._is_draw, won = self._winners == 0, episodes["won"].copy()
        self.each_points = episodes["points"] * (1 if role == AGENT else -1) + 0.0
        """By member, rival, side and deal."""
        self._won = won if role == AGENT else self._winners > won

    def members_in(self, block: Block) -> tuple[int, int]:
        one, other = block.agent[1], block.rival[1]
        return (one, other) if self.role == AGENT else (other, one)

    def _place_of(self, block: Block) -> tuple[int, int, int]:
        """The member, the rival and the member's side."""
        return *self.members_in(block), block.side if self.role == AGENT else 1 - block.side

    @property
    def points(self) -> Array:
        """Means over the rotations, by member, rival and deal; so are `wins`."""
        return self.each_points.mean(axis=2)

    @property
    def wins(self) -> Array:
        return self.each_win.mean(axis=2)

    @property
    def each_win(self) -> Array:
        return win_shares(self._won, self._winners, self.setup.sides)

    def samples(self, measure: str) -> Array:
        return self.wins if measure == "win_rate" else self.points

    def columns(self) -> Columns:
        """A row for each member, rival, deal and side, in that order."""
        members, rivals, sides, deals = self.each_points.shape
        member, rival, deal, side = np.indices((members, rivals, deals, sides)).reshape(4, -1)
        places, names = (member, rival, side, deal), [self.team.name, self.rivals.name]
        by_role = names if self.role == AGENT else names[::-1]

        def members_of(team: Team) -> Array:
            return as_names(each.name if team.is_group else "" for each in team.members)

        return {
            "deal": deal,
            "side": side,
            "agent": as_names([self.team.name]).repeat(len(deal)),
            "opponent": as_names([self.rivals.name]).repeat(len(deal)),
            "member": members_of(self.team)[member],
            "opponent_member": members_of(self.rivals)[rival],
            "points": self.each_points[places],
            "win": self.each_win[places],
            "forfeiter": as_names([*by_role, ""])[self._forfeiters[places]],  # NOBODY is -1.
        }

    @property
    def typical_points(self) -> int:
        """What a deal not yet seen could be worth. Against itself, an agent's deals may cancel."""
        return 0 if self.team.name == self.rivals.name else spec_of(self.setup).typical_points

    @property
    def endings(self) -> dict[str, int]:
        return count_endings(self.setup, self.outcomes.values(), self._forfeiters)

    def _unwon_hands(self) -> int:
        if self.setup.episode == "hand":
            return int(np.count_nonzero(self._is_draw))
        return sum(outcome.unwon_hands for outcome in self.outcomes.values())

    def forfeits_by(self, role: int) -> int:
        return int(np.count_nonzero(self._forfeiters == role))

    def result(self) -> Result:
        endings, wins, points = self.endings, self.wins, self.points
        hands, episodes = sum(endings.values()), self.each_points.size
        shares = {reason: count / hands for reason, count in endings.items()}
        return Result(
            agent=self.team.name,
            opponent=self.rivals.name,
            n=episodes,
            win_rate=float(wins.mean()),
            win_rate_ci=rate_interval(wins),
            mean_points=float(points.mean()),
            mean_points_ci=mean_interval(points, self.typical_points),
            hands=hands,
            end_reasons=shares,
            stall_rate=sum(shares[reason] for reason in spec_of(self.setup).stall_reasons),
            truncated_rate=sum(outcome.truncated for outcome in self.outcomes.values()) / episodes,
            histogram=_histogram(self.each_points.ravel()),
            forfeits=self.forfeits_by(self.role),
            worst=self._worst(),
            no_winner_rate=self._unwon_hands() / hands,
            version=self.team.version,
            opponent_version=self.rivals.version,
            met_in_training=any(
                member.has_met(rival, self.setup)
                for member in self.team.members
                for rival in self.rivals.members
            ),
        )

    def _worst_places(self) -> Iterator[tuple[int, ...]]:
        points = self.each_points.copy()
        for _ in range(WORST_NAMED):
            place = tuple(map(int, np.unravel_index(points.argmin(), points.shape)))
            yield place
            points[place] = np.inf

    def _worst(self) -> list[dict[str, Any]]:
        worst = []
        for member, rival, side, deal in self._worst_places():
            points = float(self.each_points[member, rival, side, deal])
            episode = {"deal": deal, "side": side, "points": points} | self.named(member, rival)
            # Forfeits tie, and ties go by deal, so a worst one is among its block's first.
            for forfeit in self.outcomes[self._block_of(member, rival, side, deal)].forfeits:
                if (forfeit.deal, forfeit.role) == (deal, self.role):
                    episode["error"] = forfeit.error
            worst.append(episode)
        return worst

    def _block_of(self, member: int, rival: int, side: int, deal: int) -> Block:
        return next(
            block
            for block in self.outcomes
            if self._place_of(block) == (member, rival, side) and block.start <= deal < block.stop
        )

    def worst_actions(self, seed: int) -> Iterator[list[int]]:
        """What was played in each of the result's `worst`."""
        for member, rival, side, deal in self._worst_places():
            block = self._block_of(member, rival, side, deal)
            if kept := self.outcomes[block].worst_actions:
                yield dict(kept)[deal]
                continue
            both = [self.team.members[member], self.rivals.members[rival]]
            job = Job(self.setup, block, seed, generators(seed, block.stop)[block.start :])
            yield job.actions_in(deal, both if self.role == AGENT else both[::-1])

    def named(self, member: int, rival: int) -> dict[str, Any]:
        """Which members of groups met."""
        both = [("member", self.team, member), ("opponent_member", self.rivals, rival)]
        return {key: team.members[place].name for key, team, place in both if team.is_group}


def win_shares(won: Array, winners: Array, sides: int) -> Array:
    """One win split among the winners, or among all after a draw. Equals get 1 / sides."""
    return np.where(winners == 0, 1 / sides, won / np.maximum(winners, 1))


def count_endings(setup: Setup, outcomes: Iterable[Outcome], forfeiters: Array) -> dict[str, int]:
    """Hands by how they ended."""
    counts = np.sum([outcome.endings for outcome in outcomes], axis=(0, 1))
    endings = dict(zip(spec_of(setup).end_reasons, counts[1:].tolist(), strict=True))
    forfeited = int(np.count_nonzero(forfeiters != NOBODY))
    return endings | ({"forfeit": forfeited} if forfeited else {})


def _histogram(points: Array) -> dict[str, list[float]]:
    """Every bin holds as many whole scores, so that none stands out by that alone."""
    low = math.floor(points.min()) - 0.5
    width = math.ceil((points.max() - low + 0.5) / _MAX_BINS)
    counts = np.bincount(((points - low) / width).astype(np.int64))
    return {"edges": (low + width * np.arange(len(counts) + 1)).tolist(), "counts": counts.tolist()}
