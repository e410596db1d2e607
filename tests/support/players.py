"""These seeded players have quirks, since uniform play would hardly ever knock or go out."""

import random
from typing import NamedTuple

import agents
from rummy_env import Agent
from tests.support.games import ONE_DECK


class Style(NamedTuple):
    """Each field is a probability."""

    skill: float = 1.0
    """It draws and discards for the minimum deadwood."""
    eagerness: float = 1.0
    """It knocks or melds when it may."""
    taking: float = 0.2
    """It takes the up-card for no reason."""
    returning: float = 0.0
    """It discards the card just taken, where that is legal."""


KEEN = Style()

SMALLEST_RUN = {"steps": 64, "n_envs": 8, "n_steps": 8, "batch_size": 64, "threads": 1}
SMALLEST_RUN |= {"evaluations": 1, "eval_hands": 2}
"""These settings train a player in one update, for tests that only need it to exist."""


def random_style(rng):
    return Style(
        rng.choice([0.2, 0.9, 1, 1]),
        rng.choice([0.05, 0.5, 1, 1]),
        rng.choice([0.1, 0.1, 0.5, 0.95]),
        rng.choice([0, 0.7]),
    )


_PLAIN_KINDS = ("draw stock", "draw discard", "discard", "pass", "allow")


def _choose_with_greedy(view, style, rng):
    kinds = {action: view.setup.actions[action].kind for action in view.legal_actions()}
    if rng.random() >= style.eagerness:
        kinds = {action: kind for action, kind in kinds.items() if kind in _PLAIN_KINDS} or kinds
    if rng.random() < style.skill:
        action = agents.load("greedy", view.setup, seed=view.turn).choose(view)
        if action in kinds:
            return action
    wanted = (
        "draw discard" if rng.random() < style.taking else rng.choice(sorted({*kinds.values()}))
    )
    return rng.choice([action for action in kinds if kinds[action] == wanted] or list(kinds))


def choose(view, style, rng):
    if view.setup.game not in ONE_DECK:
        return _choose_with_greedy(view, style, rng)
    setup, legal = view.setup, view.legal_actions()
    features = view._views.encode("features")[0]
    layout = setup._layouts["features"].slices
    kinds = {action: setup.actions[action].kind for action in legal}
    is_careful = rng.random() < style.skill
    if takes := [a for a in legal if kinds[a] == "draw discard"]:
        is_wanted = features[layout["upcard_melds"]][0] or view.phase == "wall"
        if is_wanted if is_careful else rng.random() < style.taking:
            return takes[0]
        return rng.choice([a for a in legal if a != takes[0]])
    discards = [a for a in legal if kinds[a] == "discard"]
    others = [a for a in legal if a not in discards]
    if others and (not discards or rng.random() < style.eagerness):
        big_gin = [a for a in others if kinds[a] == "big gin"]
        return rng.choice(others + big_gin * len(others))
    cards = {a: setup.actions[a].cards[0] for a in discards}
    returns = [a for a in discards if features[layout["taken"]][cards[a]]]
    if returns and rng.random() < style.returning:
        return returns[0]
    rng.shuffle(discards)
    left = features[layout["deadwood_left"]]
    return min(discards, key=lambda a: left[cards[a]]) if is_careful else discards[0]


def play_on(game, seed, style=KEEN, moves=None):
    """Play this many moves, or to the end. Return each move's rewards."""
    rng, rewards = random.Random(seed), []
    while not game.is_over and len(rewards) != moves:
        rewards.append(game.step(choose(game.view(), style, rng)))
    return rewards


class Keen(Agent):
    """Its choice depends on the view alone, so a test can tell what it will do."""

    def choose(self, view):
        return choose(view, KEEN, random.Random(view.turn))
