"""This adapter plays a model that stock MaskablePPO saved."""

import functools
import importlib.util
import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from agents.files import reading
from agents.players.importing import describe_error
from agents.players.names import Kind
from agents.players.network.agent import check_game, refuse_rules, rule_differences
from agents.players.network.opinions import NetworkAgent, ValueUnit
from agents.players.network.preprocessing import ObservationPreprocessor
from rummy_env import InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import OBSERVATIONS, layout_of, with_options

# Playing needs no schedules, and they are saved as the bytecode of one version of Python.
_UNUSED = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.0, "clip_range_vf": None}
_UNIT = ValueUnit("", "The value is the model's discounted return, in the rewards of its training.")


class SB3Agent(NetworkAgent):
    """The agent is pickled as the bytes of its zip."""

    def __init__(
        self, file: str, game: str, temperature: float = 0.0, other_rules: bool = False
    ) -> None:
        super().__init__(temperature)
        self._other_rules = other_rules
        self._preprocessors: dict[Setup, ObservationPreprocessor] = {}
        self.name, self._game = f"{Kind.SB3}:{file}", game
        if not file:
            raise InvalidInput(f"name the model's file, as in {Kind.SB3}:model.zip")
        if importlib.util.find_spec("sb3_contrib") is None:
            raise InvalidInput(
                f"{self.name} needs sb3-contrib; install rummy-env with the extra [train]"
            )
        path = Path(file).expanduser()
        if not path.is_file() and not path.suffix:  # `model.save` adds the suffix too.
            path = Path(f"{path}.zip")
        with reading("MaskablePPO model", path):
            self.content = path.read_bytes()
            space = _policy(self.content).observation_space
            record = getattr(space, "rummy_env", None)
            self._trained_on = Setup(record["game"], **record["options"]) if record else None
            """Our environments record it in their observation space, which a zip keeps."""
        if self._trained_on:
            check_game(self.name, self._trained_on, game)

    def preprocessor_for(self, setup: Setup) -> ObservationPreprocessor:
        """Return the preprocessor, or raise `InvalidInput` if the model is not for these rules."""
        if setup not in self._preprocessors:
            if setup.game != self._game:
                raise InvalidInput(f"{self.name} was loaded for {self._game}, not {setup.game}")
            trained = self._trained_on or setup
            if (reason := rule_differences(self.name, trained, setup)) and not self._other_rules:
                refuse_rules(reason)
            inputs = {"episode": trained.episode, "observation": self._observation_by_size(setup)}
            self._preprocessors[setup] = ObservationPreprocessor(with_options(setup, **inputs))
        return self._preprocessors[setup]

    def _observation_by_size(self, setup: Setup) -> str:
        policy = _policy(self.content)
        shape, actions = policy.observation_space.shape, getattr(policy.action_space, "n", None)
        sizes = {kind: layout_of(setup, kind).size for kind in OBSERVATIONS}
        for kind, size in sizes.items():
            if shape == (size,) and actions == len(setup.actions):
                return kind
        choices = " or ".join(f"{size} {kind}" for kind, size in sizes.items() if size)
        raise InvalidInput(
            f"{self.name} has observations of shape {shape} and {actions} actions, but "
            f"{setup.game} for {setup.players} has {choices}, and {len(setup.actions)} actions; "
            "choose the game and rules that it was trained on"
        )

    def _logits(self, views: Views) -> Array:
        import torch

        inputs, policy = self.preprocessor_for(views.setup)(views), _policy(self.content)
        with torch.no_grad():
            observations, _ = policy.obs_to_tensor(inputs["observation"])
            logits = policy.get_distribution(observations, inputs["mask"]).distribution.logits
        # SB3 masks with a large finite number, which a high temperature would undo.
        return np.where(inputs["mask"], logits.numpy(), -np.inf)

    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        inputs, policy = self.preprocessor_for(views.setup)(views), _policy(self.content)
        values = policy.predict_values(policy.obs_to_tensor(inputs["observation"])[0])
        return self._logits(views), values.detach().numpy().ravel()

    def _unit_for(self, setup: Setup) -> ValueUnit:
        return _UNIT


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
        raise ValueError(describe_error(error)) from error
    if _reads_normalized_observations(model):
        raise InvalidInput(
            "it was trained on normalized observations, as from VecNormalize, and a zip does not "
            "hold their statistics; write an agent of your own that applies them"
        )
    model.policy.set_training_mode(False)
    return model.policy


def _reads_normalized_observations(model: Any) -> bool:
    """Judge by the last observations of training, which a zip keeps. Ours lie from 0 to 1."""
    last = model._last_obs
    if last is None:  # It has been loaded and saved again. Only VecNormalize sets the original.
        return model._last_original_obs is not None
    return isinstance(last, np.ndarray) and bool(last.min() < 0 or last.max() > 1)
