"""This module plays the games of one block, and counts what happens in them."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agents.arena.run.schedule import AnyBlock, Block, Terms
from agents.arena.run.transcripts import Usage
from agents.players.asking import Errors, ask, reasons, tell
from agents.players.entrants import Entrant
from agents.players.scripted.agent import ScriptedAgent, games_played_out, play_out
from rummy_env import Agent, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    NO_AGENT,
    NOBODY,
    MoveResults,
    SeatedGames,
    States,
    Status,
    checked_actions,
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
    forfeiting_seats: Sequence[Sequence[int]] = ()
    """This has the row and the seat of every forfeit."""
    actions: Array | None = None
    """If the games are to be saved or judged, this has their actions, and -1 after each game.
    It is empty after compiled play, which can be repeated, unless a judge needs it."""
    usage: list[Usage] | None = None
    """If a language model played, this counts each role's calls."""
    transcripts: bytes | None = None
    dealers: Array | None = None
    """This seat dealt each game's first hand. A journal leaves it out, as the seed gives it."""
    judged: Array | None = None
    """This has a judge's figures by game and seat. A journal stores them apart."""

    def usage_of(self, role: int) -> Usage:
        return self.usage[role] if self.usage else {}


class Answer(NamedTuple):
    """An agent answered some views in so many seconds. The errors are those that forfeit."""

    actions: Array
    errors: Errors
    seconds: float


def actions_by_game(actions: Array) -> list[Array]:
    """Split the `actions` of a block's result."""
    ends = np.flatnonzero(actions == _END_OF_GAME)
    return [own[:-1] for own in np.split(actions, ends[:-1] + 1)]


class BlockGames(SeatedGames):
    """These are the games of one block, with the counts for its result."""

    def __init__(
        self,
        states: States,
        block: AnyBlock,
        entrants: Sequence[Entrant],
        terms: Terms,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self._setup = setup = states.setup
        self._block, self._entrants, self._terms, self._check = block, entrants, terms, check
        self._roles = np.array(block.roles(setup))
        names = [entrant.name for entrant in entrants]
        super().__init__(states, [], np.tile(self._roles, (block.size, 1)), names)
        self._dealers = states.match["dealer"].copy()
        self._returns = np.zeros((block.size, setup.players))
        self._moves = np.zeros((len(entrants), len(setup.actions)), np.int64)
        self._seconds, self._unwon_hands = [0.0] * len(entrants), 0
        self._errors: dict[int, tuple[int, str]] = {}
        """Each forfeited game has the seat at fault, and the reason."""
        self._log: list[Array] = []
        """Each entry is one batch of moves: a row of game indices above a row of actions."""

    def play_compiled(self, seated: Sequence[ScriptedAgent], seed: int) -> None:
        if self._terms.is_judged:  # Compiled play keeps no moves. This is quick beside judging.
            for row, game in enumerate(games_played_out(self.states, seated, seed)):
                self._check()
                actions = [action for _, action in game.moves]
                self._log.append(np.array([[row] * len(actions), actions], ACTION))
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
        if self._terms.is_strict or (entrant.is_ours and not self._terms.time_limit(entrant)):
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
        if self._terms.is_strict:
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
        start = self._block.start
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
            by_role[role].append(Forfeit(self._block.start + row, side, role, error))
        return [forfeit for own in by_role for forfeit in own[:FORFEITS_NAMED]]

    def result(self) -> BlockResult:
        match, block = self.states.match, self._block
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
            dealers=self._dealers,
            forfeiting_seats=[(row, seat) for row, (seat, _) in self._errors.items()],
            actions=self._all_actions() if self._terms.keeps_actions else None,
        )
