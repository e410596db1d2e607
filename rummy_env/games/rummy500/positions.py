"""These functions check and set up a position of 500 that a user wrote."""

from collections.abc import Callable
from typing import Any

from rummy_env.cards import ACE, JOKER
from rummy_env.core.positions import per_seat_reader, remember_turns, set_numbers
from rummy_env.engine.spec import Position, check_totals
from rummy_env.families.checks import check_hand_sizes
from rummy_env.families.tabled.duties import SHAPES
from rummy_env.families.tabled.positions import lay_out_table
from rummy_env.families.tabled.text import card_in
from rummy_env.games.rummy500.rules import HIGH_VALUE, Rummy500Rules
from rummy_env.jit import Array, Record


def set_position(states: Array, rules: Rummy500Rules, position: Position) -> None:
    state, hand = states[0], states[0]["public"]["play"]
    for number, (owner, meld) in enumerate(lay_out_table(state, position, SHAPES)):
        for at, card in enumerate(meld.cards):
            is_low_ace = meld.is_run and meld.low + at == ACE and card != JOKER
            value = rules.low_ace_value if is_low_ace else int(hand["values"]["of"][card])
            hand["tabled"][owner] += value
            if card == JOKER:
                stood_for = card_in(meld.suit, meld.low + at)
                hand["laid_jokers"][hand["laid_count"]] = (number, stood_for, owner)
                hand["laid_count"] += 1
    check_hand_sizes(state, rules.players, range(1, rules._card_count), "a hand has a card or more")
    *others, best = sorted(state["public"]["match"]["totals"][: rules.players])
    if best not in others:  # With a shared lead, play goes on.
        check_totals(state, rules.target_score)


def set_memory(states: Array, rules: Rummy500Rules, position: Position) -> None:
    hand = states[0]["public"]["play"]
    set_numbers(hand["tabled"], position, "tabled", 0, rules._card_count * HIGH_VALUE)
    # Each card that the seats have beyond their deal was once a discard, and a turn dug them up.
    tabled = hand["table"]["melds"]["size"].sum()
    dug = max(int(hand["hand_sizes"].sum() + tabled) - rules.players * rules.hand_size, 0)
    remember_turns(states, rules, position, more_turns=dug + bool(dug or hand["known"]["of"].any()))


FACTS: dict[str, Callable[[Record], Any]] = {"tabled": per_seat_reader("tabled")}
