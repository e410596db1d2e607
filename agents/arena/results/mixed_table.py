"""A finished table of different agents: its results by agent and by partnership."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.arena.entrants import Team
from agents.arena.results.finished import Difference, Finished, Leads, every_difference
from agents.arena.results.matchups import count_endings, win_shares
from agents.arena.results.outcomes import Columns, as_names
from agents.arena.results.tables import mixed_tables
from agents.arena.run.play import EPISODE, FORFEITS_NAMED, Outcome
from agents.arena.run.schedule import SeatedBlock
from agents.arena.run.seatings import Seating
from agents.arena.stats.intervals import mean_interval, rate_interval
from rummy_env import Setup
from rummy_env.jit import Array
from rummy_env.lowlevel import spec_of

FORMAT = 1


@dataclass(frozen=True)
class Score:
    """How one agent, or one partnership, did at a table."""

    name: str
    n: int
    """Hands or matches played, counted once for each seat or partnership that it held."""
    win_rate: float
    """Its side's share of the wins. Par is 1 / sides."""
    win_rate_ci: tuple[float, float]
    mean_points: float
    """Its side's mean zero-sum reward, in points, for a hand or a match."""
    mean_points_ci: tuple[float, float]


@dataclass(frozen=True)
class AgentScore(Score):
    """How one agent did at a table, over all its seats and partners."""

    seats: int
    """How many seats it holds at a time."""
    version: int | None
    """Of a baseline, `ppo` or `search`."""
    forfeits: int
    first_forfeits: list[dict[str, Any]]
    """Up to five, each with `seed`, `deal`, `seating`, `side` and `error`."""


@dataclass(frozen=True)
class PartnershipScore(Score):
    """How some agents did as partners, against the rest of the table."""

    partners: list[str]


