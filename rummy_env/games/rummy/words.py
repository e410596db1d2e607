"""These few lines tell a player the rules of traditional rummy."""

from rummy_env.display.rulebook import ACES, LAYING_OFF, a_discard, paragraphs, target_score_rule
from rummy_env.display.words import plural
from rummy_env.games.rummy.rules import RummyRules


def _score(rules: RummyRules) -> list[str | bool]:
    return [
        "Rummy. The first to get rid of all cards scores the value of all other hands, melds "
        f"in them included: ace {rules.ace_value}, courts 10, others their number.",
        rules.rummy_multiplier > 1
        and f"That is multiplied by {rules.rummy_multiplier} for going out with no play in an "
        "earlier turn.",
        "A meld is 3 or 4 cards of a rank, or 3 or more in a row in one suit, "
        f"{ACES[rules.ace_mode]}.",
    ]


def _turn(rules: RummyRules) -> list[str | bool]:
    melds = "one new meld" if rules.max_melds_per_turn == 1 else "any number of melds"
    once = ", once you have a meld of your own," if rules.layoff_requires_meld else ""
    return [
        f"On a turn, draw from the stock or take the top discard. Then you may make {melds}, "
        f"and{once} lay off on anyone's.",
        LAYING_OFF,
        rules.allow_borrow
        and "You may borrow an end card of a table run of 4 or more for a new set"
        "< (borrow 9h 9c 9d takes 9h)>, which counts as a "
        f"{'meld' if rules.borrow_counts_as_meld else 'lay-off'}.",
        f"End by discarding {a_discard(rules.allow_discard_taken)}.",
        not rules.allow_discard_taken and "That card may go if it is your last.",
        rules.must_discard_last and "Your last card must be a discard.",
    ]


def _stalemate(rules: RummyRules) -> list[str | bool]:
    rebuilt = "turned over" if rules.recycle == "flip" else "shuffled"
    ends = "runs out" if rules.stock_passes == 1 else f"has run out {rules.stock_passes} times"
    stuck = ", when nobody could ever play again" if rules.detect_stalemate else ""
    return [
        rules.stock_passes > 1 and f"An empty stock is made anew from the pile, {rebuilt}.",
        f"The hand is a stalemate when the stock {ends}{stuck}, or after "
        f"{plural(rules.max_turns, 'turn')}.",
        "A sole lowest hand then scores its margin over each other hand."
        if rules.stalemate_scoring
        else "Nobody scores then.",
    ]


def rules_in_words(rules: RummyRules, is_match: bool) -> str:
    match = target_score_rule(rules.target_score)
    if rules.num_deals:
        match = f"The highest total after {plural(rules.num_deals, 'hand')} wins the match."
    moves = (
        "<A meld of any length is one move, as in meld 7h 8h 9h Th. layoff Jh 0 adds a "
        "card to meld 0.>"
    )
    return paragraphs(_score(rules), _turn(rules), _stalemate(rules), [is_match and match], [moves])
