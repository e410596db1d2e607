"""Test gin's worked examples, and what each option does."""

import pytest

from rummy_env import Game, IllegalMove, InvalidInput, Setup
from tests.oracles.cards import DECK
from tests.support.tables import played

X = "4h 5h 6h 9c 9d 9h Js Qs Ks 3c"
GIN = "4h 5h 6h 7h 9c 9d 9h Js Qs Ks"
CHAIN = "7h 8h 9s Ts 2c 2d 2s Kd 7c 4c"
JOINT = "7c 7d 7h 7s 8h 2c 2d 2s Ac Ad"
TIE = "Tc Td Th 5c 5d 5s 7h 8h Ac 2d"
AGAINST_GIN = "8h 9s 2c 2d 2s 5c 5d 5s Ac 3d"
OTHER = "Ah 3h 5d 7s 8d Tc Jh Qc Kh 6c"

PRESETS = ("standard", "online", "oklahoma", "straight", "eaai", "open_spiel")
TABLE = {
    "knock_limit": (10, 9, "upcard", 0, 10, 10),
    "gin_bonus": (25, 20, 25, 25, 25, 25),
    "big_gin_bonus": (31, None, 31, None, None, None),
    "undercut_bonus": (25, 10, 25, 25, 25, 25),
    "undercut_on_tie": (True, True, True, True, True, False),
    "spade_doubles": (False, False, True, False, False, False),
    "first_upcard_offer": (True, False, True, True, True, True),
    "allow_discard_taken": (False, False, False, False, False, True),
    "wall_size": (2, 2, 2, 2, 2, 2),
    "wall_knock": (False, False, False, False, False, True),
    "target_score": (100, 100, 150, 100, 100, None),
    "box_bonus": (0, 20, 0, 0, 0, 0),
    "game_bonus": (0, 100, 0, 0, 0, 0),
    "shutout_bonus": (0, 200, 0, 0, 0, 0),
    "next_dealer": ("winner", "winner", "winner", "winner", "alternate", "winner"),
    "max_turns": (200, 200, 200, 200, 200, None),
    "repetition_draws": (False, False, False, False, False, True),
    "max_takes": (None, None, None, None, None, 50),
    "first_dealer": ("random", "random", "random", "random", "random", 1),
}


def position(mine, theirs, discard="Qd", stock="Kc", **options):
    return Game.from_position("gin", hands=[mine, theirs], discard=discard, stock=stock, **options)


def knocked(mine, theirs, **options):
    return played(position(mine, theirs, **options), "draw stock", "knock Kc")


def moves(game):
    return {game.action_name(action) for action in game.legal_actions()}


def with_stock_of(size, upcard, **options):
    rest = [c for c in DECK if c not in f"{X} {CHAIN} Kc {upcard}".split()]
    stock = ["Kc", *rest][:size]
    pile = [c for c in ["Kc", *rest] if c not in stock]
    return position(X, CHAIN, discard=[*pile, upcard], stock=stock, **options)


@pytest.mark.parametrize("column", range(len(PRESETS)), ids=PRESETS)
def test_preset_values(column):
    options = Setup("gin", preset=PRESETS[column]).options
    assert {rule: options[rule] for rule in TABLE} == {r: row[column] for r, row in TABLE.items()}


def test_the_presets_and_their_default():
    assert (Setup("gin").presets, Setup("gin").preset) == ((*PRESETS, "mini"), "standard")


def test_a_card_serves_in_one_meld():
    assert position("7c 7d 7h 8h 9h 2s 3s 4s Ac Kd", X.replace("9h", "9s")).view().deadwood == 25


def test_the_limit_is_inclusive():
    hand = "2c 3c 4c 9c 9d 9h Js Qs Ks Td"
    assert knocked(hand, OTHER).end_reason == "knock"
    with pytest.raises(IllegalMove, match="10 deadwood, limit 9"):
        knocked(hand, OTHER, preset="online")


