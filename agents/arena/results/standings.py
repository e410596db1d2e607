"""A finished tournament: its results by pair and by agent."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.arena.entrants import Entrant, Team
from agents.arena.results.finished import Difference, Finished, Leads
from agents.arena.results.matchups import Meeting, Result
from agents.arena.results.model import FORMAT
from agents.arena.results.outcomes import Columns
from agents.arena.results.style import style
from agents.arena.results.tables import tables
from agents.arena.run.play import FORFEITS_NAMED, Outcome
from agents.arena.run.schedule import AGENT, RIVAL, Block
from agents.arena.stats.intervals import pooled_interval
from agents.arena.stats.ratings import ratings
from agents.players.network.opinions import NetworkAgent
from rummy_env import Setup
from rummy_env.jit import Array


@dataclass(frozen=True)
class Standing:
    """How one agent, or one group, did in a whole tournament."""

    name: str
    members: list[str] | None
    rating: float
    """Bradley-Terry, on the Elo scale, from wins alone; the tournament's mean is 0."""
    rating_ci: tuple[float, float]
    forfeits: int
    first_forfeits: list[dict[str, Any]]
    style: dict[str, float | None]
    mean_points: float
    """For a hand or a match, over all its opponents. Play by hands is ranked by this."""
    mean_points_ci: tuple[float, float]
    version: int | None
    """Of a baseline, `ppo` or `search`; a group has `member_versions`."""
    member_versions: list[int | None] | None


class Tournament(Finished):
    """What `tournament` returns. `str` gives its tables."""

    def __init__(
        self,
        setup: Setup,
        teams: Sequence[Team],
        seed: int,
        outcomes: Mapping[tuple[int, int], Mapping[Block, Outcome]],
    ) -> None:
        super().__init__(setup, teams, seed)
        self.suite: str | None = None
        self._played = list(outcomes)
        self._meetings: dict[tuple[int, int], Meeting] = {}
        for (first, second), blocks in outcomes.items():
            team, rivals = teams[first], teams[second]
            self._meetings[first, second] = Meeting(setup, team, rivals, blocks)
            if setup.sides == 2:
                self._meetings[second, first] = Meeting(setup, rivals, team, blocks, RIVAL)

    @functools.cached_property
    def results(self) -> list[Result]:
        """One for each ordered pair."""
        return [self._meetings[pair].result() for pair in sorted(self._meetings)]

    @functools.cached_property
    def standings(self) -> list[Standing]:
        """One for each agent or group, in the order of entry."""
        shares = {pair: self._meetings[pair].wins for pair in self._played}
        standings = []
        for number, (rating, interval) in enumerate(ratings(shares, self.setup.sides)):
            team = self._teams[number]
            own = [meeting for pair, meeting in self._meetings.items() if pair[0] == number]
            forfeits, first_forfeits = self._forfeits(number)
            points = [meeting.points for meeting in own]
            versions = [member.version for member in team.members]
            standings.append(
                Standing(
                    name=team.name,
                    members=[member.name for member in team.members] if team.is_group else None,
                    rating=rating,
                    rating_ci=interval,
                    forfeits=forfeits,
                    first_forfeits=first_forfeits,
                    style=style(self.setup, team, own),
                    mean_points=float(np.mean([each.mean() for each in points])),
                    mean_points_ci=pooled_interval(points, max(m.typical_points for m in own)),
                    version=team.version,
                    member_versions=versions if team.is_group else None,
                )
            )
        return standings

    def _forfeits(self, number: int) -> tuple[int, list[dict[str, Any]]]:
        """Those that it made as another's opponent count too."""
        count, named = 0, list[dict[str, Any]]()
        for pair in self._played:
            if number not in pair:
                continue
            meeting, role = self._meetings[pair], AGENT if pair[0] == number else RIVAL
            own = self._meetings[pair if role == AGENT else (pair[1], pair[0])]
            count += meeting.forfeits_by(role)
            for block, outcome in meeting.outcomes.items():
                members = meeting.members_in(block)[:: 1 if role == AGENT else -1]
                named += [
                    {"opponent": own.rivals.name, "seed": self.seed, "deal": deal, "side": side}
                    | {"error": error, **own.named(*members)}
                    for deal, side, offender, error in outcome.forfeits
                    if offender == role
                ]
        named.sort(key=lambda forfeit: forfeit["deal"])
        return count, named[:FORFEITS_NAMED]

    def difference(
        self, agent: str, other: str, *, measure: str = "points", against: str | None = None
    ) -> Difference:
        """The lead of one agent over another, paired by deal, with its interval and p-value.

        Args:
            agent: A name in the `standings`.
            other: Another.
            measure: "points" or "win_rate".
            against: Compare only their play against this third agent. Otherwise each has its mean
                over all its opponents, the other included, as in the standings.
        """
        return self._difference(agent, other, measure, against)

    def _leads(self, agent: int, other: int, against: int | None, measure: str) -> Leads:
        by_deal, by_member = [], dict[int, Array]()
        for team, sign in [(agent, 1), (other, -1)]:
            everyone = [rival for rival in range(len(self._teams)) if rival != team]
            rivals = everyone if against is None else [against]
            for rival in rivals:
                part = self._meetings[team, rival].samples(measure) * (sign / len(rivals))
                by_deal.append(part.mean(axis=(0, 1)))
                by_member[team] = by_member.get(team, 0) + part.mean(axis=1)
                by_member[rival] = by_member.get(rival, 0) + part.mean(axis=0)
        return Leads(np.sum(by_deal, axis=0), list(by_member.values()))

    def outcomes(self) -> Columns:
        """Arrays with a row for each of the `results`, and within it for each deal and side.

        The keys are `deal`, `side`, `agent`, `opponent`, `member` and `opponent_member` (of a
        group, or ""), `points`, `win` (the agent's share of it) and `forfeiter` (a name, or "").
        Only different deals are independent samples.
        """
        parts = [self._meetings[pair].columns() for pair in sorted(self._meetings)]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    @functools.cached_property
    def _worst_actions(self) -> list[list[list[int]]]:
        """For each of the `worst` of each of the `results`."""
        meetings = (self._meetings[pair] for pair in sorted(self._meetings))
        return [list(meeting.worst_actions(self.seed)) for meeting in meetings]

    def _figures(self) -> Any:
        """The document without its actions, which can take a while to find."""
        return {
            "format": FORMAT,
            **self._terms(suite=self.suite),
            "results": [dataclasses.asdict(result) for result in self.results],
            "agents": [dataclasses.asdict(standing) for standing in self.standings],
        }

    def document(self) -> dict[str, Any]:
        """What `--json` writes."""
        document = self._figures()
        for result, played in zip(document["results"], self._worst_actions, strict=True):
            for episode, actions in zip(result["worst"], played, strict=True):
                episode["actions"] = " ".join(map(str, actions))  # A list takes a line for each.
        return document

    def __str__(self) -> str:
        return tables(self._figures())


def samples_by_pair(done: Tournament, measure: str) -> list[Array]:
    """Each deal's mean over a group's members, since no number of deals narrows their spread."""
    return [done._meetings[pair].samples(measure).mean(axis=(0, 1)) for pair in done._played]


def networks_in(done: Tournament) -> dict[str, Entrant]:
    """The players that can give their opinions of a replay, quickly and with no side effect."""
    members = (member for team in done._teams for member in team.members)
    return {member.name: member for member in members if isinstance(member.agent, NetworkAgent)}
