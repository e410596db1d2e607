"""Every process of a run but rank 0 is a worker, which only plays and learns."""

import contextlib
import os
import pickle
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import filelock
from stable_baselines3.common.logger import Logger

from agents.signals import defer_signals
from agents.training.ppo.components import Components
from agents.training.ppo.learner import Learner
from agents.training.process_group import ALIVE, ProcessGroup, WorkerLost
from agents.training.run import state
from rummy_env import IllegalMove, InvalidInput
from rummy_env.errors import message_of

_RANK_ZERO_SECONDS = 3


def run_worker(group: ProcessGroup, code: Mapping[str, Any]) -> Path:
    """Start from the state of rank 0, update in step with it, and return the run folder."""
    folder, config, start = group.broadcast()
    if start is None:
        return folder
    components, steps = Components(config, code), start.progress["steps"]
    learner = Learner(config, components, Logger(None, []), group, steps)
    with contextlib.closing(learner.vec_env):
        state.restore(learner, start)
        callback = learner.begin()
        with defer_signals() as stop:
            group.all_reduce_max(0)
            while (progress := group.all_reduce_max(stop.is_set())) < 1:
                learner.update(progress, callback)
    return folder


def main(folder: str, rank: str, size: str) -> None:
    """Run a worker that rank 0 has started."""
    watcher = threading.Thread(target=_exit_with_rank_zero, args=[Path(folder)], daemon=True)
    watcher.start()
    group = ProcessGroup(int(rank), int(size), local_rank=int(rank))
    try:
        with group.connect_locally(folder):
            run_worker(group, pickle.loads((Path(folder) / "code").read_bytes()))
    except WorkerLost as error:
        watcher.join(_RANK_ZERO_SECONDS)  # If rank 0 has noticed too, it reports.
        sys.exit(f"worker {rank}: {message_of(str(error))}")
    except (InvalidInput, IllegalMove) as error:
        sys.exit(f"worker {rank}: {error}")


def _exit_with_rank_zero(folder: Path) -> None:
    """Poll a lock. On Windows, a thread that waits to read a pipe can hang an import."""
    with filelock.FileLock(folder / ALIVE):
        os._exit(0)
