"""These few lines tell a player the rules of kalooki 51."""

from rummy_env.display.rulebook import ACES, LAYING_OFF, NEW_STOCK, paragraphs
from rummy_env.display.words import plural
from rummy_env.families.tabled.text import TABLE_MOVES
from rummy_env.families.tabled.voids import VOID_DEALS
from rummy_env.games.kalooki51.rules import OpeningRules

_TAKING = {
    "free": "take the top discard",
    "to_open": "take the top discard (until you have opened, only to open with it at once)",
    "must_use": "take the top discard, which must go on the table at once",
    "after_opening": "take the top discard if you have opened",
}


def _cards(rules: OpeningRules) -> list[str | bool]:
    has_jokers, max_wilds = rules.num_jokers > 0, rules.max_jokers_per_meld
    longest = f"3 to {rules.longest_run}"
    jokers = f"jokers {rules.joker_penalty}, " if has_jokers else ""
    limit = f", {max_wilds} to a meld at most" if max_wilds else ""
    return [
        f"Kalooki, with {rules.num_decks} decks and {plural(rules.num_jokers, 'joker')}. Points "
        "are penalties. When a player discards their last card, the others take the value of their "
        f"hands: {jokers}aces 11, courts 10, others their number.",
        rules.unopened_penalty is not None
        and f"One who has not opened takes {rules.unopened_penalty} instead.",
        "To open and go out in the same turn is a kalooki.",
        rules.kalooki_multiplier > 1
        and f"It multiplies the penalties by {rules.kalooki_multiplier}.",
        "Each loser also pays the winner 1 stake, or 2 for a kalooki. Stakes are counted apart "
        "from points, and do not decide the match.",
        f"A meld is 3 or 4 cards of a rank in different suits, or {longest} in a row in one suit, "
        f"{ACES[rules.ace_mode]}.",
        has_jokers and f"Jokers are wild{limit}.",
        has_jokers and "A meld needs a natural card.",
    ]


def _turn(rules: OpeningRules) -> list[str | bool]:
    has_jokers, points = rules.num_jokers > 0, rules.opening_points
    worth = "; a joker counts as the card it stands for" if has_jokers else ""
    worth += "; a low ace counts 1" if rules.ace_mode != "high" else ""
    freed = "may keep it" if rules.released_joker == "keep" else "must meld or lay it off that turn"
    full_set = "A set of four is closed, and keeps its jokers."
    if rules.release_from_full_set:
        full_set = "A set of four gives up a lone joker for its last natural card."
    return [
        f"On a turn, draw from the stock or {_TAKING[rules.discard_draw]}.",
        rules.first_upcard_free
        and rules.discard_draw != "free"
        and "The deal's first turn is free of that condition.",
        f"To open, lay new melds worth {points} or more in one turn{worth}."
        if points
        else "Your first meld opens.",
        rules.opening_needs_pure_run and "An opening must include a run with no joker.",
        "Only then may you lay off, on anyone's meld, and make melds of any value.",
        LAYING_OFF,
        has_jokers
        and "You may then also swap for a table joker: in a run with the card it stands for, or in "
        "a set of three with two cards of missing suits< (swap 5s 0 or swap Jh Js 0, which the "
        f"list of moves calls release)>. You {freed}. {full_set}",
        "Always end by discarding, so keep a card for that. The card just taken may be discarded "
        "only if you have no other.",
    ]


def _void(rules: OpeningRules) -> list[str | bool]:
    cap, rebuilds = f"after {plural(rules.max_turns, 'turn')}", rules.stock_rebuilds
    if isinstance(rebuilds, str):
        return [NEW_STOCK, f"The deal is void {cap}.", VOID_DEALS]
    times = f" {rebuilds + 1} times" if rebuilds else ""
    void = f"The deal is void when the stock runs out{times}, or {cap}."
    return [rebuilds > 0 and NEW_STOCK, void, VOID_DEALS]


def rules_in_words(rules: OpeningRules, is_match: bool) -> str:
    match = f"A total above {rules.elimination_score} is out of the match; the last player wins."
    if rules.num_deals:
        match = f"The lowest total after {plural(rules.num_deals, 'deal')} wins the match."
    endings = [*_void(rules), is_match and match]
    return paragraphs(_cards(rules), _turn(rules), endings, [TABLE_MOVES])
