"""Games with a table of melds share this Python code for positions."""

from typing import Any

import numpy as np

from rummy_env.cards import MELD_SIZE
from rummy_env.engine.spec import Position
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.positions import lay_out_position
from rummy_env.families.tabled import text
from rummy_env.families.tabled.plays import MAX_PLACES, ON_SET, Shapes
from rummy_env.families.tabled.table import PLAY
from rummy_env.families.tabled.turns import DRAW, places_for
from rummy_env.jit import Array, Record


def compile_helpers(states: Array, views: Array) -> None:
    places_for(views, ON_SET, np.zeros(MAX_PLACES, PLAY))


def lay_out_table(state: Record, position: Position, shapes: Shapes) -> list[Any]:
    """Write a position, and return (owner, meld) for each meld on its table."""
    hand = state["public"]["play"]
    table = hand["table"]
    melds = [
        (owner, text.read_meld(cards, hand["meld_rules"], shapes))
        for owner, cards in position.table
    ]
    lay_out_position(state, position, [card for _, meld in melds for card in meld.cards])
    if len(melds) + hand["hand_sizes"].sum() // MELD_SIZE > len(table["melds"]):
        raise InvalidInput("the position has more melds than these hands could have made")
    for number, (owner, meld) in enumerate(melds):
        text.write_meld(table["melds"][number], meld, owner)
        hand["opened"][owner] = True
    table["count"] = table["first_new"] = len(melds)
    hand["phase"] = DRAW
    return melds
