import dataclasses

import numpy as np
import pytest

import agents
from rummy_env import Game, InvalidInput, Setup
from rummy_env.core.game import game_from_states
from rummy_env.core.states import States
from rummy_env.engine.rng import generators
from tests.support.games import (
    ONE_DECK,
    short_match,
)


class Watcher(agents.Agent):
    """Plays as a baseline does, but from Python, and notes the hands that it is dealt."""

    def __init__(self, name, game):
        self.player, self.dealt = agents.load(name, game), set()

    def choose(self, view):
        if view.turn < view.setup.players and len(view.hand) == view.hand_sizes[view.seat - 1]:
            self.dealt.add((view.seat, *view.hand))
        return self.player.choose(view)


class Staller(agents.Agent):
    def choose(self, view):
        names = {view.action_name(action): action for action in view.legal_actions()}
        discards = [action for name, action in names.items() if name.startswith("discard")]
        return names.get("draw discard", discards[0] if discards else view.legal_actions()[0])


@pytest.mark.parametrize(("game", "players"), [("gin", 2), ("rummy", 2), ("rummy", 3)])
def test_the_luck_of_the_deal_cancels_between_equal_players(game, players):
    for result in agents.evaluate(game, ["expert", "expert"], hands=300, players=players):
        # Gin's expert picks at random among discards that knock equally well.
        assert abs(result.mean_points) < 0.1
        assert result.mean_points_ci[1] - result.mean_points_ci[0] < 0.3


def test_both_agents_are_dealt_the_same_hands_in_the_same_seats():
    one, other = Watcher("expert", "gin"), Watcher("expert", "gin")
    agents.evaluate("gin", [one, other], hands=40)
    assert len(one.dealt) >= 38
    assert one.dealt == other.dealt


@pytest.mark.parametrize("episodes", [{"hands": 30}, {"matches": 3}])
def test_compiled_and_python_play_give_the_same_results(episodes):
    def figures(first):
        results = agents.evaluate(
            "rummy", [("one", first), "expert"], players=3, seed=4, **episodes
        )
        return [dataclasses.replace(each, version=None, opponent_version=None) for each in results]

    assert figures(Watcher("expert", "rummy")) == figures("expert")


@pytest.mark.exhaustive
def test_intervals_cover_what_plain_games_give():
    game, players = "rummy", 3
    result, _ = agents.evaluate(game, ["expert", "random"], hands=6000, players=players)
    seated = [agents.load(name, game, seed=0) for name in ["expert"] + ["random"] * (players - 1)]
    rewards, wins = [], []
    for seed in range(300):
        played = Game(game, seed=seed, players=players)
        while not played.is_over:
            reward = played.step(seated[played.to_move].choose(played.view()))
        rewards.append(reward[0])
        wins.append(played.winners == [0] if played.winners else 0.5)
    assert result.mean_points == pytest.approx(np.mean(rewards), abs=3 * np.std(rewards) / 300**0.5)
    assert result.win_rate == pytest.approx(np.mean(wins), abs=0.05)


def test_every_ordered_pair_is_reported_and_two_seats_mirror():
    names = ["random", "GREEDY", "expert"]
    results = {(r.agent, r.opponent): r for r in agents.evaluate("gin", names, hands=201)}
    assert list(results) == [(a, b) for a in names for b in names if a != b]
    for (agent, opponent), result in results.items():
        mirror = results[opponent, agent]
        assert result.n == 202
        assert result.win_rate + mirror.win_rate == pytest.approx(1)
        assert result.mean_points_ci[0] == pytest.approx(-mirror.mean_points_ci[1])
        assert sum(result.end_reasons.values()) == pytest.approx(1)


def test_the_seed_fixes_the_results():
    def run(seed):
        return agents.evaluate("gin", ["greedy", "random"], hands=100, seed=seed)

    assert run(1) == run(1) != run(2)


@pytest.mark.exhaustive_beyond("canasta")
@pytest.mark.parametrize("name", ["canasta", "kalooki", "indian"])
def test_the_arena_gives_the_rewards_that_games_do(name):
    """The games have partners, penalties and, in a pool, seats that sit out."""

    class Fixed(Watcher):
        def choose(self, view):
            return self.player.with_seed(0).choose(view)

    options = {"players": 3, "match_format": "pool"} if name == "indian" else short_match(name)
    setup, agent = Setup(name, **options | {"episode": "match"}), Fixed("expert", name)
    opponent, expected = Fixed("greedy", name), []
    for seed in generators(5, 2):
        for side in range(setup.sides):
            states = States.undealt(setup, 1, np.array([seed]))
            states.deal(states.all_rows)
            played, earned = game_from_states(states), 0
            while not played.is_over:
                mover = agent if played.to_move % setup.sides == side else opponent
                earned += played.step(mover.choose(played.view()))[side]
            expected.append(earned)
    options.pop("episode", None)
    result = agents.evaluate(name, [agent, opponent], matches=2 * setup.sides, seed=5, **options)[0]
    assert (result.n, result.mean_points) == (len(expected), pytest.approx(np.mean(expected)))


@pytest.mark.exhaustive_beyond("gin")
@pytest.mark.parametrize("name", [*ONE_DECK, "kalooki51"])
def test_endless_hands_are_reported_as_stalls_and_count_half(name):
    result, _ = agents.evaluate(name, [Staller(), Staller()], hands=4, max_turns=20)
    assert (result.stall_rate, result.end_reasons["max_turns"]) == (1, 1)
    assert (result.win_rate, result.mean_points) == (0.5, 0)


def test_endless_matches_are_reported_as_truncated():
    result, _ = agents.evaluate("gin", [Staller(), Staller()], matches=4, max_turns=2, max_hands=3)
    assert (result.truncated_rate, result.hands, result.win_rate) == (1, 12, 0.5)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["greedy"], {}, "two agents or more"),
        (["greedy", "random"], {"hands": 2, "matches": 2}, "not both"),
        (["greedy", "random"], {"hands": 0}, "hands must be"),
        (["greedy", "random"], {"reward": "win"}, "counts points"),
        (["greedy", 3], {}, "not an agent"),
    ],
)
def test_bad_arguments(names, options, message):
    with pytest.raises(InvalidInput, match=message):
        agents.evaluate("gin", names, **options)
