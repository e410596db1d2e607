"""Who plays the blocks: this machine's threads, or a Ray cluster."""

import contextlib
import functools
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError

from agents import parallel
from agents.arena.entrants import Entrant, Team
from agents.arena.run.play import Job, Outcome
from agents.arena.run.schedule import Member
from agents.players.scripted.agent import ScriptedAgent, compile_play_out
from rummy_env import InvalidInput, Setup
from rummy_env.threads import each_in_threads

Deliver = Callable[[Job, Outcome], None]
"""Called once for each job, on the caller's thread, in any order."""

Workers = Callable[[Sequence[Job], Deliver], None]


def _entrants(teams: Sequence[Team]) -> dict[Member, Entrant]:
    return {
        (number, place): member
        for number, team in enumerate(teams)
        for place, member in enumerate(team.members)
    }


def on_threads(setup: Setup, teams: Sequence[Team], count: int) -> Workers:
    entrants = _entrants(teams)
    # Compile now, where Ctrl-C can stop it, and not in the threads.
    baselines = sum(type(entrant.agent) is ScriptedAgent for entrant in entrants.values())
    if baselines > 1 or baselines == len(entrants):
        compile_play_out(setup)
    if baselines < len(entrants):
        for entrant in entrants.values():
            entrant.warm_up(setup)

    def is_shared(job: Job) -> bool:
        return count > 1 and all(entrants[member].is_thread_safe for member in job.block.members)

    def work(jobs: Sequence[Job], deliver: Deliver) -> None:
        is_given_up = False

        def check() -> None:
            if is_given_up:
                raise CancelledError

        def play(job: Job) -> Outcome:
            return job.play([entrants[member] for member in job.block.members], check)

        # The largest first, so that the threads finish together.
        shared = sorted(filter(is_shared, jobs), key=lambda job: -job.block.size)
        try:
            with contextlib.closing(each_in_threads(play, shared, count)) as finished:
                for job, outcome in finished:
                    deliver(job, outcome)
            for job in jobs:
                if not is_shared(job):
                    deliver(job, play(job))
        finally:
            is_given_up = True

    return work


def on_ray(teams: Sequence[Team]) -> Workers:
    """Needs `parallel.connected`."""
    import ray

    # As bytes, since Ray would hand out arrays that are read-only.
    packed = {member: ray.put(_packed(entrant)) for member, entrant in _entrants(teams).items()}

    def work(jobs: Sequence[Job], deliver: Deliver) -> None:
        calls = [
            (pickle.dumps(job), *(packed[member] for member in job.block.members)) for job in jobs
        ]
        parallel.run_each(_play_packed, calls, lambda index, outcome: deliver(jobs[index], outcome))

    return work


def _packed(entrant: Entrant) -> bytes:
    from ray import cloudpickle

    try:
        return cloudpickle.dumps(entrant)
    except Exception as error:  # Pickling runs the user's own code.
        raise InvalidInput(
            f"cannot send {entrant.name} to Ray ({error}); name it as module:object"
        ) from None


_unpacked = functools.lru_cache(maxsize=32)(pickle.loads)


def _play_packed(job: bytes, *entrants: bytes) -> Outcome:
    return pickle.loads(job).play(list(map(_unpacked, entrants)))
