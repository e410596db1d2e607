"""A seat's events, its information state, and its history."""

import copy
import gc
import itertools
import pickle
import random

import numpy as np
import pytest

import agents
import rummy_env
from rummy_env import Batch, Event, Follower, Game, GameRecord, InvalidInput, Views
from tests.oracles.cards import DECK
from tests.support.games import VARIANTS, short_match
from tests.support.hidden import every_card, hands_of, stock_of, view_bytes
from tests.support.options import random_game
from tests.support.players import play_on

MINE, YOURS = "4h 5h 6h 9c 9d 9h Js Qs Ks 3c", "7c 7d 7h 7s 8h 2c 2d 2s Ac Ad"


def texts(game, seat):
    return [str(event) for event in game.events(seat)]


def history_by_hand(game, seat, length):
    """As docs/events.md describes it."""
    rows = [
        [
            Event.KINDS.index(event.kind),
            -1 if event.seat is None else (event.seat - seat) % game.setup.players,
            -1 if event.action is None else event.action,
            [*DECK, "Jk"].index(event.card) if event.card else -1,
            event.number,
        ]
        for event in game.events(seat)[-length:]
    ]
    return [[0] * 5] * (length - len(rows)) + rows


def test_a_hand_of_gin_as_each_seat_saw_it():
    game = Game("gin", decks=[f"{MINE} {YOURS} Qd Td 5s"], first_dealer=1)
    for move in ["pass", "draw discard", "discard 8h", "draw stock", "knock Td"]:
        game.play(move)
    assert texts(game, 0) == [
        "seat 1 deals",
        *(f"seat 0 is dealt {card}" for card in DECK if card in MINE),
        "Qd is turned up",
        "seat 0: pass",
        "seat 1: draw discard Qd",
        "seat 1: discard 8h",
        "seat 0: draw stock Td",
        "seat 0: knock Td",
        *(f"seat 0 shows {card}" for card in DECK if card in MINE),
        *(f"seat 1 shows {card}" for card in DECK if card in YOURS.replace("8h", "Qd")),
        "the hand ends: knock, won by seat 0",
        f"seat 0 scores {10 + 1 + 1 - 3}",
        "seat 1 scores 0",
    ]
    assert texts(game, 1)[15] == "seat 0: draw stock"
    assert [(e.kind, e.seat, e.card) for e in game.events(1)[14:16]] == [
        ("move", 1, "8h"),
        ("move", 0, None),
    ]


def test_canasta_tells_of_red_threes_and_of_a_second_card():
    hands = ["4c 4d 5c", "8c 8d 9c"]
    game = Game.from_position("canasta", hands=hands, discard="Kd", stock="Qh 3h 6s")
    game.play("draw stock")
    assert texts(game, 0)[-3:] == ["seat 0: draw stock Qh", "seat 0 draws 6s", "seat 0 lays out 3h"]
    assert texts(game, 1)[-3:] == [
        "seat 0: draw stock",
        "seat 0 draws a card",
        "seat 0 lays out 3h",
    ]


def test_only_a_kalooki_caller_sees_its_penalty_card():
    deck = " ".join(DECK[:38]) + " Kh Ks"
    game = Game("kalooki", deals=[1], first_dealer=3, decks=[deck])
    for move in ["call", "allow"]:
        game.play(move)
    assert texts(game, 1)[-2:] == ["seat 0 draws a card", f"seat 1 draws {DECK[37]}"]
    assert texts(game, 0)[-2:] == ["seat 0 draws Kh", "seat 1 draws a card"]
    assert texts(game, 2)[-2:] == ["seat 0 draws a card", "seat 1 draws a card"]


def lines_of_play(game, moves):
    yield game
    for action in game.legal_actions() if moves else ():
        following = game.clone()
        following.step(action)
        yield from lines_of_play(following, moves - 1)


