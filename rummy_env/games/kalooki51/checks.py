"""These functions check and complete a State of kalooki 51 that was read from a file."""

from rummy_env.engine.checks import check_match, expect, within
from rummy_env.families.checks import check_hands
from rummy_env.families.tabled.checks import check_deals, check_opening, complete_table, has_drawn
from rummy_env.games.kalooki51.rules import HAND_SIZE, OpeningRules
from rummy_env.jit import Array


def complete(states: Array, rules: OpeningRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    check_match(public, rules, out_at=None if rules.num_deals else rules.elimination_score + 1)
    check_deals(public, rules.num_deals)
    complete_table(states[0], cards_kept=1)
    check_hands(public, not has_drawn(play), HAND_SIZE, may_shrink=True)
    check_opening(public)
    table = play["table"]
    expect(table, sets_due=0, runs_due=0)
    within("points_due", table["points_due"], 0, rules.opening_points)
    if table["is_opening"]:
        expect(table, needs_pure_run=rules.opening_needs_pure_run, jokers_owed=0)
