"""A Follower, told one seat's events, against the engine that dealt the game."""

import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest

from rummy_env import Follower, Game, IllegalMove, InvalidInput
from tests.support.games import VARIANTS
from tests.support.hidden import view_bytes
from tests.support.options import random_game
from tests.support.players import choose, play_on, random_style

GIN = "4h 5h 6h 9c 9d 9h Js Qs Ks 3c"
KNOCK = "seat 0: pass\nseat 1: pass\nseat 0: draw stock Td\nseat 0: knock Td"
FORESEEN = ("end", "score")


def follower_of(game, seat, **more):
    return Follower(game.setup.game, seat, **game.setup.options, **more)


def assert_same(follower, game):
    ours, theirs = follower.view(), game.view(follower.seat)
    assert view_bytes(ours) == view_bytes(theirs)
    assert ours.legal_actions() == theirs.legal_actions()


def follow(game, seat, rng, is_told=lambda event: True):
    """Play to the end, and compare the views after every move."""
    follower, style, seen = follower_of(game, seat, history=12), random_style(rng), 0
    while True:
        events = game.events(seat)
        for event in filter(is_told, events[seen:]):
            follower.see(event if rng.random() < 0.5 else str(event))
        seen = len(events)
        assert_same(follower, game)
        if game.is_over:
            return follower
        game.step(choose(game.view(), style, rng))


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.exhaustive_beyond("gin", "kalooki51")
def test_it_has_the_engines_view_through_whole_matches_under_random_rules(name):
    kinds = Counter()
    for seed in range(5):
        rng = random.Random(seed)
        game = random_game(name, rng, episode="match", max_turns=40, max_hands=3, history=12)
        seat = rng.randrange(game.setup.players)
        follower = follow(game, seat, rng)
        assert np.array_equal(follower.view().history, game.view(seat).history)
        assert follower.view().sample_world().events(seat) == game.events(seat)
        kinds.update(event.kind for event in game.events(seat))
    assert kinds["show"] and kinds["deal"] > 5


@pytest.mark.parametrize("name", VARIANTS)
def test_it_works_out_what_it_is_not_told(name):
    def is_news(event):
        is_own = event.kind == "show" and event.seat == 0
        return not (is_own or event.kind in FORESEEN or (event.kind == "draw" and not event.card))

    rng = random.Random(1)
    follow(random_game(name, rng, episode="match", max_turns=30, max_hands=3), 0, rng, is_news)


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.exhaustive_beyond("gin", "kalooki51")
def test_it_takes_up_a_game_at_a_position(name):
    for seed in range(3):
        rng = random.Random(seed)
        game = random_game(name, rng, episode="hand", max_turns=30)
        play_on(game, seed, moves=rng.randrange(40))
        world = pickle.loads(pickle.dumps(game._mover)).sample_world(seed)  # It has no past.
        assert world.events(0)[0].kind == "position"
        follow(world, rng.randrange(game.setup.players), rng)


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.exhaustive_beyond("gin", "kalooki51")
def test_a_move_is_taken_only_if_it_could_be_legal_and_a_refusal_changes_nothing(name):
    """The seat's own moves are judged exactly, and so are a rival's that use the seat's cards."""
    rng = random.Random(2)
    game = Game(VARIANTS[name][0], preset=VARIANTS[name][1], seed=2)
    follower, seen, refused = follower_of(game, 0), 0, 0
    while not game.is_over and len(game.moves) < 40:
        follower.see("\n".join(map(str, game.events(0)[seen:])) or "\n")
        seen, view, mover = len(game.events(0)), game.view(0), game.to_move
        names = [action.name for action in game.setup.actions]
        wrong = [f"seat {(mover + 1) % game.setup.players}: {names[game.legal_actions()[0]]}"]
        wrong += ["seat 0 deals", "seat 0 scores 3", f"seat 0 is dealt {view.hand[0]}"]
        if mover == 0:
            illegal = sorted(set(range(len(names))) - set(game.legal_actions()))
            wrong += [f"seat 0: {names[action]}" for action in rng.sample(illegal, 4)]
        else:
            gone = set(view.hand) - {*view.unseen, *view.known[mover]}
            wrong += [f"seat {mover}: discard {card}" for card in sorted(gone)[:2]]
            wrong += [f"seat {mover}: draw stock"] * (view.phase == "play")
        for event in wrong:
            with pytest.raises(InvalidInput, match="is impossible: "):
                follower.see(event)
            refused += 1
        assert_same(follower, game)
        play_on(game, len(game.moves), moves=1)
    assert refused > 20


def dealt(**options):
    follower = Follower("gin", **options)
    follower.see(f"seat 1 deals\nseat 0 is dealt {GIN}\nQd is turned up")
    return follower


