"""These few lines tell a player the rules of Jamaican kalooki."""

from rummy_env.display.rulebook import LAYING_OFF, NEW_STOCK, paragraphs
from rummy_env.display.words import join_words, plural
from rummy_env.families.tabled.text import TABLE_MOVES
from rummy_env.families.tabled.voids import VOID_DEALS
from rummy_env.games.kalooki.rules import FOURS, HAND_SIZES, THREES, JamaicanRules

_EXTRA_MELDS = {
    "contract_kinds": "add melds of the kinds that the contract has, and ",
    "any": "add threes and fours, and ",
    None: "",
}


def _cards(rules: JamaicanRules) -> list[str | bool]:
    has_jokers = rules.num_jokers > 0
    return [
        f"Jamaican Kalooki, with {rules.num_decks} decks and {plural(rules.num_jokers, 'joker')}. "
        "Points are penalties. When a player has no cards, the others take the value of their "
        f"hands: {'jokers 50, ' if has_jokers else ''}black aces 15, red aces 1, courts 10, "
        "others their number.",
        rules.bend_multiplier > 1
        and f"That is multiplied by {rules.bend_multiplier} if the player bent the table: laid "
        "down and went out in the same turn.",
        "A three is a set of 3 or more cards of a rank, and a four is a run of 4 to 13 in one "
        "suit, ace high or low. Your threes must differ in rank, and your fours in suit.",
        has_jokers
        and "Jokers are wild, but a three needs two natural cards, and no jokers lie side by "
        "side in a four.",
    ]


def _contracts(rules: JamaicanRules) -> list[str | bool]:
    sentences: list[str | bool] = ["Each deal has a contract."]
    for deal in dict.fromkeys(rules._deals):
        due = [(int(THREES[deal]), "three"), (int(FOURS[deal]), "four")]
        melds = join_words(plural(count, name) for count, name in due if count)
        sentences.append(f"Deal {deal} has {HAND_SIZES[deal]} cards and needs {melds}.")
    return sentences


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
        LAYING_OFF,
        "A card may take the place of the joker that stands for it in a four, and the joker moves "
        "to the open end. End by discarding, if you have a card left; a joker may be discarded "
        "only from a hand of jokers."
        if rules.num_jokers
        else "End by discarding, if you have a card left.",
        NEW_STOCK,
        "The deal is void when the stock runs out twice, or after "
        f"{plural(rules.max_turns, 'turn')}.",
        VOID_DEALS,
    ]


def rules_in_words(rules: JamaicanRules, is_match: bool) -> str:
    calls = (
        "Before a turn, other players who have not laid down may call the top discard or pass, "
        "unless they discarded it. The mover may refuse, and takes it as the draw, or allow it and "
        "draw from the stock: the caller gets it with a stock card, "
        f"{plural(rules.max_calls, 'time')} a deal at most. A mover who has laid down cannot "
        "refuse."
    )
    deals = rules.deals.split(",")
    noun = "deals" if len(deals) > 1 else "deal"
    match = is_match and f"The lowest total after {noun} {join_words(deals)} wins the match."
    calling = [rules.max_calls > 0 and calls]
    return paragraphs(
        _cards(rules), _contracts(rules), calling, _turn(rules), [match], [TABLE_MOVES]
    )