@pytest.mark.parametrize(
    ("mine", "theirs", "options", "reason", "points"),
    [
        (X, CHAIN, {}, "knock", [18, 0]),
        (X, JOINT, {}, "undercut", [0, 26]),
        (X, JOINT, {"preset": "online"}, "undercut", [0, 11]),
        (X, JOINT, {"undercut_bonus": 3}, "undercut", [0, 4]),
        (X, JOINT, {"undercut_on_tie": False}, "undercut", [0, 26]),
        (X, TIE, {}, "undercut", [0, 25]),
        (X, TIE, {"preset": "online"}, "undercut", [0, 10]),
        (X, TIE, {"preset": "open_spiel"}, "tie", [0, 0]),
        (GIN, AGAINST_GIN, {}, "gin", [46, 0]),
        (GIN, AGAINST_GIN, {"preset": "online"}, "gin", [41, 0]),
        (GIN, AGAINST_GIN, {"preset": "straight"}, "gin", [46, 0]),
        (GIN, AGAINST_GIN, {"gin_bonus": 1}, "gin", [22, 0]),
        (GIN, "Ac 2c 3c 4c 5c 2d 3d 4d 5d 6d", {}, "gin", [25, 0]),
        (X, CHAIN, {"preset": "oklahoma", "discard": "3d"}, "knock", [18, 0]),
        (X, CHAIN, {"preset": "oklahoma", "discard": "3s"}, "knock", [36, 0]),
        (X, JOINT, {"preset": "oklahoma", "discard": "3s"}, "undercut", [0, 52]),
        (GIN, AGAINST_GIN, {"preset": "oklahoma", "discard": "As"}, "gin", [92, 0]),
        (X, CHAIN, {"discard": "3s"}, "knock", [18, 0]),
    ],
)
def test_scores(mine, theirs, options, reason, points):
    game = knocked(mine, theirs, **options)
    assert (game.end_reason, game.points) == (reason, points)


def test_big_gin():
    game = played(position(GIN, AGAINST_GIN, stock="3h"), "draw stock", "knock")
    assert (game.end_reason, game.points) == ("big_gin", [52, 0])
    game = played(position(GIN, AGAINST_GIN, stock="3h", preset="eaai"), "draw stock")
    assert "knock" not in moves(game)
    assert played(game, "knock 3h").points == [46, 0]


def test_a_two_way_lay_off_goes_where_it_frees_the_next():
    game = knocked("7c 7d 7s 4h 5h 6h Js Qs Ks Ac", "7h 8h 2c 2d 2s 9c 9d 9s Kd 4c")
    assert game.points == [14 - 1, 0]


def test_nothing_is_laid_off_on_deadwood():
    game = knocked("4h 5h 6h 7h 8h Js Qs Ks Ac Ad", "Ah As 2c 2d 2s 9c 9d 9s Kd 4c")
    assert game.points == [16 - 2, 0]


def test_the_knocker_shows_the_tied_layout_with_fewest_openings():
    # Three sets leave 2s, 3s and 4s open; three runs would leave six cards open.
    game = knocked("2c 3c 4c 2d 3d 4d 2h 3h 4h As", "5c 5d Ac Ad Kd Qh 9s 9d 4s Th")
    assert game.points == [5 + 5 + 1 + 1 + 10 + 10 + 9 + 9 + 10 - 1, 0]


@pytest.mark.parametrize("upcard", ["2d", "Ad"])
def test_oklahoma_s_limit_is_the_first_upcard(upcard):
    with pytest.raises(IllegalMove, match="3 deadwood"):
        knocked(X, OTHER, preset="oklahoma", discard=upcard)


def test_oklahoma_s_ace_means_gin_only():
    with pytest.raises(IllegalMove, match="1 deadwood, limit 0"):
        knocked(X.replace("3c", "Ac"), OTHER, preset="oklahoma", discard="Ad")


def test_oklahoma_s_limit_outlasts_the_upcard():
    game = played(position(X, CHAIN, discard="5d", preset="oklahoma"), "draw discard", "discard 3c")
    assert game.view().knock_limit == 5


@pytest.mark.parametrize(
    ("totals", "hands_won", "final"),
    [([86, 37], [3, 2], [284, 77]), ([86, 0], [3, 0], [384, 0])],
)
def test_match_bonuses(totals, hands_won, final):
    game = position(X, CHAIN, preset="online", episode="match", totals=totals, hands_won=hands_won)
    margin = final[0] - totals[0] - (final[1] - totals[1])
    assert played(game, "draw stock").play("knock Kc") == [margin, -margin]
    assert (game.is_over, game.totals, game.winners) == (True, final, [0])


def test_bonuses_never_change_the_winner():
    options = {"box_bonus": 50, "totals": [90, 99], "hands_won": [1, 9]}
    game = knocked(X, CHAIN, episode="match", **options)
    assert (game.totals, game.winners) == ([208, 549], [0])


def test_an_undercut_can_end_the_match():
    game = knocked(X, JOINT, episode="match", totals=[99, 74])
    assert (game.is_over, game.totals, game.winners) == (True, [99, 100], [1])