def test_games_have_one_information_state_exactly_if_the_seat_cannot_tell_them_apart():
    """Seat 0 tells games apart by its views, one after another, and by the moves."""
    by_text, by_sight, count = {}, {}, 0
    for rival, *stock in itertools.permutations(["2c", "7d", "Jh", "Ks"]):
        hands = ["4s Td", f"{rival} 6h"]
        start = Game.from_position("rummy", hands=hands, discard="9c", stock=stock, hand_size=2)
        for game in lines_of_play(start, 5):
            again, sight = start.clone(), [view_bytes(start.view(0))]
            for _, action in game.moves:
                again.step(action)
                sight += [action, view_bytes(again.view(0))]
            text, count = game.information_state(0), count + 1
            assert by_text.setdefault(text, tuple(sight)) == tuple(sight)
            assert by_sight.setdefault(tuple(sight), text) == text
    assert 20 < len(by_text) < count / 2


def test_the_information_state_recalls_what_the_view_forgets():
    games = [
        Game.from_position("gin", hands=[MINE, YOURS], discard="Qd", stock=stock)
        for stock in ("Td 5s 8c", "8c 5s Td")
    ]
    for game in games:
        for move in ["discard 3c", "discard 5s", "discard 4h"]:
            game.play("draw stock")
            game.play(move)
    assert view_bytes(games[0].view(0)) == view_bytes(games[1].view(0))
    assert games[0].information_state(0) != games[1].information_state(0)
    assert games[0].information_state(1) == games[1].information_state(1)


def test_a_position_opens_with_all_that_the_seat_sees_of_it():
    def state(**changes):
        position = {"hands": ["9c 2s", "Kh 4c"], "discard": "5d Jc", "table": [(1, "6h 7h 8h")]}
        return Game.from_position("rummy", episode="match", **position | changes).information_state(
            0
        )

    assert state() == state(hands=["2s 9c", "Ah 4d"], stock="Kh", seed=5)
    others = [
        {"hands": ["9c 3s", "Kh 4c"]},
        {"hands": ["9c 2s", "Kh"]},
        {"discard": "Jc 5d"},
        {"table": [(0, "6h 7h 8h")]},
        {"to_move": 1},
        {"totals": [0, 1]},
    ]
    assert len({state(), *(state(**changes) for changes in others)}) == len(others) + 1


@pytest.mark.parametrize("name", ["gin", "rummy", "canasta"])
@pytest.mark.exhaustive_beyond("gin", "rummy")
def test_a_history_is_the_last_events_in_a_game_and_in_a_batch(name):
    rng = random.Random(0)
    game = random_game(name, rng, episode="match", max_hands=3, max_turns=12, history=20)
    play_on(game, 0, moves=3)
    batch = Batch.of([game, game])
    while not game.is_over:
        expected = history_by_hand(game, game.to_move, 20)
        assert game.view().history.tolist() == batch.views().history[1].tolist() == expected
        action = rng.choice(game.legal_actions())
        step, rewards = batch.step([action] * 2), game.step(action)
        assert step.reward[0].tolist() == pytest.approx(rewards)
    assert step.terminated.all() or step.truncated.all()


def test_a_batch_plays_the_same_with_a_history_and_starts_one_at_each_deal():
    plain, watched = (Batch("rummy", 9, seed=1, max_turns=3, history=size) for size in (0, 30))
    plain.reset(), watched.reset()
    for _ in range(20):
        actions = plain.random_actions()
        for ours, theirs in zip(step := watched.step(actions), plain.step(actions), strict=True):
            assert np.array_equal(ours, theirs)
        game = watched.game(4)
        assert game.events(0)[0].kind == "deal"
        assert watched.views().history[4].tolist() == history_by_hand(game, step.seat[4], 30)
        moves = watched.views().history[:, :, 0] == Event.KINDS.index("move")
        assert (moves.any(axis=1) != step.terminated).all()
    where = np.arange(9) == 2
    before, _ = watched.views().history, watched.reset(where=where)
    assert np.array_equal(watched.views().history[~where], before[~where])


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.exhaustive_beyond("gin", "kalooki51")
def test_a_sampled_world_has_the_seats_events_and_a_past_that_could_have_been_played(name):
    """A follower of each other seat holds its invented events against the rules."""
    for seed in range(2):
        rng = random.Random(seed)
        game = random_game(name, rng, episode="match", max_turns=5, max_hands=4, history=16)
        play_on(game, seed, moves=rng.randrange(10, 50))
        seat = rng.randrange(game.setup.players)
        world = game.view(seat).sample_world(seed)
        assert world.information_state(seat) == game.information_state(seat) and not world.moves
        play_on(world, seed, moves=2)
        for other in rng.sample(range(game.setup.players), 2):
            follower = Follower(game.setup.game, other, **game.setup.options)
            follower.see("\n".join(texts(world, other)))
            assert view_bytes(follower.view()) == view_bytes(world.view(other))
            twin = world.view(other).sample_world(seed)
            assert twin.information_state(other) == world.information_state(other)


