"""The rules of Jamaican kalooki in a few lines."""

from rummy_env.display.rulebook import paragraphs
from rummy_env.display.words import counted, joined
from rummy_env.families.tabled.text import TABLE_MOVES
from rummy_env.games.kalooki.rules import JamaicanRules

_EXTRA_MELDS = {
    "contract_kinds": "add melds of the kinds that the contract has, and ",
    "any": "add threes and fours, and ",
    None: "",
}


def _cards(rules: JamaicanRules) -> list[str | bool]:
    has_jokers = rules.num_jokers > 0
    return [
        f"Jamaican Kalooki, with {rules.num_decks} decks and {counted(rules.num_jokers, 'joker')}. "
        "Points are penalties. When a player has no cards, the others take the value of their "
        f"hands: {'jokers 50, ' * has_jokers}black aces 15, red aces 1, courts 10, others "
        "their number.",
        rules.bend_multiplier > 1
        and f"That is multiplied by {rules.bend_multiplier} if the player laid down in "
        "the same turn.",
        "A three is a set of 3 or more cards of a rank, and a four is a run of 4 or more in one "
        "suit, ace high or low. Your threes must differ in rank, and your fours in suit.",
        has_jokers
        and "Jokers are wild, but a three needs two natural cards, and no jokers lie side by "
        "side in a four.",
    ]


def _turn(rules: JamaicanRules) -> list[str | bool]:
    grows = (
        "at either end"
        if rules.tack_both_ends
        else "upwards until it reaches the ace, and then downwards"
    )
    return [
        "On a turn, draw from the stock or, until you have laid down, take the top discard. Your "
        "first melds must be the deal's whole contract, in one turn. From then on you may "
        f"{_EXTRA_MELDS[rules.extra_melds]}lay off on anyone's meld; a four grows {grows}.",
        "A card may take the place of the joker that stands for it in a four, and the joker moves "
        "to the open end. End by discarding, but not a joker."
        if rules.num_jokers
        else "End by discarding.",
        "The deal is void when the stock runs out twice, or after "
        f"{counted(rules.max_turns, 'turn')}.",
    ]


def rules_in_words(rules: JamaicanRules, is_match: bool) -> str:
    calls = (
        "Before a turn, other players who have not laid down may call the top discard or pass. "
        "The mover may refuse, and takes it as the draw, or allow it: the caller gets it with a "
        f"stock card, {counted(rules.max_calls, 'time')} a deal at most."
    )
    deals = rules.deals.split(",")
    match = f"The lowest total after deal{'s' * (len(deals) > 1)} {joined(deals)} wins the match."
    return paragraphs(
        _cards(rules),
        [calls] * (rules.max_calls > 0),
        _turn(rules),
        [match] * is_match,
        [TABLE_MOVES],
    )
