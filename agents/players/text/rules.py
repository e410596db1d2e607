"""Each game's rules in a few lines, for a prompt and for a person at the table."""

import dataclasses
import functools
import re

from rummy_env import Setup

_TABLE_MOVES = """\
<A meld of any length is one move, as in meld 7h 8h 9h Th; write a run in order, with any joker in \
its place. layoff Jh 0 adds a card to meld 0.>"""

_HAND = {
    "gin": """\
Gin rummy. Each player holds 10 cards. A meld is 3 or 4 cards of a rank, or 3 or more in a row in \
one suit, ace low. Deadwood is the value of your cards outside melds: ace 1, courts 10, others \
their number.
The first up-card is offered to each player, who may pass. On a turn, draw from the stock or take \
the top discard, and then discard a card other than the one just taken. If the cards that you keep \
are within the knock limit you may knock instead, which ends the hand<: knock 7h discards \
that card>.
Melds and lay-offs are then made for both players. The knocker scores the difference in deadwood. \
If the defender has as little or less, the defender scores the difference and {undercut_bonus}. \
A knock with no deadwood is gin: it scores the defender's deadwood and {gin_bonus}, with no \
lay-offs. With all 11 cards in melds, a <bare >knock is big gin, with a bonus of 31 instead. \
Nobody scores if the stock falls to {wall_size} cards.""",
    "rummy": """\
Rummy. The first to get rid of all cards scores the value of all other hands: ace {ace_value}, \
courts 10, others their number. That is multiplied by {rummy_multiplier} for going out with no \
play in an earlier turn. A meld is 3 or 4 cards of a rank, or 3 or more in a row in one suit, ace \
low.
On a turn, draw from the stock or take the top discard. Then meld, and once you have a meld lay \
off on anyone's, as much as you like. End by discarding a card other than the one just taken. \
Nobody scores if the stock runs out {stock_passes} times.
<A meld of any length is one move, as in meld 7h 8h 9h Th. layoff Jh 0 adds a card to meld 0.>""",
    "rummy500": """\
500 Rummy. You score the cards that you put on the table, less those left in your hand: jokers and \
aces 15, an ace low in a run {low_ace_value}, courts 10, others their number. A meld is 3 or 4 \
cards of a rank in different suits, or 3 or more in a row in one suit, ace high or low. Jokers are \
wild.
On a turn, draw from the stock, take the top discard, or dig: take a deeper card of the pile \
<(draw 7h) >and all above it, and it must go on the table this turn. Then meld, and lay off on \
anyone's meld, as much as you like. End by discarding, but not a top discard just taken. \
The hand ends when a player has no cards, or chooses to stop once the stock is empty.
"""
    + _TABLE_MOVES,
    "three_thirteen": """\
Three Thirteen. Points are penalties. A meld is 3 or more cards of a rank, or 3 or more in a row \
in one suit, ace low. The round's wild rank and any jokers stand for any card. Melds stay in the \
hand and are arranged for you.
On a turn, draw from the stock or take the top discard, and then discard. If all that you keep \
melds, you are out, and every other player has one last turn. Cards outside melds then cost: ace \
{ace_value}, courts 10, jokers 20, others their number.""",
    "indian": """\
Indian Rummy. Each player holds 13 cards. Jokers and the wild rank stand for any card. A sequence \
is 3 or more in a row in one suit, ace high or low, and is pure if every card stands as itself. A \
set is 3 or 4 of a rank in different suits. Melds stay in the hand and are arranged for you.
On a turn, draw from the stock or take the top discard, and then discard a card other than the one \
just taken. A joker or wild card may be taken only on the hand's first turn. Discard and \
declare <(declare 7h) >to win, if the other 13 all meld, with two sequences or more, \
one of them pure.
Each loser pays the winner for its cards outside melds, up to 80: aces and courts 10, wild cards \
0, others their number. Without a pure sequence every card counts, and without a second sequence \
every card outside the first. Instead of drawing you may drop out of the hand, and pay \
{first_drop} before your first draw or {middle_drop} later.""",
    "kalooki51": """\
Kalooki. Points are penalties. When a player discards their last card, the others take the value \
of their hands: jokers {joker_penalty}, aces 11, courts 10, others their number. A meld is 3 or 4 \
cards of a rank in different suits, or 3 or more in a row in one suit, ace high or low. Jokers are \
wild.
On a turn, draw from the stock or take the top discard. Your first melds, all in one turn, must be \
worth {opening_points} or more; a joker counts as the card it stands for, and a low ace 1. From \
then on you may meld, lay off on anyone's meld, and release a table joker with the cards it stands \
for< (release 5s 0)>, to use it again that turn. Always end by discarding a card other than the \
one just taken.
"""
    + _TABLE_MOVES,
    "kalooki": """\
Jamaican Kalooki. Points are penalties. When a player has no cards, the others take the value of \
their hands: jokers 50, black aces 15, red aces 1, courts 10, others their number. That is \
multiplied by {bend_multiplier} if the player laid down in the same turn. A three is 3 or more \
cards of a rank, two of them natural. A four is 4 or more in a row in one suit, ace high or low, \
with no jokers side by side. Your threes must differ in rank, and your fours in suit.
Before a turn, other players may call the top discard or pass. The mover may refuse, and takes it \
as the draw, or allow it: the caller gets it with a stock card, {max_calls} times a deal at most.
On a turn, draw from the stock or, until you have laid down, take the top discard. Your first \
melds must be the deal's whole contract, in one turn. From then on you may lay off on anyone's \
meld; a four grows upwards until it reaches the ace. End by discarding, but not a joker.
"""
    + _TABLE_MOVES,
    "canasta": """\
Canasta. Jokers and twos are wild. A meld is 3 or more cards of a rank from 4 to ace, with at \
least two natural cards and at most three wild. With 7 cards it is a canasta, worth 500, or 300 \
with a wild card. A side scores its canastas and melded cards, less the cards in its hands: joker \
50, ace and two 20, 8 to K 10, others 5. Red threes are tabled for you, at 100 each. Black threes \
can be melded only in going out.
On a turn, draw from the stock, or take the whole pile< (draw discard)> by melding its top card at \
once. If the pile is frozen or your side has no meld, that needs two natural cards from your hand. \
Then meld as much as you like, and discard. Your side's first melds, all in one turn, must reach \
its minimum. Going out earns 100, or 200 if concealed; canastas needed for it: {canastas_to_go_out}.
<meld 9c 9d 2h plays several cards of one rank as one move, and meld 9c starts or joins the meld \
of nines. layoff Jk for 9 adds a wild card to it.>""",
}
"""Under each game's default rules, but for the rules in braces. How to type a move is in <>."""

