"""Hands in ordinary wording, and typed positions, against the engine that dealt them."""

import random

import pytest

import agents
from rummy_env import Follower, Game, InvalidInput, read_hands
from tests.support.games import BUILT_IN, short_match
from tests.support.hidden import hands_of, view_bytes
from tests.support.retelling import retold

HAND = "4h 5h 6h 9c 9d 9s Js Qs Ks 3c"
RIVAL = "7c 7d 7s 2c 2d 2s 8h Ac Ad Kc"
OPENING = f"my hand: {HAND}\nup-card: Qd\n"
DEAL = f"seat 1 deals\nseat 0 is dealt {HAND}\nQd is turned up\n"
DRAWN = DEAL + "seat 0: pass\nseat 1: pass\nseat 0: draw stock Td\n"
RIVALS_TURN = DRAWN + "seat 0: discard Td\n"


def followed(text, game="gin", **options):
    follower = Follower(game, **options)
    follower.see(text)
    return follower


def seen(text, game=None, **options):
    (follower,) = read_hands(text, game, **options)
    return follower.view()


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("seeds", [(0, 1), pytest.param(range(2, 8), marks=pytest.mark.exhaustive)])
def test_a_retold_game_gives_the_same_view(name, seeds):
    kind, preset = BUILT_IN[name]
    for seed in seeds:
        rng = random.Random(seed)
        options = {"preset": preset, **(short_match(kind) if seed % 2 and name == kind else {})}
        game = Game(kind, seed=seed, **options)
        seat = rng.randrange(game.setup.players)
        text = retold(game, agents.load("greedy", game.setup, seed=0), seat, rng, max_moves=150)
        ours = seen(text, kind, seat=seat, **options)
        assert view_bytes(ours) == view_bytes(game.view(seat)), text
        assert ours.sample_world(0).events(seat) == game.events(seat)


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_information_state_is_a_typed_hand(name):
    game = Game(BUILT_IN[name][0], preset=BUILT_IN[name][1], seed=3)
    greedy = agents.load("greedy", game.setup, seed=0)
    while not game.is_over and len(game.moves) < 20:
        game.step(greedy.choose(game.view()))
    ours = seen(game.information_state(1), game.setup.game, preset=game.setup.preset)
    assert ours.seat == 1 and view_bytes(ours) == view_bytes(game.view(1))


@pytest.mark.parametrize(
    ("before", "wording", "events"),
    [
        (DEAL, "I pass on the Qd; they pass. I draw the 10♦", DRAWN.removeprefix(DEAL)),
        (DEAL, "passes\npasses\n3) draws Td  # At last.", DRAWN.removeprefix(DEAL)),
        (DEAL, "You drew the queen of diamonds!", "seat 0: draw discard"),
        (DEAL, "me: take it", "seat 0: draw discard"),
        (DRAWN, "Seat 0: knocks with 10 ♦.", "seat 0: knock Td"),
        (DRAWN, "I knock, discarding the Td", "seat 0: knock Td"),
        (DRAWN, "I throw away my 3c and knock", "seat 0: knock 3c"),
        (RIVALS_TURN, "opp draws, then discards Kd", "seat 1: draw stock\nseat 1: discard Kd"),
        (RIVALS_TURN, "He takes a card from the draw pile", "seat 1: draw stock"),
        (RIVALS_TURN, "player 1 picked up my Td", "seat 1: draw discard"),
        (RIVALS_TURN, "seat 1 draws Td", "seat 1: draw discard"),
        (
            DRAWN + "seat 0: knock Td\n",
            "they lay down [7c 7d 7s] [2c-2d-2s] and show 8h, Ac, Ad and Kc\nthey lay off 8h",
            f"seat 1 shows {RIVAL}",
        ),
    ],
)
def test_ordinary_wording_means_what_the_events_mean(before, wording, events):
    ours, theirs = followed(before + wording), followed(before + events)
    assert view_bytes(ours.view()) == view_bytes(theirs.view())


MELDED = (
    "seat 1 deals\nmy hand: 7h 4h 5h 6h 8h 9h Th Jh Qh 2s\nup-card: Kd\n"
    "I draw 2c and meld 4h 5h 6h and 8h 9h Th\n"
)


