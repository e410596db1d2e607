"""This module plays and judges on this process's threads, or in a pool of other processes."""

import contextlib
import functools
import itertools
import pickle
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple

from agents.analysis.judge import Judge
from agents.arena.run.counting import BlockResult
from agents.arena.run.judging import Part
from agents.arena.run.play import Job, Series, play_series
from agents.arena.run.schedule import Member
from agents.parallel import Parallelism, Pool, Task, pickled
from agents.players.adapters.program import ProgramAgent
from agents.players.entrants import Competitor, Entrant, members_of
from agents.players.scripted.agent import ScriptedAgent, compile_play_out
from rummy_env import Setup
from rummy_env.jit import Array
from rummy_env.threads import map_in_threads

_Finished = Generator[tuple[Job, BlockResult], None, None]
_Judged = Generator[tuple[Part, Array], None, None]


class Workers(NamedTuple):
    """Both functions work in any order, and yield each job or part with its result."""

    play: Callable[[Sequence[Series]], _Finished]
    judge: Callable[[Judge, Sequence[Part]], _Judged]


@contextlib.contextmanager
def open_workers(
    setup: Setup, competitors: Sequence[Competitor], how: Parallelism
) -> Iterator[Workers]:
    entrants = members_of(competitors)
    if not how.address:
        _compile(setup, list(entrants.values()))
    if not how.needs_pool:
        yield Workers(
            functools.partial(_play_on_threads, entrants, how.workers),
            functools.partial(_judge_on_threads, how.workers),
        )
        return
    with how.open_pool() as pool:
        sent = {key: each for key, each in entrants.items() if not each.text_agents}
        shared = {key: pool.share(pickled(each, each.name)) for key, each in sent.items()}
        yield Workers(
            functools.partial(_play_in_pool, pool, shared), functools.partial(_judge_in_pool, pool)
        )


def _compile(setup: Setup, entrants: Sequence[Entrant]) -> None:
    """Compile once, where Ctrl-C can stop it, and not in each thread or process."""
    baselines = sum(type(entrant.agent) is ScriptedAgent for entrant in entrants)
    if baselines > 1 or baselines == len(entrants):
        compile_play_out(setup)
    if baselines < len(entrants):
        for entrant in entrants:
            entrant.warm_up(setup)


class _Cancelled(threading.Event):
    def check(self) -> None:
        if self.is_set():
            raise CancelledError


def _play_on_threads(
    entrants: Mapping[Member, Entrant], threads: int, work: Sequence[Series]
) -> _Finished:
    """Play on the caller's thread any job with an agent that is not thread-safe."""
    cancelled = _Cancelled()

    def seated(series: Series) -> list[Entrant]:
        return [entrants[member] for member in series[0].block.members]

    def play(series: Series) -> list[BlockResult]:
        return list(play_series(series, seated(series), cancelled.check))

    def is_parallel(series: Series) -> bool:
        return threads > 1 and all(entrant.is_thread_safe for entrant in seated(series))

    # The largest go first, so that the threads finish together.
    parallel = sorted(filter(is_parallel, work), key=lambda series: -series[0].block.size)
    try:
        for series, results in map_in_threads(play, parallel, threads):
            yield from zip(series, results, strict=True)
        for series in itertools.filterfalse(is_parallel, work):
            with contextlib.closing(play_series(series, seated(series))) as finished:
                yield from zip(series, finished, strict=True)
    except BaseException:
        for entrant in entrants.values():  # A thread that waits for a program checks nothing.
            for player in entrant.players:
                if isinstance(player.agent, ProgramAgent):
                    player.agent.interrupt()
        raise
    finally:
        cancelled.set()


def _judge_on_threads(threads: int, judge: Judge, parts: Sequence[Part]) -> _Judged:
    if threads == 1 or not judge.entrant.is_thread_safe:
        yield from ((part, part.judged_by(judge)) for part in parts)
        return
    cancelled = _Cancelled()
    try:
        yield from map_in_threads(lambda one: one.judged_by(judge, cancelled.check), parts, threads)
    finally:
        cancelled.set()


def _play_in_pool(
    pool: Pool, entrants: Mapping[Member, object], work: Sequence[Series]
) -> _Finished:
    tasks = [
        Task(_play_pickled, (pickle.dumps(each), *(entrants[key] for key in each[0].block.members)))
        for each in work
    ]
    for index, results in pool.run(tasks):
        yield from zip(work[index], results, strict=True)


def _judge_in_pool(pool: Pool, judge: Judge, parts: Sequence[Part]) -> _Judged:
    shared = pool.share(pickled(judge, judge.name))
    tasks = [Task(_judge_pickled, (pickle.dumps(part), shared)) for part in parts]
    for index, judged in pool.run(tasks):
        yield parts[index], judged


_unpickle_once = functools.lru_cache(maxsize=32)(pickle.loads)


def _judge_pickled(part: bytes, judge: bytes) -> Array:
    return pickle.loads(part).judged_by(_unpickle_once(judge))


def _play_pickled(series: bytes, *entrants: bytes) -> list[BlockResult]:
    return list(play_series(pickle.loads(series), list(map(_unpickle_once, entrants))))
