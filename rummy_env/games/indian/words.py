"""These few lines tell a player the rules of Indian rummy."""

from rummy_env.display.rulebook import NEW_STOCK, a_discard, paragraphs, target_score_rule
from rummy_env.display.words import join_words, plural
from rummy_env.games.indian.rules import WRONG_DECLARATION, IndianRules


def _cards(rules: IndianRules, wilds: str) -> list[str | bool]:
    jokers = plural(rules.num_decks * rules.jokers_per_deck, "joker")
    return [
        f"Indian Rummy, with {rules.num_decks} decks and {jokers}. Each player holds 13 cards.",
        wilds and f"Wild cards ({wilds}) stand for any card.",
        bool(rules.wild_cards and rules.jokers_per_deck)
        and "If the card under the stock is a joker, aces are wild.",
        "A sequence is 3 or more in a row in one suit, ace high or low, and is pure if every card "
        "stands as itself. A set is 3 or 4 of a rank in different suits. Melds stay in the hand "
        "and are arranged for you, and no card is laid off on another player's.",
    ]


def _turn(rules: IndianRules, wilds: str) -> list[str | bool]:
    return [
        "On a turn, draw from the stock or take the top discard, and then discard "
        f"{a_discard(rules.allow_discard_taken)}.",
        wilds
        and not rules.take_discarded_joker
        and "A wild card may be taken only on the hand's first turn.",
        "Discard and declare <(declare 7h) >to win, if the other 13 all meld, with two "
        "sequences or more, one of them pure.",
        rules.allow_wrong_declare
        and f"A wrong declaration costs {WRONG_DECLARATION}, and puts you out of the hand.",
        rules.allow_drop
        and f"Instead of drawing you may drop out of the hand, and pay {rules.first_drop} before "
        f"your first draw or {rules.middle_drop} later.",
        (rules.allow_drop or rules.allow_wrong_declare)
        and "If all the others have left the hand, the last player wins it.",
        NEW_STOCK,
        f"The hand is void after {plural(rules.max_turns, 'turn')}, and then nobody pays.",
    ]


def _score(rules: IndianRules, wilds: str) -> list[str | bool]:
    cap = f", up to {rules.max_points}" if rules.max_points else ""
    return [
        f"Each loser pays the winner for its cards outside melds{cap}: aces and courts 10, "
        f"{'wild cards 0, ' if wilds else ''}others their number.",
        "Without a pure sequence every card counts, and without a second sequence every card "
        "outside the first."
        if rules.lone_pure_exempt
        else "Without both sequences every card counts.",
        rules.deal_show_half and "One who has had no turn pays half.",
        rules.valid_loser_points > 0
        and f"A loser with a valid hand pays {rules.valid_loser_points}.",
    ]


def rules_in_words(rules: IndianRules, is_match: bool) -> str:
    rank = "the rank of the card under the stock" if rules.wild_cards else ""
    wilds = join_words(["jokers" if rules.jokers_per_deck else "", rank])
    match = {
        "points": target_score_rule(None),
        "deals": f"The highest total after {plural(rules.num_deals, 'hand')} wins the match.",
        "pool": f"Whoever has paid {rules.pool_limit} is out of the match; the last player wins.",
    }[rules.match_format]
    return paragraphs(
        _cards(rules, wilds), _turn(rules, wilds), _score(rules, wilds), [is_match and match]
    )
