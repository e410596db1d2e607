"""A trained network as an agent. It runs on numpy alone."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from agents._ppo.checkpoint import Checkpoint
from agents._ppo.network import Blueprint, Network
from rummy_env import Agent, InvalidInput, Setup, View, Views
from rummy_env._engine.jit import Array


class PPOAgent(Agent):
    """Plays the network's most likely legal action."""

    def __init__(self, name: str, checkpoint: Checkpoint, *, other_rules: bool = False) -> None:
        self.name = name
        self._checkpoint, self._other_rules = checkpoint, other_rules
        self._networks: dict[Setup, Network] = {}

    def check_game(self, game: str) -> None:
        if game != self._checkpoint.setup.game:
            raise InvalidInput(f"{self.name} plays {self._checkpoint.setup.game}, not {game}")

    def network_for(self, setup: Setup) -> Network:
        """Raises InvalidInput if the checkpoint is not for these rules."""
        if setup not in self._networks:
            self.check_game(setup.game)
            self._check_rules(setup)
            blueprint = Blueprint(setup, self._checkpoint.architecture)
            self._networks[setup] = Network(blueprint, self._checkpoint.arrays)
        return self._networks[setup]

    def _check_rules(self, setup: Setup) -> None:
        own = self._checkpoint.setup
        if setup.players != own.players:
            raise InvalidInput(f"{self.name} plays with {own.players} players, not {setup.players}")
        differences = [
            f"{rule}={value} (not {getattr(setup.rules, rule)})"
            for rule, value in dataclasses.asdict(own.rules).items()
            if value != getattr(setup.rules, rule)
        ]
        if differences and not self._other_rules:
            raise InvalidInput(
                f"{self.name} was trained on preset {own.preset} with {', '.join(differences)}; "
                "choose those rules, or allow others with --other-rules (other_rules=True)"
            )

    def act(self, views: Views | Sequence[View]) -> Array:
        views = Views.of(views)
        network = self.network_for(views.setup)
        logits, _ = network(views.encode(self._checkpoint.architecture.observation))
        return np.where(views._mover_masks(), logits, -np.inf).argmax(axis=1)
