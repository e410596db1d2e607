"""These few lines tell a player the rules of 500."""

from rummy_env.display.rulebook import ACES, LAYING_OFF, paragraphs, target_score_rule
from rummy_env.display.words import plural
from rummy_env.families.tabled.text import TABLE_MOVES
from rummy_env.games.rummy500.rules import HIGH_VALUE, MAX_ON_ONE_DECK, SIMPLE_VALUE, Rummy500Rules

_EMPTY_STOCK = {
    "must_meld": "Once the stock is empty, any card drawn from the pile must go on the table, and "
    "the mover may stop instead, which ends the hand.",
    "free": "Once the stock is empty, the mover may draw from the pile as usual, or stop, which "
    "ends the hand.",
    "ends_hand": "The turn that empties the stock is the last.",
}


def _cards(rules: Rummy500Rules) -> list[str | bool]:
    has_jokers = rules.jokers_per_deck > 0
    highest = "jokers and aces" if has_jokers else "aces"
    low = rules.low_ace_value
    low_ace = f", an ace low in a run {low}" if low != HIGH_VALUE else ""
    others = (
        f"tens and courts 10, others {SIMPLE_VALUE}"
        if rules.card_values == "simple"
        else "courts 10, others their number"
    )
    decks = plural(1 if rules.players <= MAX_ON_ONE_DECK else 2, "deck")
    return [
        f"500 Rummy, with {decks}. You score the cards that you put on the table, less those left "
        f"in your hand: {highest} {HIGH_VALUE}{low_ace}, {others}. A meld is 3 or 4 cards "
        f"of a rank in different suits, or 3 to 13 in a row in one suit, {ACES[rules.ace_mode]}.",
        has_jokers
        and f"Each deck has {plural(rules.jokers_per_deck, 'joker')}, and jokers are wild.",
    ]


def _turn(rules: Rummy500Rules) -> list[str | bool]:
    where = "in a new meld" if rules.deep_card_use == "new_meld_only" else "on the table"
    once = ", once you have a meld of your own," if rules.layoff_requires_meld else ""
    bound = "The deepest card that you take" if rules.top_discard_must_meld else "That deeper card"
    return [
        "On a turn, draw from the stock, take the top discard, or dig: take a deeper card of the "
        f"pile <(draw 7h) >and all above it. {bound} must go {where} this turn. Then meld, "
        f"and{once} lay off on anyone's meld, as much as you like.",
        LAYING_OFF,
        "It scores for you, whoever owns the meld.",
        rules.joker_swap
        and rules.jokers_per_deck > 0
        and "You may swap a table joker for the card it stands for< (swap 7c 0)>. That card then "
        "scores in the joker's place, for whoever laid the joker.",
        "End by discarding.",
        not rules.top_discard_must_meld
        and "A top discard just taken may be discarded only as your last card.",
        rules.must_discard_last and "Your last card must be a discard.",
        f"The hand ends when a player has no cards, or after {plural(rules.max_turns, 'turn')}.",
        _EMPTY_STOCK[rules.empty_stock],
    ]


def rules_in_words(rules: Rummy500Rules, is_match: bool) -> str:
    match = [
        target_score_rule(rules.target_score),
        "If the lead is shared, another hand is played.",
    ]
    return paragraphs(_cards(rules), _turn(rules), match if is_match else [], [TABLE_MOVES])
