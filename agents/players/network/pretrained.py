"""The trained agents that come with the package. Once released, weights never change."""

from pathlib import Path

from agents.players.network import catalog, checkpoint
from agents.players.network.agent import PPOAgent
from agents.players.network.opinions import NetworkAgent, ValueUnit
from agents.players.versions import PRETRAINED, newest_versions, weights_folder
from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array

NAME = PRETRAINED


def folder_for(setup: Setup, version: int) -> Path:
    """The run for this preset, or else for the game's default one."""
    for preset in (setup.preset, setup.presets[0]):
        if (folder := weights_folder(version) / f"{setup.game}-{preset}").is_dir():
            return folder
    raise InvalidInput(f"there is no pretrained agent for {setup.game}; train one")


def has_weights_for(setup: Setup, version: int | None = None) -> bool:
    version = version or newest_versions(setup.game)[NAME]
    has_any = any(weights_folder(version).glob(f"{setup.game}-*"))
    return has_any and checkpoint.load(folder_for(setup, version)).can_seat(setup.players)


def is_known_to_play_well(setup: Setup) -> bool:
    """Whether a bare `ppo` accepts this table and these rules."""
    if not has_weights_for(setup):
        return False
    version = newest_versions(setup.game)[NAME]
    preset = folder_for(setup, version).name.removeprefix(f"{setup.game}-")
    return catalog.plays_well(version, preset, setup)


class _Benchmarked(PPOAgent):
    """Pretrained weights, which also play under the other rules that a benchmark has cleared."""

    def __init__(self, version: int, setup: Setup, other_rules: bool) -> None:
        super().__init__(NAME, checkpoint.load(folder_for(setup, version)), other_rules)
        self._version = version

    def _refuse(self, setup: Setup, reason: str) -> None:
        if not catalog.plays_well(self._version, self.checkpoint.setup.preset, setup):
            unknown = "no benchmark has shown it as good as expert under these rules"
            super()._refuse(setup, f"{reason}, and {unknown}")


class PretrainedAgent(NetworkAgent):
    """Picks its weights by the game's preset."""

    name = NAME

    def __init__(
        self, game: str, version: int, *, other_rules: bool = False, temperature: float = 0.0
    ) -> None:
        super().__init__(temperature)
        self.version = version
        self._game, self._other_rules = game, other_rules
        self._agents: dict[str, PPOAgent] = {}

    def agent_for(self, setup: Setup) -> PPOAgent:
        if setup.game != self._game:
            raise InvalidInput(f"{self._game}'s {NAME} cannot play {setup.game}")
        if setup.preset not in self._agents:
            self._agents[setup.preset] = _Benchmarked(self.version, setup, self._other_rules)
        return self._agents[setup.preset]

    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        return self.agent_for(views.setup)._logits_and_values(views)

    def _unit_for(self, setup: Setup) -> ValueUnit:
        return self.agent_for(setup)._unit_for(setup)