class Table(Finished):
    """What `evaluate_table` returns. `str` gives its figures as text."""

    def __init__(
        self,
        setup: Setup,
        teams: Sequence[Team],
        seed: int,
        seatings: Sequence[Seating],
        played: Mapping[SeatedBlock, Outcome],
    ) -> None:
        super().__init__(setup, teams, seed)
        self.deals: int = max(block.stop for block in played)
        """How many were played, each in every one of the `seatings`."""
        self.seatings = [tuple(teams[player].name for player in seating) for seating in seatings]
        """The agents' names by seat, for each seating."""
        self._players, self._played = np.array(seatings), played
        episodes = np.empty((len(seatings), setup.sides, self.deals), EPISODE)
        for block, outcome in played.items():
            by_side = outcome.episodes.reshape(setup.sides, -1)
            episodes[block.number % len(seatings), :, block.start : block.stop] = by_side
        wins = win_shares(episodes["won"], episodes["winners"], setup.sides)
        self._each = {"points": episodes["points"], "win_rate": wins}
        """By seating, side and deal."""
        self._forfeiters = episodes["forfeiter"][:, 0]

    def _samples(self, places: tuple[Array, ...], measure: str) -> Array:
        """Each deal's mean over some `places`, which are seatings and seats."""
        seatings, seats = places
        return self._each[measure][seatings, seats % self.setup.sides].mean(axis=0)

    def _places_of(self, player: int) -> tuple[Array, ...]:
        return np.nonzero(self._players == player)

    def _score(self, places: tuple[Array, ...]) -> dict[str, Any]:
        points, wins = (self._samples(places, measure) for measure in ("points", "win_rate"))
        # An agent that has the table to itself wins what it loses.
        typical = spec_of(self.setup).typical_points if len(self._teams) > 1 else 0
        return {
            "n": len(places[0]) * self.deals,
            "win_rate": float(wins.mean()),
            "win_rate_ci": rate_interval(wins),
            "mean_points": float(points.mean()),
            "mean_points_ci": mean_interval(points, typical),
        }

    @functools.cached_property
    def standings(self) -> list[AgentScore]:
        """One for each different agent, in the order of entry."""
        return [
            AgentScore(
                name=team.name,
                **self._score(self._places_of(player)),
                seats=int(np.count_nonzero(self._players[0] == player)),
                version=team.version,
                forfeits=int(np.count_nonzero(self._forfeiters == player)),
                first_forfeits=self._first_forfeits(player),
            )
            for player, team in enumerate(self._teams)
        ]

    @functools.cached_property
    def partnerships(self) -> list[PartnershipScore]:
        """One for each set of agents who were partners; none where each plays for itself."""
        sides = self.setup.sides
        if sides == self.setup.players:
            return []
        places: dict[Seating, list[tuple[int, int]]] = {}
        for number, side in np.ndindex(len(self._players), sides):
            partners = tuple(sorted(self._players[number, side::sides].tolist()))
            places.setdefault(partners, []).append((number, side))
        scores = []
        for partners, own in sorted(places.items()):
            names = [self._teams[player].name for player in partners]
            score = self._score(tuple(np.transpose(own)))
            scores.append(PartnershipScore(" + ".join(map(str, names)), **score, partners=names))
        return scores

    def _first_forfeits(self, player: int) -> list[dict[str, Any]]:
        found = sorted(
            (deal, block.number % len(self.seatings), side, error)
            for block, outcome in self._played.items()
            for deal, side, offender, error in outcome.forfeits
            if offender == player
        )
        return [
            {"seed": self.seed, "deal": deal, "seating": list(self.seatings[number])}
            | {"side": side, "error": error}
            for deal, number, side, error in found[:FORFEITS_NAMED]
        ]

    def difference(self, agent: str, other: str, *, measure: str = "points") -> Difference:
        """The lead of one agent over another, paired by deal, with its interval and p-value.

        Args:
            agent: A name in the `standings`.
            other: Another.
            measure: "points" or "win_rate".
        """
        return self._difference(agent, other, measure, None)

    def _leads(self, agent: int, other: int, against: int | None, measure: str) -> Leads:
        first, second = (self._samples(self._places_of(each), measure) for each in (agent, other))
        return Leads(first - second)

    def outcomes(self) -> Columns:
        """Arrays with a row for each deal, seating and seat, in that order.

        The keys are `deal`, `seating` (a place in `seatings`), `seat`, `side`, `agent`, `points`,
        `win` (its side's share of the win) and `forfeiter` (a name, or ""). Only different deals
        are independent samples.
        """
        deal, seating, seat = np.indices((self.deals, *self._players.shape)).reshape(3, -1)
        side = seat % self.setup.sides
        names = as_names([*(team.name for team in self._teams), ""])  # NOBODY is -1.
        return {
            **{"deal": deal, "seating": seating, "seat": seat, "side": side},
            "agent": names[self._players[seating, seat]],
            "points": self._each["points"][seating, side, deal],
            "win": self._each["win_rate"][seating, side, deal],
            "forfeiter": names[self._forfeiters[seating, deal]],
        }

    def document(self) -> dict[str, Any]:
        """What `--table` with `--json` writes."""
        outcomes, episodes = self._played.values(), self._forfeiters.size
        endings = count_endings(self.setup, outcomes, self._forfeiters)
        hands, stalls = sum(endings.values()), spec_of(self.setup).stall_reasons
        return {
            "format": FORMAT,
            "kind": "table",
            **self._terms(),
            "deals": self.deals,
            "n": episodes,
            "hands": hands,
            "end_reasons": {reason: count / hands for reason, count in endings.items()},
            "stall_rate": sum(endings[reason] for reason in stalls) / hands,
            "truncated_rate": sum(outcome.truncated for outcome in outcomes) / episodes,
            "agents": list(map(dataclasses.asdict, self.standings)),
            "partnerships": list(map(dataclasses.asdict, self.partnerships)),
            "differences": every_difference(self),
            "seatings": list(map(list, self.seatings)),
        }

    def __str__(self) -> str:
        return mixed_tables(self.setup, self.document())


def samples_of(table: Table, measure: str) -> list[Array]:
    """Each agent's mean in each deal."""
    return [table._samples(table._places_of(each), measure) for each in range(len(table._teams))]
