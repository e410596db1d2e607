"""Whom a learner plays: one agent, or in self-play a mix of itself, its past and others."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from agents.arena import Entrant, enter
from agents.players.network.checkpoint import SNAPSHOT
from agents.players.network.preprocessing import Senses
from agents.training.config.settings import SELF, SNAPSHOTS, Config
from agents.training.envs.actors import Actor
from agents.training.envs.games import Opponent
from rummy_env import Agent, View, Views
from rummy_env.jit import Array

SNAPSHOTS_A_RUN = 24
SNAPSHOTS_KEPT = 8


class Snapshots(Agent):
    """The learner's earlier selves. One at a time plays every game, to keep batches large."""

    def __init__(self, actor: Actor, senses: Senses) -> None:
        self._actor, self._senses, self.history = actor, senses, senses.history
        self._kept: deque[Mapping[str, Array]] = deque(maxlen=SNAPSHOTS_KEPT)

    def __len__(self) -> int:
        return len(self._kept)

    def add(self, weights: Mapping[str, Array]) -> None:
        self._kept.append(weights)

    def take_turns(self, turn: int) -> None:
        self._actor.take_up(self._kept[turn % len(self._kept)])

    def act(self, views: Views | Sequence[View]) -> Array:
        logits, _ = self._actor(self._senses(Views.of(views)))
        return np.argmax(logits, axis=1)

    def state(self) -> dict[str, Array]:
        return {
            f"{SNAPSHOT}{number}.{name}": array
            for number, weights in enumerate(self._kept)
            for name, array in weights.items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for prefix in (f"{SNAPSHOT}{number}." for number in range(SNAPSHOTS_KEPT)):
            if names := [name for name in arrays if name.startswith(prefix)]:
                self.add({name.removeprefix(prefix): arrays[name] for name in names})
                self.take_turns(-1)  # Damage shows now.


class Opposition:
    def __init__(self, config: Config, new_snapshots: Callable[[], Snapshots]) -> None:
        mix = config.mix or {config.opponent: 1.0}
        names = config.outside_opponents
        self.outsiders: list[Entrant] = enter(
            config.setup, names, other_rules=config.other_rules, versions=config.agent_versions
        )
        self.snapshots = new_snapshots() if SNAPSHOTS in mix else None
        agents: dict[str, Agent | None] = {SELF: None, SNAPSHOTS: self.snapshots}
        agents |= {entrant.name: entrant.agent for entrant in self.outsiders}
        self.opponents = [Opponent(agents[name], share) for name, share in mix.items()]
