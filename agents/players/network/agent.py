"""A trained network as an agent. It runs on numpy alone."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Self

from agents.players.network.architecture import Blueprint
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.forward import Network
from agents.players.network.inputs import Architecture
from agents.players.network.opinions import NetworkAgent, ValueUnit
from agents.players.network.value_unit import value_unit
from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import ANY_TABLE, as_in_a_match, at_table, spec_of

Answering = Callable[[Views], tuple[Array, Array]]
"""Gives logits, which are -inf for illegal actions, and values."""


class OtherRules(InvalidInput):
    """A network was asked to play under rules that it is not known to handle."""


class PPOAgent(NetworkAgent):
    """It refuses other rules than it was trained on, unless given `other_rules`."""

    def __init__(
        self,
        name: str,
        checkpoint: Checkpoint,
        other_rules: bool = False,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(temperature)
        self.name = name
        self.checkpoint, self._other_rules = checkpoint, other_rules
        self._networks: dict[Setup, Answering] = {}
        self._units: dict[Setup, ValueUnit] = {}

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
        if not self.checkpoint.can_seat(setup.players):
            raise InvalidInput(f"{self.name} plays with {own.players} players, not {setup.players}")
        if spec_of(setup) is not spec_of(own):
            raise InvalidInput(f"{self.name} plays {own.preset} {own.game}, not {setup.preset}")
        differences = [
            f"{rule}={value} (not {getattr(setup.rules, rule)})"
            for rule, value in dataclasses.asdict(self._rules_at(setup.players)).items()
            if value != getattr(setup.rules, rule)
        ]
        if differences and not self._other_rules:
            trained = f"was trained on preset {own.preset} with {', '.join(differences)}"
            self._refuse(setup, f"{self.name} {trained}")

    def _refuse(self, setup: Setup, reason: str) -> None:
        flag = "--other-rules (other_rules=True)"
        raise OtherRules(f"{reason}; choose those rules, or allow others with {flag}")

    def _rules_at(self, players: int) -> Any:
        """Those that it trained on with so many players, if it did."""
        own = self.checkpoint.setup
        is_known = any(table.players == players for table in self.checkpoint.tables)
        return (at_table(own, players) if is_known else own).rules

    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        network = self.network_for(views.setup)
        if views.setup.episode == "hand" and self._knows_only_matches:
            views = as_in_a_match(views)
        return network(views)

    @functools.cached_property
    def _knows_only_matches(self) -> bool:
        """Among networks that are told which kind of episode they play."""
        shape, tables = self.checkpoint.architecture, self.checkpoint.tables
        is_told = shape.reads == ANY_TABLE and shape.sees_match
        return is_told and all(table.episode == "match" for table in tables)

    def _unit_for(self, setup: Setup) -> ValueUnit:
        if setup not in self._units:  # Finding it reads a file.
            unit = value_unit(self.checkpoint, setup)
            if setup.rules != self._rules_at(setup.players):
                unit = unit._replace(meaning=f"{unit.meaning} It was trained under other rules.")
            self._units[setup] = unit
        return self._units[setup]

    def __getstate__(self) -> dict[str, Any]:
        """Without what is built from the checkpoint, which a mere copy shares."""
        return vars(self) | {"_networks": {}, "_units": {}}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin
