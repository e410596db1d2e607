"""This module has the single-agent Gymnasium environment."""

import functools
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rummy_env.core.game import Game, as_action
from rummy_env.core.setup import Setup
from rummy_env.core.view import View
from rummy_env.envs.action_spaces import masked
from rummy_env.envs.rendering import RENDER_FPS, RENDER_MODES, check_render_mode, render
from rummy_env.envs.single_agent import SingleAgentGames
from rummy_env.errors import IllegalMove, InvalidInput, flag, of_kind, optional_seed, shown
from rummy_env.jit import Array

_NO_ACTION = -1
_SET_DIRECTLY = -1
"""Gymnasium's `np_random_seed` has this value once a user has set `np_random`."""

BLANK_INFO: dict[str, Any] = {"end_reason": "", "illegal": False}
"""With `full_info`, these fill the keys that a step would leave out. Some libraries reject None."""


def reset_options(options: object) -> Mapping[str, Any]:
    """Check the options of a reset. Unknown keys are ignored, as the API checkers demand."""
    if options is not None and not isinstance(options, Mapping):
        raise InvalidInput(f"options must be a dict, not {shown(options)}")
    return options or {}


def single_agent_reset_options(options: object) -> Mapping[str, Any]:
    if "game" in (given := reset_options(options)):
        raise InvalidInput("options['game'] is for the PettingZoo env; this one always deals")
    return given


def implied_seed(env: Any, is_first: bool) -> int | None:
    """Return the seed that `np_random` and `np_random_seed` imply, for a reset that is given
    none."""
    if env.np_random_seed != _SET_DIRECTLY:
        return env.np_random_seed if is_first else None
    generator = of_kind("np_random", env.np_random, np.random.Generator, "a numpy Generator")
    own_seed = getattr(generator.bit_generator.seed_seq, "entropy", None)
    is_unused = isinstance(own_seed, int) and str(generator.bit_generator.state) == str(
        np.random.default_rng(own_seed).bit_generator.state
    )
    drawn = int(generator.integers(2**63))
    return own_seed if is_unused else drawn  # So default_rng(s) deals as reset(seed=s) does.


class RummyEnv(gymnasium.Env[Array, np.int64]):
    """The learner plays one seat, drawn at random for each episode, and an agent plays the others.

    Args:
        game: This is one of `GAMES`.
        opponent: This agent plays the other seats. The default plays at random.
        illegal: Under "retry", the first illegal action changes nothing and sets `info["illegal"]`,
            and any more raise `IllegalMove`, until a reset with a seed. Under "raise" the first
            raises too. "forfeit" ends the episode with `setup.worst_reward`.
        render_mode: Choose "ansi", "human" or "rgb_array".
        full_info: Give every `info` every key, as libraries that stack them need.
        history: With N, an observation is a dict of `observation` and the last N events as
            `history`: see `Views.history`.
        **options: These are the options of `Setup`.

    `action_space.sample()` draws a legal action, except under "forfeit".
    If the opponent raises, or Ctrl-C comes, the step has not happened, and can be made again.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        *,
        opponent: Any = None,
        illegal: str = "retry",
        render_mode: str | None = None,
        full_info: bool = False,
        history: int = 0,
        **options: Any,
    ) -> None:
        self.setup = Setup(game, **options)
        self.render_mode = check_render_mode(render_mode)
        self.action_space = masked(spaces.Discrete(len(self.setup.actions)), self._sampling_masks)
        self._blank_info = BLANK_INFO if flag("full_info", full_info) else {}
        self._games = SingleAgentGames(self.setup, 1, opponent, illegal, history)
        self.observation_space = self._games.observation_space

    def _sampling_masks(self) -> Array | None:
        return self._games.sampling_masks()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, action_space=masked(state["action_space"], self._sampling_masks))

    @property
    def game(self) -> Game:
        """This is a copy of the game in progress."""
        return self._games.game(0)

    def view(self) -> View:
        """Return what the learner may know, for an agent to choose from."""
        return self._games.views()[0]

    def action_masks(self) -> Array:
        """Return the learner's legal actions as booleans, as sb3-contrib expects."""
        return self._games.views()._masks[0].astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Deal an episode, and play up to the learner's first move. Returns (observation, info);
        `info` has its `seat` and its `action_mask`."""
        seed, games = optional_seed(seed), self._games.copy()
        single_agent_reset_options(options)
        if (own := implied_seed(self, not games.is_dealt) if seed is None else seed) is not None:
            games.seed(own, games.states.all_rows)
        games.deal(games.states.all_rows)
        super().reset(seed=seed)
        return self._commit(games)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Make the learner's move, and let the opponent play until its next one.

        Returns (observation, reward, terminated, truncated, info), with the learner's own reward.
        """
        self._games.views()
        if self._games.finished[0]:
            raise IllegalMove("the episode is over; call reset()")
        number, games = as_action(action), self._games.copy()
        outcome = games.step(np.array([number if abs(number) < 2**63 else _NO_ACTION]))
        observation, info = self._commit(games)
        if outcome.reasons[0] is not None:
            info["end_reason"] = outcome.reasons[0]
        if outcome.illegal[0]:
            info["illegal"] = True
        reward = outcome.rewards.item()
        return observation, reward, outcome.terminated.item(), outcome.truncated.item(), info

    def _commit(self, games: SingleAgentGames) -> tuple[Array, dict[str, Any]]:
        views = games.views()
        info = {"action_mask": views.action_mask[0], "seat": views.seat.item(), **self._blank_info}
        observation, self._games = games.observations_by_env(views)[0], games
        if self.render_mode == "human":
            self.render()
        return observation, info

    def render(self) -> Any:
        """Render the table as the learner sees it."""
        return render(self.view(), self.render_mode)


class SubEnv:
    """This is one game of a vector environment, with the read-only members of a `RummyEnv`."""

    metadata, spec = RummyEnv.metadata, None

    def __init__(self, owner: Any, row: int, observations: spaces.Space[Any]) -> None:
        self._owner, self._row, self.observation_space = owner, row, observations
        self.setup, self.render_mode = owner.setup, owner.render_mode

    @functools.cached_property
    def action_space(self) -> spaces.Space[np.int64]:
        return masked(spaces.Discrete(len(self.setup.actions)), self._sampling_masks)

    def _sampling_masks(self) -> Array | None:
        masks = self._owner._games.sampling_masks()
        return None if masks is None else masks[self._row : self._row + 1]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "action_space" in state:
            self.action_space = masked(self.action_space, self._sampling_masks)

    @property
    def game(self) -> Game:
        return self._owner._games.game(self._row)

    def view(self) -> View:
        return self._owner._games.views()[self._row]

    def action_masks(self) -> Array:
        return self._owner._games.views()._masks[self._row].astype(bool)

    def render(self) -> Any:
        return render(self.view(), self.render_mode)

    def find(self, name: object) -> Any:
        if not (isinstance(name, str) and hasattr(self, name)):
            raise _NoSuchAttribute(f"the games have no attribute {shown(name)}")
        return getattr(self, name)


class _NoSuchAttribute(InvalidInput, AttributeError):
    """The libraries ask for attributes by catching AttributeError."""
