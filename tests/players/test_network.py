import functools

import numpy as np
import pytest
import torch

from agents.players.network.architecture import Blueprint
from agents.players.network.checkpoint import Checkpoint, adapted, setup_for
from agents.players.network.forward import Network
from agents.players.network.inputs import Architecture
from agents.players.network.modules import weights_of
from agents.training.ppo.buffer import sample
from agents.training.ppo.networks import CardNetwork, FlatNetwork, _Pooled
from rummy_env import GAMES, Batch, Game, Views


def random_network(setup, kind="cards", widths=(16, 32), sees_match=True):
    torch.manual_seed(0)
    architecture = Architecture(kind, "features", sees_match, *widths)
    network = {"cards": CardNetwork, "mlp": FlatNetwork}[kind](
        setup_for(setup, architecture), *widths
    )
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return Blueprint(setup, architecture), network


@functools.cache
def midgame(game):
    batch = Batch(game, 300, seed=0, episode="match")
    batch.reset()
    for _ in range(150):
        batch.step(batch.random_actions())
    return batch.setup, batch.views()


@pytest.mark.parametrize("kind", ["cards", "mlp"])
@pytest.mark.parametrize(
    ("game", "widths"),
    [
        *((game, (16, 32)) for game in GAMES),
        *(("rummy", w) for w in [(2, 1), (43, 109), (64, 128)]),
    ],
)
@torch.no_grad()
def test_the_compiled_network_agrees_with_torch(game, kind, widths):
    setup, views = midgame(game)
    blueprint, network = random_network(setup, kind, widths)
    logits, values = Network(blueprint, weights_of(network))(views)
    masks = torch.tensor(views.action_mask).bool()
    observation = torch.tensor(views.encode("cards" if kind == "cards" else "features"))
    theirs, expected, _ = network(observation, masks)
    log_policy = theirs.masked_fill(~masks, -torch.inf).log_softmax(1)
    assert (np.isfinite(logits) == masks.numpy()).all()
    ours = torch.tensor(logits).log_softmax(1)
    np.testing.assert_allclose(ours[masks], log_policy[masks], atol=1e-3)
    np.testing.assert_allclose(values, expected, atol=1e-3)


def test_pooling_has_torchs_own_gradients_with_ties_and_twice_over():
    torch.manual_seed(0)
    cards = torch.randint(3, (5, 7, 4)).double().requires_grad_()

    def gradients(pools):
        loss = sum((power * pool).pow(power).sum() for power, pool in enumerate(pools, start=2))
        (first,) = torch.autograd.grad(loss, cards, create_graph=True)
        return first, *torch.autograd.grad(first.square().sum(), cards)

    expected = gradients([cards.mean(0), cards.amax(0), cards[0]])
    torch.testing.assert_close(gradients(_Pooled.apply(cards)), expected)


def test_actions_are_sampled_as_often_as_the_logits_say():
    chances = np.array([0, 0.5, 0, 0.2, 0.3, 0])
    with np.errstate(divide="ignore"):
        logits = np.tile(np.log(chances) + 90, (20_000, 1)).astype(np.float32)
    actions, log_probs = sample(logits, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(actions, minlength=6) / 20_000, chances, atol=0.012)
    np.testing.assert_allclose(np.exp(log_probs), chances[actions], atol=1e-4)


@pytest.mark.parametrize("kind", ["cards", "mlp"])
def test_weights_from_single_hands_play_the_same_once_they_may_see_a_match(kind):
    setup, views = midgame("gin")
    blind, network = random_network(setup, kind, sees_match=False)
    seeing, _ = random_network(setup, kind)
    weights = weights_of(network)
    widened = adapted(Checkpoint(setup, blind.architecture, weights), seeing.architecture)
    assert any(view.hands_played for view in views)
    for ours, expected in zip(
        Network(seeing, widened)(views), Network(blind, weights)(views), strict=True
    ):
        np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_renaming_the_suits_renames_the_logits():
    def logits_by_name(rename):
        hands = ["4h 5h 9c 9d Js Qs 2c 7d Kh As", "Ad 3d 5d 8d Jd Kd 2s 4s 6s 8s"]
        game = Game.from_position(
            "gin", hands=[rename(h) for h in hands], discard=rename("Tc"), stock=rename("6h")
        )
        game.play("draw stock")
        blueprint, network = random_network(game.setup)
        logits, _ = Network(blueprint, weights_of(network))(Views.of([game.view()]))
        return {rename(game.action_name(a)[-2:]): logits[0, a] for a in game.legal_actions()}

    swapped = logits_by_name(lambda cards: cards.translate(str.maketrans("cdhs", "hscd")))
    assert swapped == pytest.approx(logits_by_name(str), abs=1e-4)
    assert len(set(swapped.values())) > 8
