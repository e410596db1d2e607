import numpy as np
import pytest

import agents
from agents.players.network.preprocessing import Senses
from agents.players.network.value_unit import WIN_SCALE
from agents.training.envs.games import LEARNER, Games, Opponent
from agents.training.envs.learner_env import Tables
from agents.training.envs.win_probability import Standings
from rummy_env import GAMES, Setup
from rummy_env.core.game import game_from_states


def table_for(setup, count, opponents):
    table = Tables([Games(setup, count, opponents, seed=0)], Senses(setup, None), points_scale=10)
    table.reset()
    return table


@pytest.mark.parametrize(("game", "players"), [*((game, None) for game in GAMES), ("rummy", 4)])
def test_in_self_play_every_seat_moves_and_is_paid_as_in_a_game(game, players):
    table = table_for(Setup(game, players=players), 1, [Opponent(None, 1)])
    greedy = agents.load("greedy", game, seed=0)
    for _ in range(5):
        twin = game_from_states(table.each[0].states.take([0]))
        while not twin.is_over:
            seat, action = twin.to_move, greedy.choose(twin.view())
            assert table.each[0].views.seat[0] == seat
            _, reward, done, _ = table.step([action])
            expected = np.array(twin.step(action)) / 10
            assert (reward[0], done[0]) == (pytest.approx(expected[seat]), twin.is_over)
        ((_, paid),) = table.hand_ends
        np.testing.assert_allclose(paid[0], expected)


def test_opponents_get_their_share_of_the_games():
    mix = [Opponent(agents.load("greedy", "rummy"), 1), Opponent(None, 3)]
    table = table_for(Setup("rummy", players=3), 2000, mix)
    seats = (table.each[0].seating == LEARNER).sum(axis=1)
    assert set(seats) == {1, 3}
    assert (seats == 3).mean() == pytest.approx(0.75, abs=0.03)
    assert (table.each[0].seating[np.arange(2000), table.each[0].views.seat] == LEARNER).all()


def test_in_canasta_the_learner_holds_both_seats_of_a_side():
    table = table_for(Setup("canasta"), 50, [Opponent(agents.load("greedy", "canasta"), 1)])
    assert {tuple(seats) for seats in table.each[0].seating == LEARNER} == {
        (1, 0, 1, 0),
        (0, 1, 0, 1),
    }


def test_a_stall_costs_every_seat_the_penalty_and_no_other_ending_does():
    setup, greedy = Setup("gin", max_turns=10), agents.load("greedy", "gin", seed=0)
    games, paid = Games(setup, 64, [Opponent(None, 1)], seed=0, stall_penalty=7), []
    games.start()
    for _ in range(40):
        games.play(greedy.act(games.views))
        paid += [tuple(seats) for _, rewards in games.hand_ends for seats in rewards]
    assert {seats for seats in paid if sum(seats)} == {(-7, -7)}
    assert any(seats[0] == -seats[1] != 0 for seats in paid)


def test_a_match_s_hands_pay_exactly_the_win_between_them():
    table = table_for(Setup("gin", episode="match", reward="win"), 64, [Opponent(None, 1)])
    greedy, owed, matches, moved = agents.load("greedy", "gin", seed=0), np.zeros((64, 2)), 0, 0
    while matches < 150:
        table.step(greedy.act(table.each[0].views))
        for games, paid in table.hand_ends:
            owed[games] += paid
            is_over = table.each[0].states.match["hands_played"][games] == 0
            np.testing.assert_allclose(abs(owed[games[is_over]]), WIN_SCALE / 2)
            owed[games[is_over]], matches = 0, matches + is_over.sum()
            moved += np.count_nonzero(paid[~is_over])
    assert moved > 100


def test_standings_learn_the_odds_of_a_race():
    """First to five coin tosses, where the odds are known exactly."""
    rng, games, target = np.random.default_rng(0), np.arange(500), 5
    standings, totals = Standings(500, 2), np.zeros((500, 2), int)
    for _ in range(120):
        totals[games, rng.integers(2, size=500)] += 1
        is_over = totals.max(axis=1) == target
        standings.note(games, 20 * totals, is_over, (totals == target) * 1.0)
        totals[is_over] = 0
    chances = standings.chances(20 * np.array([[2, 2], [4, 3], [1, 4], [1, 0]]))[:, 0]
    np.testing.assert_allclose(chances, [1 / 2, 3 / 4, 1 / 16, 163 / 256], atol=0.035)
