"""These classes wrap torch networks as policies of stable-baselines3."""

import functools
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from agents.players.network.modules import call_network, wrap_errors
from agents.players.network.preprocessing import match_blocks
from agents.players.scripted.agent import usual_settings
from agents.training.config.settings import Config
from agents.training.ppo.networks import CardNetwork
from agents.training.ppo.optimizer import Soap
from rummy_env import GAMES, InvalidInput, Setup
from rummy_env.errors import real_number, shown
from rummy_env.lowlevel import with_options


class NetworkPolicy(MaskableActorCriticPolicy):
    """This wraps any network that maps an observation and a mask to logits and a value.

    The `critic`, if there is one, is here only to be optimised with it.
    """

    def __init__(
        self, *args: Any, network: nn.Module, critic: nn.Module | None = None, **kwargs: Any
    ) -> None:
        self._parts = network, critic  # A module cannot be set before torch's own __init__.
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network, self.critic = self._parts
        trainable = [parameter for parameter in self.parameters() if parameter.requires_grad]
        with wrap_errors("building the optimizer"):
            optimizer: Any = self.optimizer_class
            self.optimizer = optimizer(trainable, lr=lr_schedule(1), **self.optimizer_kwargs)

    def _distribution_and_values(
        self, obs: Any, action_masks: Any
    ) -> tuple[MaskableDistribution, Tensor]:
        inputs = dict(obs) if isinstance(obs, dict) else {"observation": obs}
        shape = len(inputs["observation"]), self.action_dist.action_dim  # type: ignore[attr-defined]
        mask = torch.ones(shape) if action_masks is None else torch.as_tensor(action_masks)
        inputs["mask"] = mask = mask.to(self.device, torch.bool).reshape(shape).contiguous()
        logits, value, _ = call_network(self.network, inputs)
        distribution = self.action_dist.proba_distribution(logits.masked_fill(~mask, 0))
        distribution.apply_masking(mask)
        return distribution, value[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return actions, values, and the actions' log probabilities."""
        distribution, values = self._distribution_and_values(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return values, the actions' log probabilities, and entropies."""
        distribution, values = self._distribution_and_values(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        """Return the policy over the legal actions."""
        return self._distribution_and_values(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        """Return the values as a column. The network is told that every action is legal."""
        return self._distribution_and_values(obs, None)[1]


class CardPolicy(NetworkPolicy):
    """This policy lets stock MaskablePPO train a `CardNetwork`, with `observation="cards"`.

    It finds the game from the spaces. The other arguments go in MaskablePPO's `policy_kwargs`.

    Args:
        observation_space: MaskablePPO passes this from the environment.
        action_space: MaskablePPO passes this from the environment.
        lr_schedule: MaskablePPO passes its learning rate schedule.
        card_width: A card's vector has this size.
        trunk_width: The whole hand's vector has this size.
        points_scale: A typical reward has this size. The default suits the game's points. Give 1
            with `reward="win"`, or with normalised rewards.
        optimizer_class: The default is `Soap`.
        optimizer_kwargs: These go to the optimizer's class.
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
        setup = _infer_setup(observation_space, action_space)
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
        defaults = super()._get_constructor_parameters()
        names = ("observation_space", "action_space", "lr_schedule", "optimizer_class")
        return {name: defaults[name] for name in (*names, "optimizer_kwargs")} | self._shape


class _UnscaledCardNetwork(CardNetwork):
    """This network learns from raw points, in single hands or in matches."""

    _single_hand: Tensor
    _points_scale: Tensor

    def __init__(self, setup: Setup, card_width: int, trunk_width: int, scale: float) -> None:
        super().__init__(setup, card_width, trunk_width)
        self.register_buffer("_points_scale", torch.tensor(scale))
        # Stock MaskablePPO has no preprocessor, so the match score's inputs and weights both start
        # at zero. Training on single hands then leaves the network blind to the score.
        first_hand = torch.zeros(len(self._number_columns))
        for part, values in match_blocks(with_options(setup, episode="hand")):
            from_the_end = torch.arange(part.start, part.stop) - setup.observation_size
            first_hand[from_the_end] = torch.tensor(values)
            for layer in (self.card_context, self.trunk_in):
                layer.weight.data[:, from_the_end] = 0
        self.register_buffer("_single_hand", first_hand, persistent=False)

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
def _default_setups(games: tuple[str, ...]) -> list[Setup]:
    return [
        Setup(game, preset=preset, players=players, episode="match", observation="cards")
        for game in games
        for preset in Setup(game).presets
        for players in Setup(game, preset=preset).table_sizes
    ]


def _infer_setup(observations: Any, actions: Any) -> Setup:
    """Infer the setup. The number of players changes the columns, and other rules only the rows."""
    if isinstance(observations, spaces.Box) and isinstance(actions, spaces.Discrete):
        recorded = getattr(observations, "rummy_env", None)  # It may be a game of one's own.
        games = (recorded["game"],) if recorded else GAMES
        candidates = [setup for setup in _default_setups(games) if len(setup.actions) == actions.n]
        for setup in sorted(
            candidates, key=lambda s: abs(s.observation_size - observations.shape[-1])
        ):
            rows, columns = setup.card_shape
            more, rest = divmod(observations.shape[-1] - setup.observation_size, columns)
            if len(observations.shape) == 1 and not rest and 0 < rows + more <= 2 * rows:
                return setup
    raise InvalidInput(
        f"no game has the spaces {shown(observations)} and {shown(actions)}; "
        'give the games observation="cards", and no history'
    )
