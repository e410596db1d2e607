"""These functions check and complete a State of rummy that was read from a file."""

from rummy_env.cards import CARDS, board_of
from rummy_env.engine.checks import check_match, expect, require, within
from rummy_env.families.checks import check_hands, check_stock_left
from rummy_env.families.one_deck.checks import complete_cards
from rummy_env.games.rummy import table
from rummy_env.games.rummy.rules import MAX_MELDS, Phase, RummyRules
from rummy_env.games.rummy.view import as_meld, is_set, melds_on
from rummy_env.jit import Array, Record


def complete(states: Array, rules: RummyRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    awaits_draw = play["phase"] == Phase.DRAW
    check_match(public, rules)
    complete_cards(states[0], awaits_draw, _complete_table(play, rules))
    check_hands(public, awaits_draw, rules.hand_size, may_shrink=True)
    if awaits_draw:
        check_stock_left(public)
    _check_recycled(states[0], rules)
    table.update_position(states)


def _complete_table(play: Record, rules: RummyRules) -> list[int]:
    """Check the table, fill in its runs, and return its cards."""
    within("meld_count", play["meld_count"], 0, MAX_MELDS)
    within("melds_this_turn", play["melds_this_turn"], 0, play["meld_count"])
    ends = [(low, high) for low, high, _ in play["melds"][: play["meld_count"]].tolist()]
    require(all(low in CARDS and high in CARDS for low, high in ends), "a meld's end is no card")
    sets: list[int] = []
    runs: list[int] = []
    for (_, high), (_, cards) in zip(ends, melds_on(play), strict=True):
        is_meld = as_meld(cards, rules.ace_mode) == cards
        require(is_meld and high in cards, "a meld's ends do not agree with its cards")
        (sets if is_set(cards) else runs).extend(cards)
    expect(play, table_sets=board_of(sets))
    play["table_runs"] = board_of(runs)
    return sets + runs


def _check_recycled(state: Record, rules: RummyRules) -> None:
    play = state["public"]["play"]
    passes = rules.stock_passes
    within("stocks_used", play["stocks_used"], 0, passes - 1 if passes else play["turn"])
    stock, recycled = state["stock"][: play["stock_size"]], int(play["recycled"])
    held = (state["hands"] & ~play["known"] & recycled).tolist()
    expect(
        play,
        recycled=board_of(stock.tolist()) | sum(held) if play["stocks_used"] else 0,
        recycled_held=[cards.bit_count() for cards in held],
    )
    if play["stocks_used"] and rules.recycle == "flip":
        require(
            (play["flipped_stock"][: len(stock)] == stock).all(), "flipped_stock is not the stock"
        )
        expect(play, recycled_held=0)
