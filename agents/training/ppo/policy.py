"""Torch networks as policies of stable-baselines3."""

import functools
import itertools
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from agents.players.network.modules import blamed, output_of
from agents.players.network.preprocessing import match_columns
from agents.players.scripted.agent import usual_settings
from agents.training.config.settings import Config
from agents.training.ppo.networks import CardNetwork
from agents.training.ppo.optimizer import Soap
from rummy_env import GAMES, InvalidInput, Setup
from rummy_env.errors import real_number, shown
from rummy_env.lowlevel import MAX_SEATS


class NetworkPolicy(MaskableActorCriticPolicy):
    """Any network from an observation and a mask to logits and a value.

    The `critic`, if there is one, is here only to be optimised with it.
    """

    def __init__(
        self, *args: Any, network: nn.Module, critic: nn.Module | None = None, **kwargs: Any
    ) -> None:
        self._parts = network, critic  # A module cannot be set before torch's own __init__.
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network, self.critic = self._parts
        learnt = [parameter for parameter in self.parameters() if parameter.requires_grad]
        with blamed("making the optimizer"):
            optimizer: Any = self.optimizer_class
            self.optimizer = optimizer(learnt, lr=lr_schedule(1), **self.optimizer_kwargs)

    def _answer(self, obs: Any, action_masks: Any) -> tuple[MaskableDistribution, Tensor]:
        given = dict(obs) if isinstance(obs, dict) else {"observation": obs}
        shape = len(given["observation"]), self.action_dist.action_dim  # type: ignore[attr-defined]
        mask = torch.ones(shape) if action_masks is None else torch.as_tensor(action_masks)
        given["mask"] = mask = mask.to(self.device, torch.bool).reshape(shape).contiguous()
        logits, value, _ = output_of(self.network, given)
        distribution = self.action_dist.proba_distribution(logits.masked_fill(~mask, 0))
        distribution.apply_masking(mask)
        return distribution, value[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Actions, values, and the actions' log probabilities."""
        distribution, values = self._answer(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Values, the actions' log probabilities, and entropies."""
        distribution, values = self._answer(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """The policy over the legal actions."""
        return self._answer(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        """Values, as a column. The network is told that every action is legal."""
        return self._answer(obs, None)[1]


class CardPolicy(NetworkPolicy):
    """`CardNetwork` as an ordinary policy for MaskablePPO, on games with `observation="cards"`.

    It finds the game from the spaces. The other arguments go in MaskablePPO's `policy_kwargs`.

    Args:
        observation_space: The games'.
        action_space: The games'.
        lr_schedule: MaskablePPO's.
        card_width: The size of a card's vector.
        trunk_width: The size of the whole hand's vector.
        points_scale: The size of a usual reward; by default the game's, in points. Give 1 with
            `reward="win"`, or with rewards that are normalised.
        optimizer_class: By default `Soap`.
        optimizer_kwargs: For that class.
    """

    __module__ = "agents"  # A zip names the class, and must find it after any move.

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        card_width: int = 64,
        trunk_width: int = 128,
        points_scale: float | None = None,
        optimizer_class: type[torch.optim.Optimizer] | None = None,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        setup = _setup_with(observation_space, action_space)
        if points_scale is None:
            points_scale = usual_settings(setup).get("points_scale", Config.points_scale)
        optimizer_class = Soap if optimizer_class is None else optimizer_class
        for name, function in [("lr_schedule", lr_schedule), ("optimizer_class", optimizer_class)]:
            if not callable(function):
                raise InvalidInput(f"{name} must be a function or a class, not {shown(function)}")
        scale = real_number("points_scale", points_scale, 1e-6, 10**6)
        self._shape = {"card_width": card_width, "trunk_width": trunk_width, "points_scale": scale}
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            network=_UnscaledCardNetwork(setup, card_width, trunk_width, scale),
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _get_constructor_parameters(self) -> dict[str, Any]:
        usual = super()._get_constructor_parameters()
        names = ("observation_space", "action_space", "lr_schedule", "optimizer_class")
        return {name: usual[name] for name in (*names, "optimizer_kwargs")} | self._shape


class _UnscaledCardNetwork(CardNetwork):
    """For games that pay raw points, and may be single hands or matches."""

    _single_hand: Tensor
    _points_scale: Tensor

    def __init__(self, setup: Setup, card_width: int, trunk_width: int, scale: float) -> None:
        super().__init__(setup, card_width, trunk_width)
        self.register_buffer("_points_scale", torch.tensor(scale))
        # What it is told of the match starts at zero, with no weight. So training on single
        # hands leaves it blind to the score.
        columns, values = match_columns(Setup(setup.game, **setup.options | {"episode": "hand"}))
        from_the_end = columns - setup.observation_size
        self.register_buffer(
            "_single_hand", torch.zeros(len(self._number_columns)), persistent=False
        )
        self._single_hand[from_the_end] = torch.tensor(values)
        for layer in (self.card_context, self.trunk_in):
            layer.weight.data[:, from_the_end] = 0

    def _numbers(self, observation: Tensor) -> Tensor:
        return super()._numbers(observation) - self._single_hand

    def forward(
        self, observation: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        logits, value, extras = super().forward(observation, mask)
        # The value is in points, but its error must not outweigh the policy's in the shared layers.
        scale = self._points_scale
        return logits, value.detach() * scale + (value - value.detach()) / scale, extras


@functools.cache
def _usual_setups(games: tuple[str, ...]) -> list[Setup]:
    found = []
    for game in games:
        for preset, players in itertools.product(Setup(game).presets, range(2, MAX_SEATS + 1)):
            options = {"episode": "match", "observation": "cards", "preset": preset}
            try:
                found.append(Setup(game, players=players, **options))
            except InvalidInput:
                continue
    return found


def _setup_with(observations: Any, actions: Any) -> Setup:
    """The number of players changes the columns, and any other rule at most the rows."""
    if isinstance(observations, spaces.Box) and isinstance(actions, spaces.Discrete):
        recorded = getattr(observations, "rummy_env", None)  # It may be a game of one's own.
        games = (recorded["game"],) if recorded else GAMES
        alike = [setup for setup in _usual_setups(games) if len(setup.actions) == actions.n]
        for setup in sorted(alike, key=lambda s: abs(s.observation_size - observations.shape[-1])):
            rows, columns = setup.card_shape
            more, rest = divmod(observations.shape[-1] - setup.observation_size, columns)
            if len(observations.shape) == 1 and not rest and 0 < rows + more <= 2 * rows:
                return setup
    raise InvalidInput(
        f"no game has the spaces {shown(observations)} and {shown(actions)}; "
        'give the games observation="cards", and no history'
    )
