"""These functions check and complete a State of Jamaican kalooki that was read from a file."""

from rummy_env.cards import NO_CARD
from rummy_env.engine.checks import check_match, expect, is_playing, require, within
from rummy_env.engine.records import NOBODY
from rummy_env.families.checks import check_hands
from rummy_env.families.tabled.checks import check_deals, check_opening, complete_table, has_drawn
from rummy_env.games.kalooki.rules import FOURS, THREES, JamaicanRules, Phase
from rummy_env.jit import Array, Record


def complete(states: Array, rules: JamaicanRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    check_match(public, rules)
    check_deals(public, len(rules._deals))
    require(play["deal"] in rules._deals, f"deal must be one of {rules.deals}")
    complete_table(states[0], cards_kept=0)
    # A position may start with the longest hand, and each call then adds two cards.
    longest = rules._longest_hand + 2 * rules.max_calls
    check_hands(public, not has_drawn(play), longest, may_shrink=True)
    within("calls", play["calls"], 0, rules.max_calls)
    check_opening(public)
    _check_contract(play)
    if is_playing(public):
        _check_calling(play, rules)


def _check_contract(play: Record) -> None:
    table = play["table"]
    expect(table, owed=NO_CARD, jokers_owed=0, points_due=0, needs_pure_run=False)
    if table["is_opening"]:
        is_run = table["melds"]["is_run"][table["first_new"] : table["count"]]
        sets, runs = THREES[play["deal"]] - (~is_run).sum(), FOURS[play["deal"]] - is_run.sum()
        require(sets or runs, "the contract is made, but the seat is still opening")
        expect(table, sets_due=sets, runs_due=runs)


def _check_calling(play: Record, rules: JamaicanRules) -> None:
    if play["phase"] != Phase.ANSWER:
        expect(play, caller=NOBODY)
    if play["phase"] != Phase.CALL:
        expect(play, to_move=play["mover"])
    if play["phase"] in (Phase.CALL, Phase.ANSWER):
        seat = play["to_move" if play["phase"] == Phase.CALL else "caller"]
        may_call = seat not in (NOBODY, play["mover"]) and play["calls"][seat] < rules.max_calls
        require(may_call and not play["opened"][seat], f"seat {seat} cannot call")
