"""One of our agents against SimpleGinRummyBot, with OpenSpiel's engine as the referee.

Our engine follows each hand move for move. It gives the agent its View, and a second score: that
of the same play with both hands laid out at their best, which the bot does not do for itself.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.arena.intervals import mean_interval, rate_interval
from agents.players.openspiel import (
    FIRST_MELD,
    KNOCK,
    NUMBERS,
    PASS,
    PLAIN_MOVES,
    OpenSpielAgent,
    bots_move,
    new_bot,
    our_actions,
    their_game,
    their_melds,
)
from rummy_env import Agent, Setup
from rummy_env.cards import NAMES, names_in
from rummy_env.core.agent import checked_actions
from rummy_env.core.setup import spec_of
from rummy_env.core.states import States
from rummy_env.core.view import check_actions
from rummy_env.engine.records import Status
from rummy_env.engine.rng import generators
from rummy_env.jit import Array

SETUP = Setup("gin", preset="open_spiel")
_DEALS_AT_ONCE = 128  # An OpenSpiel state keeps its whole history as text.
_THEIR_ACTIONS = {move: action for action, move in PLAIN_MOVES.items()}
_COUNTS = ("could_lay_off", "laid_off", "could_meld_on_gin", "melded_on_gin", "refused_knocks")


@dataclass(frozen=True)
class Score:
    """From the agent's side. A draw is half a win."""

    win_rate: float
    win_rate_ci: tuple[float, float]
    mean_points: float
    mean_points_ci: tuple[float, float]

    @classmethod
    def of(cls, points: Array, typical: int) -> "Score":
        """`points` has a row a deal and a column a seat, and a row's mean is one sample."""
        wins, means = (np.sign(points).mean(axis=1) + 1) / 2, points.mean(axis=1)
        return cls(
            float(wins.mean()),
            rate_interval(wins),
            float(means.mean()),
            mean_interval(means, typical),
        )


@dataclass(frozen=True)
class Outcome:
    agent: str
    n: int
    as_played: Score
    """OpenSpiel's returns."""
    best_layouts: Score
    """Our engine's, for the same draws, discards and knocks."""
    stall_rate: float
    counts: dict[str, int]
    """Hands in which the bot could gain by laying off, or by melding against gin, and those in
    which it did either; and the agent's knocks that OpenSpiel's inexact test refused."""


def best_defence(hand: list[int], melds: list[int]) -> tuple[int, list[int]]:
    """The least deadwood against the knocker's `melds`, and the lay-offs that reach it."""
    utils, seen = their_melds(), set()
    best: tuple[int, list[int]] = (utils.min_deadwood(hand), [])
    open_orders: list[list[int]] = [[]]
    while open_orders:
        laid = open_orders.pop()
        kept = set(hand) - set(laid)
        best = min(best, (utils.min_deadwood(sorted(kept)), laid))
        for card in sorted(kept.intersection(utils.all_layoffs(melds, laid))):
            if (cards := frozenset([*laid, card])) not in seen:
                seen.add(cards)
                open_orders.append([*laid, card])
    return best


