"""This module plays the blocks in which a language model has a seat.

In rounds, every game would wait for the slowest reply. Here each game goes on as soon as its own
reply comes, and the games of all open blocks queue for the same threads. Each game has its own
seeds, so the results do not depend on the order of the replies. The engine and all other agents
run on the caller's thread, and no work goes to other processes, so one limit covers every call.

If no model at a table was given a `concurrency`, its games go in rounds, as all others do.
"""

import contextlib
import dataclasses
import functools
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from agents.arena.run.counting import Answer, BlockGames, BlockResult
from agents.arena.run.journal import Journal
from agents.arena.run.play import Job, Series
from agents.arena.run.schedule import Member
from agents.arena.run.transcripts import GameLog, SavedGame, packed, usage_of
from agents.players.adapters.text.agent import plays_in_rounds
from agents.players.adapters.text.calls import call_log
from agents.players.entrants import Entrant
from rummy_env import Agent, CannotPlay, InvalidInput, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import illegal_actions

_GAMES_PER_THREAD, _SERIES_PER_THREAD = 16, 2
"""More are begun only below these limits. An open series may hold a program's process."""
_GRACE_SECONDS = 20.0
_POLL_SECONDS = 0.25
"""Windows notices Ctrl-C only between waits."""

_Question = tuple[Entrant, Callable[[], Answer]]
_Game = Generator[_Question, Answer, None]
"""A game yields each question that another thread should ask, and is sent the answer."""


class _Threads:
    """Each entrant has as many threads as it may have calls in flight. They take the questions in
    turn, so all games advance evenly, and the long ones do not start late."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self._questions: dict[str, tuple[SimpleQueue[Any], int]] = {}
        self._answers: SimpleQueue[tuple[Any, Answer] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._failures: list[BaseException] = []

    def submit(self, asker: Any, entrant: Entrant, ask: Callable[[], Answer]) -> None:
        name = str(entrant.name).strip()  # An agent that plays itself is loaded twice.
        if name not in self._questions:
            queue, count = self._questions[name] = SimpleQueue(), entrant.model_threads
            for _ in range(count):
                thread = threading.Thread(target=self._serve, args=[queue], daemon=True)
                thread.start()
                self._threads.append(thread)
        self._questions[name][0].put((asker, ask))

    def _serve(self, questions: SimpleQueue[Any]) -> None:
        for asker, ask in iter(questions.get, None):
            if self.stopped.is_set():
                return
            try:
                self._answers.put((asker, ask()))
            except BaseException as error:
                self._failures.append(error)
                self.stopped.set()
                self._answers.put(None)

    def next_answer(self) -> tuple[Any, Answer]:
        while True:
            self.raise_failure()
            with contextlib.suppress(Empty):
                if found := self._answers.get(timeout=_POLL_SECONDS):
                    return found

    def raise_failure(self) -> None:
        """Raise the first error of any thread. The later ones only follow from the stop."""
        if self._failures:
            raise self._failures[0]

    def stop(self, waits: bool) -> None:
        """Start no further call. If `waits`, give those in flight some time to be saved."""
        self.stopped.set()
        for queue, count in self._questions.values():
            for _ in range(count):
                queue.put(None)
        if waits and (left := self._join(1.0)):
            message = f"waiting for {left} replies, to save them; Ctrl-C gives them up"
            warnings.warn(message, stacklevel=1)
            self._join(_GRACE_SECONDS)

    def _join(self, seconds: float) -> int:
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        return sum(thread.is_alive() for thread in self._threads)


class _OpenBlock(BlockGames):
    """These are the games of one block, with a log of each game's calls."""

    def __init__(
        self,
        job: Job,
        entrants: Sequence[Entrant],
        journal: Journal | None,
        stopped: threading.Event,
    ) -> None:
        super().__init__(job.dealt(entrants), job.block, entrants, job.terms)
        self._job = job
        self._is_threaded = [entrant.model_threads > 0 for entrant in entrants]
        self._has_model = [bool(entrant.text_agents) for entrant in entrants]
        self._logs = [
            GameLog(*journal.game(job.block, row), stopped)
            if journal
            else GameLog(SavedGame(), lambda _: None, stopped)
            for row in range(job.block.size)
        ]

    def game(self, row: int, seated: Sequence[Agent]) -> _Game:
        """Play one game at its own pace."""
        rows = np.array([row])
        with self._job.for_game(row, self._entrants, seated) as agents:
            while self.is_live(row):
                views = self.states.look(rows)
                role = int(self._roles[views.seat[0]])
                ask = functools.partial(self._logged_answer, agents[role], role, rows, views)
                answer = (yield self._entrants[role], ask) if self._is_threaded[role] else ask()
                self.agents = agents  # These are told if the episode ends.
                self.move(rows, self.accept(role, rows, views, answer))

    def answer(self, agent: Agent, role: int, rows: Array, views: Views) -> Answer:
        """In a round, ask a model about one game at a time, so that each call has its log."""
        if not self._has_model[role]:
            return super().answer(agent, role, rows, views)
        each = [
            self._logged_answer(agent, role, rows[[at]], views[[at]]) for at in range(len(rows))
        ]
        return Answer(
            np.concatenate([own.actions for own in each]),
            {index: own.errors[0] for index, own in enumerate(each) if own.errors},
            sum(own.seconds for own in each),
        )

    def _logged_answer(self, agent: Agent, role: int, rows: Array, views: Views) -> Answer:
        log = self._logs[rows.item()]
        log.seat, token = views.seat.item(), call_log.set(log)
        try:
            return super().answer(agent, role, rows, views)
        finally:
            call_log.reset(token)

    def accept(self, role: int, rows: Array, views: Views, answer: Answer) -> Array:
        """Play the saved actions first. The agents were asked all the same, for their memory."""
        actions = answer.actions.copy()
        for index, row in enumerate(rows.tolist()):
            actions[index] = self._logs[row].play(int(actions[index]))
        if (illegal_actions(views, actions) & (actions != answer.actions)).any():
            raise InvalidInput("the saved progress does not fit these games; delete its file")
        return super().accept(role, rows, views, answer._replace(actions=actions))

    def result(self) -> BlockResult:
        sides, transcripts = self._setup.sides, []
        episodes = [self._episodes_of(side).tolist() for side in range(sides)]
        calls_by_role: list[list[dict[str, Any]]] = [[] for _ in self._entrants]
        moved, actions = np.concatenate([np.empty((2, 0), int), *self._log], axis=1)
        for row, log in enumerate(self._logs):
            offender, error = self._errors.get(row, (None, None))
            for seat, role in enumerate(self._roles.tolist()):
                if self._has_model[role] or seat in log.calls:
                    calls = log.calls.get(seat, [])
                    calls_by_role[role] += calls
                    points, has_won, winners, _ = episodes[seat % sides][row]
                    transcripts.append(
                        {
                            "deal": self._job.block.start + row,
                            "seat": seat,
                            "side": seat % sides,
                            "points": points + 0.0,
                            "win": has_won / winners if winners else 1 / sides,
                            "forfeiting_seat": offender,
                            # Another seat's error may name its cards.
                            "error": error if offender == seat else None,
                            "actions": " ".join(map(str, actions[moved == row].tolist())),
                            "calls": calls,
                        }
                    )
        usage = [
            usage_of(calls) if calls or self._has_model[role] else {}
            for role, calls in enumerate(calls_by_role)
        ]
        return dataclasses.replace(super().result(), usage=usage, transcripts=packed(transcripts))


