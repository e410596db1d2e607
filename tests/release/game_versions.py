"""What a game's version stands for, as pins."""

import contextlib
import dataclasses
import hashlib
import math
import random

import numpy as np

import rummy_env
from rummy_env import GAMES, Batch, Game, InvalidInput, Setup, View, Views
from tests.release.interface import members
from tests.support.games import short_match
from tests.support.hidden import stock_of

PRESETS = {
    f"{Setup(game).version}-{preset}": (game, preset)
    for game in GAMES
    for preset in Setup(game).presets
}
"""By the name of their pin file."""

_ACTIONS_A_LINE = 4
_PLAIN_KINDS = ("draw stock", "draw discard", "discard", "pass", "allow", "drop", "call", "stop")


def digest(arrays):
    """Of numbers to four places. The steps lie at no simple fraction, so the last bits, which
    another processor may round otherwise, do not count."""
    steps = np.floor(np.concatenate(arrays, axis=None).astype(float) * 10_000 + 1 / math.pi)
    return hashlib.sha256(steps.astype("<i8").tobytes()).hexdigest()[:16]


def _choose(view, rng):
    """Good enough to go out. It is no baseline, since those may improve."""
    setup, legal = view.setup, view.legal_actions()
    kinds = {action: setup.actions[action].kind for action in legal}
    features, layout = view.observation, setup.layout
    plays = [action for action in legal if kinds[action] not in _PLAIN_KINDS]
    discards = [action for action in legal if kinds[action] == "discard"]
    left = layout.get("deadwood_left") or layout.get("cost_left")
    if plays and rng.random() < 0.9:
        legal = plays
    elif discards and left:
        costs = {a: round(features[left][setup.actions[a].cards[0]].item(), 4) for a in discards}
        legal = [action for action in discards if costs[action] == min(costs.values())]
    elif "draw stock" in kinds.values() and rng.random() < 0.9:
        takes = "upcard_melds" in layout and features[layout["upcard_melds"]].any()
        wanted = "draw discard" if takes and "draw discard" in kinds.values() else "draw stock"
        legal = [action for action in legal if kinds[action] == wanted]
    return legal[int(rng.random() * len(legal))]  # Only `random` is the same in every Python.


def _playthrough(game, max_moves):
    """Each step is seen by the mover, and by each other seat in turn."""
    rng, views, rewards, ends = random.Random(0), [], [], []
    while not game.is_over and len(rewards) < max_moves:
        views += [game.view(), game.view(len(rewards) % game.setup.players)]
        rewards.append(game.step(_choose(game.view(), rng)))
        if game.view().hands_played > len(ends):
            ends.append(game.end_reason)
    seen = Views.of([*views, game.view()])
    return {
        "play": f"{len(rewards)} moves, ends {' '.join(ends) or 'none'}, totals {game.totals}",
        "masks": digest([seen.action_mask]),
        "planes": digest([seen.encode("planes")]),
        "features": digest([seen.encode("features")]),
        "cards": digest([seen.encode("cards")]),
        "rewards": digest(rewards),
        "any_table": digest([seen.encode("any_table")]),
        "any_rules": digest([seen.encode("any_rules")]),
    }


def _deal(game):
    view, seats = game.view(), range(game.setup.players)
    return [
        f"dealer {view.dealer}, pile {' '.join(view.discard_pile)}",
        *(" ".join(game.hand(seat)) for seat in seats),
        f"stock {hashlib.sha256(' '.join(stock_of(game)).encode()).hexdigest()[:16]}",
    ]


def _blocks(setup):
    return [f"{name} {part.start}:{part.stop}" for name, part in setup.layout.items()]


def _with_players(name, preset, players):
    options = {"preset": preset, "players": players}
    setup, usual = Setup(name, **options), Setup(name, preset=preset).options
    any_table = Setup(name, observation="any_table", **options)
    planes, features = _blocks(Setup(name, observation="planes", **options)), _blocks(setup)
    if features[: len(planes)] == planes:
        features = ["the planes", *features[len(planes) :]]
    return {
        "rules": {rule: value for rule, value in setup.options.items() if value != usual[rule]},
        "planes": planes,
        "features": features,
        "cards": _blocks(Setup(name, observation="cards", **options)),
        "a card's row": [f"{name} {part.start}" for name, part in setup.card_layout.items()],
        "worst_reward": setup.worst_reward,
        "deal of seed 0": _deal(Game(name, seed=0, **options)),
        "match of seed 1": _playthrough(Game(name, seed=1, episode="match", **options), 150),
        "any_table": _blocks(any_table),
        "a row of any_table": [f"{name} {at.start}" for name, at in any_table.card_layout.items()],
    }


def _player_counts(name, preset):
    for players in range(2, 13):
        with contextlib.suppress(InvalidInput):
            yield Setup(name, preset=preset, players=players).players


def encoding(name, preset):
    setup = Setup(name, preset=preset)
    names = [action.name for action in setup.actions]
    batch, env = Batch(name, 2, seed=7, preset=preset), rummy_env.raw_env(name, preset=preset)
    batch.reset()
    env.reset(seed=7)
    view, shared = env.game.view(), members(View)
    short = short_match("kalooki51" if preset == "european" else name) | {"max_hands": 3}
    episodes = [{"reward": "points"}, {"reward": "win"}, short]
    return {
        "is the default preset": preset == setup.presets[0],
        "rules": dataclasses.asdict(setup.rules),
        "end reasons": list(setup.end_reasons),
        "cards": list(setup.cards),
        "view": {k: pin for k, pin in members(type(view), view).items() if k not in shared},
        "actions": {"count": len(names)}
        | {
            str(first): names[first : first + _ACTIONS_A_LINE]
            for first in range(0, len(names), _ACTIONS_A_LINE)
        },
        "kinds of action": list(dict.fromkeys(action.kind for action in setup.actions)),
        "cards of actions": digest([np.array([*action.cards, -1]) for action in setup.actions]),
        "AEC deal of seed 7": _deal(env.game),
        "AEC state of seed 7": digest([env.state()]),
        "second deal of a batch of seed 7": _deal(batch.game(1)),
        "episodes of seed 2": {
            " ".join(f"{key}={value}" for key, value in options.items()): _playthrough(
                Game(name, seed=2, preset=preset, **options), 1500
            )
            for options in episodes
        },
        "players": {str(n): _with_players(name, preset, n) for n in _player_counts(name, preset)},
    }