def test_a_lay_off_finds_its_meld_unless_two_fit():
    assert followed(MELDED + "I lay off Qh and Jh", "rummy").view().hand == ["2c", "7h", "2s"]
    with pytest.raises(InvalidInput, match=r"line 5: .* ambiguous: .*layoff 7h 0' or .*7h 1'"):
        followed(MELDED + "I lay off 7h", "rummy")
    table = followed(MELDED + "I add 7h to 8h 9h Th", "rummy").view().table
    assert table == [(0, ["4h", "5h", "6h"]), (0, ["7h", "8h", "9h", "Th"])]


def test_a_drawn_card_that_the_pile_has_too_is_ambiguous():
    deal = "seat 1 deals round 1\nmy hand: 4h 9s Kd\nup-card: 7h\n"
    with pytest.raises(InvalidInput, match=r"ambiguous: .*draw stock 7h' or .*draw discard 7h"):
        followed(deal + "I draw 7h", "three_thirteen", num_decks=2)
    assert followed(deal + "I take 7h", "three_thirteen", num_decks=2).view().discard_pile == []


def test_a_seat_that_goes_out_by_a_discard_must_show_its_cards():
    deal = "seat 0 deals round 1\nmy hand: 4h 9s Kd\nup-card: 7h\n"
    follower = followed(deal + "they draw, discard 8c and go out", "three_thirteen")
    assert follower.awaits == "the cards that seat 1 shows"
    follower.see("they show 5c 5d 5s")
    assert follower.view().first_out == 1


def test_the_first_move_shows_who_dealt_and_passes_need_no_line():
    assert seen(OPENING + "they take the Qd").dealer == 0
    view = seen(OPENING + "I draw Td")
    assert view.phase == "discard" and view.passed[1] == []  # That is a position.
    view = seen(OPENING + "I draw Td and discard Td")
    assert view_bytes(view) == view_bytes(followed(RIVALS_TURN).view())
    calls = "round 1\nhand: 4h 5h 6h 9c 9d 9s Js Qs Ks\nup-card: Qd\nseat 2 draws and discards 2c\n"
    view = seen(calls + "seat 1 calls\nseat 3 allows it", "kalooki")
    assert (view.dealer, view.calls, view.to_move) == (1, [0, 1, 0, 0], 3)


def test_hands_are_episodes_of_their_own_unless_they_are_a_match():
    won = f"{OPENING}I draw Td and knock with Td\nthey show {RIVAL}\n"
    hands = read_hands(f"Hand 1\n{won}\n--- Hand 2 ---\n{won}")
    assert [hand.view().points for hand in hands] == [[17, 0]] * 2  # Deadwood is 3 against 20.
    match = f"{won}score: 17 to 0\ndealer: seat 1\n{won}score: 34 to 0"
    assert seen(match).totals == [34, 0]
    view = seen(f"episode: match\n{won}{OPENING}")  # The winner deals.
    assert (view.totals, view.to_move, view.phase) == ([17, 0], 1, "offer")
    _, later = read_hands(f"episode: match\n{won}hand: {HAND}\npile: 2c Qd")
    assert (later.view().totals, later.view().hands_played) == ([17, 0], 1)
    assert seen(f"their score: 5\nmy score: 90\n{won}").winners == [0]
    assert len(read_hands(f"score: 90 5\n{won}{won}")) == 2


def test_a_rivals_knock_with_a_hidden_card_ends_a_single_hand():
    text = f"{RIVALS_TURN}they draw and knock\nthey show {RIVAL}\nthey score 12"
    assert view_bytes(seen(text)) == view_bytes(followed(RIVALS_TURN + "they draw").view())


def test_the_heading_sets_the_options_and_arguments_replace_it():
    text = "Game: Gin rummy\nPreset: Oklahoma\nRules: gin_bonus=20, max-turns = 50\nMy seat: 1\n"
    view = seen(text + OPENING + "dealer: opponent", max_turns=60)
    assert (view.setup.preset, view.seat, view.to_move, view.phase) == ("oklahoma", 1, 1, "offer")
    assert (view.setup.rules.gin_bonus, view.setup.rules.max_turns) == (20, 60)