def test_invented_draws_come_from_the_stock_that_there_was():
    game = Game("rummy", seed=3, detect_stalemate=False)
    rng = random.Random(0)
    while not game.view().recycled or game.view().stock_size > 20:
        game.step(0 if game.view().phase == "draw" else rng.choice(game.legal_actions()[:5]))
    for seed in range(3):
        Follower("rummy", 1, **game.setup.options).see(
            "\n".join(texts(game.view(0).sample_world(seed), 1))
        )


def test_many_worlds_have_the_seats_history_and_invent_the_rivals():
    game = Game("gin", seed=0, history=200)
    play_on(game, 0, moves=9)
    seat, views = game.to_move, Views.of([game.view()])
    worlds = views.sample_worlds(5, seed=0)
    assert (worlds.views().history == views.history).all()
    copies = [worlds.game(index) for index in range(5)]
    assert {world.information_state(seat) for world in copies} == {game.information_state(seat)}
    assert len({world.information_state(1 - seat) for world in copies}) == 5
    for world in copies:
        follower = Follower("gin", 1 - seat)
        follower.see("\n".join(texts(world, 1 - seat)))
        assert follower.view().hand == world.hand(1 - seat)


def test_a_view_leads_to_no_hidden_card_and_keeps_its_past_when_copied():
    game = Game("gin", seed=0)
    play_on(game, 0, moves=6)
    view, expected = game.view(0), game.information_state(0)
    found, waiting = {}, [view]
    while waiting:
        if id(part := waiting.pop()) not in found and not isinstance(part, type | rummy_env.Setup):
            found[id(part)] = part
            waiting += gc.get_referents(part)
    arrays = [part for part in found.values() if isinstance(part, np.ndarray)]
    assert arrays and not any("stock" in (array.dtype.names or ()) for array in arrays)
    play_on(game, 0, moves=4)
    del game
    for twin in (view, copy.deepcopy(view), pickle.loads(pickle.dumps(view))):
        assert twin.sample_world().information_state(0) == expected


def test_clones_that_part_have_events_of_their_own():
    game = Game("gin", seed=0)
    twin = game.clone()
    game.play("pass"), twin.play("draw discard")
    for _ in range(2):
        assert texts(game, 0)[-1].endswith("pass") and "draw discard" in texts(twin, 0)[-1]


class Historian(agents.Agent):
    """It fails unless its last event is one that this game could have."""

    history = 7

    def choose(self, view):
        assert view.history.shape == (7, 5) and view.history[-1, 0]
        return view.legal_actions()[0]


def test_every_interface_gives_a_history_to_whoever_asks():
    aec = rummy_env.env("gin", history=4)
    aec.reset(seed=0)
    aec.step(1)
    seen, game = aec.observe("player_1"), aec.unwrapped.game
    assert aec.observation_space("player_1").contains(seen)
    assert seen["history"].tolist() == history_by_hand(game, 1, 4)

    env = rummy_env.RummyEnv("gin", history=40, opponent=Historian())
    seen, info = env.reset(seed=0)
    seen, *_ = env.step(info["action_mask"].argmax())
    assert env.observation_space.contains(seen)
    assert seen["history"].tolist() == history_by_hand(env.game, info["seat"], 40)

    terms = {"history": 3, "opponent": Historian(), "max_turns": 2}
    vector = rummy_env.RummyVectorEnv("gin", 2, autoreset_mode="SameStep", **terms)
    stable = agents.RummyVecEnv("gin", 2, **terms)
    vector.reset(seed=0), stable.reset()
    ends = []
    for _ in range(4):
        seen, *_, info = vector.step(vector.action_masks().argmax(axis=1))
        assert vector.observation_space.contains(seen)
        ends += [end for end in info.get("final_obs", ()) if end]
        seen, *_, infos = stable.step(stable.action_masks().argmax(axis=1))
        assert seen["history"].shape == (2, 3, 5)
        ends += [info["terminal_observation"] for info in infos if "episode" in info]
    assert len(ends) >= 4
    assert all(Event.KINDS[end["history"][-1, 0]] == "score" for end in ends)

    assert agents.load(Historian, "gin").choose(Game("gin").view()) == 1
    plain = rummy_env.RummyEnv("gin", opponent=Historian())
    assert plain.reset(seed=0)[0].shape == (plain.setup.observation_size,)


