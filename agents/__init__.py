"""Agents for rummy_env: scripted baselines, PPO, and the arena that compares them.

The public interface is the names in `__all__`. Only those that train or hold a network need torch.
"""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from agents.analysis.exact.response import BestResponse, best_response, exploitability
    from agents.apps.dataset import write_dataset
    from agents.apps.replay.page import write_replay
    from agents.arena import (
        Difference,
        Result,
        Standing,
        Table,
        Tournament,
        evaluate,
        evaluate_table,
        tournament,
    )
    from agents.players.adapters.text import TextAgent
    from agents.players.loading import baselines, load
    from agents.players.search.worlds import plausible_worlds, world_weights
    from agents.training.envs.self_play import Rollout, SelfPlay
    from agents.training.envs.vec_env import RummyVecEnv
    from agents.training.ppo.loading import load_network
    from agents.training.ppo.loss import Minibatch, ppo_loss
    from agents.training.ppo.networks import CardNetwork
    from agents.training.ppo.optimizer import Soap
    from agents.training.ppo.policy import CardPolicy
    from agents.training.run.sweep import sweep
    from agents.training.run.train import train
    from rummy_env import Agent

__all__ = [
    "Agent",
    "BestResponse",
    "CardNetwork",
    "CardPolicy",
    "Difference",
    "Minibatch",
    "Result",
    "Rollout",
    "RummyVecEnv",
    "SelfPlay",
    "Soap",
    "Standing",
    "Table",
    "TextAgent",
    "Tournament",
    "baselines",
    "best_response",
    "evaluate",
    "evaluate_table",
    "exploitability",
    "load",
    "load_network",
    "plausible_worlds",
    "ppo_loss",
    "sweep",
    "tournament",
    "train",
    "world_weights",
    "write_dataset",
    "write_replay",
]

_HOMES = {
    "Agent": "rummy_env",
    "BestResponse": "agents.analysis.exact.response",
    "CardNetwork": "agents.training.ppo.networks",
    "CardPolicy": "agents.training.ppo.policy",
    "Difference": "agents.arena",
    "Minibatch": "agents.training.ppo.loss",
    "Result": "agents.arena",
    "Rollout": "agents.training.envs.self_play",
    "RummyVecEnv": "agents.training.envs.vec_env",
    "SelfPlay": "agents.training.envs.self_play",
    "Soap": "agents.training.ppo.optimizer",
    "Standing": "agents.arena",
    "Table": "agents.arena",
    "TextAgent": "agents.players.adapters.text",
    "Tournament": "agents.arena",
    "baselines": "agents.players.loading",
    "best_response": "agents.analysis.exact.response",
    "evaluate": "agents.arena",
    "evaluate_table": "agents.arena",
    "exploitability": "agents.analysis.exact.response",
    "load": "agents.players.loading",
    "load_network": "agents.training.ppo.loading",
    "plausible_worlds": "agents.players.search.worlds",
    "ppo_loss": "agents.training.ppo.loss",
    "sweep": "agents.training.run.sweep",
    "tournament": "agents.arena",
    "train": "agents.training.run.train",
    "world_weights": "agents.players.search.worlds",
    "write_dataset": "agents.apps.dataset",
    "write_replay": "agents.apps.replay.page",
}
"""Each is imported when it is first asked for, so that nobody waits for torch in vain."""


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(_importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'agents' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