@pytest.mark.parametrize(
    ("rule", "after_knock", "after_undercut"),
    [("winner", 0, 1), ("loser", 1, 0), ("alternate", 0, 0)],
)
def test_next_dealer(rule, after_knock, after_undercut):
    options = {"episode": "match", "next_dealer": rule}
    assert knocked(X, CHAIN, **options).view().dealer == after_knock
    assert knocked(X, JOINT, **options).view().dealer == after_undercut
    drawn = played(position(X, CHAIN, max_turns=1, **options), "draw stock", "discard Kc")
    assert (drawn.end_reason, drawn.view().dealer) == ("max_turns", 1)


def test_the_first_upcard_offer():
    game = Game("gin", seed=0, first_dealer=0)
    for seat in (1, 0):
        assert (game.to_move, moves(game)) == (seat, {"pass", "draw discard"})
        game.play("pass")
    assert (game.to_move, moves(game), game.view().turn) == (1, {"draw stock"}, 0)
    assert moves(Game("gin", seed=0, first_upcard_offer=False)) == {"draw stock", "draw discard"}


@pytest.mark.parametrize("allowed", [False, True])
def test_the_card_just_taken(allowed):
    game = played(position(X, CHAIN, allow_discard_taken=allowed), "draw discard")
    assert ("discard Qd" in moves(game), "knock Qd" in moves(game)) == (allowed, allowed)


@pytest.mark.parametrize("wall", [0, 2, 10])
def test_the_last_draw_may_knock_but_a_discard_ends_the_hand(wall):
    game = played(with_stock_of(wall + 1, "Qd", wall_size=wall), "draw stock")
    assert played(game.clone(), "knock Kc").points == [18, 0]
    game.play("discard Kc")
    assert (game.end_reason, game.points, game.winners) == ("wall", [0, 0], [])


def test_wall_knock():
    assert moves(with_stock_of(2, "Qd", wall_knock=True)) == {"pass", "draw discard"}
    assert moves(with_stock_of(2, "Qd", wall_knock=True, knock_limit=9)) == {"pass"}
    assert played(with_stock_of(2, "Qd", wall_knock=True), "pass").end_reason == "wall"
    game = played(with_stock_of(2, "Qd", wall_knock=True), "draw discard")
    assert moves(game) == {"knock 3c"}


def test_a_take_at_the_wall_is_not_counted():
    game = played(with_stock_of(2, "Qd", wall_knock=True, max_takes=1), "draw discard", "knock 3c")
    assert game.end_reason == "knock"


@pytest.mark.parametrize(
    ("options", "reason", "decisions"),
    [
        ({}, "max_turns", 400),
        ({"max_turns": 7}, "max_turns", 14),
        ({"repetition_draws": True}, "repetition", 4),
        ({"max_takes": 50}, "max_takes", 99),
    ],
)
def test_passing_one_card_back_and_forth_ends(options, reason, decisions):
    game = position(X, CHAIN, allow_discard_taken=True, **options)
    for number in range(decisions):
        game.play("discard Qd" if number % 2 else "draw discard")
    assert (game.is_over, game.end_reason, game.points) == (True, reason, [0, 0])


def test_mini_has_the_rules_of_the_benchmark():
    rules = Setup("gin", preset="mini").rules
    assert (rules.ranks, rules.suits, rules.hand_size, rules.max_turns) == (4, 3, 4, 4)
    view = Game("gin", preset="mini", seed=0).view()
    assert sorted([*view.hand, view.upcard, *view.unseen]) == sorted(
        rank + suit for rank in "A234" for suit in "cdh"
    )
    hands = ["Ac 2c 3c 3h", "4c Ad Ah 2h"]  # The four of clubs is laid off.
    game = Game.from_position("gin", preset="mini", hands=hands, discard="2d", stock="4d")
    assert played(game, "draw stock", "knock 4d").points == [1 + 1 + 2 - 3, 0]


@pytest.mark.parametrize("observation", ["planes", "features", "cards", "any_table"])
def test_a_short_pack_has_the_same_spaces(observation):
    full, mini = (Setup("gin", preset=p, observation=observation) for p in ("standard", "mini"))
    assert (mini.actions, mini.layout, mini.cards) == (full.actions, full.layout, full.cards)


def test_a_pack_too_small_for_the_deal_is_refused():
    assert Game("gin", ranks=6).view().stock_size == 3
    with pytest.raises(InvalidInput, match=r"pack of 24 cards .* wall of 3 need 25"):
        Setup("gin", ranks=6, wall_size=3)


def test_cards_that_a_short_pack_lacks_are_refused():
    with pytest.raises(InvalidInput, match="names 5c As, which this pack does not have"):
        Game.from_position("gin", preset="mini", hands=["Ac 2c 3c 5c", "As Ad Ah 2h"])
    with pytest.raises(InvalidInput, match="has Kc once, but the pack has 0"):
        Game("gin", preset="mini", decks=["Kc"])
