"""A runner takes a tournament from its checked arguments to its saved files."""

import contextlib
import functools
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from tqdm import tqdm

import rummy_env
from agents.analysis.judge import Judge
from agents.arena.results.base import BaseResults
from agents.arena.results.records import checked_records_path, records_in
from agents.arena.results.transcripts import write_transcripts
from agents.arena.run.journal import Journal
from agents.arena.run.judging import is_asked_for, load_judge
from agents.arena.run.schedule import (
    Terms,
    given_or_fresh,
)
from agents.arena.run.scheduler import Scheduler
from agents.arena.run.stopping import (
    JUDGED_MEASURES,
    SequentialTest,
    StoppingRule,
)
from agents.arena.run.workers import open_workers
from agents.outputs import TRANSCRIPTS, check_writable
from agents.parallel import Parallelism, pickled
from agents.players.entrants import (
    Competitor,
    check_copyable,
    members_of,
)
from rummy_env import CannotPlay, InvalidInput, Setup, save_records
from rummy_env.errors import as_path, flag, real_number, shown

_MAX_MOVE_SECONDS = 86_400

ResultsT = TypeVar("ResultsT", bound=BaseResults)


class _UnjudgedError(Exception):
    """The judging stopped, and the tournament ends with this result of the play alone."""

    def __init__(self, result: Any) -> None:
        self.result = result


class _Looks(Generic[ResultsT]):
    """This gives the result of the first so many deals, and plays or judges those that need it."""

    def __init__(
        self, scheduler: Scheduler, play: Callable[[Scheduler, int], ResultsT], judge: Judge | None
    ) -> None:
        self._scheduler, self._judge = scheduler, judge
        self._play = functools.partial(play, scheduler)
        self.played = functools.lru_cache(maxsize=1)(self._play)

    def judged(self, deals: int) -> ResultsT:
        result, scheduler = self.played(deals), self._scheduler
        if self._judge is None:
            return result
        try:
            scheduler.judge(self._judge, list(result._played()))
        except (CannotPlay, KeyboardInterrupt) as error:
            if scheduler.journal or not next(result.transcripts(), None):
                raise
            # Only this result holds the replies that were paid for.
            cause = error if isinstance(error, CannotPlay) else "the judging was interrupted"
            warnings.warn(f"{cause}; the results are those of the play alone", stacklevel=1)
            raise _UnjudgedError(result) from None
        result = self._play(deals)
        result.judge = {"name": self._judge.name, "version": self._judge.entrant.version}
        return result


