"""Any agent object can be a training opponent."""

import cloudpickle
import numpy as np
import pytest

import agents
from agents.training.config.settings import Config, read_config
from agents.training.ppo.components import Components
from rummy_env import InvalidInput
from tests.support.runs import BRIEF, SHORT, evaluations, last, same_weights, train


class Counting:
    def __init__(self):
        self.moves = 0

    def act(self, views):
        self.moves += len(views)
        return views.action_mask.argmax(axis=1)


def global_random(view):
    return np.random.choice(view.legal_actions())


def test_objects_in_a_mix_play_and_are_needed_again_to_resume(tmp_path):
    one, other, out = Counting(), Counting(), tmp_path / "run"
    mix = {"self": 1, one: 1, other: 1, agents.mixture({"expert": 1, "patient": 1}, "gin"): 1}
    train(out, opponent="self", mix=mix)
    labels = ["<Counting>", "<Counting (2)>", "<mixture of expert (50%), patient (50%)>"]
    assert list(read_config(out).mix) == ["self", *labels] and min(one.moves, other.moves) > 50
    assert set(labels) < set(evaluations(out)[-1]["against"])
    assert {name for name, _ in last(out).met_in_training} == {"expert", "patient"}
    for given in ({}, {"mix": {one: 1}}, {"mix": dict.fromkeys(labels, 1)}):
        with pytest.raises(InvalidInput, match=r"<Counting.* stands for a Python object.* mix"):
            agents.train(out=out, resume=True, steps=512, **given)
    agents.train(out=out, resume=True, steps=512, mix=mix)
    assert last(out).progress["steps"] == 512


def test_an_object_follows_the_seed_and_must_not_change(tmp_path):
    def mixed(weight):
        return agents.mixture({global_random: weight, "greedy": 1000}, "gin")

    first, second = (train(tmp_path / name, opponent=mixed(1000)) for name in "ab")
    assert same_weights(first, second)
    with pytest.raises(InvalidInput, match=r"the opponent <mixture .* has changed"):
        agents.train(out=first, resume=True, steps=512, opponent=mixed(1001))
    with pytest.raises(InvalidInput, match=r"has opponent <mixture .*, not <Counting>"):
        agents.train(out=first, resume=True, steps=512, opponent=Counting)


@pytest.mark.exhaustive
def test_a_sweep_varies_objects_and_resumes(tmp_path):
    terms = {"vary": {"opponent": [Counting, "random"]}, "rules": SHORT, **BRIEF}
    runs = agents.sweep(tmp_path, [0], **terms)
    assert list(runs) == ["opponent=Counting", "opponent=random"]
    assert agents.sweep(tmp_path, [0], resume=True, **terms) == runs


def test_the_code_that_workers_are_sent_has_the_objects():
    settings = {"opponent": "self", "mix": {"greedy": 1, Counting(): 1}}
    config = Config.of(settings)
    sent = cloudpickle.loads(cloudpickle.dumps(Components(config, settings).code))
    assert isinstance(Components(config, sent).opponents["<Counting>"], Counting)
