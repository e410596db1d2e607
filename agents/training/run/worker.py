"""What every process of a run does but the chief."""

import os
import pickle
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import filelock
from stable_baselines3.common.logger import Logger

from agents.training.ppo.components import Parts
from agents.training.ppo.learner import Learner
from agents.training.process_group import ALIVE, Crew, WorkerLost
from agents.training.run import state
from agents.training.run.process import stop_requests
from rummy_env import IllegalMove, InvalidInput
from rummy_env.errors import message_of

_SECONDS_FOR_THE_CHIEF = 3


def assist(crew: Crew, code: Mapping[str, Any]) -> Path:
    """Start as the chief does, and update in step with it. Returns the run folder."""
    folder, config, start = crew.chiefs()
    if start is None:
        return folder
    learner = Learner(config, Parts(config, code), Logger(None, []), crew, start.progress["steps"])
    state.restore(learner, start)
    callback = learner.begin()
    with stop_requests() as stop:
        crew.most(0)
        while (share_done := crew.most(stop.is_set())) < 1:
            learner.update(share_done, callback)
    return folder


def main(folder: str, rank: str, size: str) -> None:
    """For a worker that the chief has started."""
    watcher = threading.Thread(target=_end_with_the_chief, args=[Path(folder)], daemon=True)
    watcher.start()
    crew = Crew(int(rank), int(size))
    try:
        with crew.met(folder):
            assist(crew, pickle.loads((Path(folder) / "code").read_bytes()))
    except WorkerLost as error:
        watcher.join(_SECONDS_FOR_THE_CHIEF)  # If the chief has noticed too, it says so.
        sys.exit(f"worker {rank}: {message_of(str(error))}")
    except (InvalidInput, IllegalMove) as error:
        sys.exit(f"worker {rank}: {error}")


def _end_with_the_chief(folder: Path) -> None:
    """It polls a lock. On Windows, a thread that waits to read a pipe can hang an import."""
    with filelock.FileLock(folder / ALIVE):
        os._exit(0)