@dataclass(kw_only=True)
class Runner:
    """A runner checks the arguments that `tournament` and `evaluate_table` share, and plays."""

    seed: int | None
    stopping_rule: StoppingRule | None
    judge: Any
    other_rules: bool
    parallelism: Parallelism
    state: str | os.PathLike[str] | None
    resume: bool
    strict: bool
    progress: bool
    move_seconds: float | None
    in_order: bool
    records: str | os.PathLike[str] | None
    transcripts: str | os.PathLike[str] | None
    on_finish: Callable[[Any], object] | None
    versions: Mapping[str, int] | None = None
    """This says what a bare name of a judge means, where that is not the newest version."""

    def __post_init__(self) -> None:
        self._seed = given_or_fresh(self.seed)
        is_judged = is_asked_for(self.judge)
        self._folder = None if self.state is None else as_path("state", self.state)
        for name in ("resume", "strict", "progress", "in_order"):
            setattr(self, name, flag(name, getattr(self, name)))
        if (seconds := self.move_seconds) is not None:
            self.move_seconds = real_number("move_seconds", seconds, 0.001, _MAX_MOVE_SECONDS)
        if self.on_finish is not None and not callable(self.on_finish):
            raise InvalidInput(
                f"on_finish must be a function of the result, not {shown(self.on_finish)}"
            )
        if self.resume and self.state is None:
            raise InvalidInput("resume needs state, the folder that holds the progress")
        if self.in_order and self.stopping_rule:
            raise InvalidInput(
                f"{self.stopping_rule.name} needs independent deals, and in order an agent may "
                "adapt; give a number of hands or matches instead"
            )
        self._records = None if self.records is None else checked_records_path(self.records)
        keeps_actions = is_judged or bool(self._records)
        self._terms = Terms(self.strict, self.move_seconds, self.in_order, keeps_actions, is_judged)
        self._transcripts = None if self.transcripts is None else self._checked_transcripts()

    def _checked_transcripts(self) -> Path:
        path = as_path("transcripts", self.transcripts)
        if self._records and path.resolve() == self._records.resolve():
            raise InvalidInput("the records and the transcripts each need a file of their own")
        check_writable(path, TRANSCRIPTS)
        return path

    def run(
        self,
        setup: Setup,
        competitors: Sequence[Competitor],
        deals: int,
        play: Callable[[Scheduler, int], ResultsT],
        **identity: Any,
    ) -> ResultsT:
        """Play `deals` deals, or fewer if the stopping rule finds them enough.

        `play` returns the result of the first n deals. `identity` sets this run's journal apart.
        """
        is_pair = [competitor.is_group for competitor in competitors] == [False, False]
        if isinstance(self.stopping_rule, SequentialTest) and not is_pair:
            raise InvalidInput("sprt compares exactly two agents, and no groups")
        if self.in_order:
            check_copyable(competitors)
        entrants = list(members_of(competitors).values())
        if self._transcripts and not any(entrant.text_agents for entrant in entrants):
            raise InvalidInput("only a language model has transcripts: llm:MODEL, or a TextAgent")
        judge = None
        if self._terms.is_judged:
            judge = load_judge(setup, self.judge, entrants, self.other_rules, self.versions)
            if self.parallelism.needs_pool:
                pickled(judge, judge.name)  # If it cannot be sent, that is said before the play.
        journal = self._journal(setup, competitors, judge, deals, identity)
        seed = journal.seed if journal else self._seed
        is_hidden = not self.progress or None  # With None, only a terminal shows the bar.
        with journal or contextlib.nullcontext():
            with (
                open_workers(setup, competitors, self.parallelism) as workers,
                tqdm(unit=setup.episode, leave=False, disable=is_hidden, delay=1) as bar,
            ):
                scheduler = Scheduler(setup, competitors, seed, workers, self._terms, journal, bar)
                result = self._play_enough(_Looks(scheduler, play, judge), deals)
            result._terms = self._terms
            try:
                if self._transcripts:
                    write_transcripts(self._transcripts, result.transcripts())
                self._save_records(result, is_hidden)
            except OSError:  # These are the largest files, and must not cost the others.
                self._finish(result)
                raise
            self._finish(result)
        return result

    def _finish(self, result: BaseResults) -> None:
        if self.on_finish is not None:
            self.on_finish(result)

    def _save_records(self, result: BaseResults, is_hidden: bool | None) -> None:
        if self._records:
            blocks = result._played()
            games = records_in(result.setup, result._competitors, result.seed, blocks)
            total = sum(block.size for block in blocks)
            with tqdm(games, "saving records", total, False, disable=is_hidden, delay=1) as each:
                save_records(self._records, each)

    def _play_enough(self, looks: _Looks[ResultsT], deals: int) -> ResultsT:
        try:
            if (rule := self.stopping_rule) is None:
                return looks.judged(deals)
            at = looks.judged if rule.measure in JUDGED_MEASURES else looks.played
            played, summary = rule.play(at, deals)
            result = looks.judged(played)
        except _UnjudgedError as stop:
            return stop.result
        setattr(result, rule.name, summary)
        return result

    def _journal(
        self,
        setup: Setup,
        competitors: Sequence[Competitor],
        judge: Judge | None,
        deals: int,
        extra: dict[str, Any],
    ) -> Journal | None:
        if self._folder is None:
            return None
        identity: dict[str, Any] = {
            "release": rummy_env.__version__,
            "game": setup.game,
            "options": setup.options,
            "seed": None if self.seed is None else self._seed,
            "deals": deals,
            "precision": None,
        }
        if rule := self.stopping_rule:
            identity[rule.name] = rule.identity
        optional = {"move_seconds": self.move_seconds, "in_order": self.in_order}
        identity |= {name: value for name, value in optional.items() if value}
        entrant = judge.entrant if judge else None
        return Journal(self._folder, identity | extra, competitors, self.resume, entrant)