def test_a_score_finds_its_round():
    view = seen(
        "score: 9 20\nround 3\nhand: 3c 4c 8d 9d Ks\nupcard 5c\nthey draw", "three_thirteen"
    )
    assert (view.round, view.hands_played, view.totals) == (3, 2, [9, 20])


def at_a_draw(name, seed):
    """Return a game in mid-hand, and `from_position`'s arguments for what its mover can see."""
    game = Game(BUILT_IN[name][0], preset=BUILT_IN[name][1], seed=seed)
    greedy, wanted = agents.load("greedy", game.setup, seed=0), None
    while not game.is_over and game.view().turn < 12:
        view = game.view()
        is_ordinary = view.phase == "draw" and getattr(view, "first_out", None) is None
        wanted = game.clone() if is_ordinary and len(view.discard_pile) > 1 else wanted
        game.step(greedy.choose(view))
    view = wanted.view()
    facts = {"discard": view.discard_pile, "known": view.known, "to_move": view.seat}
    facts |= {"table": getattr(view, "table", []), "hands": hands_of(wanted)}
    lines = [f"my seat: {view.seat}"]
    lines += [f"seat {owner} melds: {' '.join(cards)}" for owner, cards in facts["table"]]
    for seat, size in enumerate(view.hand_sizes):
        lines += [f"seat {seat} known: {' '.join(view.known[seat]) or 'none'}"]
        lines += [f"seat {seat} has {size} cards"] if seat != view.seat else []
    if hasattr(view, "set_aside"):
        facts["wild"] = view.set_aside
        lines.append(f"wild joker: {view.set_aside}")
    if hasattr(view, "round"):
        lines.append(f"wild: {view.wild_rank}")
    if hasattr(view, "contract"):
        facts["deal"] = view.deal
        lines.append("contract: {} threes and {} fours".format(*view.contract))
    if laid := [event for event in wanted.events(0) if event.kind == "lay_out"]:
        seats = range(game.setup.players)
        facts["red_threes"] = [" ".join(e.card for e in laid if e.seat == seat) for seat in seats]
        each = (f"seat {seat} {cards}" for seat, cards in enumerate(facts["red_threes"]) if cards)
        lines.append(f"red threes: {', '.join(each)}")
    return game.setup, facts, lines


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_position_gives_the_view_of_the_game_with_the_true_cards(name):
    setup, facts, lines = at_a_draw(name, seed=1)

    def typed(view, *more):
        own = [f"hand: {' '.join(view.hand)}", f"pile: {' '.join(view.discard_pile)}", *more]
        own.append(f"stock: {view.stock_size}")
        return view_bytes(seen("\n".join([*own, *lines]), setup.game, preset=setup.preset))

    game = Game.from_position(setup.game, preset=setup.preset, **facts)
    before, seat = game.view(), game.to_move
    assert typed(before) == view_bytes(before)
    drawn = game.clone()
    drawn.play("draw stock")
    if (card := drawn.events(seat)[-1]).kind == "move":  # It is no red three.
        after = drawn.view()
        assert typed(after, f"drew {card.card} from the stock") == view_bytes(after)
        assert typed(after, "after the draw") == view_bytes(after)
    if 1 in game.legal_actions() and name != "canasta":
        game.play("draw discard")
        assert typed(game.view(), f"took {before.upcard}") == view_bytes(game.view())


def test_a_hand_with_one_card_more_has_drawn_from_the_stock():
    game = Game.from_position("gin", hands=[HAND, RIVAL], discard="Th Qd", stock="Kd")
    game.play("draw stock")
    assert view_bytes(seen(f"hand: Kd {HAND}\npile: Th Qd")) == view_bytes(game.view())


def test_discards_lie_under_the_up_card_unless_they_were_taken():
    told = "they discarded Kd, Td and Qd\nI discarded 7c 2h\nthey took 7c\n"
    view = seen(told + OPENING)
    assert (view.discard_pile, view.known) == (["Kd", "Td", "2h", "Qd"], [[], ["7c"]])
    assert view.discarded == [["7c", "2h"], ["Td", "Qd", "Kd"]]


