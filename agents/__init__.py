"""Agents for rummy_env: scripted baselines, PPO, and the arena that compares them.

The public interface is the names in `__all__`. Only `train`, `sweep` and `RummyVecEnv` need torch.
"""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING

from agents.apps.dataset import write_dataset
from agents.apps.replay.page import write_replay
from agents.arena import Result, Standing, Tournament, evaluate, tournament
from agents.players.loading import baselines, load
from agents.players.text import TextAgent
from agents.training.sweep import sweep
from rummy_env import Agent

if _TYPE_CHECKING:
    from agents.training.run import train
    from agents.training.vec_env import RummyVecEnv

__all__ = [
    "Agent",
    "Result",
    "RummyVecEnv",
    "Standing",
    "TextAgent",
    "Tournament",
    "baselines",
    "evaluate",
    "load",
    "sweep",
    "tournament",
    "train",
    "write_dataset",
    "write_replay",
]

_NEED_TORCH = {"train": "agents.training.run", "RummyVecEnv": "agents.training.vec_env"}


def __getattr__(name: str) -> object:
    if name in _NEED_TORCH:
        return getattr(_importlib.import_module(_NEED_TORCH[name]), name)
    raise AttributeError(f"module 'agents' has no attribute {name!r}")