@pytest.mark.parametrize("terms", [{"strict": True}, {}, {"move_seconds": 60}])
def test_an_agent_gets_its_history_in_a_tournament(terms):
    result, _ = agents.evaluate("gin", [Historian(), "greedy"], hands=4, max_turns=3, **terms)
    assert result.forfeits == 0


def test_an_agent_gets_its_history_while_it_writes_a_data_set(tmp_path):
    path = tmp_path / "moves.parquet"
    assert agents.write_dataset(path, "gin", [Historian(), "greedy"], hands=2, max_turns=3) > 8


def test_an_agents_own_list_called_history_asks_for_nothing():
    class Diarist(agents.Agent):
        def __init__(self):
            self.history = []

        def choose(self, view):
            self.history.append(hasattr(view, "history"))
            return view.legal_actions()[0]

    diarist = Diarist()
    agents.evaluate("gin", [diarist, "greedy"], hands=2, strict=True)
    assert set(diarist.history) == {False}
    with pytest.raises(InvalidInput, match="history=N"):
        _ = Game("gin").view().history


@pytest.mark.parametrize("name", VARIANTS)
def test_decks_are_dealt_in_order_for_each_hand(name):
    game, preset = VARIANTS[name]
    options = short_match(game) | {"preset": preset, "max_turns": 2, "max_hands": 3}
    options |= {"num_deals": 3} if game in ("indian", "kalooki51") or name == "european" else {}
    options.pop("deals", None)
    plain = [card for card in DECK if card[0] not in "23"]  # Canasta would cover or replace those.
    decks = [" ".join(plain), plain[::-1]]
    game = Game(game, seed=0, decks=decks, **options)
    for deck in (plain, plain[::-1]):
        hands, played = hands_of(game), game.view().hands_played
        size = len(hands[0])
        assert [sorted(hand) for hand in hands[:2]] == [
            sorted(deck[:size]),
            sorted(deck[size : 2 * size]),
        ]
        if len(hands) == 2:
            face_up = [game.view().set_aside] if name == "indian" else []
            rest = [*face_up, game.view().upcard, *stock_of(game)]
            assert rest[: len(deck) - 2 * size] == deck[2 * size :]
        cards = every_card(game)
        while game.view().hands_played == played:
            game.step(game.legal_actions()[0])
    assert game.is_over or every_card(game) == cards


def test_a_record_keeps_stacked_decks_and_the_events(tmp_path):
    game = Game("gin", episode="match", seed=0, decks=[MINE, YOURS], max_turns=2, max_hands=3)
    play_on(game, 0)
    rummy_env.save_records(tmp_path / "games.jsonl", [GameRecord(game)])
    (record,) = rummy_env.load_records(tmp_path / "games.jsonl")
    assert record.replay().events(0) == game.events(0)
    assert next(record.steps()).events(0) == game.events(0)[:12]


@pytest.mark.parametrize(
    ("decks", "cause"),
    [
        (["7h 8h 7h"], "7h 2 times"),
        (["Jk"], "Jk once, but the pack has 0"),
        ("7h 8h", "a list of decks"),
        ([["7h", ["8h", "9h"]]], "unknown card"),
        ([7], "a deck is written"),
        (["7h", "8h"], "at most 1"),
        ([["7h"] * 10**6], "a deck is written"),
    ],
)
def test_bad_decks_are_refused(decks, cause):
    with pytest.raises(InvalidInput, match=cause):
        Game("gin", decks=decks)
