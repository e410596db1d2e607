"""This module loads a trained agent's network as a torch module."""

import os
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from agents.players.loading import load
from agents.players.network.agent import PPOAgent
from agents.players.network.architecture import Architecture
from agents.players.network.modules import OwnNetworkAgent, load_weights
from agents.players.network.preprocessing import with_inputs_of
from agents.players.network.pretrained import PretrainedAgent
from agents.training.ppo.networks import BUILTIN_NETWORKS
from rummy_env import InvalidInput, Setup
from rummy_env.errors import shown


def load_network(
    name: str | os.PathLike[str],
    game: str | Setup,
    *,
    other_rules: bool = False,
    policy: Callable[..., Any] | str | None = None,
    **options: Any,
) -> nn.Module:
    """Load a trained network as a new torch module, on the CPU and in eval mode.

    Call it as `logits, value, extras = network(observation, mask)`. For our networks the
    observation is `views.encode(network.observation)`. Mask the logits before you use them. The
    value is the raw output of the value head, which an agent's `opinion` scales to its unit.

    Args:
        name: Give "ppo", "ppo:version=1", a run folder, a checkpoint, or "file.py:Net@runs/mine".
        game: Give one of `rummy_env.GAMES`, or a `Setup`.
        other_rules: If true, it accepts rules that it was not trained on.
        policy: Give the network's class if the run was trained with your own.
        **options: It will play under these rules.
    """
    agent = load(name, game, other_rules=other_rules, policy=policy, **options)
    setup = game if isinstance(game, Setup) else Setup(game, **options)
    if isinstance(agent, PretrainedAgent):
        agent = agent.agent_for(setup)
    if isinstance(agent, OwnNetworkAgent):
        return agent.build_module()
    if not isinstance(agent, PPOAgent):
        raise InvalidInput(
            f"{shown(name)} is no network of ours; choose from ppo, a run folder, a checkpoint"
        )
    saved, shape = agent.checkpoint, agent.checkpoint.architecture
    assert isinstance(shape, Architecture)
    has_rules = isinstance(game, Setup) or options
    setup = with_inputs_of(saved.setup, setup) if has_rules else saved.setup
    with torch.random.fork_rng(devices=[]):
        network = BUILTIN_NETWORKS[shape.policy](setup, shape.card_width, shape.trunk_width)
    load_weights(network, saved.weights)
    return network.eval()
