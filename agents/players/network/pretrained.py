"""The pretrained agent `ppo` ships with the package. Its released weights never change."""

from agents.players.names import PRETRAINED, newest_versions, weights_folder
from agents.players.network import checkpoint
from agents.players.network.agent import PPOAgent, refuse_rules
from agents.players.network.catalog import folder_for, plays_well
from agents.players.network.opinions import NetworkAgent, ValueUnit
from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array


def pretrained_checkpoint(setup: Setup, version: int | None = None) -> checkpoint.Checkpoint | None:
    """Return the weights of this version or the newest, if any fit the game and the table size."""
    version = version or newest_versions(setup.game)[PRETRAINED]
    if not any(weights_folder(version).glob(f"{setup.game}-*")):
        return None
    saved = checkpoint.load(folder_for(setup, version))
    return saved if checkpoint.fits_table_size(saved.setup, setup.players) else None


def has_weights_for(setup: Setup) -> bool:
    return pretrained_checkpoint(setup) is not None


def is_known_to_play_well(setup: Setup) -> bool:
    """Return whether a bare `ppo` accepts this table size and these rules."""
    version = newest_versions(setup.game)[PRETRAINED]
    saved = pretrained_checkpoint(setup, version)
    return saved is not None and plays_well(version, saved.setup.preset, setup)


class _BenchmarkedAgent(PPOAgent):
    """This agent accepts other rules only if it passed a benchmark, even if it trained on them."""

    def __init__(self, version: int, setup: Setup, other_rules: bool) -> None:
        super().__init__(PRETRAINED, checkpoint.load(folder_for(setup, version)), other_rules)
        self._version = version

    def _check_other_rules(self, setup: Setup, reason: str) -> None:
        if not plays_well(self._version, self.checkpoint.setup.preset, setup):
            unknown = "no benchmark has shown it as good as expert under these rules"
            refuse_rules(f"{reason}, and {unknown}")


class PretrainedAgent(NetworkAgent):
    """The agent picks its weights by the game's preset."""

    name = PRETRAINED

    def __init__(
        self, game: str, version: int, *, other_rules: bool = False, temperature: float = 0.0
    ) -> None:
        super().__init__(temperature)
        self.version = version
        self._game, self._other_rules = game, other_rules
        self._agents: dict[str, PPOAgent] = {}

    def agent_for(self, setup: Setup) -> PPOAgent:
        if setup.game != self._game:
            raise InvalidInput(f"{self._game}'s {PRETRAINED} cannot play {setup.game}")
        if setup.preset not in self._agents:
            self._agents[setup.preset] = _BenchmarkedAgent(self.version, setup, self._other_rules)
        return self._agents[setup.preset]

    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        return self.agent_for(views.setup)._logits_and_values(views)

    def _unit_for(self, setup: Setup) -> ValueUnit:
        return self.agent_for(setup)._unit_for(setup)
