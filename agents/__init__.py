"""Agents for rummy_env: scripted baselines, PPO, and the arena that compares them.

The public interface is the names in `__all__`. Only `train`, `sweep` and `RummyVecEnv` need torch.
"""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING

from agents._arena import Result, Standing, Tournament, evaluate, tournament
from agents._dataset import write_dataset
from agents._loading import baselines, load
from agents._replay.page import write_replay
from agents._sweep import sweep
from agents._text import TextAgent
from rummy_env import Agent

if _TYPE_CHECKING:
    from agents._ppo.training import train
    from agents._ppo.vec_env import RummyVecEnv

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

_NEED_TORCH = {"train": "agents._ppo.training", "RummyVecEnv": "agents._ppo.vec_env"}


def __getattr__(name: str) -> object:
    if name in _NEED_TORCH:
        return getattr(_importlib.import_module(_NEED_TORCH[name]), name)
    raise AttributeError(f"module 'agents' has no attribute {name!r}")
