"""This module plays blocks of deals."""

import contextlib
import functools
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from agents.arena.run.schedule import AnyBlock, Block
from agents.arena.run.timer import timed
from agents.arena.run.transcripts import Usage
from agents.players.asking import Errors, ask, reasons, tell
from agents.players.entrants import Entrant
from agents.players.scripted.agent import (
    ScriptedAgent,
    actions_played_out,
    games_played_out,
    play_out,
)
from rummy_env import Agent, Game, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    NO_AGENT,
    NOBODY,
    MoveResults,
    SeatedGames,
    States,
    Status,
    checked_actions,
    game_from_states,
    history_requested,
    own_instance,
    release,
)

FORFEITS_NAMED = 5
WORST_NAMED = 3
ACTION = np.dtype("<i2")
_END_OF_GAME = -1

EPISODE = np.dtype([("points", "<f8"), ("won", "?"), ("winners", "i1"), ("forfeiter", "i1")])
"""An episode's record holds one side's points, whether it is among the winners, the number of
winning sides, and the role that forfeited or NOBODY."""


class Forfeit(NamedTuple):
    deal: int
    side: int
    role: int
    error: str


@dataclass(frozen=True)
class BlockResult:
    """A block's result holds its raw counts. A journal stores them under these names."""

    episodes: Array
    """These are the agent's side's records, or in a seated block those of each side in turn."""
    endings: Array
    """This counts hands by the role that made the last move, and by end reason."""
    moves: Array
    """This counts moves by role and action."""
    turns: int
    truncated: int
    seconds: list[float]
    """This is each role's time to choose its moves, which is zero in compiled play."""
    forfeits: list[Forfeit]
    """Only each role's first few are kept."""
    worst_actions: list[tuple[int, list[int]]]
    """These are the deals and actions of each role's worst episodes, if a pair played in Python."""
    unwon_hands: int = 0
    actions: Array | None = None
    """If the games are to be saved, this has each one's actions in turn, and -1 after each game.
    It is empty after compiled play, which can be repeated."""
    usage: list[Usage] | None = None
    """If a language model played, this counts each role's calls."""
    transcripts: bytes | None = None

    def usage_of(self, role: int) -> Usage:
        return self.usage[role] if self.usage else {}


class Answer(NamedTuple):
    """An agent answered some views in so many seconds. The errors are those that forfeit."""

    actions: Array
    errors: Errors
    seconds: float


class Terms(NamedTuple):
    """All the blocks of a tournament are played on these terms."""

    is_strict: bool = False
    """If true, an agent's failure is raised, where it would otherwise forfeit."""
    move_seconds: float | None = None
    in_order: bool = False
    keeps_actions: bool = False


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
        games = BlockGames(self, entrants, check)
        if in_order:
            games.play_with(in_order, games.states.all_rows[:, None])
        elif all(type(entrant.agent) is ScriptedAgent for entrant in entrants):
            games.play_compiled()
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
        seconds = self.time_limit(entrant)
        return stack.enter_context(timed(agent, seconds)) if seconds else agent

    def time_limit(self, entrant: Entrant) -> float | None:
        return None if entrant.is_compiled else self.terms.move_seconds

    def actions_in(self, deal: int, entrants: Sequence[Entrant]) -> list[int]:
        """Replay one episode of compiled play, and return its actions."""
        games, (seed,) = BlockGames(self, entrants), self.seeds(1)
        return actions_played_out(games.states, games.baselines(), seed, deal - self.block.start)

    def games(self, entrants: Sequence[Entrant], actions: Array) -> Iterator[Game]:
        """Replay every episode, given the `actions` of the block's result."""
        games = BlockGames(self, entrants)
        games.states.logs = None  # Only the agents read them.
        if not len(actions):
            yield from games_played_out(games.states, games.baselines(), *self.seeds(1))
            return
        ends = np.flatnonzero(actions == _END_OF_GAME)
        for row, own in enumerate(np.split(actions, ends[:-1] + 1)):
            game = game_from_states(games.states.take([row]))
            for action in own[:-1].tolist():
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


