"""A move must cost no more late in a match than early. Memory that is touched stands for work."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest

import rummy_env
from rummy_env import Batch, Follower, Game, GameRecord

OPTIONS = {"episode": "match", "max_turns": 20, "max_hands": 1000}
EARLY, LATE = 16, 96
"""In hands, which all have the same number of moves. So both are at the end of a stretch."""


@pytest.fixture(scope="module")
def games():
    """Nobody ever knocks."""
    game, kept = Game("gin", seed=0, history=64, **OPTIONS), []
    for hands in (EARLY, LATE):
        while game.view().hands_played < hands:
            legal = game.legal_actions()
            game.step(legal[-1] if game.view().phase == "offer" else legal[0])
        kept.append(game.clone())
    return kept


def bytes_needed(work):
    work()
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def history_after_a_move(game):
    twin = game.clone()
    twin.play("pass")
    return twin.view().history


def observation_in_pettingzoo(game):
    env = rummy_env.raw_env("gin", history=64, **OPTIONS)
    env.reset(options={"game": game})
    return lambda: env.observe("player_0")


@pytest.mark.parametrize(
    "work_on",
    [
        lambda game: lambda: history_after_a_move(game),
        lambda game: game.clone,
        lambda game: lambda: copy.deepcopy(game),
        lambda game: lambda: GameRecord(game),
        lambda game: lambda: Batch.of([game]),
        lambda game: lambda: game.view().sample_world(0).view(0).history,
        observation_in_pettingzoo,
    ],
)
def test_a_game_does_as_much_late_as_early(games, work_on, monkeypatch):
    monkeypatch.setattr(
        "rummy_env.events.recording.MAX_ROWS_PER_MOVE", 32
    )  # It would hide the rest.
    monkeypatch.setattr("rummy_env.core.batch.keep_freed_memory", lambda: None)
    early, late = (bytes_needed(work_on(game)) for game in games)
    assert late < 1.5 * early


def test_a_follower_does_as_much_late_as_early(games):
    follower, seen, needs = Follower("gin", 0, history=64, **OPTIONS), 0, []
    for game in games:
        events = game.events(0)
        follower.see("\n".join(map(str, events[seen:])))
        seen = len(events)
        needs.append(bytes_needed(lambda: follower.view().history))
        assert np.array_equal(follower.view().history, game.view(0).history)
    assert needs[1] < 1.5 * needs[0]
    assert pickle.loads(pickle.dumps(follower)).view().sample_world().events(0) == events


def test_a_long_match_is_pickled_whole_and_its_worlds_have_one_past(games):
    game = games[-1]
    twin = pickle.loads(pickle.dumps(game))
    assert (twin.moves, twin.events(1)) == (game.moves, game.events(1))
    world = game.view(0).sample_world(0)
    latest = world.view(1).history
    assert latest[:, 3].tolist() == [
        rummy_env.Event.CARDS.index(event.card) if event.card else -1
        for event in world.events(1)[-64:]
    ]
