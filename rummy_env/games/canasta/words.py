"""These few lines tell a player the rules of canasta."""

from rummy_env.display.rulebook import paragraphs, target_score_rule
from rummy_env.display.words import join_words, plural
from rummy_env.games.canasta.rules import SIDES, CanastaRules
from rummy_env.games.canasta.scoring import MINIMUM_IN_DEBT, MINIMUMS

_WILD_LIMITS = {
    "three": "at most three wild",
    "three_and_minority": "at most three wild, always fewer than the natural ones",
    "free_after_canasta": "at most three wild until it is a canasta",
}
_MOVES = """\
<meld 9c 9d 2h plays several cards of one rank as one move, and meld 9c starts or joins the meld \
of nines. layoff Jk for 9 adds a wild card to it.>"""


def _cards(rules: CanastaRules) -> list[str | bool]:
    return [
        "Canasta, with 2 decks and 4 jokers.",
        rules.players > SIDES and "Partners sit opposite, and share their melds and their score.",
        "Jokers and twos are wild. A meld is 3 or more cards of a rank from 4 to ace, with "
        f"at least two natural cards and {_WILD_LIMITS[rules.wild_limit]}. With 7 cards it is a "
        "canasta, worth 500, or 300 with a wild card. A side scores its canastas and melded cards, "
        "less the cards in its hands: joker 50, ace and two 20, 8 to K 10, others 5. Red threes "
        "are tabled for you, at 100 each or 800 for all four, and count against a side with no "
        "meld. Black threes can be melded only in going out, three or four at once with no wild "
        "card. A side has one meld of each rank, and adds only to its own.",
    ]


def _drawing(rules: CanastaRules) -> list[str | bool]:
    limit = "" if rules.take_onto_canasta else ", short of a canasta"
    mixed = "one natural and one wild card" if rules.take_with_wild else ""
    ways = join_words([mixed, f"your side's meld of its rank{limit}"], "or")
    return [
        f"On a turn, draw {plural(rules.draw_count, 'card')} from the stock, or take the whole "
        "pile< (draw discard)> by melding its top card at once with two natural cards "
        "from your hand.",
        not rules.pile_always_frozen
        and "The pile is frozen while it holds a wild card or a red three, and for a side with no "
        f"meld; when it is not, {ways} will do.",
        "A wild card or a black three on top blocks it, and a hand of one card may not take a pile "
        "of one card. Then meld as much as you like, and discard. Unless you go out, you must "
        "still hold a card after that.",
    ]


def _duties(rules: CanastaRules, is_match: bool) -> list[str | bool]:
    *higher, (_, usual) = MINIMUMS
    steps = [f"{minimum} from a total of {threshold}" for threshold, minimum in reversed(higher)]
    others = f" ({join_words([*steps, f'{MINIMUM_IN_DEBT} below 0'])})" if is_match else ""
    waiver = ", unless you draw from the stock and go out concealed"
    waived = waiver if rules.concealed_waives_minimum else ""
    return [
        f"Your side's first melds, all in one turn, must be worth {usual}{others}{waived}. Of "
        "a pile that you take, only the top card counts towards that. Going "
        f"out needs {plural(rules.canastas_to_go_out, 'canasta')}, and earns 100, or 200 if "
        "concealed: with no earlier meld of your own, you lay whole canastas and add to no "
        "earlier meld.",
        rules.must_discard_last and "Your last card must be a discard.",
        not rules.pile_always_frozen
        and "With the stock empty, you must take the pile if you can, it is not frozen, and its "
        "top card fits your side's meld.",
        "The hand also ends when the stock is empty and the pile is not taken< (stop)>, or after "
        f"{plural(rules.max_turns, 'turn')}.",
        "If the stock ends with a red three, its drawer may meld, but not discard< (then: stop)>."
        if rules.meld_after_last_red_three
        else "If a draw brings only red threes and ends the stock, the hand ends at once.",
    ]


def rules_in_words(rules: CanastaRules, is_match: bool) -> str:
    match = is_match and target_score_rule(rules.target_score)
    return paragraphs(_cards(rules), _drawing(rules), _duties(rules, is_match), [match], [_MOVES])
