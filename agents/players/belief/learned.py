"""A learned belief ships for each game. A released version of it never changes."""

import functools
from pathlib import Path

import numpy as np
import safetensors.numpy

from agents.players.belief.inputs import Inputs, encode
from agents.players.belief.network import BeliefNetwork, Logits
from agents.players.belief.sampling import Odds, odds_from, plain_odds
from agents.players.belief.unseen import FREE, HELD, Unseen, fitted
from agents.players.names import WEIGHTS
from rummy_env import Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import first_views, spec_of

NEWEST_VERSION = 1

_MIN_PACK, _MAX_HAND_RATIO = 26, 1.5
_MAX_LOGIT = 20
_TINY = 1e-9


def weights_file(setup: Setup, version: int) -> Path:
    """Presets that run on the same code share a file, which is named after the first of them."""
    spec = spec_of(setup)
    preset = next(p for p in setup.presets if spec_of(Setup(setup.game, preset=p)) is spec)
    return WEIGHTS / "beliefs" / f"{setup.game}-{preset}-{version}.safetensors"


@functools.lru_cache(maxsize=64)
def network_for(setup: Setup, version: int) -> BeliefNetwork | None:
    """Return None, which stands for even odds, if no belief was trained on such a game."""
    path = weights_file(setup, version)
    return _loaded(path) if path.is_file() and _is_like_its_preset(setup) else None


def _is_like_its_preset(setup: Setup) -> bool:
    """With a tiny pack or hand that it has not met, a network does worse than even odds."""
    preset = Setup(setup.game, preset=setup.preset, players=setup.players)
    (pack, hand), (usual_pack, usual_hand) = _sizes(setup), _sizes(preset)
    if pack < _MIN_PACK:
        return (pack, hand) == (usual_pack, usual_hand)
    return max(hand, usual_hand) < _MAX_HAND_RATIO * min(hand, usual_hand)


def _sizes(setup: Setup) -> tuple[int, int]:
    """Return the sizes of the pack and of a hand. The latter is 1 where no rule can change it."""
    view = first_views(setup)[0]
    pack = view.stock_size + sum(view.hand_sizes) + len(view.discard_pile)
    return pack, len(view.hand) if hasattr(setup.rules, "hand_size") else 1


@functools.cache
def _loaded(path: Path) -> BeliefNetwork:
    return BeliefNetwork(safetensors.numpy.load_file(path))


def expected_cards(network: BeliefNetwork | None, views: Views, unseen: Unseen) -> Array:
    """Return the copies of each card that each rival is expected to hold."""
    held, free = unseen.pools[:, None, HELD], unseen.pools[:, None, FREE]
    ratios, has_moved = np.ones(unseen.known.shape), unseen.has_moved[..., None]
    if network is not None:
        logits = _logits(network, encode(views, unseen), unseen).held.reshape(ratios.shape)
        ratios = np.exp(logits.clip(-_MAX_LOGIT, _MAX_LOGIT), dtype=np.float64)
    shares, size = unseen.shares[..., FREE, None], free.sum(axis=2, keepdims=True)
    probabilities = has_moved * ratios * shares / (ratios * shares + size - shares).clip(_TINY)
    # The other rivals, like the stock, have an even share of what those that moved have left.
    left = (1 - probabilities.sum(axis=1, keepdims=True)).clip(_TINY)
    room = size - (shares * has_moved).sum(axis=1, keepdims=True)
    probabilities += ~has_moved * left * shares / room.clip(1)
    of_held = held * fitted(unseen, HELD, ratios / ratios.sum(axis=1, keepdims=True))
    return unseen.known + of_held + free * fitted(unseen, FREE, probabilities)


def learned_odds(network: BeliefNetwork | None, views: Views, unseen: Unseen) -> Odds:
    nothing = np.zeros_like(unseen.known)
    if network is None:
        return plain_odds(np.zeros(nothing.shape), nothing)
    inputs = encode(views, unseen)
    _, cards, stages = _logits(network, inputs, unseen)
    return odds_from(cards, stages, inputs.wilds, nothing)


def _logits(network: BeliefNetwork, inputs: Inputs, unseen: Unseen) -> Logits:
    logits = network(inputs)
    for array in logits:
        array[~unseen.has_moved.ravel()] = 0
    return logits