@dataclasses.dataclass
class _OpenSeries:
    steps: Iterator[list[_Game] | tuple[Job, BlockResult]]
    """This gives games to play, all of which must end before its next step, or a job's result."""
    games_left: int = 0


def _steps(
    series: Series,
    entrants: Sequence[Entrant],
    journal: Journal | None,
    stopped: threading.Event,
    count_games: Callable[[int], object],
) -> Generator[list[_Game] | tuple[Job, BlockResult], None, None]:
    in_order = series[0].terms.in_order
    in_rounds = all(plays_in_rounds(agent) for each in entrants for agent in each.text_agents)
    with series[0].seated(entrants, copies=in_order, is_timed=in_order or in_rounds) as agents:
        for job in series:
            block = _OpenBlock(job, entrants, journal, stopped)
            rows = block.states.all_rows
            for batch in rows[:, None] if in_order else [rows]:
                if in_rounds:
                    block.play_with(agents, [batch])
                    count_games(len(batch))
                    continue
                games = [block.game(row, agents) for row in batch.tolist()]
                try:
                    yield games
                finally:
                    for game in games:
                        game.close()
            yield job, block.result()


def play_with_models(
    work: Sequence[Series],
    entrants: Mapping[Member, Entrant],
    journal: Journal | None,
    count_games: Callable[[int], object],
) -> Generator[tuple[Job, BlockResult], None, None]:
    """Play some series, and yield each job with its result."""
    waiting, threads = deque(work), _Threads()
    capacity = sum(entrant.model_threads for entrant in entrants.values())
    ready = deque[tuple[_OpenSeries, _Game, Any]]()
    open_series = open_games = 0

    def step(series: _OpenSeries) -> Iterator[tuple[Job, BlockResult]]:
        nonlocal open_series, open_games
        for found in series.steps:
            if isinstance(found, list):
                series.games_left, open_games = len(found), open_games + len(found)
                ready.extend((series, game, None) for game in found)
                return
            yield found
        open_series -= 1

    def has_room() -> bool:
        is_few = open_games < _GAMES_PER_THREAD * capacity
        return not open_series or (is_few and open_series < _SERIES_PER_THREAD * capacity)

    with contextlib.ExitStack() as stack:
        try:
            while waiting or open_series:
                if ready:
                    series, game, answer = ready.popleft()
                elif waiting and has_room():
                    jobs, open_series = waiting.popleft(), open_series + 1
                    seated = [entrants[member] for member in jobs[0].block.members]
                    steps = _steps(jobs, seated, journal, threads.stopped, count_games)
                    stack.callback(steps.close)
                    yield from step(_OpenSeries(steps))
                    continue
                else:
                    (series, game), answer = threads.next_answer()
                try:
                    threads.submit((series, game), *game.send(answer))
                except StopIteration:
                    series.games_left, open_games = series.games_left - 1, open_games - 1
                    count_games(1)
                    if not series.games_left:
                        yield from step(series)
        except CannotPlay:
            threads.raise_failure()  # That is the cause, if it stopped a call on this thread.
            raise
        finally:
            threads.stop(waits=journal is not None)
