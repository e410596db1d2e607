"""A finished tournament: its results by pair and by agent."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.arena.entrants import Entrant, Team
from agents.arena.intervals import pooled_interval
from agents.arena.model import FORMAT
from agents.arena.play import AGENT, FORFEITS_NAMED, RIVAL, Outcome
from agents.arena.ratings import ratings
from agents.arena.results import Meeting, Result
from agents.arena.schedule import Block, dealt_game
from agents.arena.style import style
from agents.arena.tables import tables
from agents.files import versions
from agents.players.opinions import NetworkAgent
from rummy_env import Game, Setup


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


class Tournament:
    """What `tournament` returns. `str` gives its tables."""

    def __init__(
        self,
        setup: Setup,
        teams: Sequence[Team],
        seed: int,
        outcomes: Mapping[tuple[int, int], Mapping[Block, Outcome]],
    ) -> None:
        self.setup, self.seed = setup, seed
        self.suite: str | None = None
        self.precision: dict[str, Any] | None = None
        """The `measure`, the `target` and the half-width `reached`, if one was asked for."""
        self._move_seconds: float | None = None
        self._teams, self._played = teams, list(outcomes)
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

    def game(self, deal: int) -> Game:
        """A deal that the results name, before its first move."""
        return dealt_game(self.setup, self.seed, deal)

    @functools.cached_property
    def _worst_actions(self) -> list[list[list[int]]]:
        """For each of the `worst` of each of the `results`."""
        meetings = (self._meetings[pair] for pair in sorted(self._meetings))
        return [list(meeting.worst_actions(self.seed)) for meeting in meetings]

    def _figures(self) -> Any:
        """The document without its actions, which can take a while to find."""
        setup = self.setup
        return {
            "format": FORMAT,
            "game": setup.game,
            "encoding": setup.version,
            "preset": setup.preset,
            "episode": setup.episode,
            "rules": dataclasses.asdict(setup.rules),
            "seed": self.seed,
            "suite": self.suite,
            "precision": self.precision,
            "move_seconds": self._move_seconds,
            "versions": versions(),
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


def networks_in(done: Tournament) -> dict[str, Entrant]:
    """The players that can give their opinions of a replay, quickly and with no side effect."""
    members = (member for team in done._teams for member in team.members)
    return {member.name: member for member in members if isinstance(member.agent, NetworkAgent)}
