import numpy as np
import pytest
import torch
from gymnasium import spaces

from agents._ppo.inputs import Architecture
from agents._ppo.network import Blueprint, Network
from agents._ppo.policy import RummyPolicy
from rummy_env import GAMES, Batch, Game


def random_policy(setup, kind="cards"):
    torch.manual_seed(0)
    blueprint = Blueprint(setup, Architecture(kind, "features", True, 16, 32))
    rows = spaces.Box(0, 52, (blueprint.inputs.size,))
    actions = spaces.Discrete(len(setup.actions))
    policy = RummyPolicy(rows, actions, lambda _: 1e-3, blueprint=blueprint)
    for parameter in policy.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return blueprint, policy


def midgame(game):
    batch = Batch(game, 300, seed=0, episode="match")
    batch.reset()
    for _ in range(150):
        step = batch.step(batch.random_actions())
    return batch.setup, step


@pytest.mark.parametrize("kind", ["cards", "mlp"])
@pytest.mark.parametrize("game", GAMES)
@torch.no_grad()
def test_numpy_agrees_with_torch(game, kind):
    setup, step = midgame(game)
    blueprint, policy = random_policy(setup, kind)
    logits, values = Network(blueprint, policy.network.weights())(step.observation)
    expected = policy.network(torch.tensor(blueprint.inputs.pack(step.observation)))
    np.testing.assert_allclose(logits, expected[0], atol=1e-4)
    np.testing.assert_allclose(values, expected[1][:, 0], atol=1e-4)


@pytest.mark.parametrize("game", GAMES)
@torch.no_grad()
def test_the_policys_four_doors_agree(game):
    setup, step = midgame(game)
    blueprint, policy = random_policy(setup)
    rows, masks = torch.tensor(blueprint.inputs.pack(step.observation)), step.action_mask
    actions, values, log_probs = policy(rows, action_masks=masks)
    assert masks[np.arange(len(masks)), actions].all()
    distribution = policy.get_distribution(rows, masks)
    torch.testing.assert_close(
        policy.evaluate_actions(rows, actions, masks), (values, log_probs, distribution.entropy())
    )
    torch.testing.assert_close(distribution.log_prob(actions), log_probs)
    torch.testing.assert_close(policy.predict_values(rows), values)


@torch.no_grad()
def test_actions_are_sampled_as_often_as_the_policy_says():
    setup, step = midgame("gin")
    blueprint, policy = random_policy(setup)
    row = step.action_mask.sum(axis=1).argmax()
    rows = torch.tensor(blueprint.inputs.pack(step.observation[[row] * 20_000]))
    masks = step.action_mask[[row] * 20_000]
    actions, _, _ = policy(rows, action_masks=masks)
    expected = policy.get_distribution(rows[:1], masks[:1]).distribution.probs[0]
    shares = np.bincount(actions, minlength=len(expected)) / len(actions)
    np.testing.assert_allclose(shares, expected, atol=0.012)


def test_renaming_the_suits_renames_the_logits():
    def logits_by_name(rename):
        hands = ["4h 5h 9c 9d Js Qs 2c 7d Kh As", "Ad 3d 5d 8d Jd Kd 2s 4s 6s 8s"]
        game = Game.from_position(
            "gin", hands=[rename(h) for h in hands], discard=rename("Tc"), stock=rename("6h")
        )
        game.play("draw stock")
        blueprint, policy = random_policy(game.setup)
        logits, _ = Network(blueprint, policy.network.weights())(game.view().observation[None])
        return {rename(game.action_name(a)[-2:]): logits[0, a] for a in game.legal_actions()}

    swapped = logits_by_name(lambda cards: cards.translate(str.maketrans("cdhs", "hscd")))
    assert swapped == pytest.approx(logits_by_name(str), abs=1e-4)
    assert len(set(swapped.values())) > 8
