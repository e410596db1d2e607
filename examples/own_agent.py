"""This shows three ways to write a gin agent. Run this file, or name the agents in a command:

rummy evaluate examples/own_agent.py:Hoarder examples/own_agent.py:high_cards_first greedy
"""

import numpy as np

import agents
import rummy_env


def any_legal_move(observation: np.ndarray, mask: np.ndarray) -> int:
    """Choose at random. This form of agent gets what the Gymnasium environment gives."""
    return int(np.random.choice(np.flatnonzero(mask)))


def high_cards_first(view: rummy_env.View) -> str:
    """Knock when possible, and discard high cards that have no pair. This form gets the View."""
    moves = [view.action_name(action) for action in view.legal_actions()]
    ranks = [card[0] for card in view.hand]
    if knocks := [move for move in moves if move.startswith("knock")]:
        return knocks[0]
    if "draw discard" in moves and ranks.count(view.upcard[0]) >= 2:
        return "draw discard"
    if discards := [card for card in view.hand if f"discard {card}" in moves]:
        worst = max(discards, key=lambda c: (-ranks.count(c[0]), "A23456789TJQK".index(c[0])))
        return f"discard {worst}"
    return "pass" if "pass" in moves else "draw stock"


class Hoarder(agents.Agent):
    """This class plays like `greedy`, but late in a hand it knocks only with low deadwood."""

    def __init__(self) -> None:
        self.greedy = agents.load("greedy", "gin", seed=0)
        self.patient = agents.load("patient", "gin", seed=0)

    def choose(self, view: rummy_env.View) -> int:
        is_safe = view.turn < 8 or view.deadwood < 12
        return (self.greedy if is_safe else self.patient).choose(view)


if __name__ == "__main__":
    for player in (any_legal_move, high_cards_first, Hoarder):
        result, _ = agents.evaluate("gin", [agents.load(player, "gin"), "greedy"], hands=200)
        mean, (low, high) = result.mean_points, result.mean_points_ci
        print(f"{result.agent}: {mean:+.1f} points per hand, {low:+.1f} to {high:+.1f}")
