"""The PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from rummy_env._engine.jit import Array
from rummy_env._engine.records import Status
from rummy_env._errors import IllegalMove, InvalidInput, one_of
from rummy_env._game import Game
from rummy_env._rendering import RENDER_MODES, check_render_mode, render
from rummy_env._setup import Setup
from rummy_env._solo import ILLEGAL_MODES, observation_space
from rummy_env._states import States


class RummyAECEnv(AECEnv):
    """Seats are the agents "player_0", "player_1" and so on."""

    game: Game
    """The live game. It is a new object after each reset."""

    def __init__(
        self, game: str, *, render_mode: str | None = None, illegal: str = "raise", **options: Any
    ) -> None:
        super().__init__()
        self.setup = setup = Setup(game, **options)
        self.render_mode = check_render_mode(render_mode)
        self._forfeits = one_of("illegal mode", illegal, ILLEGAL_MODES) == "forfeit"
        self.metadata = {
            "name": setup.version.replace("-", "_"),
            "render_modes": list(RENDER_MODES),
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(setup.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        count = len(setup.actions)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_space(setup),
                action_mask=spaces.Box(0, 1, (count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._upcoming = States.undealt(setup, 1, seed=None)
        self.state_space = spaces.Box(0, 1, self._state_of(self._deal(None)).shape, np.float32)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def _deal(self, seed: int | None) -> Game:
        upcoming = self._upcoming
        if seed is not None:
            upcoming.seed(seed)
        elif hasattr(self, "game"):
            upcoming.records["deal_rng"] = self.game._states.records["deal_rng"]
        upcoming.deal(upcoming.all_rows)
        return Game._around(upcoming.take([0]))

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new episode, or start from a copy of `options["game"]`."""
        start = (options or {}).get("game")
        if start is None:
            self.game = self._deal(seed)
        elif isinstance(start, Game) and start.setup == self.setup and not start.is_over:
            self.game = start.clone()
        else:
            raise InvalidInput(f"options['game'] must be an unfinished Game with {self.setup}")
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self.game.to_move]
        self._is_forfeited = False
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        if agent not in self._seats:
            raise InvalidInput(f"unknown agent {agent!r}; choose from {', '.join(self._seats)}")
        seat, view = self._seats[agent], self.game._mover
        views = (view if seat == view.seat else self.game.view(seat))._views
        mask = views._masks[0].copy()
        if self._is_forfeited:
            mask[:] = 0
        return {"observation": views._encode(self.setup.observation)[0], "action_mask": mask}

    def _mover(self) -> str:
        return self.possible_agents[self.game._mover.seat]

    def step(self, action: int | None) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        try:
            outcome = self.game._step(action)
        except IllegalMove as error:
            if not self._forfeits:
                raise
            self._forfeit(agent, error)
        else:
            if reason := outcome.reasons.item():
                info = {"end_reason": self.setup.end_reasons[reason]}
                self._settle(agent, outcome.rewards[0].tolist(), outcome.statuses.item(), info)
            else:
                self._cumulative_rewards[agent] = 0.0
                for name in self.agents:
                    self.rewards[name], self.infos[name] = 0.0, {}
                self.agent_selection = self._mover()
        if self.render_mode == "human":
            self.render()

    def _forfeit(self, offender: str, error: IllegalMove) -> None:
        worst, sides = self.setup.worst_reward, self.setup.sides
        rewards = [
            worst if (seat - self._seats[offender]) % sides == 0 else -worst / (sides - 1)
            for seat in range(self.setup.players)
        ]
        self._is_forfeited = True
        self._settle(offender, rewards, Status.TERMINATED, {"end_reason": "forfeit"})
        # The wording may name the offender's cards, so no other seat gets it.
        self.infos[offender].update(illegal=True, error=str(error))

    def _settle(self, mover: str, rewards: list[float], status: int, info: dict[str, Any]) -> None:
        self._cumulative_rewards[mover] = 0.0
        for agent, reward in zip(self.agents, rewards, strict=True):
            self.rewards[agent] = reward
            self._cumulative_rewards[agent] += reward
            self.infos[agent] = info.copy()
        if status:
            flags = self.terminations if status == Status.TERMINATED else self.truncations
            flags.update(dict.fromkeys(self.agents, True))
        self.agent_selection = self._mover()

    def _state_of(self, game: Game) -> Array:
        hidden = self.setup._spec.hidden_planes(game._states.records[0], self.setup.players)
        return np.concatenate([game.view(0)._views.encode("planes")[0], hidden])

    def state(self) -> Array:
        """Seat 0's planes, then every hand and the stock's order. For critics, not for players."""
        return self._state_of(self.game)

    def render(self) -> Any:
        """The table as the selected agent sees it."""
        return render(self.game.view(self._seats[self.agent_selection]), self.render_mode)

    def close(self) -> None:
        pass


def raw_env(game: str, **options: Any) -> RummyAECEnv:
    """The AEC environment with no wrappers. It takes the same options as `env`."""
    return RummyAECEnv(game, **options)


def env(game: str, **options: Any) -> AECEnv:
    """A PettingZoo AEC environment.

    Args:
        game: One of `GAMES`.
        **options: Those of `Setup`; `render_mode`, "ansi", "human" or "rgb_array"; and `illegal`,
            "raise" (the default) or "forfeit".
    """
    return OrderEnforcingWrapper(raw_env(game, **options))
