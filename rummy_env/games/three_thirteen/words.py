"""These few lines tell a player the rules of three thirteen."""

from rummy_env.display.rulebook import ACES, NEW_STOCK, a_discard, paragraphs
from rummy_env.display.words import join_words, plural
from rummy_env.games.three_thirteen.rules import ThreeThirteenRules


def _cards(rules: ThreeThirteenRules) -> list[str | bool]:
    jokers, max_wilds = rules.num_decks * rules.jokers_per_deck, rules.max_wilds_per_meld
    pack = join_words([plural(rules.num_decks, "deck"), plural(jokers, "joker") if jokers else ""])
    limit = f", {max_wilds} to a meld at most" if max_wilds else ""
    return [
        f"Three Thirteen, with {pack}. Points are penalties. A meld is 3 or more cards of a rank, "
        f"or 3 or more in a row in one suit, {ACES[rules.ace_mode]}.",
        "Round 1 deals 3 cards and its wild rank is threes, round 2 has 4 cards and fours, and so "
        "on to round 11, with 13 cards and kings.",
        f"The round's wild rank {'and jokers ' if jokers else ''}may stand for any card{limit}."
        if max_wilds != 0
        else "No card may stand for another.",
        max_wilds != 0
        and not rules.all_wild_melds
        and "A meld needs a card that is not wild, unless it is a plain set of the wild rank.",
        "Melds stay in the hand and are arranged for you.",
    ]


def _turn(rules: ThreeThirteenRules) -> list[str | bool]:
    out = "you are out" if rules.auto_go_out else "you may go out< (out 7h discards that card)>"
    courts = "jack 11, queen 12, king 13" if rules.court_values == "rank" else "courts 10"
    jokers = "jokers 20, " if rules.jokers_per_deck else ""
    wilds = jokers if rules.wild_penalty == "face" else f"wild cards {rules.wild_penalty}, "
    return [
        "On a turn, draw from the stock or take the top discard, and then discard "
        f"{a_discard(rules.allow_discard_taken)}. If all that you keep melds, {out}, and every "
        f"other player has one last turn. Cards outside melds then cost: {wilds}ace "
        f"{rules.ace_value}, {courts}, others their number.",
        "Those that extend the melds of the first player out are laid off for you, at no cost."
        if rules.final_layoff
        else "No card is laid off on another player's melds.",
        NEW_STOCK,
        f"With nobody out, the round ends after {plural(rules.max_turns, 'turn')}.",
    ]


def rules_in_words(rules: ThreeThirteenRules, is_match: bool) -> str:
    first, last = rules.first_round, rules.last_round
    rounds = f"rounds {first} to {last}" if first < last else f"round {last}"
    match = f"The lowest total after {rounds} wins the match."
    return paragraphs(_cards(rules), _turn(rules), [is_match and match])
