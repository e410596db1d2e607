"""The public rollout must agree with the same games played one at a time."""

import itertools
from collections import defaultdict

import numpy as np
import pytest

import agents
from rummy_env import GAMES, Event, IllegalMove, InvalidInput
from rummy_env.core.game import game_from_states
from tests.support.hidden import view_bytes
from tests.support.sweeps import quick_for


@pytest.mark.parametrize("name", quick_for(["gin"], GAMES))
def test_each_seat_has_its_own_decisions_in_order_and_its_own_return(name):
    games = agents.SelfPlay(name, 3, seed=0, max_turns=12, episode="match")
    greedy, twins, expected = agents.load("greedy", name, seed=0), {}, {}
    lines = defaultdict(list)

    class Refereed(agents.Agent):
        def act(self, views):
            actions = greedy.act(views)
            for row, action in enumerate(actions.tolist()):
                if row not in twins or twins[row].is_over:
                    twins[row] = game_from_states(games._games.states.take([row]))
                twin = twins[row]
                lines[row, twin.to_move].append((view_bytes(twin.view()), action))
                hands, rewards = twin.view().hands_played, twin.step(action)
                for seat in range(len(rewards) * (twin.view().hands_played > hands)):
                    if line := tuple(lines.pop((row, seat), ())):
                        expected[line] = [pytest.approx(rewards[seat])] * len(line)
            return actions

    found = {}
    for _ in range(4):
        rollout = games.rollout(Refereed(), steps=20)
        assert len(rollout) >= 60 and rollout.is_last[-1]
        for rows in np.split(np.arange(len(rollout)), np.flatnonzero(rollout.is_last)[:-1] + 1):
            line = zip(map(view_bytes, rollout.views[rows]), rollout.actions[rows], strict=True)
            found[tuple(line)] = rollout.returns[rows].tolist()
    assert found == expected and len(found) > 6


def test_against_an_opponent_it_keeps_one_side_and_the_history_asked_for():
    class Historian(agents.Agent):
        history = 5

        def act(self, views):
            seen.update(history.tobytes() for history in views.history)
            return views.action_mask.argmax(axis=1)

    seen, games = set(), agents.SelfPlay("gin", 64, opponent="expert", seed=0)
    for _ in range(2):
        rollout = games.rollout(Historian())
        assert {history.tobytes() for history in rollout.views.history} <= seen
        assert rollout.returns.mean() < -20 and set(rollout.views.seat) == {0, 1}
    Historian.history = 6
    with pytest.raises(InvalidInput, match="history=6"):
        games.rollout(Historian())


def test_a_seed_repeats_and_an_illegal_move_loses_nothing():
    class Cheat(agents.Agent):
        def act(self, views):
            return views.action_mask.argmin(axis=1)

    first, second = (agents.SelfPlay("gin", 8, seed=3) for _ in range(2))
    with pytest.raises(IllegalMove, match="the agent broke the rules"):
        second.rollout(Cheat())
    rollouts = [games.rollout(agents.load("random", "gin", seed=0)) for games in (first, second)]
    assert np.array_equal(rollouts[0].views.observation, rollouts[1].views.observation)


def test_after_its_opponent_fails_it_begins_again():
    calls, greedy = itertools.count(), agents.load("greedy", "gin", seed=0)
    games = agents.SelfPlay(
        "gin", 4, opponent=lambda view: greedy.choose(view) + 0 // (next(calls) - 9)
    )
    with pytest.raises(ZeroDivisionError):
        games.rollout(greedy)
    rollout = games.rollout(greedy)
    starts = np.append(0, np.flatnonzero(rollout.is_last)[:-1] + 1)
    assert len(set(rollout.views.key[starts])) == len(starts) == len(set(rollout.views.key))
    assert all(view.turn <= 1 for view in rollout.views[starts])


@pytest.mark.parametrize("opponent", [None, "greedy"])
def test_the_hidden_cards_are_the_other_seats_at_each_decision(opponent):
    games = agents.SelfPlay("rummy", 4, players=3, seed=0, opponent=opponent, hidden=True)
    greedy = agents.load("greedy", "rummy", seed=0)

    class Peeking(agents.Agent):
        def act(self, views):
            twins = [game_from_states(games._games.states.take([row])) for row in range(4)]
            hands = [[twin.hand((twin.to_move + n) % 3) for n in (1, 2)] for twin in twins]
            held = [[np.isin(Event.CARDS, hand) for hand in both] for both in hands]
            return greedy.act(views), {"held": held}

    for _ in range(2):
        rollout = games.rollout(Peeking())
        assert rollout.hidden.dtype == np.int8 and (rollout.hidden == rollout.extras["held"]).all()
    assert agents.SelfPlay("rummy", 4, seed=0).rollout(greedy).hidden is None
