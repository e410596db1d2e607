"""This module has the PettingZoo AEC environment."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from rummy_env.core.game import Ending, Game, game_from_states
from rummy_env.core.setup import Setup
from rummy_env.core.start import deal_events
from rummy_env.core.states import States
from rummy_env.core.view import with_history
from rummy_env.engine.records import Status
from rummy_env.envs.action_spaces import masked
from rummy_env.envs.gym import BLANK_INFO, reset_options
from rummy_env.envs.rendering import RENDER_FPS, RENDER_MODES, check_render_mode, render
from rummy_env.envs.single_agent import observation_spaces
from rummy_env.errors import IllegalMove, InvalidInput, flag, one_of, optional_seed, shown
from rummy_env.events.history import history_length
from rummy_env.jit import Array
from rummy_env.threads import commit

_BY_AGENT = ("agents", "rewards", "_cumulative_rewards", "terminations", "truncations", "infos")


def _deal(deals: States, history: int = 0) -> Game:
    states = deals.copy()
    states.deal(states.all_rows)
    return game_from_states(states, deal_events, history)


class RummyAECEnv(AECEnv):
    """Seats are the agents "player_0", "player_1" and so on.

    A step works out all its changes first, and commits them at once.
    """

    game: Game
    """This is the live game. It is a new object after each reset."""
    _unread: dict[str, dict[str, Any]]
    """This says how the last hand ended, for each agent whose `last()` has yet to give that hand's
    reward."""
    _is_forfeited: bool

    def __init__(
        self,
        game: str,
        *,
        render_mode: str | None = None,
        illegal: str = "raise",
        full_info: bool = False,
        history: int = 0,
        **options: Any,
    ) -> None:
        super().__init__()
        self.setup = setup = Setup(game, **options)
        self._history = history_length(history)
        self.render_mode = check_render_mode(render_mode)
        self._forfeits = one_of("illegal mode", illegal, ("raise", "forfeit")) == "forfeit"
        self._blank_info = BLANK_INFO | {"error": ""} if flag("full_info", full_info) else {}
        self.metadata = {
            "name": setup.version.replace("-", "_"),
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(setup.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        count = len(setup.actions)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}
        self._mask_action_spaces()
        self.observation_spaces = {
            agent: spaces.Dict(
                **observation_spaces(setup, self._history),
                action_mask=spaces.Box(0, 1, (count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._deals = States.undealt(setup, 1, seed=None)
        """Its generator makes the next deal, unless the live game has taken that over."""
        self._has_dealt = False
        self.state_space = spaces.Box(0, 1, self._state_of(_deal(self._deals)).shape, np.float32)

    def _mask_action_spaces(self) -> None:
        self.action_spaces = {
            agent: masked(space, functools.partial(self._sampling_masks, agent))
            for agent, space in self.action_spaces.items()
        }

    def _sampling_masks(self, agent: str) -> Array | None:
        if self._forfeits or not hasattr(self, "game"):
            return None
        return self.game.view(self._seats[agent])._masks

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._mask_action_spaces()

    def observation_space(self, agent: str) -> spaces.Dict:
        """Return a Dict of `observation`, `action_mask` and any `history`. Every agent has the
        same."""
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> spaces.Discrete:
        """Return the space of `setup.actions`. Its `sample()` draws one that is legal for this
        agent, unless an illegal one forfeits."""
        return self.action_spaces[self._known(agent)]

    def _known(self, agent: object) -> str:
        if not isinstance(agent, str) or agent not in self._seats:
            choices = ", ".join(self._seats)
            raise InvalidInput(f"unknown agent {shown(agent)}; choose from {choices}")
        return agent

    def _live_game(self) -> Game:
        try:
            return self.game
        except AttributeError:
            raise InvalidInput("call reset() before anything else") from None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new episode, or start from a copy of `options["game"]`. That plays on as its
        original would, and the seed then governs the deals of later resets."""
        start, deals = reset_options(options).get("game"), self._deals.copy()
        if optional_seed(seed) is not None:
            deals.seed(seed)
        elif self._has_dealt:
            deals.seed(self.game._states.records["deal_rng"])
        if start is None:
            game = _deal(deals, self._history)
        elif isinstance(start, Game) and start.setup == self.setup and not start.is_over:
            game = start.clone()
        else:
            raise InvalidInput(f"options['game'] must be an unfinished Game with {self.setup}")
        agents = list(self.possible_agents)
        changes = {
            "game": game,
            "agents": agents,
            "agent_selection": agents[game.to_move],
            "rewards": dict.fromkeys(agents, 0.0),
            "_cumulative_rewards": dict.fromkeys(agents, 0.0),
            "terminations": dict.fromkeys(agents, False),
            "truncations": dict.fromkeys(agents, False),
            "infos": {agent: self._blank_info.copy() for agent in agents},
            "_unread": {},
            "_deals": deals,
            "_has_dealt": start is None,
            "_is_forfeited": False,
        }
        commit((self, changes))
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        """Return an agent's `observation`, and an int8 `action_mask` that is empty unless it is to
        move."""
        try:
            seat, game = self._seats[agent], self.game
        except (KeyError, TypeError, AttributeError):  # Checking first would slow every step.
            seat, game = self._seats[self._known(agent)], self._live_game()
        observation, mask = game._observe(seat)
        if self._is_forfeited:
            mask[:] = 0
        seen = {"observation": observation, "action_mask": mask}
        if self._history:
            seen["history"] = with_history(game.view(seat)._views, self._history).history[0]
        return seen

    def step(self, action: int | None) -> None:
        """Make the selected agent's move; once its episode is over, give None."""
        game = self._live_game()
        with game._lock:
            agent = self.agent_selection
            if not self.agents or self.terminations[agent] or self.truncations[agent]:
                commit((self, self._after_leaving(action)))
                return
            try:
                moved, seat, ending = game._try_step(action)
            except IllegalMove as error:
                if not self._forfeits:
                    raise
                commit((self, self._after_forfeit(error)))
            else:
                commit((game, moved), (self, self._after_move(agent, seat, ending)))
        if self.render_mode == "human":
            self.render()

    def _after_leaving(self, action: object) -> dict[str, Any]:
        if not self.agents:
            raise IllegalMove("the episode is over; call reset()")
        if action is not None:
            raise IllegalMove(f"{self.agent_selection} is done, so its only action is None")
        trial: Any = object.__new__(type(self))
        vars(trial).update(vars(self), **{name: getattr(self, name).copy() for name in _BY_AGENT})
        AECEnv._was_dead_step(trial, None)
        return vars(trial)

    def _after_move(self, mover: str, seat: int, ending: Ending | None) -> dict[str, Any]:
        selected = self.possible_agents[seat]
        if ending:
            info = {"end_reason": self.setup.end_reasons[ending.reason]}
            changes = self._after_hand(ending.rewards, ending.status, info)
            return changes | {"agent_selection": selected}
        unread, rewards, infos, unpaid = self._unread, {}, {}, self._cumulative_rewards.copy()
        unpaid[mover] = 0.0
        for agent in self.agents:
            rewards[agent], infos[agent] = 0.0, self._blank_info.copy()
        if unread:
            unread = {agent: info for agent, info in unread.items() if agent != mover}
            infos[selected] |= unread.get(selected, {})
        return {
            "agent_selection": selected,
            "rewards": rewards,
            "_cumulative_rewards": unpaid,
            "infos": infos,
            "_unread": unread,
        }

    def _after_forfeit(self, error: IllegalMove) -> dict[str, Any]:
        worst, sides, offender = self.setup.worst_reward, self.setup.sides, self.agent_selection
        rewards = [
            worst if (seat - self._seats[offender]) % sides == 0 else -worst / (sides - 1)
            for seat in range(self.setup.players)
        ]
        changes = self._after_hand(rewards, Status.TERMINATED, {"end_reason": "forfeit"})
        # The wording may name the offender's cards, so no other seat gets it.
        changes["infos"][offender].update(illegal=True, error=str(error))
        return changes | {"_is_forfeited": True}

    def _after_hand(
        self, hand_rewards: list[float], status: int, info: dict[str, Any]
    ) -> dict[str, Any]:
        rewards = dict(zip(self.agents, hand_rewards, strict=True))
        earlier = self._cumulative_rewards | {self.agent_selection: 0.0}
        return {
            "rewards": rewards,
            "_cumulative_rewards": {agent: earlier[agent] + rewards[agent] for agent in rewards},
            "terminations": dict.fromkeys(self.agents, status == Status.TERMINATED),
            "truncations": dict.fromkeys(self.agents, status == Status.TRUNCATED),
            "infos": {agent: {**self._blank_info, **info} for agent in self.agents},
            "_unread": dict.fromkeys(self.agents, info),
        }

    def _state_of(self, game: Game) -> Array:
        hidden = self.setup._spec.hidden_planes(game._states.records[0], self.setup.players)
        return np.concatenate([game.view(0)._views.encode("planes")[0], hidden])

    def state(self) -> Array:
        """Return seat 0's planes, every hand and the stock's order. It is for critics, not
        players."""
        return self._state_of(self._live_game())

    def render(self) -> Any:
        """Render the table as the selected agent sees it."""
        game = self._live_game()
        return render(game.view(self._seats[self.agent_selection]), self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""


def raw_env(game: str, **options: Any) -> RummyAECEnv:
    """Return the AEC environment with no wrappers. It takes the same options as `env`."""
    return RummyAECEnv(game, **options)


def env(game: str, **options: Any) -> AECEnv:
    """Return a PettingZoo AEC environment.

    Args:
        game: This is one of `GAMES`.
        **options: It takes the options of `Setup`, and four more. `render_mode` is "ansi", "human"
            or "rgb_array". `illegal` is "raise" (the default) or "forfeit". With `full_info=True`,
            every `info` has every key, as libraries that stack them need. With `history=N`, an
            observation also has the last N events as `history`: see `Views.history`.
    """
    return OrderEnforcingWrapper(raw_env(game, **options))
