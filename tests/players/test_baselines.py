import copy
import random

import numpy as np
import pytest

import agents
from rummy_env import Batch, Game, IllegalMove, InvalidInput, Setup
from tests.support.games import (
    GAMES,
    VARIANTS,
)
from tests.support.options import any_rules
from tests.support.sweeps import quick_and_full, quick_for

PRESETS = [(game, preset) for game in GAMES for preset in Setup(game).presets]


@pytest.mark.parametrize(("game", "preset"), VARIANTS.values())
@quick_and_full
def test_baselines_move_legally_under_any_rules(game, preset, is_full):
    rng, hands = random.Random(0), 0
    for seed in range(12 if is_full else 4):
        batch = Batch(game, 24, seed=seed, observation="planes", **any_rules(game, rng, preset))
        players = [agents.load(name, game, seed=seed) for name in agents.baselines(game)]
        step = batch.reset()
        for _ in range(120):
            choices = np.array([player.act(batch.views()) for player in players])
            rows = np.arange(len(batch))
            assert step.action_mask[rows, choices].all()
            step = batch.step(choices[(rows + step.seat * (rows % 3)) % len(players), rows])
            hands += np.count_nonzero(step.end_reason)
    assert hands > (150 if is_full else 50)


@pytest.mark.parametrize(("game", "preset"), VARIANTS.values())
def test_greedy_players_end_nine_hands_in_ten_the_ordinary_way(game, preset):
    result, _ = agents.evaluate(game, ["greedy", "greedy"], hands=1000, preset=preset)
    assert result.stall_rate < 0.1


@pytest.mark.parametrize("case", quick_for([("gin", "standard")], PRESETS), ids="-".join)
def test_baselines_choose_alike_in_every_world_the_seat_could_be_in(case):
    game, preset = case
    played, mover = Game(game, seed=3, preset=preset), agents.load("greedy", game, seed=0)
    while not played.is_over:
        view = played.view()
        for name in agents.baselines(game):
            worlds = [view, view.sample_world(1).view()]
            assert len({agents.load(name, game, seed=5).choose(seen) for seen in worlds}) == 1
        played.step(mover.choose(view))


def test_each_agent_owns_its_generator():
    batch = Batch("gin", 200, seed=0)
    batch.reset()
    first, second = (agents.load("random", "gin", seed=1) for _ in range(2))
    first.act(batch.views())
    twin = copy.deepcopy(first)
    second.act(list(batch.views()))
    np.random.seed(0)
    expected = first.act(batch.views())
    assert (second.act(batch.views()) == expected).all()
    assert (twin.act(batch.views()) == expected).all()
    assert (first.with_seed(2).act(batch.views()) != expected).any()


def test_a_baseline_refuses_another_game_and_a_seat_that_is_not_to_move():
    agent, game = agents.load("greedy", "gin"), Game("gin", seed=0)
    with pytest.raises(InvalidInput, match="cannot play rummy"):
        agent.choose(Game("rummy", seed=0).view())
    with pytest.raises(IllegalMove, match="not to move"):
        agent.choose(game.view(1 - game.to_move))


@pytest.mark.parametrize(
    "name", quick_for(["gin", "three_thirteen"], ["gin", "three_thirteen", "rummy", "rummy500"])
)
def test_baselines_play_by_the_probabilities_that_they_state(name):
    """The other games break their ties through the same discard as three thirteen and 500."""
    game, preset = VARIANTS[name]
    batch, greedy = Batch(game, 100, seed=0, preset=preset), agents.load("greedy", game, seed=0)
    batch.reset()
    for moves in range(9):
        batch.step(
            np.where(np.arange(100) % 9 > moves, batch.random_actions(), greedy.act(batch.views()))
        )
    views, tries = batch.views(), 300
    for baseline in agents.baselines(game):
        agent = agents.load(baseline, game, seed=0)
        stated, counts = agent.action_probabilities(views), np.zeros(views.action_mask.shape)
        for _ in range(tries):
            counts[np.arange(len(views)), agent.act(views)] += 1
        assert stated.sum(axis=1) == pytest.approx(1, abs=1e-12)
        assert (
            abs(counts - tries * stated) <= 5 * np.sqrt(tries * stated * (1 - stated)) + 1e-9
        ).all()


def test_a_tie_goes_a_little_more_often_to_the_first_card():
    game = Game.from_position("three_thirteen", hands=["Kc Kd 5h", "2c 7d 9s"], stock="8s")
    game.play("draw stock")
    (stated,) = agents.load("greedy", "three_thirteen").action_probabilities([game.view()])
    found = {game.action_name(action): stated[action] for action in np.flatnonzero(stated)}
    assert found == {"discard Kc": 65 / 128, "discard Kd": 63 / 128}  # Each has 64 noise levels.
