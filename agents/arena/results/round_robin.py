"""A finished round robin gives its results by pair and by agent."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agents.arena.results.base import BaseResults, Leads
from agents.arena.results.judged import is_flawless
from agents.arena.results.matchups import Matchup
from agents.arena.results.model import Difference, Forfeit, Result, Standing
from agents.arena.results.style import style
from agents.arena.run.counting import FORFEITS_NAMED, BlockResult
from agents.arena.run.schedule import AGENT, OPPONENT, AnyBlock, Block
from agents.arena.run.stopping import JUDGED_MEASURES
from agents.arena.run.transcripts import total_usage
from agents.arena.stats.ratings import ratings
from agents.intervals import pooled_interval
from agents.players.entrants import Competitor
from rummy_env import Setup
from rummy_env.jit import Array


def _pooled(matchups: Sequence[Matchup], measure: str, name: str) -> dict[str, Any]:
    """Return a competitor's mean over its opponents, and its interval, as the fields `name`."""
    samples = [matchup.samples(measure) for matchup in matchups]
    typical = 0 if is_flawless(measure, samples) else max(m.typical_points for m in matchups)
    interval = pooled_interval(samples, typical, has_heavy_tails=measure in JUDGED_MEASURES)
    return {name: float(np.mean([each.mean() for each in samples])), f"{name}_ci": interval}


class Tournament(BaseResults):
    """`tournament` returns this finished round robin. Print it to see its tables."""

    def __init__(
        self,
        setup: Setup,
        competitors: Sequence[Competitor],
        seed: int,
        blocks: Mapping[tuple[int, int], Mapping[Block, BlockResult]],
    ) -> None:
        super().__init__(setup, competitors, seed)
        self.suite: str | None = None
        self._pairs = list(blocks)
        matchups = {}
        for (first, second), own in blocks.items():
            competitor, opponent = competitors[first], competitors[second]
            matchups[first, second] = Matchup(setup, competitor, opponent, own)
            if setup.sides == 2:
                matchups[second, first] = Matchup(setup, opponent, competitor, own, OPPONENT)
        self._matchups = dict(sorted(matchups.items()))

    @functools.cached_property
    def results(self) -> list[Result]:
        """Each ordered pair of agents has one result."""
        return [matchup.result() for matchup in self._matchups.values()]

    @functools.cached_property
    def standings(self) -> list[Standing]:
        """Each agent or group has one standing, in the order of entry."""
        wins = {pair: self._matchups[pair].samples("win_rate") for pair in self._pairs}
        standings = []
        for index, (rating, interval) in enumerate(ratings(wins, self.setup.sides)):
            competitor = self._competitors[index]
            own = [matchup for pair, matchup in self._matchups.items() if pair[0] == index]
            forfeits, first_forfeits = self._forfeits(index)
            figures = _pooled(own, "points", "mean_points")
            for measure in JUDGED_MEASURES if self.judge else ():
                figures |= _pooled(own, measure, measure)
            names = [member.name for member in competitor.members]
            versions = [member.version for member in competitor.members]
            standings.append(
                Standing(
                    name=competitor.name,
                    members=names if competitor.is_group else None,
                    **figures,
                    rating=rating,
                    rating_ci=interval,
                    version=competitor.version,
                    search_version=competitor.search_version,
                    member_versions=versions if competitor.is_group else None,
                    forfeits=forfeits,
                    first_forfeits=first_forfeits,
                    style=style(self.setup, competitor, own),
                    **self._usage(index),
                )
            )
        return standings

    def payoffs(self) -> Array:
        """Return the mean points of each agent against each opponent, as [agent, opponent].

        The agents are in the order of entry, as in `standings`. The diagonal is 0, which is what
        an agent can expect against itself.
        """
        payoffs = np.zeros((len(self._competitors),) * 2)
        for pair, matchup in self._matchups.items():
            payoffs[pair] = matchup.samples("points").mean()
        return payoffs

    def _usage(self, competitor: int) -> dict[str, Any]:
        """Count the calls of a competitor's language model in either role."""
        return total_usage(
            played.usage_of(pair.index(competitor))
            for pair in self._pairs
            if competitor in pair
            for played in self._matchups[pair].blocks.values()
        )

    def _forfeits(self, competitor: int) -> tuple[int, list[Forfeit]]:
        """Count a competitor's forfeits in either role, and list the first few."""
        count, listed = 0, list[Forfeit]()
        for pair in self._pairs:
            if competitor in pair:
                role = AGENT if pair[0] == competitor else OPPONENT
                count += self._matchups[pair].forfeits_by(role)
                listed += self._matchups[pair].first_forfeits(role, self.seed)
        return count, sorted(listed, key=lambda forfeit: forfeit["deal"])[:FORFEITS_NAMED]

    def difference(
        self, agent: str, other: str, *, measure: str = "points", against: str | None = None
    ) -> Difference:
        """Return the lead of one agent over another, paired by deal, with its interval and p-value.

        Args:
            agent: Name the first agent as the `standings` do.
            other: Name the agent whose figure is subtracted.
            measure: Compare by "points" or "win_rate", or with a judge also by "adjusted_points"
                or "points_lost".
            against: Compare only their play against this third agent. Otherwise each has its mean
                over all its opponents, the other included, as in the standings.
        """
        return self._difference(agent, other, measure, against)

    def _played(self) -> dict[AnyBlock, BlockResult]:
        by_pair = (self._matchups[pair].blocks for pair in self._pairs)
        return {block: played for own in by_pair for block, played in own.items()}

    def _samples(self, measure: str) -> list[Array]:
        # The members are averaged, since more deals would not narrow the spread within a group.
        pairs = self._matchups if measure == "points_lost" else self._pairs  # The rest mirror.
        return [self._matchups[pair].samples(measure).mean(axis=(0, 1)) for pair in pairs]

    def _largest_score(self) -> float:
        return max(matchup.largest_score() for matchup in self._matchups.values())

    def _leads(self, agent: int, other: int, against: int | None, measure: str) -> Leads:
        by_deal, by_member = [], dict[int, Array]()
        for competitor, sign in [(agent, 1), (other, -1)]:
            everyone = [index for index in range(len(self._competitors)) if index != competitor]
            opponents = everyone if against is None else [against]
            weight = sign / len(opponents)
            for opponent in opponents:
                part = self._matchups[competitor, opponent].samples(measure) * weight
                by_deal.append(part.mean(axis=(0, 1)))
                by_member[competitor] = by_member.get(competitor, 0) + part.mean(axis=1)
                by_member[opponent] = by_member.get(opponent, 0) + part.mean(axis=0)
        return np.sum(by_deal, axis=0), list(by_member.values())

    def outcomes(self) -> dict[str, Array]:
        """Return arrays with a row for each of the `results`, and within it each deal and side.

        The keys are `deal`, `side`, `agent`, `opponent`, `member` and `opponent_member` (of a
        group, or ""), `points`, `win` (the agent's share of it), `forfeiter` (a name, or "") and
        `dealer` (the seat that dealt the first hand). A judge adds `adjusted_points`, and the
        `points_lost` in so many `hands`. Only different deals are independent samples.
        """
        parts = [matchup.columns() for matchup in self._matchups.values()]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    @functools.cached_property
    def _results_with_actions(self) -> list[Result]:
        both = zip(self.results, self._matchups.values(), strict=True)
        return [replace(result, worst=matchup.worst(self.seed)) for result, matchup in both]

    def _own_fields(self, with_actions: bool) -> dict[str, Any]:
        return {
            "suite": self.suite,
            "results": self._results_with_actions if with_actions else self.results,
            "agents": self.standings,
            **self._differences,
        }
