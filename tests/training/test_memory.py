"""Agents that remember, in training, in `SelfPlay` and in the single-agent environments."""

import numpy as np
import pytest
import torch

import agents
import rummy_env
from rummy_env import IllegalMove, InvalidInput
from tests.support.remembering import BatchDiary, Diary, registered

MINI = {"preset": "mini", "seed": 0}


@pytest.mark.parametrize("kind", [Diary, BatchDiary])
@pytest.mark.parametrize("episode", ["hand", "match"])
def test_self_play_tells_the_agent_and_the_opponent_of_every_episode(kind, episode):
    agent, opponent = kind(), registered(kind, instances := [])
    with agents.SelfPlay(
        "gin", 4, opponent=opponent, episode=episode, max_hands=2, **MINI
    ) as games:
        for _ in range(2):
            games.rollout(agent, steps=8)
        assert len(agent.last) > 4 and not set(agent.last) & set(instances[-1].last)
    agent.check()
    instances[-1].check(len(agent.last))
    assert instances[-1].closed == 1


def test_self_play_tells_an_agent_of_both_its_seats():
    agent = BatchDiary()
    rollout = agents.SelfPlay("gin", 4, **MINI).rollout(agent, steps=8)
    agent.check(is_finished=False)
    for key, earned in zip(rollout.views.key, rollout.returns, strict=True):
        last = agent.last[key]
        assert earned == last.points[last.seat] - last.points[1 - last.seat]


class Counting:
    """Its state is the number of its decisions so far in the episode."""

    def __init__(self):
        self.counts, self.buffer = {}, np.zeros(4, np.int64)

    def count(self, key):
        self.counts[key] = self.counts.get(key, -1) + 1
        return self.counts[key]


class CountingBatches(Counting):
    def act(self, views):
        self.buffer[: len(views)] = [self.count(key) for key in views.key]
        seen = torch.tensor(views.observation, requires_grad=True)
        return views.action_mask.argmax(1), {"state": self.buffer[: len(views)], "seen": seen}


class CountingViews(Counting):
    def choose(self, view):
        extras = {"state": self.count(view.key), "seen": torch.tensor(view.observation)}
        return view.legal_actions()[0], extras


@pytest.mark.parametrize("kind", [CountingBatches, CountingViews])
@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_rollout_keeps_the_extras_beside_their_decisions(kind, is_loaded):
    games, agent = (
        agents.SelfPlay("gin", 4, **MINI),
        agents.load(kind, "gin") if is_loaded else kind(),
    )
    for _ in range(3):
        rollout = games.rollout(agent, steps=3)
        lengths = np.diff(np.flatnonzero(rollout.is_last), prepend=-1)
        assert rollout.extras["state"].tolist() == [step for n in lengths for step in range(n)]
        assert (rollout.extras["seen"] == rollout.views.observation).all()


@pytest.mark.parametrize("kind", [CountingBatches, CountingViews])
@pytest.mark.parametrize("terms", [{}, {"strict": True}, {"move_seconds": 60}])
def test_a_tournament_ignores_the_extras(kind, terms):
    entrants = [kind, lambda view: view.legal_actions()[0]]
    result, _ = agents.evaluate("gin", entrants, hands=8, **MINI, **terms)
    assert (result.forfeits, result.mean_points) == (0, 0)


@pytest.mark.parametrize(
    ("extras", "error", "message"),
    [
        ([{"value": [0.0]}], InvalidInput, "'value' needs a row for each of 4 views"),
        ([{"value": [[0], [], [], []]}], InvalidInput, "'value' is not an array"),
        ([{"value": np.zeros(4)}, {}], InvalidInput, "same names and shapes"),
        ([np.zeros(4)], IllegalMove, "return actions, {"),
    ],
)
def test_wrong_extras_are_refused(extras, error, message):
    class Wrong:
        def act(self, views):
            return views.action_mask.argmax(1), next(answers)

    answers = iter(extras)
    with pytest.raises(error, match=message):
        agents.SelfPlay("gin", 4, **MINI).rollout(Wrong())


@pytest.mark.exhaustive
def test_training_tells_its_opponent_and_its_teacher(tmp_path, tiny):
    opponent, teacher = BatchDiary(), BatchDiary()
    settings = {"opponent": opponent, "clone": teacher, "clone_steps": 512, "evaluations": 1}
    agents.train("gin", out=tmp_path / "run", steps=512, preset="mini", **settings, **tiny)
    opponent.check()
    teacher.check(is_finished=False)


def test_the_gymnasium_opponent_is_told_of_ends_forfeits_and_resets():
    opponent = Diary()
    env = rummy_env.RummyEnv("gin", opponent=opponent, illegal="forfeit")
    env.reset(seed=0)
    while not env.step(env.view().legal_actions()[0])[2]:
        pass
    opponent.check(1)
    env.reset()
    assert env.step(-1)[2]
    opponent.check(2)
    for seed in (None, None, 5):
        env.reset(seed=seed)
    opponent.check(4, is_finished=False)
    assert [view.is_truncated for view in opponent.last.values()] == [False, True, True, True]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_environments_opponent_is_told_of_each_episode_once(mode):
    opponent, ended = BatchDiary(), 0
    terms = {"autoreset_mode": mode, "max_episode_steps": 3, "preset": "mini"}
    env = rummy_env.RummyVectorEnv("gin", 4, opponent=opponent, **terms)
    env.reset(seed=[1, 2, 3, 4])
    for _ in range(24):
        _, _, terminated, truncated, _ = env.step(env.action_masks().argmax(1))
        ended += np.count_nonzero(terminated | truncated)
    opponent.check(is_finished=False)
    # An opponent may have ended a new episode that the learner has not yet stepped.
    assert ended <= len(opponent.last) <= ended + 4
    assert {view.is_truncated for view in opponent.last.values()} == {False, True}
