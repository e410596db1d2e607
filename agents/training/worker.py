"""What every process of a run does but the chief."""

import os
import pickle
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import Logger

from agents.training import state
from agents.training.crew import Crew, WorkerLost
from agents.training.learner import Learner
from agents.training.parts import Parts
from agents.training.process import stop_requests
from rummy_env import IllegalMove, InvalidInput


def assist(crew: Crew, code: Mapping[str, Any]) -> Path:
    """Start as the chief does, and update in step with it. Returns the run folder."""
    folder, config, start = crew.chiefs()
    if start is None:
        return folder
    learner = Learner(config, Parts(config, code), Logger(None, []), crew, start.progress["steps"])
    state.restore(learner, start)
    crew.use_nccl_if_able(learner.device)
    callback = learner.begin()
    with stop_requests() as stop:
        crew.most(0)
        while (share_done := crew.most(stop.is_set())) < 1:
            learner.update(share_done, callback)
    return folder


def main() -> None:
    """For a worker that the chief has started."""
    threading.Thread(target=_end_with_the_chief, daemon=True).start()
    folder, rank, size = sys.argv[1:]
    crew = Crew(int(rank), int(size))
    try:
        with crew.met(folder):
            assist(crew, pickle.loads((Path(folder) / "code").read_bytes()))
    except WorkerLost:
        pass  # The chief says so.
    except (InvalidInput, IllegalMove) as error:
        sys.exit(f"worker {rank}: {error}")


def _end_with_the_chief() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