_RACE = "The match is won by the highest total, once one reaches {target_score}."
_MATCH = {
    "gin": _RACE,
    "rummy": _RACE,
    "rummy500": _RACE,
    "canasta": _RACE,
    "three_thirteen": "The lowest total after round {last_round} wins the match.",
    "kalooki51": "A total above {elimination_score} is out of the match; the last player wins.",
    "kalooki": "The lowest total after deals {deals} wins the match.",
    "points": "The match is this one hand.",
    "deals": "The highest total after {num_deals} hands wins the match.",
    "pool": "A total of {pool_limit} is out of the match; the last player wins.",
}
"""By game, and for Indian rummy by its format."""

_EXCEPTIONS = {
    ("knock_limit", "upcard"): "The first up-card sets the knock limit.",
    ("big_gin_bonus", None): "There is no big gin.",
    ("first_upcard_offer", False): "The first up-card is not offered.",
    ("undercut_on_tie", False): "Equal deadwood scores nothing.",
    ("spade_doubles", True): "A spade as first up-card doubles the score.",
    ("wall_knock", True): "The last discard may be taken, but only to knock.",
    ("repetition_draws", True): "Two turns in a row that return the card taken draw the hand.",
    ("allow_discard_taken", True): "The card just taken may be discarded.",
    ("allow_discard_taken", False): "The card just taken may not be discarded.",
    ("max_melds_per_turn", 1): "Only one new meld may be made in a turn.",
    ("layoff_requires_meld", False): "Lay-offs need no meld of your own.",
    ("layoff_requires_meld", True): "Lay-offs need a meld of your own first.",
    ("allow_borrow", True): (
        "An end card of a table run of 4 or more may be borrowed for a set"
        "< (borrow 9h 9c 9d takes 9h)>."
    ),
    ("must_discard_last", True): "Your last card must be a discard.",
    ("ace_mode", "high"): "In a run the ace is high only.",
    ("ace_mode", "high_low"): "In a run the ace is high or low.",
    ("ace_mode", "wrap"): "A run may turn the corner, as in K A 2.",
    ("discard_draw", "to_open"): "Before opening, take the top discard only to open with it.",
    ("joker_swap", True): "A table joker may be swapped for the card it stands for< (swap 7c 0)>.",
    ("stock_rebuilds", "unlimited"): "The stock is rebuilt from the pile whenever it runs out.",
    ("first_upcard_free", True): "In the hand's first turn, the top discard may be taken freely.",
    ("release_from_full_set", True): "A set's last natural card releases its joker.",
    ("empty_stock", "free"): "At an empty stock, the top discard may be taken as usual.",
    ("empty_stock", "ends_hand"): "The hand ends with the turn that empties the stock.",
    ("meld_after_last_red_three", True): (
        "If the stock ends with a red three, its drawer may meld, but not discard< (then: stop)>."
    ),
    ("auto_go_out", False): "Going out is a choice<: out 7h discards that card and goes out>.",
}
"""Other changed rules are given by name."""

_PLAIN_FROM_THE_TABLE = {"players", "first_dealer", "next_dealer", "hand_size", "max_hands"}


@functools.lru_cache(maxsize=64)
def rules_in_words(setup: Setup, with_text_moves: bool = True) -> str:
    game = "kalooki51" if setup.preset == "european" else setup.game
    rules, usual = dataclasses.asdict(setup.rules), dataclasses.asdict(Setup(game).rules)
    text = _HAND[game]
    if setup.episode == "match" and rules.get("target_score", 0) is not None:
        text += "\n" + _MATCH[rules.get("match_format", game)]
    told = {*re.findall(r"{(\w+)}", text), *_PLAIN_FROM_THE_TABLE, "target_score", "match_format"}
    exceptions = [
        _EXCEPTIONS.get((rule, value), f"The rule {rule} is {str(value).lower()}.")
        for rule, value in rules.items()
        if value != usual[rule] and rule not in told
    ]
    if exceptions:
        text += f"\nExceptions at this table: {' '.join(exceptions)}"
    return re.sub("<(.*?)>", r"\1" if with_text_moves else "", text).format(**rules)
