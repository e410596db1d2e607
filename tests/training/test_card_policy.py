"""Stock MaskablePPO can train our network."""

import base64
import copy
import json
import pickletools
import zipfile

import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO

import agents
from agents.training.ppo.policy import _default_setups, _infer_setup
from rummy_env import GAMES, Batch, InvalidInput, Setup


def spaces_of(setup):
    return spaces.Box(0, 1, (setup.observation_size,)), spaces.Discrete(len(setup.actions))


def test_the_spaces_alone_tell_the_layout():
    others = [Setup("rummy", observation="cards", hand_size=size) for size in (4, 13)]
    for setup in [*_default_setups(GAMES), *others]:
        found = _infer_setup(*spaces_of(setup))
        assert (found.actions, found.card_layout) == (setup.actions, setup.card_layout), setup
        assert list(found.layout) == list(setup.layout)
    with pytest.raises(InvalidInput, match='observation="cards"'):
        MaskablePPO(agents.CardPolicy, agents.RummyVecEnv("gin"))


def test_it_trains_and_resumes_and_its_zip_names_only_public_classes(tmp_path):
    games = agents.RummyVecEnv("gin", 8, observation="cards")
    kwargs = {"card_width": 16, "trunk_width": 8, "optimizer_class": agents.Soap}
    terms = {"n_steps": 16, "batch_size": 64, "n_epochs": 1}
    model = MaskablePPO(agents.CardPolicy, games, 5e-3, policy_kwargs=kwargs, seed=0, **terms)
    network = model.policy.network
    before = copy.deepcopy(network.state_dict())
    model.learn(256).save(tmp_path / "model.zip")
    assert not any(torch.equal(before[name], now) for name, now in network.named_parameters())
    setup = games.setup  # Single hands give no weight to the match score.
    totals = np.r_[setup.layout["totals"]] - setup.observation_size
    assert network.trunk_in.weight[:, totals].abs().max() < 1e-3
    data = json.loads(zipfile.ZipFile(tmp_path / "model.zip").read("data"))
    pickles = [each[":serialized:"] for each in data.values() if ":serialized:" in str(each)]
    words = {
        word
        for each in pickles
        for _, word, _ in pickletools.genops(base64.b64decode(each))
        if isinstance(word, str)
    }
    ours = {word for word in words if word.startswith(("agents", "rummy_env"))}
    assert ours == {"agents", "rummy_env"}  # The second is the attribute that records the rules.
    again = MaskablePPO.load(tmp_path / "model.zip", games).learn(1, reset_num_timesteps=False)
    assert {state["step"].item() for state in again.policy.optimizer.state.values()} == {3 * 2}


@torch.no_grad()
def test_its_four_methods_agree_under_other_rules():
    batch = Batch("rummy", 50, seed=0, observation="cards", hand_size=5, players=3)
    batch.reset()
    step = batch.step(batch.random_actions())
    policy = agents.CardPolicy(*spaces_of(batch.setup), lambda _: 1e-3)
    rows, masks = torch.tensor(step.observation), step.action_mask
    actions, values, log_probs = policy(rows, action_masks=masks)
    assert masks[np.arange(len(masks)), actions].all()
    distribution = policy.get_distribution(rows, masks)
    torch.testing.assert_close(
        policy.evaluate_actions(rows, actions, masks), (values, log_probs, distribution.entropy())
    )
    torch.testing.assert_close(distribution.log_prob(actions), log_probs)
    torch.testing.assert_close(policy.predict_values(rows), values)
