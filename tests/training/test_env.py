from statistics import NormalDist

import numpy as np
import pytest

import agents
from agents.players.network.preprocessing import ObservationPreprocessor
from agents.players.network.win_probability import WIN_SCALE, WinProbability
from agents.training.envs.games import LEARNER, Opponent, TrainingGames
from agents.training.envs.learner_env import LearnerVecEnv
from rummy_env import GAMES, Setup
from rummy_env.core.game import game_from_states
from tests.support.sweeps import quick_for


def env_for(setup, count, opponents):
    env = LearnerVecEnv(
        [TrainingGames(setup, count, opponents, seed=0)], ObservationPreprocessor(setup), 10
    )
    env.reset()
    return env


@pytest.mark.parametrize("game", quick_for(["gin", "rummy"], GAMES))
def test_in_self_play_every_seat_moves_and_is_rewarded_as_in_a_game(game):
    env = env_for(Setup(game, players=4 if game == "rummy" else None), 1, [Opponent(None, 1)])
    greedy = agents.load("greedy", game, seed=0)
    for _ in range(5):
        twin = game_from_states(env.tables[0].states.take([0]))
        while not twin.is_over:
            seat, action = twin.to_move, greedy.choose(twin.view())
            assert env.tables[0].views.seat[0] == seat
            _, reward, done, _ = env.step([action])
            expected = np.array(twin.step(action)) / 10
            assert (reward[0], done[0]) == (pytest.approx(expected[seat]), twin.is_over)
        ((_, paid),) = env.hand_ends
        np.testing.assert_allclose(paid[0], expected)


def test_opponents_get_their_share_of_the_games():
    mix = [Opponent(agents.load("greedy", "rummy"), 1), Opponent(None, 3)]
    env = env_for(Setup("rummy", players=3), 2000, mix)
    seats = (env.tables[0].seating == LEARNER).sum(axis=1)
    assert set(seats) == {1, 3}
    assert (seats == 3).mean() == pytest.approx(0.75, abs=0.03)
    assert (env.tables[0].seating[np.arange(2000), env.tables[0].views.seat] == LEARNER).all()


def test_in_canasta_the_learner_holds_both_seats_of_a_side():
    env = env_for(Setup("canasta"), 50, [Opponent(agents.load("greedy", "canasta"), 1)])
    assert {tuple(seats) for seats in env.tables[0].seating == LEARNER} == {
        (1, 0, 1, 0),
        (0, 1, 0, 1),
    }


def test_a_stall_costs_every_seat_the_penalty_and_no_other_ending_does():
    setup, greedy = Setup("gin", max_turns=10), agents.load("greedy", "gin", seed=0)
    games, paid = TrainingGames(setup, 64, [Opponent(None, 1)], seed=0, stall_penalty=7), []
    games.reset()
    for _ in range(40):
        games.step(greedy.act(games.views))
        paid += [tuple(seats) for _, rewards in games.hand_ends for seats in rewards]
    assert {seats for seats in paid if sum(seats)} == {(-7, -7)}
    assert any(seats[0] == -seats[1] != 0 for seats in paid)


def test_a_match_s_hands_are_rewarded_with_exactly_the_win_between_them():
    env = env_for(Setup("gin", episode="match", reward="win"), 64, [Opponent(None, 1)])
    greedy, owed, matches, moved = agents.load("greedy", "gin", seed=0), np.zeros((64, 2)), 0, 0
    while matches < 150:
        env.step(greedy.act(env.tables[0].views))
        for games, paid in env.hand_ends:
            owed[games] += paid
            is_over = env.tables[0].states.match["hands_played"][games] == 0
            np.testing.assert_allclose(abs(owed[games[is_over]]), WIN_SCALE / 2)
            owed[games[is_over]], matches = 0, matches + is_over.sum()
            moved += np.count_nonzero(paid[~is_over])
    assert moved > 100


def standings(totals, hands=0, is_out=0):
    return np.stack(np.broadcast_arrays(totals, np.reshape(hands, (-1, 1)), is_out), axis=2)


def test_a_lead_is_safer_late_in_a_match_of_fixed_length():
    """Each of nine hands adds a normal amount to each total, so the odds are known exactly."""
    rng, games, model = np.random.default_rng(0), np.arange(1000), WinProbability(2, 1000)
    for _ in range(4):
        totals = np.zeros((1000, 2))
        for hands in range(1, 10):
            totals = totals + rng.normal(20, 10, totals.shape)
            won = (totals == totals.max(axis=1, keepdims=True)) * 1.0
            model.record(games, standings(totals, hands), np.full(1000, hands == 9), won)
    hands = np.array([2, 5, 8])
    predicted = model.predict(standings(20 * hands[:, None] + [10, -10], hands))[:, 0]
    exact = [NormalDist(0, 10 * (2 * (9 - done)) ** 0.5).cdf(20) for done in hands]
    np.testing.assert_allclose(predicted, exact, atol=0.03)


def test_a_seat_that_is_out_has_no_odds_however_close_the_totals():
    rng, games, model = np.random.default_rng(0), np.arange(2000), WinProbability(3, 2000)
    now = standings(rng.integers(95, 106, (2000, 3)), 1, [1, 0, 0])
    for is_over in (False, True):
        model.record(games, now, np.full(2000, is_over), np.eye(3)[rng.integers(1, 3, 2000)])
    np.testing.assert_allclose(model.predict(now).mean(axis=0), [0, 0.5, 0.5], atol=0.03)


def test_the_win_probability_learns_the_odds_of_a_race():
    """First to five coin tosses, where the odds are known exactly."""
    rng, games, target = np.random.default_rng(0), np.arange(500), 5
    model, totals = WinProbability(2, 500), np.zeros((500, 2), int)
    for _ in range(120):
        totals[games, rng.integers(2, size=500)] += 1
        is_over = totals.max(axis=1) == target
        model.record(games, standings(20 * totals), is_over, (totals == target) * 1.0)
        totals[is_over] = 0
    predicted = model.predict(standings(20 * np.array([[2, 2], [4, 3], [1, 4], [1, 0]])))[:, 0]
    np.testing.assert_allclose(predicted, [1 / 2, 3 / 4, 1 / 16, 163 / 256], atol=0.035)
