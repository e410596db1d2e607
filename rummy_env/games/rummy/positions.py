"""A position of traditional rummy, from what the user wrote."""

from rummy_env.cards import board_of, parse_cards
from rummy_env.core.spec import Position, check_totals
from rummy_env.errors import InvalidInput
from rummy_env.families.one_deck.positions import lay_out_position
from rummy_env.games.rummy import table, view
from rummy_env.games.rummy.rules import RummyRules
from rummy_env.jit import Array


def set_position(states: Array, rules: RummyRules, position: Position) -> None:
    melds = [
        (owner, view.as_meld(parse_cards(cards), rules.ace_mode)) for owner, cards in position.table
    ]
    lay_out_position(states[0], position, [card for _, cards in melds for card in cards])
    check_totals(states[0], rules.target_score if rules.num_deals is None else None)
    hand = states[0]["public"]["play"]
    for seat, size in enumerate(hand["hand_sizes"][: rules.players]):
        if not 1 <= size <= rules.hand_size:
            raise InvalidInput(
                f"a hand has 1 to {rules.hand_size} cards (hand_size), but seat {seat} has {size}"
            )
    if hand["stock_size"] == 0:
        raise InvalidInput("the position leaves no card for the stock")
    for number, (owner, cards) in enumerate(melds):
        is_set = view.is_set(cards)
        hand["melds"][number] = (cards[0], cards[0] if is_set else cards[-1], owner)
        hand["table_sets" if is_set else "table_runs"] |= board_of(cards)
        hand["has_melded"][owner] = hand["has_played"][owner] = True
    hand["meld_count"] = len(melds)
    table.survey_position(states)
