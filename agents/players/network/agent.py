"""A trained network as an agent. It runs on numpy alone."""

import dataclasses
import functools
import warnings
from collections.abc import Callable

from agents.players.network.blueprint import Blueprint
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.forward import Network
from agents.players.network.inputs import Architecture
from agents.players.network.value_unit import value_unit
from agents.players.opinions import NetworkAgent, ValueUnit
from rummy_env import InvalidInput, Setup, Views
from rummy_env.core.setup import spec_of
from rummy_env.jit import Array

Answering = Callable[[Views], tuple[Array, Array]]
"""Gives logits, which are -inf for illegal actions, and values."""


class PPOAgent(NetworkAgent):
    """`on_other_rules` than it was trained for, it can "refuse", "warn" or "allow"."""

    def __init__(
        self,
        name: str,
        checkpoint: Checkpoint,
        on_other_rules: str = "refuse",
        temperature: float = 0.0,
    ) -> None:
        super().__init__(temperature)
        self.name = name
        self.checkpoint, self._on_other_rules = checkpoint, on_other_rules
        self._networks: dict[Setup, Answering] = {}

    def check_game(self, game: str) -> None:
        if game != self.checkpoint.setup.game:
            raise InvalidInput(f"{self.name} plays {self.checkpoint.setup.game}, not {game}")

    def network_for(self, setup: Setup) -> Answering:
        """Raises InvalidInput if the checkpoint is not for these rules."""
        if setup not in self._networks:
            self.check(setup)
            self._networks[setup] = self._network(setup)
        return self._networks[setup]

    def _network(self, setup: Setup) -> Answering:
        assert isinstance(self.checkpoint.architecture, Architecture)
        return Network(Blueprint(setup, self.checkpoint.architecture), self.checkpoint.arrays)

    def check(self, setup: Setup) -> None:
        self.check_game(setup.game)
        own = self.checkpoint.setup
        if setup.players != own.players:
            raise InvalidInput(f"{self.name} plays with {own.players} players, not {setup.players}")
        if spec_of(setup) is not spec_of(own):
            raise InvalidInput(f"{self.name} plays {own.preset} {own.game}, not {setup.preset}")
        differences = [
            f"{rule}={value} (not {getattr(setup.rules, rule)})"
            for rule, value in dataclasses.asdict(own.rules).items()
            if value != getattr(setup.rules, rule)
        ]
        if not differences or self._on_other_rules == "allow":
            return
        trained = f"{self.name} was trained on preset {own.preset} with {', '.join(differences)}"
        flag = "--other-rules (other_rules=True)"
        if self._on_other_rules == "refuse":
            raise InvalidInput(f"{trained}; choose those rules, or allow others with {flag}")
        warnings.warn(f"{trained}; it plays on, and {flag} silences this", stacklevel=1)

    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        return self.network_for(views.setup)(views)

    @functools.cached_property
    def _unit(self) -> ValueUnit:
        """Finding it reads a file."""
        return value_unit(self.checkpoint)

    def _unit_for(self, setup: Setup) -> ValueUnit:
        if setup.rules == self.checkpoint.setup.rules:
            return self._unit
        meaning = f"{self._unit.meaning} It was trained under other rules."
        return self._unit._replace(meaning=meaning)
