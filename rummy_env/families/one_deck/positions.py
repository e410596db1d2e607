"""One-deck games share this Python code for positions and for the full state."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rummy_env.cards import CARDS, DECK, INDEX, NAMES, NO_CARD, board_of, cards_in, parse_cards
from rummy_env.core.positions import known_in
from rummy_env.engine.spec import Position
from rummy_env.errors import InvalidInput
from rummy_env.jit import Array, Record


def hidden_planes(state: Record, players: int) -> Array:
    """Return a plane for each hand, then one for the stock with 1 / (1 + cards above the card)."""
    planes = np.zeros((players + 1, len(CARDS)), np.float32)
    planes[:players] = state["hands"][:players, None] >> np.array(CARDS) & 1
    stock = state["stock"][: state["public"]["play"]["stock_size"]].tolist()
    for depth, card in enumerate(reversed(stock), start=1):
        planes[players, INDEX[card]] = 1 / depth
    return planes.ravel()


def lay_out_position(state: Record, position: Position, tabled: Sequence[int] = ()) -> None:
    """Write the hands, the pile and the stock over a freshly dealt state."""
    hands = [parse_cards(hand) for hand in position.hands]
    pile, stock = parse_cards(position.discard), parse_cards(position.stock)
    named = Counter([*(card for hand in hands for card in hand), *pile, *stock, *tabled])
    if twice := [NAMES[card] for card, count in named.items() if count > 1]:
        raise InvalidInput(f"the position names {' '.join(twice)} more than once")
    play = state["public"]["play"]
    pack = cards_in(DECK & ~int(play["left_out"]))
    if strays := [NAMES[card] for card in named if card not in pack]:
        raise InvalidInput(f"the position names {' '.join(strays)}, which this pack does not have")
    unnamed = [card for card in pack if card not in named]
    np.random.default_rng(position.seed).shuffle(unnamed)
    if not pile:
        if not unnamed:
            raise InvalidInput("the position leaves no card for the discard pile")
        pile = [unnamed.pop()]
    stock = (stock + unnamed)[::-1]
    state["hands"][: len(hands)] = [board_of(hand) for hand in hands]
    play["known"][: len(hands)] = [board_of(cards) for cards in known_in(position, hands)]
    play["hand_sizes"][: len(hands)] = [len(hand) for hand in hands]
    state["stock"][: len(stock)], play["stock_size"] = stock, len(stock)
    play["pile"][: len(pile)], play["pile_size"] = pile, len(pile)
    play["face_up"] = board_of([*pile, *tabled])
    play["upcard"], play["taken"] = pile[-1], NO_CARD
    play["to_move"] = position.to_move
