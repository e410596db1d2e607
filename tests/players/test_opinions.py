import dataclasses
import pickle
import shutil

import numpy as np
import pytest
from scipy import special, stats

import agents
from agents.players.names import weights_folder
from agents.players.network import checkpoint
from rummy_env import Game, IllegalMove, InvalidInput
from tests.support.runs import views_after
from tests.support.sweeps import quick_for

RUN = weights_folder(1) / "gin-standard"


@pytest.mark.parametrize("game", quick_for(["gin"], ["gin", "canasta"]))
def test_an_opinion_is_a_policy_over_the_legal_actions_and_says_how_it_plays(game):
    views, ppo, hot = (
        views_after(5, game),
        *(agents.load(n, game) for n in ("ppo", "ppo:temperature=3")),
    )
    opinion, rows = ppo.opinion(views), np.arange(len(views))
    assert opinion.values.shape == (len(views),) and opinion.value_unit
    assert opinion.probabilities.sum(axis=1) == pytest.approx(1)
    assert not opinion.probabilities[views.action_mask == 0].any()
    assert (opinion.probabilities == hot.opinion(list(views)).probabilities).all()
    assert (ppo.act(views) == opinion.probabilities.argmax(axis=1)).all()
    assert (ppo.action_probabilities(views)[rows, ppo.act(views)] == 1).all()
    with np.errstate(divide="ignore"):
        tempered = special.softmax(np.log(opinion.probabilities) / 3, axis=1)
    assert hot.action_probabilities(views) == pytest.approx(tempered)
    assert views.action_mask[rows, hot.with_seed(0).act(views)].all()


@pytest.mark.parametrize("name", ["ppo:temperature=8", f"{RUN}:temperature=8"])
def test_it_samples_as_it_says(name):
    agent = agents.load(name, "gin", seed=0)
    view = max(views_after(5), key=lambda view: len(view.legal_actions()))
    (expected,), count = agent.action_probabilities([view]), 4000
    counts = np.bincount(agent.act([view] * count), minlength=len(expected))
    assert np.count_nonzero(counts) > 3
    assert stats.chisquare(counts[expected > 0], count * expected[expected > 0]).pvalue > 0.01


def test_among_equals_it_plays_the_first_unless_it_samples(tmp_path):
    saved, views = checkpoint.load(RUN), views_after(5)
    zeros = {name: np.zeros_like(array) for name, array in saved.arrays.items()}
    checkpoint.save(tmp_path / "flat", dataclasses.replace(saved, arrays=zeros))
    cold, warm = (agents.load(f"{tmp_path}/flat:temperature={t}", "gin") for t in (0, 1e-300))
    legal = views.action_mask
    assert (cold.action_probabilities(views) == np.eye(legal.shape[1])[legal.argmax(axis=1)]).all()
    assert (cold.act(views) == legal.argmax(axis=1)).all()
    assert warm.action_probabilities(views) == pytest.approx(legal / legal.sum(axis=1)[:, None])


def test_a_seed_repeats_and_a_copy_leaves_the_original_alone():
    views, agent = views_after(5, count=200), agents.load("ppo:temperature=5", "gin", seed=1)
    copies = [agent.with_seed(1), agent._branch(), pickle.loads(pickle.dumps(agent))]
    other, expected = agent.with_seed(2).act(views), [each.act(views).tolist() for each in copies]
    assert [agent.act(views).tolist()] * 3 == expected
    assert other.tolist() != expected[0] != agent.act(views).tolist()


def test_a_tournament_repeats_on_any_threads_and_tells_temperatures_apart():
    names = ["ppo:temperature=20,version=1", "ppo"]
    one, four = (agents.evaluate("gin", names, hands=40, workers=n) for n in (1, 4))
    assert one == four
    assert one[0].version == 1 and one[0].mean_points_ci[1] < 0
    with pytest.raises(InvalidInput, match="two different entrants are named 'mine'"):
        agents.tournament("gin", [("mine", "ppo"), ("mine", "ppo:temperature=1")])


@pytest.mark.parametrize(
    ("typed", "name", "temperature"),
    [
        ("PPO: Temperature = 1.0", "ppo:temperature=1", 1),
        ("ppo:temperature=0", "ppo", 0),
        ("ppo:temperature=.25,version=1", "ppo:version=1,temperature=0.25", 0.25),
        (f"{RUN}/best.json:temperature=2", f"{RUN}/best.json:temperature=2", 2),
    ],
)
def test_the_name_keeps_the_temperature(typed, name, temperature):
    agent = agents.load(typed, "gin")
    assert (agent.name, agent.temperature) == (name, temperature)


def test_a_folder_that_is_named_like_a_setting_is_still_a_folder(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run:temperature=1")
    assert agents.load(folder, "gin").temperature == 0
    assert agents.load(f"{folder}:temperature=2", "gin").temperature == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((f"ppo:temperature={t}", "temperature must be") for t in ("-1", "nan", "inf", "x", "")),
        (f"{RUN}:temperature=-1", "temperature must be"),
        (f"{RUN}:heat=1", "unknown network setting 'heat'; choose from temperature"),
        ("expert:temperature=1", "unknown expert setting"),
        ("nowhere:temperature=1", "no run folder or checkpoint"),
        ("model.zip:temperature=1", "holds pickles"),
    ],
)
def test_a_wrong_temperature_is_refused(name, cause):
    with pytest.raises(InvalidInput, match=cause):
        agents.load(name, "gin")


@pytest.mark.parametrize("method", ["opinion", "action_probabilities"])
def test_a_seat_that_is_not_to_move_is_refused(method):
    game, ask = Game("gin", seed=0), getattr(agents.load("ppo", "gin"), method)
    with pytest.raises(IllegalMove, match="not to move"):
        ask([game.view(), game.view(1 - game.to_move)])
    with pytest.raises(InvalidInput, match=r"give \[view\]"):
        ask(game.view())
