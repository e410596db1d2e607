"""These functions check and set up a position of canasta that a user wrote."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rummy_env.cards import MELD_SIZE, NAMES, SUIT_BITS, SUIT_COUNT, written
from rummy_env.core.positions import cards_per_seat, per_seat_reader, remember_turns, set_flags
from rummy_env.engine.spec import Position, check_totals
from rummy_env.errors import InvalidInput
from rummy_env.families.checks import check_hand_sizes
from rummy_env.families.packs.positions import lay_out_position
from rummy_env.families.packs.view import parse_cards
from rummy_env.games.canasta.play import FREEZERS
from rummy_env.games.canasta.rules import (
    BLACK_THREE,
    CANASTA_SIZE,
    CARD_COUNT,
    MAX_WILDS,
    RED_THREES,
    SIDES,
    WILDS,
    CanastaRules,
)
from rummy_env.games.canasta.view import rank_named
from rummy_env.jit import Array, Record


def max_wilds(naturals: int, rules: CanastaRules) -> int:
    if rules.wild_limit == "three_and_minority":
        return min(MAX_WILDS, naturals - 1)
    is_free = rules.wild_limit == "free_after_canasta" and naturals + MAX_WILDS >= CANASTA_SIZE
    return CARD_COUNT if is_free else MAX_WILDS


def _add_meld(hand: Record, rules: CanastaRules, owner: int, cards: list[int]) -> None:
    rank, side = rank_named(cards), hand["sides"][owner % SIDES]
    wilds = [cards.count(card) for card in WILDS.tolist()]
    naturals = len(cards) - sum(wilds)
    is_short = len(cards) < MELD_SIZE or naturals < 2
    if is_short or rank == BLACK_THREE or sum(wilds) > max_wilds(naturals, rules):
        raise InvalidInput(
            f"{written(cards)} is no meld; it needs 3 cards of a rank from 4 to ace, "
            f"2 of them natural (wild_limit is {rules.wild_limit})"
        )
    if side["naturals"][rank]:
        raise InvalidInput(f"a side has one meld of a rank, but {written(cards)} is a second")
    side["naturals"][rank], side["wilds"][rank] = naturals, sum(wilds)
    suits = [cards.count(SUIT_BITS * suit + rank) for suit in range(SUIT_COUNT)]
    hand["melds"][hand["meld_count"]] = (suits, wilds, rank, owner)
    hand["meld_count"] += 1
    hand["has_melded"][owner] = True


def _red_threes_in(public: Record) -> list[str]:
    """Return each seat's red threes, as `set_position` reads them."""
    threes = SUIT_BITS * np.arange(SUIT_COUNT) + BLACK_THREE
    seats = public["play"]["red_threes"][: public["rules"]["players"]]
    return [written(np.repeat(threes, counts).tolist()) for counts in seats]


def set_position(states: Array, rules: CanastaRules, position: Position) -> None:
    state, hand, players = states[0], states[0]["public"]["play"], rules.players
    threes = cards_per_seat(position, "red_threes")
    shown = [card for cards in threes for card in cards]
    if any(not RED_THREES >> card & 1 for card in shown):
        raise InvalidInput(f"red_threes must be 3d or 3h, not {written(shown)}")
    melds = [(owner, parse_cards(cards)) for owner, cards in position.table]
    shown += [card for _, cards in melds for card in cards]
    lay_out_position(state, position, shown, [card for card in NAMES if FREEZERS >> card & 1])
    for seat, cards in enumerate(threes):
        suits = [card // SUIT_BITS for card in cards]
        hand["red_threes"][seat] = [suits.count(suit) for suit in range(SUIT_COUNT)]
    if any(RED_THREES >> card & 1 for cards in position.hands for card in parse_cards(cards)):
        raise InvalidInput("a hand never holds a red three; give it in red_threes")
    for owner, cards in melds:
        _add_meld(hand, rules, owner, cards)
    check_hand_sizes(state, players, range(1, CARD_COUNT), "a hand has a card or more")
    totals = state["public"]["match"]["totals"][:players].tolist()
    if totals != totals[:SIDES] * (players // SIDES):
        raise InvalidInput("partners must have the same total")
    if len(set(totals)) > 1:  # Sides that are level play on.
        check_totals(state, rules.target_score)


def set_memory(states: Array, rules: CanastaRules, position: Position) -> None:
    hand = states[0]["public"]["play"]
    set_flags(hand["has_melded"], position, "has_melded")
    pile = hand["pile"][: hand["pile_size"]].tolist()
    upcards = next((at + 1 for at, card in enumerate(pile) if not FREEZERS >> card & 1), 1)
    melded = hand["sides"]["naturals"].sum() + hand["sides"]["wilds"].sum()
    gained = int(hand["hand_sizes"].sum() + melded) - rules.players * rules.hand_size
    discards = len(pile) - upcards
    draws = -(-(discards + gained) // rules.draw_count)
    was_taken = draws > discards  # One more turn took it, with the cards that were turned up.
    remember_turns(
        states,
        rules,
        position,
        more_turns=max(draws + 1 - len(pile), 0) if was_taken else 0,
        upcards=0 if was_taken else upcards,
        have_moved=hand["has_melded"].nonzero()[0].tolist(),
    )


FACTS: dict[str, Callable[[Record], Any]] = {
    "red_threes": _red_threes_in,
    "has_melded": per_seat_reader("has_melded", bool),
}
