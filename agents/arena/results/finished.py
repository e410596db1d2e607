"""What a finished tournament and a finished table share."""

import dataclasses
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from agents.arena.entrants import Team
from agents.arena.results.document import changed_rules
from agents.arena.results.outcomes import Columns, write_outcomes
from agents.arena.run.schedule import dealt_game
from agents.arena.run.stopping import MEASURES
from agents.arena.stats.intervals import mean_difference, rate_difference
from agents.files import versions
from agents.outputs import OUTCOMES, check_writable
from rummy_env import Game, InvalidInput, Setup
from rummy_env.errors import as_path, one_of, shown
from rummy_env.jit import Array
from rummy_env.lowlevel import spec_of


@dataclass(frozen=True)
class Difference:
    """How much better `agent` did than `other`, compared deal by deal."""

    agent: str
    other: str
    against: str | None
    """The one opponent against which they are compared, if one was named."""
    measure: str
    """Either "points", for a hand or a match, or "win_rate"."""
    deals: int
    """How many paired samples there are."""
    mean: float
    mean_ci: tuple[float, float]
    p_value: float
    """Two-sided, for no difference. It does not allow for other comparisons that you make."""


class Leads(NamedTuple):
    """One agent's lead over another, as `intervals.uncertainty` takes it."""

    by_deal: Array
    by_member: Sequence[Array] = ()


class Finished(ABC):
    def __init__(self, setup: Setup, teams: Sequence[Team], seed: int) -> None:
        self.setup, self.seed = setup, seed
        self.precision: dict[str, Any] | None = None
        """The `measure`, the `target` and the half-width `reached`, if one was asked for."""
        self._move_seconds: float | None = None
        self._teams = teams

    def game(self, deal: int) -> Game:
        """A deal that the results name, before its first move."""
        return dealt_game(self.setup, self.seed, deal)

    @abstractmethod
    def outcomes(self) -> Columns:
        """What happened in each deal, as columns of equal length."""

    def save_outcomes(self, path: str | os.PathLike[str]) -> None:
        """Write `outcomes` as a CSV file, with the game, the rules and the seed on every row."""
        file, setup = as_path("path", path), self.setup
        check_writable(file, OUTCOMES)
        terms = {"game": setup.game, "preset": setup.preset, "episode": setup.episode}
        rules = " ".join(changed_rules(setup))
        write_outcomes(file, self.outcomes(), terms | {"seed": self.seed, "rules": rules})

    @abstractmethod
    def _leads(self, agent: int, other: int, against: int | None, measure: str) -> Leads: ...

    def _difference(self, agent: str, other: str, measure: str, against: str | None) -> Difference:
        measure = one_of("measure", measure, MEASURES)
        first, second = self._place_of(agent), self._place_of(other)
        rival = None if against is None else self._place_of(against)
        if first == second or rival in (first, second):
            twice = self._teams[first if first in (second, rival) else second].name
            raise InvalidInput(f"a difference needs different agents, not {shown(twice)} twice")
        leads = self._leads(first, second, rival, measure)
        if measure == "points":
            # With two sides, what one wins the other loses, and the lead is twice that.
            interval, p_value = mean_difference(*leads, 2 * spec_of(self.setup).typical_points)
        else:
            interval, p_value = rate_difference(*leads)
        return Difference(
            agent=self._teams[first].name,
            other=self._teams[second].name,
            against=None if rival is None else self._teams[rival].name,
            measure=measure,
            deals=len(leads.by_deal),
            mean=float(leads.by_deal.mean()),
            mean_ci=interval,
            p_value=p_value,
        )

    def _place_of(self, name: object) -> int:
        names = [str(team.name).strip() for team in self._teams]
        for place, team in enumerate(self._teams):
            is_text = isinstance(name, str | os.PathLike) and str(name).strip() == names[place]
            if is_text or (isinstance(name, Real) and name == team.name):
                return place
        choices = ", ".join(dict.fromkeys(names))
        raise InvalidInput(f"no agent is named {shown(name)}; choose from {choices}")

    def _terms(self, **more: Any) -> dict[str, Any]:
        """What its document says before the figures."""
        setup = self.setup
        return {
            "game": setup.game,
            "encoding": setup.version,
            "preset": setup.preset,
            "episode": setup.episode,
            "rules": dataclasses.asdict(setup.rules),
            "seed": self.seed,
            **more,
            "precision": self.precision,
            "move_seconds": self._move_seconds,
            "versions": versions(),
        }


def every_difference(done: Finished, against: str | None = None) -> list[dict[str, Any]]:
    """For each two players, in points and in wins, as a document holds them."""
    names = dict.fromkeys(str(team.name).strip() for team in done._teams)
    compared = [name for name in names if against is None or name != against.strip()]
    return [
        dataclasses.asdict(done._difference(*pair, measure, against))
        for measure in ("points", "win_rate")
        for pair in itertools.combinations(compared, 2)
    ]