@functools.lru_cache(maxsize=16)
def _undealt(setup: Setup) -> States:
    """Pack the rules once, since that holds the GIL and would stall the other threads."""
    return States.undealt(setup, 1, 0)


class BlockGames(SeatedGames):
    """These are the games of one block, with the counts for its result."""

    def __init__(
        self, job: Job, entrants: Sequence[Entrant], check: Callable[[], None] = lambda: None
    ) -> None:
        setup, block, self._check = job.setup, job.block, check
        self._job, self._setup, self._entrants = job, setup, entrants
        states = _undealt(setup).take(np.zeros(block.size, np.intp))
        states.seed(job.deal_rngs)
        states.keep_history(max(history_requested(entrant.agent) for entrant in entrants))
        states.deal(states.all_rows)
        self._roles = np.array(block.roles(setup))
        names = [entrant.name for entrant in entrants]
        super().__init__(states, [], np.tile(self._roles, (block.size, 1)), names)
        self._returns = np.zeros((block.size, setup.players))
        self._moves = np.zeros((len(entrants), len(setup.actions)), np.int64)
        self._seconds, self._unwon_hands = [0.0] * len(entrants), 0
        self._errors: dict[int, tuple[int, str]] = {}
        """Each forfeited game has the seat at fault, and the reason."""
        self._log: list[Array] = []
        """Each entry is one batch of moves: a row of game indices above a row of actions."""

    def baselines(self) -> list[ScriptedAgent]:
        return [cast(ScriptedAgent, self._entrants[role].agent) for role in self._roles]

    def play_compiled(self) -> None:
        seated, (seed,) = self.baselines(), self._job.seeds(1)
        self._returns, moves, self._unwon_hands = play_out(self.states, seated, seed, self._check)
        self._moves = self._by_role(moves)

    def play_with(self, agents: Sequence[Agent], batches: Iterable[Array]) -> None:
        """Play each batch of games to its end before the next one starts."""
        self.agents = agents
        for rows in batches:
            self.run_agents(rows)

    def is_live(self, row: int) -> bool:
        is_playing = self.states.match["status"][row] == Status.PLAYING.value
        return bool(is_playing and self.seating[row, 0] != NO_AGENT)

    def ask(self, role: int, rows: Array) -> Array:
        self._check()
        views = self.states.look(rows)
        return self.accept(role, rows, views, self.answer(self.agents[role], role, rows, views))

    def answer(self, agent: Agent, role: int, rows: Array, views: Views) -> Answer:
        """Ask and time an agent. This changes no game, so any thread may call it."""
        entrant, started = self._entrants[role], time.perf_counter()
        if self._job.terms.is_strict or (entrant.is_ours and not self._job.time_limit(entrant)):
            actions, errors = checked_actions(agent, entrant.name, views, rows), Errors()
        else:
            actions, errors = ask(agent, views)
        return Answer(actions, errors, time.perf_counter() - started)

    def accept(self, role: int, rows: Array, views: Views, answer: Answer) -> Array:
        """Count an answer. A game in which the agent failed leaves the loop, as a forfeit."""
        actions, errors, seconds = answer
        self._seconds[role] += seconds
        legal = actions
        if errors:
            self._forfeit(rows, views, errors)
            self.cut_off(rows[list(errors)])
            legal = np.delete(actions, list(errors))
        self._moves[role] += np.bincount(legal, minlength=self._moves.shape[1])
        return actions

    def tell(self, role: int, rows: Array, views: Views) -> None:
        if self._job.terms.is_strict:
            super().tell(role, rows, views)
        else:
            self._forfeit(rows, views, tell(self.agents[role], views))

    def _forfeit(self, rows: Array, views: Views, errors: Errors) -> None:
        seats = views.seat
        for index, reason in reasons(errors).items():
            self._errors.setdefault(int(rows[index]), (int(seats[index]), reason))

    def move(self, rows: Array, actions: Array) -> None:
        if self._errors:
            is_live = self.seating[rows, 0] != NO_AGENT
            rows, actions = rows[is_live], actions[is_live]
        super().move(rows, actions)
        if self._errors:  # A game that `episode_ended` has just forfeited is left unfinished.
            is_kept = ~np.isin(rows, list(self._errors))
            rows, actions = rows[is_kept], actions[is_kept]
        self._log.append(np.array([rows, actions], ACTION))

    def on_hand_end(self, rows: Array, results: MoveResults) -> None:
        self._returns[rows] += results.rewards
        match = self.states.match
        if self._errors:  # If `episode_ended` failed, the last hand counts only as a forfeit.
            is_forfeited = np.isin(rows, list(self._errors))
            late, rows = rows[is_forfeited], rows[~is_forfeited]
            last = match["history"][late, 0]
            match["endings"][late, last["ended_by"], last["reason"]] -= 1
            match["ending_turns"][late, last["ended_by"]] -= last["turns"]
            match["status"][late] = Status.TERMINATED.value
        self._unwon_hands += int(np.count_nonzero(match["history"]["winner"][rows, 0] == NOBODY))

    def _by_role(self, by_seat: Array) -> Array:
        seats, roles = by_seat[: self._setup.players], range(len(self._entrants))
        return np.array([seats[self._roles == role].sum(axis=0) for role in roles])

    def _worst_actions(self, points: Array) -> list[tuple[int, list[int]]]:
        if not self._log:
            return []
        rows, actions = np.concatenate(self._log, axis=1)
        # With two sides, the agent's best episodes are the opponent's worst.
        orders = [points, -points] if self._setup.sides == 2 else [points]
        worst = np.unique([order.argsort(kind="stable")[:WORST_NAMED] for order in orders])
        start = self._job.block.start
        return [(start + row, actions[rows == row].tolist()) for row in worst.tolist()]

    def _all_actions(self) -> Array:
        if not self._log:
            return np.empty(0, ACTION)
        ends = np.stack([self.states.all_rows, np.full(len(self.seating), _END_OF_GAME)])
        rows, actions = np.concatenate([*self._log, ends], axis=1)
        return actions[rows.argsort(kind="stable")].astype(ACTION)

    def _episodes_of(self, side: int) -> Array:
        match, sides = self.states.match, self._setup.sides
        episodes = np.empty(len(match), EPISODE)
        episodes["points"], episodes["forfeiter"] = self._returns[:, side], NOBODY
        episodes["won"] = match["winners"][:, side]
        episodes["winners"] = sum(match["winners"][:, :sides].T)
        worst = self._setup.worst_reward
        for row, (seat, _) in self._errors.items():
            has_won = seat % sides != side
            points = -worst / (sides - 1) if has_won else worst
            episodes[row] = points, has_won, sides - 1, self._roles[seat]
        return episodes

    def _first_forfeits(self) -> list[Forfeit]:
        by_role: list[list[Forfeit]] = [[] for _ in self._entrants]
        for row, (seat, error) in sorted(self._errors.items()):
            role, side = int(self._roles[seat]), seat % self._setup.sides
            by_role[role].append(Forfeit(self._job.block.start + row, side, role, error))
        return [forfeit for own in by_role for forfeit in own[:FORFEITS_NAMED]]

    def result(self) -> BlockResult:
        match, block = self.states.match, self._job.block
        if isinstance(block, Block):
            episodes = self._episodes_of(block.side)
            worst_actions = self._worst_actions(episodes["points"])
        else:
            episodes = np.concatenate(list(map(self._episodes_of, range(self._setup.sides))))
            worst_actions = []
        return BlockResult(
            episodes=episodes,
            endings=self._by_role(match["endings"].sum(axis=0)),
            moves=self._moves,
            turns=int(match["ending_turns"].sum()),
            truncated=int(np.count_nonzero(match["status"] == Status.TRUNCATED.value)),
            seconds=self._seconds,
            forfeits=self._first_forfeits(),
            worst_actions=worst_actions,
            unwon_hands=self._unwon_hands,
            actions=self._all_actions() if self._job.terms.keeps_actions else None,
        )
