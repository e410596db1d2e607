"""This gin agent learns, hand after hand, whether to knock or to wait for gin against its opponent.

It treats the choice as a two-armed bandit, and uses Thompson sampling. With bonuses of 10, knocking
is better against `expert`, and waiting is better against `random`.

For a full run: python adaptive_agent.py 4000 [SEED], or
rummy evaluate examples/adaptive_agent.py:Adaptive expert --in-order --hands 4000
"""

import sys

import numpy as np

import agents
import rummy_env

STYLES = ["greedy", "patient"]  # They play alike, but `patient` knocks only with gin.
POINTS_DEVIATION = 25


class Adaptive:
    def __init__(self) -> None:
        self.players = [agents.load(name, "gin", seed=0) for name in STYLES]
        self.points, self.hands = np.zeros(len(STYLES)), np.ones(len(STYLES))
        self.style_by_key: dict[int, int] = {}

    def choose(self, view: rummy_env.View) -> int:
        # The style is drawn at the first chance to knock, since other hands say nothing about it.
        can_knock = any("knock" in view.action_name(action) for action in view.legal_actions())
        if can_knock and view.key not in self.style_by_key:
            draws = np.random.normal(self.points / self.hands, POINTS_DEVIATION / self.hands**0.5)
            self.style_by_key[view.key] = int(draws.argmax())
        return self.players[self.style_by_key.get(view.key, 0)].choose(view)

    def episode_ended(self, view: rummy_env.View) -> None:
        style = self.style_by_key.pop(view.key, None)
        if style is not None and not view.is_truncated:
            self.points[style] += view.points[view.seat] - view.points[1 - view.seat]
            self.hands[style] += 1


if __name__ == "__main__":
    hands = int(sys.argv[1]) if sys.argv[1:] else 20
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    terms: dict = {"hands": hands, "seed": seed, "gin_bonus": 10, "undercut_bonus": 10}
    for opponent in ("expert", "random"):
        for player in (*STYLES, Adaptive):
            result, _ = agents.evaluate("gin", [player, opponent], in_order=True, **terms)
            mean, (low, high) = result.mean_points, result.mean_points_ci
            print(
                f"{result.agent} against {opponent}: {mean:+.1f} points, {low:+.1f} to {high:+.1f}"
            )
