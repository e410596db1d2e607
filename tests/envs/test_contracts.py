"""What other libraries expect of an environment, held against their own plain wrappers."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import agents
import rummy_env
from rummy_env import Batch, Game, InvalidInput, RummyEnv, RummyVectorEnv
from tests.core.test_interruptions import last_legal, plain

ID, SHORT = "rummy_env/Rummy-v0", {"max_turns": 4}


def set_entries(info, row):
    """What a vector env's info says of one game."""
    return {
        key: set_entries(value, row) if isinstance(value, dict) else plain(value[row])
        for key, value in info.items()
        if not key.startswith("_") and info[f"_{key}"][row]
    }


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("limit", [None, 3])
def test_with_a_list_of_seeds_the_vector_env_is_gymnasiums_own(mode, limit):
    options = SHORT | {"max_episode_steps": limit, "episode": "match", "max_hands": 2}
    ours = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **options)
    sync = gymnasium.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **options)
    marks = np.array([True, False, True])
    assert plain(ours.reset(seed=[5, 6, 5])) == plain(sync.reset(seed=[5, 6, 5]))
    for number in range(30):
        if number == 14:
            both = [
                env.reset(seed=[8, 9, None], options={"reset_mask": marks}) for env in (ours, sync)
            ]
            assert plain(both[0][0]) == plain(both[1][0])
        assert plain(ours.call("action_masks")) == plain(sync.call("action_masks"))
        actions = last_legal(ours.action_masks())
        (*found, info), (*expected, theirs) = ours.step(actions), sync.step(actions)
        assert plain(found) == plain(expected)
        for row in range(3):
            assert set_entries(theirs, row).items() <= set_entries(info, row).items()
    ours.set_attr("label", ["a", "b", "c"])
    assert ours.get_attr("label") == ("a", "b", "c")
    with pytest.raises(InvalidInput, match="one value for each of 3 games"):
        ours.reset(seed=[1, 2])


def test_a_seed_with_a_mask_leaves_the_other_games_deals():
    def later_hands(seed, kind):
        door, marks = kind("gin", 2), np.array([True, False])
        door.reset(seed=0)
        if kind is Batch:
            door.reset(seed, where=marks)
            door.reset()
        else:
            door.reset(seed=seed, options={"reset_mask": marks})
            door.reset()
        games = map(door.game, range(2)) if kind is Batch else door.get_attr("game")
        return [game.hand(0) + game.hand(1) for game in games]

    for kind in (Batch, RummyVectorEnv):
        (marked, other), (again, same) = later_hands(1, kind), later_hands(2, kind)
        assert marked != again and len(set(other) & set(same)) >= 18  # The opponent has moved.


@pytest.mark.parametrize("make", [lambda: RummyEnv("gin"), lambda: RummyVectorEnv("gin", 2)])
def test_np_random_governs_the_deals(make):
    env = make()
    first = plain(env.reset())
    assert plain(make().reset(seed=env.np_random_seed)) == first != plain(env.reset())
    env.np_random = np.random.default_rng(7)
    assert plain(env.reset()) == plain(make().reset(seed=7)) != plain(env.reset())
    state, later = env.np_random.bit_generator.state, plain(env.reset())
    env.np_random.bit_generator.state = state
    assert plain(env.reset()) == later


def test_a_seed_given_with_a_position_governs_the_later_deals():
    env, position = rummy_env.raw_env("gin"), Game("gin", seed=0)

    def next_deal(seed):
        env.reset(seed=seed, options={"game": position})
        assert env.game.hand(0) == position.hand(0)
        env.reset()
        return env.game.hand(0)

    assert next_deal(1) == Game("gin", seed=1).hand(0) != next_deal(2)
    assert len({tuple(next_deal(None)) for _ in range(3)}) == 3


