import pickle
import random
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import agents
from agents.players.adapters import sb3
from rummy_env import Game, InvalidInput
from tests.release.add_samples import SAMPLES
from tests.support.runs import views_after


def trained(observation):
    env = gymnasium.make("rummy_env/Gin-v0", observation=observation)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=lambda left: 1e-3 * left,
        n_steps=16,
        n_epochs=1,
        batch_size=16,
        seed=3,
    )
    return model.learn(16)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("sb3") / "Model.zip"
    trained("features").save(path)
    return path


def test_its_opinions_are_what_the_model_learns_from(saved):
    views, policy = views_after(5, count=32, observation="features"), MaskablePPO.load(saved).policy
    opinion = agents.load(f"sb3:{saved}", "gin").opinion(views)
    probabilities, values = opinion.probabilities, opinion.values
    actions = views.action_mask.argmax(axis=1)
    with torch.no_grad():
        expected, logarithms, _ = policy.evaluate_actions(
            *map(torch.tensor, (views.observation, actions, views.action_mask.astype(bool)))
        )
    assert values == pytest.approx(expected.numpy().ravel())
    assert probabilities[np.arange(len(views)), actions] == pytest.approx(logarithms.exp().numpy())
    assert not probabilities[views.action_mask == 0].any()


def test_it_samples_legal_actions_by_its_seed_at_any_temperature(saved):
    views, name = (
        views_after(5, count=32, observation="features"),
        f"sb3:{saved}:temperature=1000000",
    )
    agent, legal = agents.load(name, "gin", seed=1), views.action_mask
    assert agent.name == name
    uniform = legal / legal.sum(axis=1, keepdims=True)
    assert agent.action_probabilities(views) == pytest.approx(uniform, rel=1e-4, abs=0)
    actions = agent.act(views).tolist()
    assert actions == agent.with_seed(1).act(views).tolist() != agent.act(views).tolist()


@pytest.mark.parametrize(
    ("own", "other"), [("features", "planes"), ("planes", "cards"), ("cards", "features")]
)
def test_it_plays_as_the_model_does_whichever_observation_the_game_has(tmp_path, own, other):
    model, views = trained(own), views_after(5, count=32, observation=own)
    model.save(tmp_path / "model")
    expected, _ = model.predict(
        views.observation, action_masks=views.action_mask.astype(bool), deterministic=True
    )
    assert len(set(expected)) > 2
    agent = agents.load(f"sb3:{tmp_path / 'model'}", "gin")
    (tmp_path / "model.zip").unlink()
    for player in (agent, pickle.loads(pickle.dumps(agent))):
        np.testing.assert_array_equal(
            player.act(views_after(5, count=32, observation=other)), expected
        )


def test_loading_leaves_the_global_generators_alone(saved):
    def draws(between):
        random.seed(11), np.random.seed(11), torch.manual_seed(11)
        between()
        return random.random(), np.random.random(), torch.rand(1).item()

    sb3._policy.cache_clear()
    assert draws(lambda: agents.load(f"sb3:{saved}", "gin")) == draws(lambda: None)


def test_it_plays_a_tournament(saved, rummy):
    status, output, _ = rummy("evaluate", f"SB3:{saved}", "greedy", "--hands", 4)
    assert status == 0
    assert "Model.zip" in output


def test_a_bare_zip_is_refused_with_the_reason_and_never_loaded(saved, rummy, monkeypatch):
    monkeypatch.setattr(sb3, "_policy", lambda content: pytest.fail("the zip was loaded"))
    status, _, errors = rummy("evaluate", saved, "greedy")
    assert status == 2
    assert "can run any code" in errors
    assert f"sb3:{saved}" in errors


def test_another_game_is_refused_before_play(saved):
    with pytest.raises(InvalidInput, match="plays gin, not rummy"):
        agents.load(f"sb3:{saved}", "rummy")
    with pytest.raises(InvalidInput, match=r"but rummy for 2 has \d+ features"):
        agents.load(f"sb3:{SAMPLES}/card-policy.zip", "rummy", players=2)  # It records no game.


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("", "name the model's file"),
        ("absent.zip", "cannot read"),
        ("cut.zip", "not a whole zip"),
        ("other.zip", "not a valid MaskablePPO model"),
        ("unmasked.zip", "MaskableActorCriticPolicy"),
    ],
)
def test_a_wrong_file_is_one_line(saved, tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.zip").write_bytes(saved.read_bytes()[:1000])
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("notes.txt", "no model")
    PPO("MlpPolicy", gymnasium.make("rummy_env/Gin-v0")).save("unmasked.zip")
    with pytest.raises(InvalidInput, match=message) as error:
        agents.load(f"sb3:{name}", "gin")
    assert "\n" not in str(error.value)


def test_a_zip_records_its_rules_and_is_checked_like_a_checkpoint(saved, tmp_path):
    games = agents.RummyVecEnv("gin", observation="cards")
    MaskablePPO(agents.CardPolicy, games).save(tmp_path / "cards.zip")
    views = [Game("gin", seed=0, preset="oklahoma").view()]
    for name in (f"sb3:{saved}", f"sb3:{tmp_path}/cards.zip"):
        with pytest.raises(InvalidInput, match="trained on preset standard with knock_limit=10"):
            agents.load(name, "gin", preset="oklahoma")
        with pytest.raises(InvalidInput, match="allow others with --other-rules"):
            agents.load(name, "gin").act(views)
        assert agents.load(name, "gin", other_rules=True).act(views)[0] in views[0].legal_actions()


def test_one_that_was_trained_on_hands_is_not_shown_a_score(saved):
    hands = ["4h 5h 9c 9d Js Qs 2c 7d Kh As", "Ad 3d 5d 8d Jd Kd 2s 4s 6s 8s"]
    position = {"episode": "match", "hands": hands, "discard": "Tc"}
    views = [Game.from_position("gin", totals=t, **position).view() for t in ([0, 0], [90, 15])]
    level, ahead = (agents.load(f"sb3:{saved}", "gin").opinion([view]).values for view in views)
    assert level == ahead and (views[0].observation != views[1].observation).any()


def test_one_that_read_normalized_observations_is_refused(tmp_path):
    for norm_obs in (True, False):
        games = VecNormalize(agents.RummyVecEnv("gin", 4, seed=0), norm_obs=norm_obs)
        model = MaskablePPO("MlpPolicy", games, n_steps=4, batch_size=16, n_epochs=1, seed=0)
        model.learn(16).save(tmp_path / f"{norm_obs}.zip")
    with pytest.raises(InvalidInput, match="normalized observations, as from VecNormalize"):
        agents.load(f"sb3:{tmp_path}/True.zip", "gin")
    assert (
        len(
            agents.load(f"sb3:{tmp_path}/False.zip", "gin").act(
                views_after(5, count=32, observation="features")
            )
        )
        == 32
    )
