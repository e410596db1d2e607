"""Looking into run folders."""

import json
from pathlib import Path

import numpy as np
from stable_baselines3.common.logger import Logger

from agents.players.network import checkpoint
from agents.training.config.settings import Config
from agents.training.ppo.components import Components
from agents.training.ppo.learner import Learner
from agents.training.process_group import ProcessGroup

IDEAS = Path(__file__).with_name("ideas.py")


def last(folder):
    return checkpoint.load(folder / "last")


def same_weights(one, other):
    arrays = last(other).arrays
    return all(np.array_equal(array, arrays[name]) for name, array in last(one).arrays.items())


def evaluations(folder):
    return json.loads((folder / "progress.json").read_text())["evaluations"]


def flags(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


def learner_of(**settings):
    settings = {"n_envs": 256, "n_steps": 8, "batch_size": 256, "threads": 1} | settings
    config = Config.of(settings)
    return Learner(config, Components(config, settings), Logger(None, []), ProcessGroup())