@pytest.mark.parametrize("kind", [RummyEnv, RummyVectorEnv])
def test_an_env_that_cannot_start_from_a_position_says_so(kind):
    with pytest.raises(InvalidInput, match="is for the PettingZoo env"):
        kind("gin").reset(options={"game": Game("gin", seed=0)})


@pytest.mark.parametrize("players", [2, 3])
def test_every_reward_of_a_match_comes_with_its_reason_once(players):
    env = rummy_env.env("rummy", episode="match", players=players, num_deals=5)
    greedy, told = agents.load("greedy", "rummy", seed=0), dict.fromkeys(env.possible_agents, 0)
    env.reset(seed=0)
    for agent in env.agent_iter():
        _, reward, terminated, _, info = env.last()
        assert "end_reason" in info or not reward
        told[agent] += "end_reason" in info
        env.step(None if terminated else greedy.choose(env.unwrapped.game.view()))
    assert set(told.values()) == {5} and env.metadata["render_fps"]


def test_full_info_has_the_same_keys_at_every_step():
    aec = rummy_env.env("rummy", full_info=True, illegal="forfeit", **SHORT)
    single, infos = RummyEnv("rummy", full_info=True, illegal="forfeit", **SHORT), []
    for legal_moves in (1, 100):
        aec.reset(seed=0)
        for number, _ in enumerate(aec.agent_iter()):
            seen, _, terminated, _, info = aec.last()
            assert info.keys() == {"end_reason", "illegal", "error"} and None not in info.values()
            action = last_legal(seen["action_mask"]) if number < legal_moves else -1
            aec.step(None if terminated else action)
        infos.append(single.reset(seed=0)[1])
        while (mask := single.action_masks()).any():
            infos.append(single.step(last_legal(mask) if legal_moves > 1 else -1)[4])
    assert len({tuple(info) for info in infos}) == 1
    assert {info["end_reason"] for info in infos} == {"", "forfeit", "max_turns"}
    assert "end_reason" not in RummyEnv("rummy").reset()[1]


def test_the_sb3_env_gives_what_a_dummy_vec_env_of_monitors_does():
    options = SHORT | {"episode": "match", "max_hands": 2}
    ours = agents.RummyVecEnv("rummy", **options)
    theirs = DummyVecEnv([lambda: Monitor(RummyEnv("rummy", **options))])
    assert ours.seed(3) == theirs.seed(3)
    assert plain(ours.reset()) == plain(theirs.reset())
    for _ in range(20):
        assert plain(ours.reset_infos) == plain(theirs.reset_infos)
        actions = last_legal(np.stack(ours.env_method("action_masks")))
        (*found, (info,)), (*expected, (monitored,)) = ours.step(actions), theirs.step(actions)
        assert plain(found) == plain(expected)
        assert plain(monitored).items() <= plain(info).items()
        assert info.get("episode", {}).keys() == monitored.get("episode", {}).keys()
    for method in ("get_episode_rewards", "get_episode_lengths", "get_total_steps"):
        assert ours.env_method(method) == theirs.env_method(method) != [[]]
    assert ours.env_is_wrapped(Monitor) == [True] and not ours.has_attr("no_such_thing")


def test_evaluate_policy_reports_points_under_vec_normalize():
    class LastLegal:
        def predict(self, observations, action_masks, **_):
            return last_legal(action_masks), None

    def mean_points(wrap):
        env = agents.RummyVecEnv("gin", 4, seed=0, opponent=agents.load("greedy", "gin"))
        return evaluate_policy(LastLegal(), wrap(env), n_eval_episodes=12)[0]

    assert mean_points(VecNormalize) == mean_points(lambda env: env) < -20


def test_the_rasteriser_is_needed_only_for_a_picture():
    program = """
import sys
sys.modules["resvg_py"] = None
import gymnasium
env = gymnasium.make("rummy_env:rummy_env/Gin-v0", render_mode="rgb_array")
env.reset()
print("playing")
env.render()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "playing\n" and "the extra [play]" in done.stderr