class Hand:
    """One hand in OpenSpiel's engine. `deck` is in the order dealt, and the agent has `seat`."""

    def __init__(self, deck: list[str], seat: int, counts: Counter[str]) -> None:
        self.state: Any = their_game().new_initial_state()
        self._deck, self._seat, self._counts = iter(deck), seat, counts
        self._bot = new_bot(their_game(), 1 - seat)
        self._deal()

    def _deal(self) -> None:
        while self.state.is_chance_node():
            self._apply(NUMBERS[next(self._deck)])

    def _apply(self, action: int) -> None:
        self.state.apply_action_with_legality_check(action)

    def _at(self, phase: str) -> bool:
        return self.state.current_phase().name == phase

    def bot_moves(self) -> str:
        """The bot's next move, as ours."""
        if self._at("WALL"):  # There a knock also takes the card, which is a move of its own to us.
            action = self._bot.step(self.state)
            self._apply(action)
            return "draw discard" if action == KNOCK else "pass"
        if self._at("KNOCK"):
            return bots_move(self._bot, self.state).replace("discard", "knock")
        move = bots_move(self._bot, self.state)
        self._deal()
        return move

    def agent_moves(self, move: str) -> str:
        """Make the agent's move, and return it as it was made."""
        verb, _, card = move.partition(" ")
        at_wall = self._at("WALL")
        if (verb == "knock" and not self._at("KNOCK")) or (at_wall and move != "pass"):
            # OpenSpiel melds the most before it chooses the discard, and so misses a rare knock.
            if KNOCK not in self.state.legal_actions():
                self._counts["refused_knocks"] += 1
                return self.agent_moves("pass" if at_wall else f"discard {card}")
            self._apply(KNOCK)
            if at_wall:
                return move
        self._apply(_THEIR_ACTIONS[move] if move in _THEIR_ACTIONS else NUMBERS[card])
        self._deal()
        return move

    def finish(self) -> float:
        """After any knock, lay the cards out. Returns the agent's points."""
        state, seat = self.state, self._seat
        if state.knocked()[seat]:
            self._lay_melds()
            self._bot_defends()
        elif any(state.knocked()):
            self._bot_lays()
            if not state.finished_layoffs():
                _, laid = best_defence(state.hands()[seat], state.layed_melds()[1 - seat])
                for action in [*laid, PASS]:
                    self._apply(action)
            self._lay_melds()
        if not state.is_terminal():
            raise RuntimeError(f"the engines disagree on when this hand ends: {state.history()}")
        return state.returns()[seat]

    def _lay_melds(self) -> None:
        utils = their_melds()
        for meld in utils.best_meld_group(self.state.hands()[self._seat]):
            self._apply(FIRST_MELD + utils.meld_to_int(meld))
        self._apply(PASS)

    def _bot_lays(self) -> None:
        while self.state.current_player() == 1 - self._seat:
            self._apply(self._bot.step(self.state))

    def _bot_defends(self) -> None:
        state, bot, utils = self.state, 1 - self._seat, their_melds()
        hand, is_gin = state.hands()[bot], state.finished_layoffs()
        self._bot_lays()
        if is_gin:
            self._counts["could_meld_on_gin"] += bool(utils.all_melds(hand))
            self._counts["melded_on_gin"] += bool(state.layed_melds()[bot])
        else:
            least, _ = best_defence(hand, state.layed_melds()[self._seat])
            self._counts["could_lay_off"] += least < utils.min_deadwood(hand)
            self._counts["laid_off"] += bool(state.layoffs())


def _deck(state: Any) -> list[str]:
    play = state["public"]["play"]
    undealt = [play["upcard"], *state["stock"][: play["stock_size"]][::-1]]
    held = [card for hand in state["hands"][:2] for card in names_in(hand)]
    return held + [NAMES[card] for card in undealt]


def _play(
    states: States, name: str, agent: Agent, seat: int, counts: Counter[str]
) -> tuple[list[float], Array]:
    """The agent's points in each hand, by OpenSpiel's score and by ours."""
    hands = [Hand(_deck(state), seat, counts) for state in states.records]
    rows, ours = states.all_rows, np.zeros(len(hands))
    while len(rows):
        is_mine = states.to_move[rows] == seat
        mine, bots = rows[is_mine], rows[~is_mine]
        moves = {row: hands[row].bot_moves() for row in bots}
        if len(mine):
            chosen = checked_actions(agent, name, states.look(mine), mine)
            for row, action in zip(mine, chosen, strict=True):
                moves[row] = hands[row].agent_moves(SETUP.actions[action].name)
        actions = np.array([our_actions()[moves[row]] for row in rows])
        check_actions(states.look(rows), actions, rows)
        rewards, reasons, statuses = states.advance(rows, actions)
        ours[rows] += rewards[:, seat]
        counts["stalls"] += sum(
            SETUP.end_reasons[r] in spec_of(SETUP).stall_reasons for r in reasons
        )
        rows = rows[statuses == Status.PLAYING.value]
    return [hand.finish() for hand in hands], ours


def duel(
    name: str, agent: Agent, deals: int, seed: int, progress: Callable[[int], object] = int
) -> Outcome:
    """Play each deal twice, with the agent in either seat."""
    theirs, ours = np.zeros((2, deals, 2))
    counts: Counter[str] = Counter()
    deal_rngs, agent_seeds = generators(seed, deals), np.random.default_rng(seed)
    for start in range(0, deals, _DEALS_AT_ONCE):
        chunk = slice(start, min(start + _DEALS_AT_ONCE, deals))
        for seat in range(2):
            states = States.undealt(SETUP, chunk.stop - start, deal_rngs[chunk])
            states.deal(states.all_rows)
            player = agent.with_seed(int(agent_seeds.integers(2**63)))
            theirs[chunk, seat], ours[chunk, seat] = _play(states, name, player, seat, counts)
            progress(chunk.stop - start)
    typical = 0 if isinstance(agent, OpenSpielAgent) else spec_of(SETUP).typical_points
    return Outcome(
        agent=name,
        n=theirs.size,
        as_played=Score.of(theirs, typical),
        best_layouts=Score.of(ours, typical),
        stall_rate=counts["stalls"] / theirs.size,
        counts={count: counts[count] for count in _COUNTS},
    )
