"""These functions check and set up a position of three thirteen that a user wrote."""

from rummy_env.core.positions import set_hands_played
from rummy_env.engine.checks import require
from rummy_env.engine.records import NOBODY
from rummy_env.engine.spec import Position
from rummy_env.errors import whole_number
from rummy_env.families.checks import check_hand_sizes, check_stock
from rummy_env.families.packs.positions import (
    REBUILDING_FACTS,
    lay_out_position,
    remember_with_rebuilds,
)
from rummy_env.games.three_thirteen import play
from rummy_env.games.three_thirteen.rules import EXTRA_CARDS, ThreeThirteenRules, hand_sizes
from rummy_env.jit import Array, Record


def set_position(states: Array, rules: ThreeThirteenRules, position: Position) -> None:
    require(not position.table, "three_thirteen has no melds on the table")
    state, sizes = states[0], hand_sizes(rules)
    lay_out_position(state, position)
    check_stock(state)
    check_hand_sizes(state, 1, sizes, f"a hand has {sizes[0]} to {sizes[-1]} cards")
    size = state["public"]["play"]["hand_sizes"][0]
    check_hand_sizes(state, rules.players, [size], f"all hands must have {size} cards")
    state["public"]["match"]["round"] = size - EXTRA_CARDS
    play.set_up_round(states)


def set_memory(states: Array, rules: ThreeThirteenRules, position: Position) -> None:
    public, hand = states[0]["public"], states[0]["public"]["play"]
    set_hands_played(states[0], position, int(public["match"]["round"]) - rules.first_round)
    out = []
    if "first_out" in position.facts:
        out.append(whole_number("first_out", position.facts["first_out"], 0, rules.players - 1))
    turns = remember_with_rebuilds(states, rules, position, have_moved=out)
    for seat in turns.movers:  # Sampled worlds take it to mean that the hand is not complete.
        may_be_complete = bool(out) or not rules.auto_go_out
        hand["has_discarded"][seat] = may_be_complete or not _put_out(states.copy(), seat)
    for seat in out:
        require(seat != position.to_move, "the seat that is out has no further turn")
        require(_put_out(states, seat), f"seat {seat} cannot be out, since it has loose cards")


def _put_out(states: Array, seat: int) -> bool:
    """Put a seat out if its hand is complete, and return whether it was."""
    hand = states[0]["public"]["play"]
    mover, hand["to_move"] = hand["to_move"], seat
    is_out = play.put_mover_out(states)
    hand["to_move"] = mover
    return is_out


def _first_out(public: Record) -> int | None:
    seat = int(public["play"]["first_out"])
    return None if seat == NOBODY else seat


FACTS = REBUILDING_FACTS | {"first_out": _first_out}
