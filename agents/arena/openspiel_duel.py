"""This module plays an agent against SimpleGinRummyBot, with OpenSpiel's engine as the referee.

A `Follower` is told what the agent's seat sees. It gives the agent its View, and a second score:
that of the same play with both hands laid out at their best, which the bot does not do for itself.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.arena.results.matchups import estimates
from agents.players.adapters.simple_gin_bot import (
    CARDS,
    FIRST_MELD,
    KNOCK,
    NUMBERS,
    PASS,
    PLAIN_MOVES,
    SimpleGinBot,
    new_bot,
    spiel_game,
    spiel_utils,
    step_bot,
)
from agents.seeds import next_seed
from rummy_env import Agent, Follower, Setup, View, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    States,
    checked_actions,
    end_episodes,
    game_from_states,
    generators,
    own_instance,
    release,
    spec_of,
)
from rummy_env.records.start import all_cards

SETUP = Setup("gin", preset="open_spiel")
_OPTIONS = SETUP.options
_DEALS_PER_BATCH = 128  # An OpenSpiel state keeps its whole history as text.
_SPIEL_ACTIONS = {move: action for action, move in PLAIN_MOVES.items()}
_COUNTS = ("could_lay_off", "laid_off", "could_meld_on_gin", "melded_on_gin", "refused_knocks")


@dataclass(frozen=True)
class Score:
    """A score is from the agent's side. A draw counts as half a win."""

    win_rate: float
    win_rate_ci: tuple[float, float]
    mean_points: float
    mean_points_ci: tuple[float, float]

    @classmethod
    def of(cls, points: Array, typical: int) -> "Score":
        """Summarize `points`, of the shape [deals, seats]. Each deal's mean is one sample."""
        wins = (np.sign(points).mean(axis=1) + 1) / 2
        return cls(**estimates(points.mean(axis=1), wins, typical))


@dataclass(frozen=True)
class DuelResult:
    """The JSON of `rummy openspiel` stores these fields under these names."""

    agent: str
    n: int
    as_played: Score
    """This score uses OpenSpiel's returns."""
    best_layouts: Score
    """This score is our engine's, for the same draws, discards and knocks."""
    stall_rate: float
    counts: dict[str, int]
    """This counts the hands in which the bot could gain by laying off or by melding against gin,
    those in which it did, and the agent's knocks that OpenSpiel's inexact test refused."""


def best_defence(hand: list[int], melds: list[int]) -> tuple[int, list[int]]:
    """Return the minimum deadwood against the knocker's `melds`, and the lay-offs that reach it."""
    utils, seen = spiel_utils(), set()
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
    """A hand is played in OpenSpiel's engine. `deck` is in dealing order."""

    def __init__(self, deck: list[str], seat: int, counts: Counter[str]) -> None:
        self.state: Any = spiel_game().new_initial_state()
        self._deck, self._seat, self._counts = iter(deck), seat, counts
        self._bot = new_bot(spiel_game(), 1 - seat)
        self._deal()
        self.follower = Follower(SETUP.game, seat, **_OPTIONS)
        self.follower.see(
            f"seat {SETUP.rules.first_dealer} deals\nseat {seat} is dealt {self._cards_of(seat)}\n"
            f"{CARDS[self.state.upcard()]} is turned up"
        )

    def _deal(self) -> None:
        while self.state.is_chance_node():
            self._drawn = next(self._deck)
            self._apply(NUMBERS[self._drawn])

    def _cards_of(self, seat: int) -> str:
        return " ".join(CARDS[card] for card in self.state.hands()[seat])

    def _tell(self, seat: int, move: str) -> str:
        seen = self._drawn if seat == self._seat and move == "draw stock" else ""
        self.follower.see(f"seat {seat}: {move} {seen}")
        if move.startswith("knock"):
            self.follower.see(f"seat {1 - self._seat} shows {self._cards_of(1 - self._seat)}")
        return move

    def _apply(self, action: int) -> None:
        self.state.apply_action_with_legality_check(action)

    def _in_phase(self, phase: str) -> bool:
        return self.state.current_phase().name == phase

    def play_bot(self) -> str:
        """Let the bot move, and return its move in our notation."""
        return self._tell(1 - self._seat, self._step_bot())

    def _step_bot(self) -> str:
        if self._in_phase("WALL"):  # Its knock there includes the draw, which is a move for us.
            action = self._bot.step(self.state)
            self._apply(action)
            return "draw discard" if action == KNOCK else "pass"
        if self._in_phase("KNOCK"):
            return step_bot(self._bot, self.state).replace("discard", "knock")
        move = step_bot(self._bot, self.state)
        self._deal()
        return move

    def play_agent(self, move: str) -> str:
        """Make the agent's move, and return it as it was made."""
        verb, _, card = move.partition(" ")
        at_wall = self._in_phase("WALL")
        if (verb == "knock" and not self._in_phase("KNOCK")) or (at_wall and move != "pass"):
            # OpenSpiel forms its melds before it chooses the discard, and so misses a rare knock.
            if KNOCK not in self.state.legal_actions():
                self._counts["refused_knocks"] += 1
                return self.play_agent("pass" if at_wall else f"discard {card}")
            self._apply(KNOCK)
            if at_wall:
                return self._tell(self._seat, move)
        self._apply(_SPIEL_ACTIONS[move] if move in _SPIEL_ACTIONS else NUMBERS[card])
        self._deal()
        return self._tell(self._seat, move)

    def finish(self) -> float:
        """Lay the cards out after any knock, and return the agent's points."""
        state, seat = self.state, self._seat
        if state.knocked()[seat]:
            self._lay_melds()
            self._bot_defends()
        elif any(state.knocked()):
            self._bot_lays_out()
            if not state.finished_layoffs():
                _, laid = best_defence(state.hands()[seat], state.layed_melds()[1 - seat])
                for action in [*laid, PASS]:
                    self._apply(action)
            self._lay_melds()
        if not state.is_terminal():
            raise RuntimeError(f"the engines disagree on when this hand ends: {state.history()}")
        return state.returns()[seat]

    def _lay_melds(self) -> None:
        utils = spiel_utils()
        for meld in utils.best_meld_group(self.state.hands()[self._seat]):
            self._apply(FIRST_MELD + utils.meld_to_int(meld))
        self._apply(PASS)

    def _bot_lays_out(self) -> None:
        while self.state.current_player() == 1 - self._seat:
            self._apply(self._bot.step(self.state))

    def _bot_defends(self) -> None:
        state, bot, utils = self.state, 1 - self._seat, spiel_utils()
        hand, is_gin = state.hands()[bot], state.finished_layoffs()
        self._bot_lays_out()
        if is_gin:
            self._counts["could_meld_on_gin"] += bool(utils.all_melds(hand))
            self._counts["melded_on_gin"] += bool(state.layed_melds()[bot])
        else:
            deadwood, _ = best_defence(hand, state.layed_melds()[self._seat])
            self._counts["could_lay_off"] += deadwood < utils.min_deadwood(hand)
            self._counts["laid_off"] += bool(state.layoffs())


