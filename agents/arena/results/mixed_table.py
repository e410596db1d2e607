"""A finished table of different agents gives its results by agent and by partnership."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agents.arena.results.base import BaseResults, Leads
from agents.arena.results.judged import by_side, judged_columns, judged_estimates, judged_samples
from agents.arena.results.matchups import (
    dealers_in,
    estimates,
    name_array,
    play_totals,
    splits,
    win_shares,
)
from agents.arena.results.model import Difference, Forfeit, Standing
from agents.arena.run.counting import EPISODE, FORFEITS_NAMED, BlockResult
from agents.arena.run.judging import JUDGED
from agents.arena.run.schedule import AnyBlock, SeatedBlock, Seating
from agents.arena.run.stopping import JUDGED_MEASURES
from agents.arena.run.transcripts import total_usage
from agents.players.entrants import Competitor
from rummy_env import Setup
from rummy_env.jit import Array
from rummy_env.lowlevel import spec_of

_Positions = tuple[Array, ...]
"""Two arrays of equal length give the seating and the seat of each position."""


class Table(BaseResults):
    """`evaluate_table` returns this finished mixed table. Print it to see its figures."""

    def __init__(
        self,
        setup: Setup,
        competitors: Sequence[Competitor],
        seed: int,
        seatings: Sequence[Seating],
        blocks: Mapping[SeatedBlock, BlockResult],
    ) -> None:
        super().__init__(setup, competitors, seed)
        self.deals: int = max(block.stop for block in blocks)
        """This many deals were played, each in every one of the `seatings`."""
        self.seatings = [
            tuple(competitors[player].name for player in seating) for seating in seatings
        ]
        """Each seating lists the agents' names by seat."""
        self._players, self._blocks = np.array(seatings), blocks
        self._positions = [np.nonzero(self._players == each) for each in range(len(competitors))]
        episodes = np.empty((len(seatings), setup.sides, self.deals), EPISODE)
        for block, played in blocks.items():
            own = played.episodes.reshape(setup.sides, -1)
            episodes[block.number % len(seatings), :, block.start : block.stop] = own
        wins = win_shares(episodes["won"], episodes["winners"], setup.sides)
        self._scores = {"points": episodes["points"], "win_rate": wins}
        """These arrays are indexed by seating, side and deal."""
        self._forfeiters = episodes["forfeiter"][:, 0]

    @functools.cached_property
    def _judged(self) -> Array:
        """These records are indexed by seating, deal and seat."""
        judged = np.empty((len(self.seatings), self.deals, self.setup.players), JUDGED)
        for block, played in self._blocks.items():
            judged[block.number % len(self.seatings), block.start : block.stop] = played.judged
        return judged

    def _scores_at(self, positions: _Positions, measure: str) -> Array:
        seatings, seats = positions
        return self._scores[measure][seatings, seats % self.setup.sides]

    def _means(self, positions: _Positions, measure: str, are_sides: bool = False) -> Array:
        """Return each deal's mean over the positions."""
        if measure not in JUDGED_MEASURES:
            return self._scores_at(positions, measure).mean(axis=0)
        judged = by_side(self._judged, self.setup.sides) if are_sides else self._judged
        points = self._scores_at(positions, "points")
        return judged_samples(measure, points, judged[positions[0], :, positions[1]])

    def _played(self) -> dict[AnyBlock, BlockResult]:
        return dict(self._blocks.items())

    def _samples(self, measure: str) -> list[Array]:
        return [self._means(positions, measure) for positions in self._positions]

    def _estimates(self, positions: _Positions, are_sides: bool = False) -> dict[str, Any]:
        points, wins = self._means(positions, "points"), self._means(positions, "win_rate")
        # An agent that has the table to itself wins what it loses.
        typical = spec_of(self.setup).typical_points if len(self._competitors) > 1 else 0
        found = {"n": len(positions[0]) * self.deals} | estimates(points, wins, typical)
        if self.judge:
            found |= judged_estimates(lambda name: self._means(positions, name, are_sides), typical)
        return found

    def _splits(self, positions: _Positions) -> dict[str, Any]:
        """An agent takes every seat equally often."""
        by_seat = positions[1].argsort(kind="stable").reshape(self.setup.players, -1)
        points, wins = (
            self._scores_at(positions, measure)[by_seat].mean(axis=1)
            for measure in ("points", "win_rate")
        )
        return splits(self.setup, points, wins, dealers_in(self._blocks), by_seat.shape[1])

    @functools.cached_property
    def standings(self) -> list[Standing]:
        """Each different agent has one standing, in the order of entry."""
        return [
            Standing(
                name=competitor.name,
                **self._estimates(self._positions[player]),
                **self._splits(self._positions[player]),
                seats=int(np.count_nonzero(self._players[0] == player)),
                version=competitor.version,
                search_version=competitor.search_version,
                forfeits=int(np.count_nonzero(self._forfeiters == player)),
                first_forfeits=self._first_forfeits(player),
                **total_usage(played.usage_of(player) for played in self._blocks.values()),
            )
            for player, competitor in enumerate(self._competitors)
        ]

    @functools.cached_property
    def partnerships(self) -> list[Standing]:
        """Each set of agents who were partners has one standing. Most games have no partners."""
        sides = self.setup.sides
        if sides == self.setup.players:
            return []
        positions: dict[Seating, list[tuple[int, int]]] = {}
        for seating, side in np.ndindex(len(self._players), sides):
            partners = tuple(sorted(self._players[seating, side::sides].tolist()))
            positions.setdefault(partners, []).append((seating, side))
        standings = []
        for partners, own in sorted(positions.items()):
            names = [self._competitors[player].name for player in partners]
            figures = self._estimates(tuple(np.transpose(own)), are_sides=True)
            standings.append(Standing(name=" + ".join(map(str, names)), partners=names, **figures))
        return standings

    def _first_forfeits(self, player: int) -> list[Forfeit]:
        found = sorted(
            (deal, block.number % len(self.seatings), side, error)
            for block, played in self._blocks.items()
            for deal, side, offender, error in played.forfeits
            if offender == player
        )
        return [
            Forfeit(seed=self.seed, deal=deal, seating=[*self.seatings[at]], side=side, error=error)
            for deal, at, side, error in found[:FORFEITS_NAMED]
        ]

    def difference(self, agent: str, other: str, *, measure: str = "points") -> Difference:
        """Return the lead of one agent over another, paired by deal, with its interval and p-value.

        Args:
            agent: Name the first agent as the `standings` do.
            other: Name the agent whose figure is subtracted.
            measure: Compare by "points" or "win_rate", or with a judge also by "adjusted_points"
                or "points_lost".
        """
        return self._difference(agent, other, measure, None)

    def _largest_score(self) -> float:
        return float(np.abs(self._scores["points"]).max())

    def _leads(self, agent: int, other: int, against: int | None, measure: str) -> Leads:
        samples = self._samples(measure)
        return samples[agent] - samples[other], []

    def outcomes(self) -> dict[str, Array]:
        """Return arrays with a row for each deal, seating and seat, in that order.

        The keys are `deal`, `seating` (an index into `seatings`), `seat`, `side`, `agent`,
        `points`, `win` (its side's share of the win), `forfeiter` (a name, or "") and `dealer` (of
        the first hand). A judge adds `adjusted_points`, and the seat's `points_lost` in so many
        `hands`. Only different deals are independent samples.
        """
        deal, seating, seat = np.indices((self.deals, *self._players.shape)).reshape(3, -1)
        side = seat % self.setup.sides
        names = name_array([*(each.name for each in self._competitors), ""])  # NOBODY is -1.
        return {
            **{"deal": deal, "seating": seating, "seat": seat, "side": side},
            "agent": names[self._players[seating, seat]],
            "points": self._scores["points"][seating, side, deal],
            "win": self._scores["win_rate"][seating, side, deal],
            "forfeiter": names[self._forfeiters[seating, deal]],
            "dealer": dealers_in(self._blocks)[deal],
            **(self._judged_columns() if self.judge else {}),
        }

    def _judged_columns(self) -> dict[str, Array]:
        columns: dict[str, Array] = {}
        for seatings, seats in self._positions:
            points = self._scores_at((seatings, seats), "points")
            for name, own in judged_columns(points, self._judged[seatings, :, seats]).items():
                if name not in columns:
                    columns[name] = np.empty((self.deals, *self._players.shape), own.dtype)
                columns[name][:, seatings, seats] = own.T
        return {name: column.ravel() for name, column in columns.items()}

    def _own_fields(self, with_actions: bool) -> dict[str, Any]:
        return {
            "kind": "table",
            "agents": self.standings,
            "partnerships": self.partnerships,
            **self._all_differences(),
            "deals": self.deals,
            "seatings": list(map(list, self.seatings)),
            **play_totals(self.setup, self._blocks.values(), self._forfeiters),
        }
