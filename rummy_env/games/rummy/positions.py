"""These functions check and set up a position of traditional rummy that a user wrote."""

from collections.abc import Callable
from typing import Any

from rummy_env.cards import DECK_SIZE, board_of, cards_in, parse_cards, written
from rummy_env.core.positions import (
    limit_hands_played,
    per_seat_reader,
    rebuilt_stock,
    remember_turns,
    set_flags,
)
from rummy_env.engine.checks import require
from rummy_env.engine.rules import MAX_TURN_CAP
from rummy_env.engine.spec import Position, check_totals
from rummy_env.families.checks import check_hand_sizes, check_stock
from rummy_env.families.one_deck.positions import lay_out_position
from rummy_env.games.rummy import table, view
from rummy_env.games.rummy.rules import RummyRules
from rummy_env.jit import Array, Record


def set_position(states: Array, rules: RummyRules, position: Position) -> None:
    melds = [
        (owner, view.as_meld(parse_cards(cards), rules.ace_mode)) for owner, cards in position.table
    ]
    lay_out_position(states[0], position, [card for _, cards in melds for card in cards])
    check_totals(states[0], rules.target_score if rules.num_deals is None else None)
    hand, sizes = states[0]["public"]["play"], range(1, rules.hand_size + 1)
    why = f"a hand has 1 to {rules.hand_size} cards (hand_size)"
    check_hand_sizes(states[0], rules.players, sizes, why)
    check_stock(states[0])
    for number, (owner, cards) in enumerate(melds):
        is_set = view.is_set(cards)
        hand["melds"][number] = (cards[0], cards[0] if is_set else cards[-1], owner)
        hand["table_sets" if is_set else "table_runs"] |= board_of(cards)
        hand["has_melded"][owner] = hand["has_played"][owner] = True
    hand["meld_count"] = len(melds)
    table.update_position(states)


def set_memory(states: Array, rules: RummyRules, position: Position) -> None:
    hand = states[0]["public"]["play"]
    limit_hands_played(states[0], position, rules.num_deals)
    for name in ("has_melded", "has_played"):
        set_flags(hand[name], position, name)
    hand["has_played"] |= hand["has_melded"]
    rebuilds = _set_recycled(states[0], rules, position)
    first_stock = DECK_SIZE - rules.players * rules.hand_size - 1
    taken = sum(known.bit_count() for known in hand["known"].tolist())
    remember_turns(
        states,
        rules,
        position,
        more_turns=taken + rebuilds * first_stock,
        have_moved=hand["has_played"].nonzero()[0].tolist(),
    )
    require(rebuilds <= hand["turn"], "there cannot be more rebuilds than turns")


def _set_recycled(state: Record, rules: RummyRules, position: Position) -> int:
    """Set what is known of a rebuilt stock, and return how often it has been rebuilt."""
    hand = state["public"]["play"]
    stock = state["stock"][: hand["stock_size"]].tolist()
    rebuilds, recycled = rebuilt_stock(position, stock, (rules.stock_passes or MAX_TURN_CAP) - 1)
    hand["stocks_used"], hand["recycled"] = rebuilds, board_of(recycled)
    held = (state["hands"] & ~hand["known"] & hand["recycled"]).tolist()
    if rebuilds and rules.recycle == "flip":  # Everyone has seen what was drawn from it.
        held, hand["flipped_stock"][: len(stock)] = [0] * len(held), stock
    hand["recycled_held"] = [cards.bit_count() for cards in held]
    seen = written(cards_in(board_of(recycled) & ~board_of(stock) & ~sum(held)))
    require(not seen, f"recycled is for cards not seen since the rebuilding, but it has {seen}")
    return rebuilds


FACTS: dict[str, Callable[[Record], Any]] = {
    "has_melded": per_seat_reader("has_melded", bool),
    "has_played": per_seat_reader("has_played", bool),
    "rebuilds": lambda public: int(public["play"]["stocks_used"]),
    "recycled": lambda public: written(cards_in(public["play"]["recycled"])),
}