def _decks(rngs: Array) -> list[list[str]]:
    """Return the decks of a tournament's deals, as `Game` takes them in `decks`."""
    states = States.undealt(SETUP, len(rngs), rngs)
    states.deal(states.all_rows)
    dealt = (all_cards(game_from_states(states.take([row]))) for row in states.all_rows)
    return [" ".join([*own["hands"], own["discard"], own["stock"]]).split() for own in dealt]


def _play(hands: list[Hand], name: str, agent: Agent) -> list[View]:
    """Play the hands to their ends, and return the agent's last view of each."""
    views, rows = [hand.follower.view() for hand in hands], list(range(len(hands)))
    while rows:
        mine = [row for row in rows if views[row].to_move == views[row].seat]
        for row in sorted(set(rows) - set(mine)):
            hands[row].play_bot()
        if mine:
            asked = Views.of([views[row] for row in mine])
            actions = checked_actions(agent, name, asked, np.array(mine))
            for row, action in zip(mine, actions, strict=True):
                hands[row].play_agent(SETUP.actions[action].name)
        for row in rows:
            views[row] = hands[row].follower.view()
        rows = [row for row in rows if not views[row].is_over]
    end_episodes(agent, Views.of(views))
    return views


def duel(
    name: str, agent: Agent, deals: int, seed: int, progress: Callable[[int], object] = int
) -> DuelResult:
    """Play each deal twice, with the agent in either seat."""
    spiel_points, our_points = np.zeros((2, deals, 2))
    counts: Counter[str] = Counter()
    deal_rngs, agent_seeds = generators(seed, deals), np.random.default_rng(seed)
    for start in range(0, deals, _DEALS_PER_BATCH):
        chunk = slice(start, min(start + _DEALS_PER_BATCH, deals))
        decks = _decks(deal_rngs[chunk])
        for seat in range(2):
            hands = [Hand(deck, seat, counts) for deck in decks]
            seated = own_instance(agent, next_seed(agent_seeds))
            try:
                ends = _play(hands, name, seated)
            finally:
                release(seated)
            spiel_points[chunk, seat] = [hand.finish() for hand in hands]
            our_points[chunk, seat] = [end.points[seat] - end.points[1 - seat] for end in ends]
            counts["stalls"] += sum(end.end_reason in spec_of(SETUP).stall_reasons for end in ends)
            progress(chunk.stop - start)
    typical = 0 if isinstance(agent, SimpleGinBot) else spec_of(SETUP).typical_points
    return DuelResult(
        agent=name,
        n=spiel_points.size,
        as_played=Score.of(spiel_points, typical),
        best_layouts=Score.of(our_points, typical),
        stall_rate=counts["stalls"] / spiel_points.size,
        counts={count: counts[count] for count in _COUNTS},
    )
