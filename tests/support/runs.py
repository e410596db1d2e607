"""These helpers train brief runs, and look into run folders."""

import json
from pathlib import Path

import numpy as np
from stable_baselines3.common.logger import Logger

import agents
from agents.players.network import checkpoint
from agents.training.config.settings import Config
from agents.training.ppo.components import Components
from agents.training.ppo.learner import Learner
from agents.training.process_group import ProcessGroup
from rummy_env import Batch

IDEAS = Path(__file__).with_name("ideas.py")
BRIEF = {"n_envs": 32, "n_steps": 8, "batch_size": 64, "threads": 1, "steps": 256}
BRIEF |= {"evaluations": 1, "eval_hands": 2}
SHORT = {"max_turns": 6, "max_hands": 2}
"""An untrained network plays to the turn limit, so evaluations need a low one."""


def train(out, **settings):
    """Train for one update, under short rules."""
    return agents.train(out=out, **{**BRIEF, "rules": SHORT, **settings})


def last(folder):
    return checkpoint.load(folder / "last")


def same_weights(one, other):
    arrays = last(other).arrays
    return all(np.array_equal(array, arrays[name]) for name, array in last(one).arrays.items())


def evaluations(folder):
    return json.loads((folder / "progress.json").read_text())["evaluations"]


def flags(settings, rules=()):
    words = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    return words + [f"--rule={name}={value}" for name, value in dict(rules).items()]


def learner_of(group=None, **settings):
    settings = {"n_envs": 64, "n_steps": 8, "batch_size": 64, "threads": 1} | settings
    config, group = Config.of(settings), group or ProcessGroup()
    return Learner(config, Components(config, settings), Logger(None, []), group)


def minibatches(updates=1, callback=None, **settings):
    """Return a learner, and the minibatches of its last update."""
    seen = []
    learner = learner_of(loss=lambda b: seen.append(b) or agents.ppo_loss(b), **settings)
    callback = learner.begin(callback)
    for _ in range(updates):
        seen.clear()
        learner.update(0.5, callback)
    return learner, seen


def views_after(moves, game="gin", count=24, **options):
    """Return the views after this many random moves."""
    batch = Batch(game, count, seed=0, **options)
    batch.reset()
    for _ in range(moves):
        batch.step(batch.random_actions())
    return batch.views()
