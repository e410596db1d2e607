import functools

import numpy as np
import pytest
import torch

from agents.players.network.architecture import Architecture, Blueprint
from agents.players.network.checkpoint import Checkpoint
from agents.players.network.forward import CompiledNetwork
from agents.players.network.modules import weights_of
from agents.players.network.preprocessing import ObservationPreprocessor
from agents.training.ppo.collector import sample_actions
from agents.training.ppo.networks import BUILTIN_NETWORKS
from agents.training.run.initial import adapt_weights
from rummy_env import GAMES, Game, Setup, Views
from rummy_env.lowlevel import layout_of, with_options
from tests.support.games import short_match
from tests.support.runs import views_after
from tests.support.sweeps import quick_for


def random_network(setup, architecture):
    torch.manual_seed(0)
    widths = architecture.card_width, architecture.trunk_width
    network = BUILTIN_NETWORKS[architecture.policy](setup, *widths)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return network


def run_compiled(setup, architecture, weights, views):
    network = CompiledNetwork(Blueprint(setup, architecture))
    network.load_weights(weights)
    return network(ObservationPreprocessor(setup)(views))


@functools.cache
def midgame(game):
    views = views_after(100, game, 100, max_turns=30, **short_match(game))
    assert any(view.hands_played for view in views)
    return views


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize(("policy", "kind"), [("cards", "cards"), ("mlp", "features")])
@pytest.mark.parametrize("game", quick_for(["gin"], ["gin", "canasta"]))
@torch.no_grad()
def test_the_compiled_network_agrees_with_torch(game, policy, kind, episode):
    views = midgame(game)
    setup = with_options(views.setup, observation=kind, episode=episode)
    masks = torch.tensor(views.action_mask).bool()
    for widths in [(16, 32), *([(2, 1), (43, 109), (64, 128)] if game == "gin" else [])]:
        network = random_network(setup, architecture := Architecture(policy, *widths))
        logits, values = run_compiled(setup, architecture, weights_of(network), views)
        theirs, expected, _ = network.double()(torch.tensor(views.encode(kind)).double(), masks)
        log_policy = theirs.masked_fill(~masks, -torch.inf).log_softmax(1)
        assert (np.isfinite(logits) == masks.numpy()).all()
        ours = torch.tensor(logits).log_softmax(1)
        np.testing.assert_allclose(ours[masks], log_policy[masks], atol=1e-3)
        np.testing.assert_allclose(values, expected, atol=1e-3)


def test_actions_are_sampled_as_often_as_the_logits_say():
    probabilities = np.array([0, 0.5, 0, 0.2, 0.3, 0])
    with np.errstate(divide="ignore"):
        logits = np.tile(np.log(probabilities) + 90, (20_000, 1)).astype(np.float32)
    actions, log_probs = sample_actions(logits, np.random.default_rng(0))
    np.testing.assert_allclose(
        np.bincount(actions, minlength=6) / 20_000, probabilities, atol=0.012
    )
    np.testing.assert_allclose(np.exp(log_probs), probabilities[actions], atol=1e-4)


@pytest.mark.parametrize("policy", ["cards", "mlp"])
def test_weights_from_single_hands_play_the_same_once_they_may_see_a_match(policy):
    views, architecture = midgame("gin"), Architecture(policy, 16, 32)
    matches = with_options(views.setup, observation="cards")
    hands = with_options(matches, episode="hand")
    weights = weights_of(random_network(hands, architecture))
    adapted = adapt_weights(Checkpoint(hands, architecture, weights), architecture, matches)
    expected = run_compiled(hands, architecture, weights, views)
    found = run_compiled(matches, architecture, adapted, views)
    np.testing.assert_allclose(np.column_stack(found), np.column_stack(expected), atol=1e-5)


def test_renaming_the_suits_renames_the_logits():
    def logits_by_name(rename):
        hands = ["4h 5h 9c 9d Js Qs 2c 7d Kh As", "Ad 3d 5d 8d Jd Kd 2s 4s 6s 8s"]
        game = Game.from_position(
            "gin", hands=[rename(h) for h in hands], discard=rename("Tc"), stock=rename("6h")
        )
        game.play("draw stock")
        setup, architecture = Setup("gin", observation="cards"), Architecture("cards", 16, 32)
        weights = weights_of(random_network(setup, architecture))
        logits, _ = run_compiled(setup, architecture, weights, Views.of([game.view()]))
        return {rename(game.action_name(a)[-2:]): logits[0, a] for a in game.legal_actions()}

    swapped = logits_by_name(lambda cards: cards.translate(str.maketrans("cdhs", "hscd")))
    assert swapped == pytest.approx(logits_by_name(str), abs=1e-4)
    assert len(set(swapped.values())) > 8


@pytest.mark.parametrize("kind", ["features", "planes", "cards", "any_table", "any_rules"])
@pytest.mark.parametrize("game", quick_for(["gin"], GAMES))
def test_a_network_for_single_hands_is_shown_all_but_the_match(game, kind):
    views = midgame(game)
    setup = with_options(views.setup, observation=kind, episode="hand")
    shown, whole = ObservationPreprocessor(setup)(views)["observation"], views.encode(kind)
    single_hand, layout = (
        views_after(0, count=1, game=game, **setup.options).observation,
        layout_of(setup, kind),
    )
    assert whole[:, layout.slices["hands_played"]].any()
    for block in layout.blocks:
        part = layout.slices[block.name]
        assert (shown[:, part] == (single_hand if block.about_match else whole)[:, part]).all()
