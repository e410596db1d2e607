"""These functions check and complete a State of 500 that was read from a file."""

from collections import Counter

from rummy_env.cards import NAMES
from rummy_env.engine.checks import check_match, expect, require, within
from rummy_env.families.checks import check_hands
from rummy_env.families.tabled.checks import complete_table, has_drawn
from rummy_env.families.tabled.text import melds_on
from rummy_env.games.rummy500.rules import HIGH_VALUE, Rummy500Rules
from rummy_env.jit import Array, Record


def complete(states: Array, rules: Rummy500Rules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    check_match(public, rules)
    complete_table(states[0], cards_kept=rules.must_discard_last)
    check_hands(public, not has_drawn(play), rules._card_count, may_shrink=True)
    expect(play["table"], is_opening=False, needs_pure_run=False, jokers_owed=0)
    within("tabled", play["tabled"], 0, rules._card_count * HIGH_VALUE)
    _check_laid_jokers(play)


def _check_laid_jokers(play: Record) -> None:
    """Check `laid_jokers` against the table, since a swap searches it until it finds its joker."""
    within("laid_count", play["laid_count"], 0, len(play["laid_jokers"]))
    melds = melds_on(play["table"])
    runs = {number for number, meld in enumerate(melds) if meld.kind == "run"}
    listed = Counter(
        (number, NAMES.get(card) if number in runs else None)
        for number, card, _ in play["laid_jokers"][: play["laid_count"]].tolist()
    )
    tabled = Counter(
        (number, meld.stands_for[at] if number in runs else None)
        for number, meld in enumerate(melds)
        for at, name in enumerate(meld.cards)
        if name == "Jk"
    )
    require(listed == tabled, "laid_jokers are not the jokers on the table")