def test_a_person_s_typing_is_read():
    follower = Follower("rummy", seat=1, hand_size=4)
    follower.see("\ufeffSeat 1 deals\r\n\r\n  SEAT 1 is dealt 7♥, 8H 9h 10h\r\n")
    assert follower.awaits == "the card that is turned up"
    with pytest.raises(InvalidInput, match="until the follower is told the card that is turned"):
        follower.view()
    for line in ["2c is turned up", "seat 0: draw stock", "seat 0: meld Ks Qs Js 10s"]:
        follower.see(line)
    assert follower.view().table == [(0, ["Ts", "Js", "Qs", "Ks"])]
    follower.see("seat 0: discard 3d")
    assert follower.view().points == [2 * (7 + 8 + 9 + 10), 0]


def test_the_referee_says_who_deals_how_a_hand_ended_and_what_it_scored():
    follower = dealt(episode="match")
    follower.see(KNOCK)
    assert follower.awaits == "the cards that seat 1 shows"
    follower.see("seat 1 shows 7c 7d 7h 7s\nseat 1 shows 2c 2d 2s\nseat 1 shows 8h Ac Ad")
    by_our_rules = copy.copy(follower)
    follower.see("the hand ends: knock\nseat 0 scores 7")  # It did not lay off 7h and 8h.
    for each in (follower, by_our_rules):
        each.see(f"seat 0 deals\nseat 0 is dealt {GIN}\n2d is turned up")
    assert (follower.view().totals, follower.view().end_reason) == ([7, 0], "knock")
    assert (by_our_rules.view().totals, by_our_rules.view().end_reason) == ([0, 26], "undercut")
    assert by_our_rules.view().dealer == 0  # Our rules give the deal to the winner.


def test_the_referee_s_score_can_end_a_match():
    follower = dealt(episode="match")
    follower.see(KNOCK)
    follower.see("seat 1 shows 7c 7d 7h 7s 2c 2d 2s 8h Ac Ad\nseat 0 scores 100")
    assert follower.view().winners == [0]


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ("seat 1: pass", "seat 0 is to move"),
        ("seat 0: draw stock 2c", "the first up-card is on offer"),
        ("seat 0: draw discard Kd", "cannot follow"),
        ("seat 0: pass\nseat 1: pass\nseat 0: draw stock 4h", "the stock has no such 4h"),
        ("seat 0: pass\nseat 1: pass\nseat 0: draw stock\nseat 0: discard 3c", "first tell"),
        ("seat 0: pass\nseat 1: draw discard\nseat 1: discard 3c", "hand has no such 3c"),
        ("seat 0: pass\nseat 1: draw discard\nseat 1: discard Qd", "taken from the pile"),
        ("seat 0: pass\nseat 1: knock 2c", "on offer"),
        (
            "seat 0: pass\nseat 1: draw discard\nseat 1: discard 2c\nseat 1 shows 3d",
            "cannot follow",
        ),
        (
            "seat 0: pass\nseat 1: draw discard\nseat 1: knock 2c\n"
            "seat 1 shows Qd Kc Jh Td 8c 7d 6s 5c 4d 3s",
            "73 deadwood, limit 10",
        ),
        ("seat 0: pass\nthe hand ends: wall", "not over"),
        ("seat 0 is dealt 2c", "no place for it"),
        ("3c is turned up", "3c 2 times"),
        ("seat 2: pass", "from 0 to 1"),
        ("seat 0: discard 1x", "unknown card"),
        ("hello", "unknown event"),
        ("", "no event"),
        ("position {}", "first event"),
    ],
)
def test_an_impossible_event_is_refused_with_the_reason(events, reason):
    follower = dealt()
    before = view_bytes(follower.view())
    with pytest.raises(InvalidInput, match=reason):
        follower.see(events)
    assert view_bytes(follower.view()) == before


def test_an_illegal_move_is_both_kinds_of_error():
    with pytest.raises(IllegalMove):
        dealt().see("seat 0: discard 3c")


@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"play":{},"unplaced":"2c","hidden":[9,"x"]}'])
def test_a_damaged_position_is_refused(text):
    with pytest.raises(InvalidInput):
        Follower("gin").see(f"position {text}")


def test_a_single_hand_of_three_thirteen_needs_its_round():
    follower = Follower("three_thirteen", first_round=2, last_round=3)
    for deal in ("seat 1 deals", "seat 1 deals round 4"):
        with pytest.raises(InvalidInput, match="choose from 2, 3"):
            follower.see(deal)
    follower.see("seat 1 deals round 2\nseat 0 is dealt 2c 9d Jh Ks\n5c is turned up")
    assert follower.view().wild_rank == "4"


def test_a_card_that_is_not_in_a_rebuilt_stock_cannot_be_drawn():
    game = Game("rummy", seed=0, detect_stalemate=False)
    while not game.view().recycled or game.view().phase != "draw":
        game.step(game.legal_actions()[0])
    seat = game.to_move
    follower = follower_of(game, seat)
    follower.see("\n".join(map(str, game.events(seat))))
    with pytest.raises(InvalidInput, match="the stock has no such"):
        follower.see(f"seat {seat}: draw stock {game.hand(1 - seat)[-1]}")
    follower.see(f"seat {seat}: draw stock {game.view().recycled[0]}")
