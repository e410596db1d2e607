"""A model that stock MaskablePPO saved, as an agent."""

import functools
import importlib.util
import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from agents.files import reading
from agents.players.network.agent import PPOAgent
from agents.players.network.checkpoint import Checkpoint, OwnArchitecture
from agents.players.network.opinions import NetworkAgent, ValueUnit
from agents.players.network.preprocessing import Senses
from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import OBSERVATIONS, layout_of, masks_of

PREFIX = "sb3"

# Playing needs no schedules, and they are saved as the bytecode of one version of Python.
_UNUSED = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.0, "clip_range_vf": None}
_UNIT = ValueUnit("", "The model's discounted return, in the rewards that it was trained on.")


class SB3Agent(NetworkAgent):
    """It pickles as the zip's bytes."""

    def __init__(
        self, file: str, game: str, temperature: float = 0.0, other_rules: bool = False
    ) -> None:
        super().__init__(temperature)
        self._other_rules = other_rules
        self._kinds: dict[Setup, str] = {}
        self.name, self._game = f"{PREFIX}:{file}", game
        if not file:
            raise InvalidInput(f"name the model's file, as in {PREFIX}:model.zip")
        if importlib.util.find_spec("sb3_contrib") is None:
            raise InvalidInput(
                f"{self.name} needs sb3-contrib; install rummy-env with the extra [train]"
            )
        path = Path(file).expanduser()
        if not path.is_file() and not path.suffix:  # As `model.save` completes a name.
            path = Path(f"{path}.zip")
        with reading("MaskablePPO model", path):
            self._content = path.read_bytes()
            space = _policy(self._content).observation_space
            record = getattr(space, "rummy_env", None)
            self._trained_on = Setup(record["game"], **record["options"]) if record else None
            """Our environments record it in their observation space, which a zip keeps."""
        if self._trained_on:
            self._as_checkpoint(self._trained_on).check_game(game)

    def _as_checkpoint(self, trained_on: Setup) -> PPOAgent:
        """An agent without weights, which checks a game and its rules as any checkpoint does."""
        shape = OwnArchitecture(PREFIX, trained_on.observation, trained_on.episode == "match", {})
        return PPOAgent(self.name, Checkpoint(trained_on, shape, {}), self._other_rules)

    def _observation_for(self, setup: Setup) -> str:
        """Raises InvalidInput if the model is not for these rules."""
        if setup not in self._kinds:
            if setup.game != self._game:
                raise InvalidInput(f"{self.name} was loaded for {self._game}, not {setup.game}")
            if self._trained_on:
                self._as_checkpoint(self._trained_on).check(setup)
            self._kinds[setup] = self._observation_by_size(setup)
        return self._kinds[setup]

    def _observation_by_size(self, setup: Setup) -> str:
        policy = _policy(self._content)
        shape, actions = policy.observation_space.shape, getattr(policy.action_space, "n", None)
        sizes = {kind: layout_of(setup, kind).size for kind in OBSERVATIONS}
        for kind, size in sizes.items():
            if shape == (size,) and actions == len(setup.actions):
                return kind
        raise InvalidInput(
            f"{self.name} has observations of shape {shape} and {actions} actions, but "
            f"{setup.game} for {setup.players} has {sizes['features']} features or "
            f"{sizes['planes']} planes or {sizes['cards']} numbers of cards "
            f"or {sizes['any_table']} of any_table, "
            f"and {len(setup.actions)} actions; "
            "choose the game and rules that it was trained on"
        )

    def _rows(self, views: Views) -> Any:
        kind, trained_on = self._observation_for(views.setup), self._trained_on
        observations = views.encode(kind)
        if trained_on and (trained_on.episode, views.setup.episode) == ("hand", "match"):
            Senses(_in_single_hands(views.setup, kind), None).hide_match(observations)
        return _policy(self._content).obs_to_tensor(observations)[0]

    def _logits(self, views: Views) -> Array:
        import torch

        rows, is_legal = self._rows(views), masks_of(views).astype(bool)
        with torch.no_grad():
            choices = _policy(self._content).get_distribution(rows, is_legal)
        # Its own mask is a large number, which a high temperature would wear down.
        return np.where(is_legal, choices.distribution.logits.numpy(), -np.inf)

    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        import torch

        with torch.no_grad():
            values = _policy(self._content).predict_values(self._rows(views))
        return self._logits(views), values.numpy().ravel()

    def _unit_for(self, setup: Setup) -> ValueUnit:
        return _UNIT


@functools.lru_cache(maxsize=16)
def _in_single_hands(setup: Setup, observation: str) -> Setup:
    options = setup.options | {"episode": "hand", "observation": observation}
    return Setup(setup.game, **options)


def zip_of(agent: SB3Agent) -> bytes:
    return agent._content


@functools.lru_cache(maxsize=16)
def _policy(content: bytes) -> Any:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        raise ValueError("it is not a whole zip file")
    import torch
    from sb3_contrib import MaskablePPO

    try:
        # Loading would reseed every global generator, and building the network draws on torch's.
        with torch.random.fork_rng(devices=[]):
            model = MaskablePPO.load(
                io.BytesIO(content), device="cpu", custom_objects=_UNUSED, seed=None, verbose=0
            )
    except Exception as error:  # Unpickling can fail in any way.
        raise ValueError(" ".join(f"{type(error).__name__}: {error}".split())) from error
    if _reads_normalized_observations(model):
        raise InvalidInput(
            "it was trained on normalized observations, as from VecNormalize, and a zip does not "
            "hold their statistics; write an agent of your own that applies them"
        )
    model.policy.set_training_mode(False)
    return model.policy


def _reads_normalized_observations(model: Any) -> bool:
    """A zip keeps the last observations of training. Ours always lie between 0 and 1."""
    last = model._last_obs
    if last is None:  # It has been loaded and saved again. Only VecNormalize sets the original.
        return model._last_original_obs is not None
    return isinstance(last, np.ndarray) and bool(last.min() < 0 or last.max() > 1)
