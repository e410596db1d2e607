"""The opponent pool is one agent, or in self-play a mix of the learner, its past and others."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from agents.players.loading import VERSIONED
from agents.players.names import newest_versions, pinned
from agents.players.network.architecture import Weights
from agents.players.network.checkpoint import SNAPSHOT, with_prefix
from agents.players.network.forward import CompiledNetwork
from agents.players.network.modules import TorchNetwork
from agents.players.network.preprocessing import ObservationPreprocessor
from agents.training.config.settings import SELF, SNAPSHOTS, Config
from agents.training.envs.games import Opponent
from agents.training.envs.opponents import enter_opponents
from rummy_env import Agent, View, Views
from rummy_env.jit import Array

Actor = CompiledNetwork | TorchNetwork
"""An actor is a frozen copy of a network. It plays while the network itself learns."""

SNAPSHOTS_PER_RUN = 24
_MAX_SNAPSHOTS = 8


class Snapshots(Agent):
    """This agent plays the learner's earlier weights, one set at a time to keep batches large."""

    def __init__(self, actor: Actor, preprocessor: ObservationPreprocessor) -> None:
        self._actor, self._preprocessor, self.history = actor, preprocessor, preprocessor.history
        self.weights: deque[Weights] = deque(maxlen=_MAX_SNAPSHOTS)

    def select(self, index: int) -> None:
        self._actor.load_weights(self.weights[index % len(self.weights)])

    def act(self, views: Views | Sequence[View]) -> Array:
        logits, _ = self._actor(self._preprocessor(Views.of(views)))
        return np.argmax(logits, axis=1)

    def state_dict(self) -> dict[str, Array]:
        return {
            f"{SNAPSHOT}{index}.{name}": array
            for index, weights in enumerate(self.weights)
            for name, array in weights.items()
        }

    def load_state_dict(self, arrays: Weights) -> None:
        for index in range(_MAX_SNAPSHOTS):
            if weights := with_prefix(f"{SNAPSHOT}{index}.", arrays):
                self.weights.append(weights)
                self.select(-1)  # This checks them.


class OpponentPool:
    """`objects` has the opponents that the config knows only by their labels."""

    def __init__(
        self, config: Config, objects: Mapping[str, Any], build_snapshots: Callable[[], Snapshots]
    ) -> None:
        mix = config.mix or {config.opponent: 1.0}
        self.entrants = enter_opponents(config, objects, config.other_rules)
        players = (each.agent for entrant in self.entrants for each in entrant.players)
        newest = newest_versions(config.game)
        self.builtin_names = [
            pinned(agent.name, config.game, newest)
            for agent in players
            if isinstance(agent, VERSIONED)
        ]
        """These built-in agents are among the opponents, perhaps inside a mixture."""
        self.snapshots = build_snapshots() if SNAPSHOTS in mix else None
        agents: dict[str, Agent | None] = {SELF: None, SNAPSHOTS: self.snapshots}
        agents |= {entrant.name: entrant.agent for entrant in self.entrants}
        self.opponents = [Opponent(agents[name], share) for name, share in mix.items()]
