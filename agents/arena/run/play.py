"""This module seats agents for a job, which is one block of deals, and has them play it."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from agents.arena.run.counting import BlockGames, BlockResult, actions_by_game
from agents.arena.run.schedule import AnyBlock, Terms, dealt_states
from agents.arena.run.timer import timed
from agents.players.entrants import Entrant
from agents.players.scripted.agent import ScriptedAgent, actions_played_out, games_played_out
from rummy_env import Agent, Game, Setup
from rummy_env.jit import Array
from rummy_env.lowlevel import States, game_from_states, history_requested, own_instance, release


@dataclass(frozen=True)
class Job:
    """A job holds everything that is needed to play a block, except the agents."""

    setup: Setup
    block: AnyBlock
    seed: int
    deal_rngs: Array
    terms: Terms = Terms()  # noqa: RUF009

    def seeds(self, count: int) -> list[int]:
        bits = np.random.PCG64(self.seed).advance(count * self.block.number)
        return np.random.Generator(bits).integers(2**63, size=count).tolist()

    def dealt(self, entrants: Sequence[Entrant] = ()) -> States:
        """Deal the games, and keep as long a history as these entrants ask for."""
        history = max((history_requested(entrant.agent) for entrant in entrants), default=0)
        return dealt_states(self.setup, self.deal_rngs, history)

    def _baselines(self, entrants: Sequence[Entrant]) -> list[ScriptedAgent]:
        return [cast(ScriptedAgent, entrants[role].agent) for role in self.block.roles(self.setup)]

    def play(
        self,
        entrants: Sequence[Entrant],
        check: Callable[[], None] = lambda: None,
        in_order: Sequence[Agent] | None = None,
    ) -> BlockResult:
        """Play with one entrant in each role.

        Args:
            check: It is called often, and may raise to cancel.
            in_order: These agents are already `seated`, and play one episode after another.
        """
        games = BlockGames(self.dealt(entrants), self.block, entrants, self.terms, check)
        if in_order:
            games.play_with(in_order, games.states.all_rows[:, None])
        elif all(type(entrant.agent) is ScriptedAgent for entrant in entrants):
            games.play_compiled(self._baselines(entrants), *self.seeds(1))
        else:
            with self.seated(entrants, copies=False) as agents:
                games.play_with(agents, [games.states.all_rows])
        return games.result()

    @contextlib.contextmanager
    def seated(
        self, entrants: Sequence[Entrant], copies: bool, is_timed: bool = True
    ) -> Iterator[list[Agent]]:
        """Give each role an agent of its own, and release them afterwards."""
        with contextlib.ExitStack() as stack:
            agents = []
            for entrant, seed in zip(entrants, self.seeds(len(entrants)), strict=True):
                entrant.warm_up(self.setup)  # Compiling must not count as time to choose.
                agent = own_instance(entrant.agent, seed, copies and not entrant.is_ours)
                stack.callback(release, agent)
                agents.append(self._timed(agent, entrant, stack) if is_timed else agent)
            yield agents

    @contextlib.contextmanager
    def for_game(
        self, row: int, entrants: Sequence[Entrant], seated: Sequence[Agent]
    ) -> Iterator[Sequence[Agent]]:
        """Seed and time the `seated` agents for one game. In order, they go on as they are."""
        if self.terms.in_order:
            yield seated
            return
        rng = np.random.default_rng([*self.seeds(len(seated)), row])
        seeds = rng.integers(2**63, size=len(seated)).tolist()
        with contextlib.ExitStack() as stack:
            yield [
                self._timed(agent.with_seed(seed), entrant, stack)
                for agent, seed, entrant in zip(seated, seeds, entrants, strict=True)
            ]

    def _timed(self, agent: Agent, entrant: Entrant, stack: contextlib.ExitStack) -> Agent:
        seconds = self.terms.time_limit(entrant)
        return stack.enter_context(timed(agent, seconds)) if seconds else agent

    def actions_in(self, deal: int, entrants: Sequence[Entrant]) -> list[int]:
        """Replay one episode of compiled play, and return its actions."""
        seated, (seed,) = self._baselines(entrants), self.seeds(1)
        return actions_played_out(self.dealt(), seated, seed, deal - self.block.start)

    def games(self, entrants: Sequence[Entrant], actions: Array) -> Iterator[Game]:
        """Replay every episode, given the `actions` of the block's result."""
        states = self.dealt()
        if not len(actions):
            yield from games_played_out(states, self._baselines(entrants), *self.seeds(1))
            return
        for row, own in enumerate(actions_by_game(actions)):
            game = game_from_states(states.take([row]))
            for action in own.tolist():
                game.step(action)
            yield game


Series = Sequence[Job]
"""One worker plays these jobs of one seating in turn. There are several only in play in order."""


def play_series(
    series: Series, entrants: Sequence[Entrant], check: Callable[[], None] = lambda: None
) -> Generator[BlockResult, None, None]:
    """Yield each job's result. In order, the same agents play all the jobs."""
    # Our own agents remember nothing, so they lose nothing by playing many games at once.
    in_order = series[0].terms.in_order and not all(entrant.is_ours for entrant in entrants)
    with series[0].seated(entrants, copies=True) if in_order else contextlib.nullcontext() as kept:
        for job in series:
            yield job.play(entrants, check, kept)
