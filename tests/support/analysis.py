"""Tiny gin has so few cards that a test can go through every deal."""

import numpy as np

import agents
from rummy_env import Batch, Game

TINY = {"preset": "mini", "ranks": 4, "suits": 2, "hand_size": 2, "knock_limit": 3, "max_turns": 3}
PACK = [rank + suit for suit in "cd" for rank in "A234"]


def load(name, rules=TINY):
    return agents.load(name, "gin", seed=0, other_rules=True, **rules)


def played(game, names):
    """Finish a game with an agent for each seat, or one for all."""
    players = [agents.load(name, game.setup, seed=0, other_rules=True) for name in names]
    while not game.is_over:
        game.step(players[game.to_move % len(players)].choose(game.view()))
    return game


def expected_points(game, agent, seat):
    """Follow every move that the agent might make, in all seats, to the end of a single hand."""
    (probabilities,) = agent.action_probabilities([game.view()])
    return sum(
        probabilities[action] * value_of(game, action, agent, seat)
        for action in np.flatnonzero(probabilities)
    )


def value_of(game, action, agent, seat):
    after = game.clone()
    rewards = after.step(action)
    return rewards[seat] if after.is_over else expected_points(after, agent, seat)


def with_deck(cards, rules=TINY):
    return Game("gin", decks=[" ".join(cards)], seed=0, **rules)


def played_in_bulk(name, count, names, seed=0, **options):
    """Return a batch before any move, each game's actions, and its rewards by seat."""
    batch = Batch(name, count, seed=seed, autoreset=False, observation="none", **options)
    batch.reset()
    start, live = batch.take(np.arange(count)), np.arange(count)
    players = [agents.load(each, batch.setup, seed=seed, other_rules=True) for each in names]
    actions, rewards = [[] for _ in live], np.zeros((count, batch.setup.players))
    while len(live):
        views, chosen = batch.views()[live], np.zeros(count, np.int64)
        for index, player in enumerate(players):
            if (is_own := views.seat % len(players) == index).any():
                chosen[live[is_own]] = player.act(views[is_own])
        for row in live:
            actions[row].append(chosen[row])
        step = batch.step(chosen)
        rewards += step.reward
        live = np.flatnonzero(~(step.terminated | step.truncated))
    return start, actions, rewards
