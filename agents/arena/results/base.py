"""A finished round robin and a finished mixed table share this base class."""

import dataclasses
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, cast

from agents.arena.results.csv_files import write_outcomes_csv
from agents.arena.results.model import (
    Difference,
    Document,
    JudgeName,
    Measure,
    Precision,
    SequentialTest,
    counting_note,
)
from agents.arena.results.tables import tables
from agents.arena.results.transcripts import transcripts_in
from agents.arena.run.counting import BlockResult
from agents.arena.run.schedule import AnyBlock, Terms, dealt_game
from agents.arena.run.stopping import JUDGED_MEASURES, MEASURES
from agents.files import versions
from agents.intervals import mean_difference, rate_difference
from agents.outputs import OUTCOMES, check_writable
from agents.players.entrants import Competitor, Entrant
from agents.players.network.opinions import NetworkAgent
from rummy_env import Game, InvalidInput, Setup
from rummy_env.errors import as_path, one_of, shown
from rummy_env.jit import Array
from rummy_env.lowlevel import spec_of

Leads = tuple[Array, list[Array]]
"""One agent's lead over another is given by deal and by member, as `variance_of_mean` takes it."""


class BaseResults(ABC):
    def __init__(self, setup: Setup, competitors: Sequence[Competitor], seed: int) -> None:
        self.setup, self.seed = setup, seed
        self.precision: Precision | None = None
        """If a precision was asked for, it has `measure`, `target` and the half-width `reached`."""
        self.sprt: SequentialTest | None = None
        """After a sequential test, this has its `verdict`: "better", "not better" or "undecided".
        It also has the `deals` that it took, and its `measure`, `margin`, `alpha` and `beta`."""
        self.judge: JudgeName | None = None
        """If the games were judged, this has the judge's `name` and `version`."""
        self._terms = Terms()
        self._competitors = competitors
        self._differences: dict[str, list[Difference]] = {}

    @abstractmethod
    def outcomes(self) -> dict[str, Array]:
        """Return what happened in each deal, as columns of equal length."""

    @abstractmethod
    def _played(self) -> dict[AnyBlock, BlockResult]:
        """Return every block once, in the order of the schedule."""

    @abstractmethod
    def _samples(self, measure: str) -> list[Array]:
        """Return the means by deal whose intervals a precision applies to."""

    @abstractmethod
    def _leads(self, agent: int, other: int, against: int | None, measure: str) -> Leads: ...

    @abstractmethod
    def _largest_score(self) -> float: ...

    def _lead_of_first(self, measure: str) -> tuple[Array, float]:
        """Return the first agent's lead over par in each deal, and how large a lead could be.

        Single games show the size of the scores, even while those of each deal cancel. A hand may
        also be forfeited. In some games a match's forfeit costs too much to allow for beforehand.
        """
        leads = self._leads(0, 1, None, measure)[0] / 2
        if measure == "win_rate":
            return leads, 0.5
        unseen: float = spec_of(self.setup).typical_points
        if self.setup.episode == "hand":
            unseen = -self.setup.worst_reward / 2
        return leads, max(unseen, self._largest_score(), float(abs(leads).max()))

    @abstractmethod
    def _own_fields(self, with_actions: bool) -> dict[str, Any]:
        """Return the fields of the document that depend on the kind of evaluation."""

    def __str__(self) -> str:
        return tables(document_of(self, with_actions=False))

    def document(self) -> dict[str, Any]:
        """Return what `--json` writes."""
        return dataclasses.asdict(document_of(self))

    def game(self, deal: int) -> Game:
        """Return the game of the deal with this number, before its first move."""
        return dealt_game(self.setup, self.seed, deal)

    def save_outcomes(self, path: str | os.PathLike[str]) -> None:
        """Write `outcomes` as a CSV file, with the game, the rules and the seed on every row."""
        file = as_path("path", path)
        check_writable(file, OUTCOMES)
        write_outcomes_csv(file, self.outcomes(), self.setup, self.seed)

    def transcripts(self) -> Iterator[dict[str, Any]]:
        """Yield a dict for each seat that a language model held in each episode.

        It has the `deal`, the `seat`, the `agent`, the outcome as `points` and `win`, and the
        `calls`, each with its `prompt`, its `reply`, and any `refusal`.
        """
        return transcripts_in(self.setup, self._competitors, self.seed, self._played())

    def _difference(self, agent: str, other: str, measure: str, against: str | None) -> Difference:
        measure = one_of("measure", measure, MEASURES)
        if (is_judged := measure in JUDGED_MEASURES) and not self.judge:
            raise InvalidInput(f"{measure} needs a judge, and these games had none")
        first, second = self._index_of(agent), self._index_of(other)
        opponent = None if against is None else self._index_of(against)
        if first == second or opponent in (first, second):
            twice = self._competitors[first if first in (second, opponent) else second].name
            raise InvalidInput(f"a difference needs different agents, not {shown(twice)} twice")
        by_deal, by_member = self._leads(first, second, opponent, measure)
        if measure != "win_rate":
            # With two sides, what one wins the other loses, and the lead is twice that.
            typical = 2 * spec_of(self.setup).typical_points
            interval, p_value = mean_difference(by_deal, by_member, typical, is_judged)
        else:
            interval, p_value = rate_difference(by_deal, by_member)
        return Difference(
            agent=self._competitors[first].name,
            other=self._competitors[second].name,
            against=None if opponent is None else self._competitors[opponent].name,
            measure=cast(Measure, measure),
            deals=len(by_deal),
            mean=float(by_deal.mean()),
            mean_ci=interval,
            p_value=p_value,
        )

    def _all_differences(self, against: str | None = None) -> dict[str, list[Difference]]:
        """Return the document's fields with the differences between each two agents."""
        names = dict.fromkeys(str(competitor.name).strip() for competitor in self._competitors)
        compared = [name for name in names if against is None or name != against.strip()]
        pairs = list(itertools.combinations(compared, 2))

        def in_each(*measures: str) -> list[Difference]:
            return [self._difference(*pair, each, against) for each in measures for pair in pairs]

        judged = in_each(*JUDGED_MEASURES) if self.judge else []
        return {"differences": in_each("points", "win_rate"), "judged_differences": judged}

    def _index_of(self, name: object) -> int:
        names = [str(competitor.name).strip() for competitor in self._competitors]
        for index, competitor in enumerate(self._competitors):
            is_text = isinstance(name, str | os.PathLike) and str(name).strip() == names[index]
            if is_text or (isinstance(name, Real) and name == competitor.name):
                return index
        choices = ", ".join(dict.fromkeys(names))
        raise InvalidInput(f"no agent is named {shown(name)}; choose from {choices}")


def document_of(done: BaseResults, with_actions: bool = True) -> Document:
    """Build the document. Finding the actions of the worst episodes may replay some deals."""
    setup = done.setup
    return Document(
        game=setup.game,
        encoding=setup.version,
        preset=setup.preset,
        episode=setup.episode,
        rules=dataclasses.asdict(setup.rules),
        seed=done.seed,
        precision=done.precision,
        sprt=done.sprt,
        judge=done.judge,
        move_seconds=done._terms.move_seconds,
        in_order=done._terms.in_order,
        versions=versions(),
        counting=counting_note(setup),
        **done._own_fields(with_actions),
    )


def add_differences(done: BaseResults, against: str | None = None) -> None:
    """Add the difference between each two agents, in each measure, to the document."""
    done._differences = done._all_differences(against)


def networks_in(done: BaseResults) -> dict[str, Entrant]:
    """Return the agents that can annotate a replay quickly and without side effects."""
    members = (member for competitor in done._competitors for member in competitor.members)
    return {member.name: member for member in members if isinstance(member.agent, NetworkAgent)}