def test_made_up_cards_leave_no_trace_where_a_complete_hand_would():
    """About one hand of three cards in eight is complete, and would have gone out."""
    facts = {"hands": ["4h 9s Kd", "5c Ts Qh"], "discard": "2c 7h"}
    for suit in "cdhs":
        for rank in "5689":
            facts["discard"] = f"2c {rank}{suit}"
            if f"{rank}{suit}" not in " ".join(facts["hands"]):
                wanted = Game.from_position("three_thirteen", **facts).view()
                text = f"round: 1\nhand: 4h 9s Kd\npile: {facts['discard']}"
                assert view_bytes(seen(text, "three_thirteen")) == view_bytes(wanted)


RUMMY = "game: rummy\nhand: 9c 9d 2s\npile: 5d Jc\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Nothing yet.", "add a line such as 'my hand: "),
        (OPENING + "they discard Kc", "line 3: .* on offer"),
        (OPENING + "to move: opponent", "line 3: a position is at your own turn"),
        (OPENING + "they draw\nturn 2 they discard Kc", "line 4: turn must be a whole number"),
        (DEAL + "they go out", "line 4: .* the hand is not over"),
        (OPENING + "they ponder", "line 3: unknown event 'they ponder'"),
        (OPENING + "they take the 9h", "line 3: .* the up-card is Qd, not 9h"),
        (OPENING + "they take a card", "line 3: it is ambiguous where"),
        (OPENING + "I draw 1x", "line 3: unknown card '1x'"),
        (OPENING + "\nI draw Td\nI knock with 4", "line 5: .* name the card, as in 'knock 7h'"),
        (OPENING + "they draw\nthey discard 9c", "line 4: .* hand has no such 9c"),
        (OPENING + "I pass\nyou pass", "line 4: .* both 'I' and 'you'"),
        (OPENING + "they draw\nstock: 20", "line 4: .* before the moves"),
        (f"hand: {HAND}\nthey draw", "line 2: .* add a line such as 'up-card: 9h'"),
        (f"hand: {HAND}", "line 1: .* add a line such as 'up-card: 9h'"),
        (OPENING + "stock: 20", "line 1: the pile must have 11 more cards"),
        (OPENING + "stock: 32", "line 3: .* at most 31"),
        (OPENING + "they hold 4h", "names 4h 2 times"),
        (OPENING + "pile: Qd 2c", "line 3: the pile's last card must be the up-card"),
        (OPENING + "pile: 2c Qd\nI discarded Kd", "such as 'seat 1 holds Kd'"),
        (OPENING + "preset: oklahoma", "such as 'first upcard: 7h'"),
        (OPENING + "knock limit: 5", "line 3: .* 'rules: knock_limit=5'"),
        (OPENING + "round: 2", "line 3: this game has no rounds"),
        (OPENING + "seat: 1\nscore: 10 to 20", "line 4: it is ambiguous whose"),
        (OPENING + "score: 100 to 20", "below the target_score"),
        (OPENING + f"seat 0 is dealt 2c\nseat 1 is dealt {RIVAL}", "line 4: seat 0 cannot know"),
        (f"episode: match\n{RIVALS_TURN}{OPENING}", "line 9: the hand before this one is not over"),
        ("game: gin\ngame: rummy", "line 2: game is 'gin' in an earlier line"),
        ("game: indian\nhand: 2c\nup-card: 3c", "such as 'wild joker: 9c'"),
        ("game: three_thirteen\nhand: 2c 3c 8d 9d\nup-card: 3c", "such as 'round: 1'"),
        ("game: canasta\nhand: 2c\nthey draw", "line 3: 'they' is ambiguous at a table of 4"),
        ("game: rummy500\nhand: 2c\nup-card: 3c\nstock: 9", "the pile must have"),
        (RUMMY + "table: 6h 7h 8h", "line 4: say whose they are"),
        (RUMMY + "they melded 6h 7h 8h", "such as 'seat 1 has 7 cards'"),
        ("hand: " + "2c " * 400, "line 1: a line may have at most 1,000"),
        ("\n" * 10**6 + "x", "at most 1,000,000"),
    ],
    ids=lambda value: value[-30:],
)
def test_an_error_names_the_line_and_the_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_hands(text)
