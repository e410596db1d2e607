"""This is information-set MCTS (Cowling, Powley and Whitehouse, 2012), for any game.

Each simulation uses a new sampled world. A node is the information state of the seat to move, so
the search never plans with cards that it could not know. Simulations run in batches, and `expert`
plays the rollouts of a batch together, in compiled code.

rummy evaluate examples/information_set_mcts.py:InformationSetMCTS greedy --hands 100
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

import agents
import rummy_env

BATCH_SIZE = 16
EXPLORATION = 15.0  # This is the UCB constant, in points.


@dataclass
class Node:
    visits: Counter[int] = field(default_factory=Counter)
    points: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))

    def select(self, moves: list[int]) -> int:
        """Choose by UCB1. The visit counts at once, so that a batch's simulations spread out."""
        total = self.visits.total()

        def upper_bound(move: int) -> float:
            if not (visits := self.visits[move]):
                return math.inf
            return self.points[move] / visits + EXPLORATION * math.sqrt(math.log(total) / visits)

        move = max(moves, key=upper_bound)
        self.visits[move] += 1
        return move


class InformationSetMCTS(agents.Agent):
    def __init__(self, batches: int = 16, seed: int | None = None) -> None:
        self.batches, self.rng = batches, np.random.default_rng(seed)

    def with_seed(self, seed: int | None) -> "InformationSetMCTS":
        return InformationSetMCTS(self.batches, seed)

    def choose(self, view: rummy_env.View) -> int:
        moves = view.legal_actions()
        if len(moves) == 1:
            return moves[0]
        tree: defaultdict[str, Node] = defaultdict(Node)
        expert = agents.load("expert", view.setup, seed=int(self.rng.integers(2**32)))
        root = view.sample_world(0).information_state(view.seat)
        for _ in range(self.batches):
            worlds = [view.sample_world(seed) for seed in self.rng.integers(2**32, size=BATCH_SIZE)]
            paths, rewards = zip(*(select_path(tree, world) for world in worlds), strict=True)
            not_done = [world.view().hands_played == view.hands_played for world in worlds]
            leaves = rummy_env.Batch.of(worlds, observation="none", history=0)
            all_points = np.array(rewards) + leaves.play_out(expert, where=not_done)
            for path, points in zip(paths, all_points, strict=True):
                for node, seat, move in path:
                    node.points[move] += points[seat]
        return max(moves, key=lambda move: (tree[root].visits[move], tree[root].points[move]))


def select_path(tree: dict[str, Node], world: rummy_env.Game) -> tuple[list, list[float]]:
    """Play until a move is new to the tree or the hand ends. Return the path and the rewards."""
    path, hand = [], world.view().hands_played
    while True:
        seat = world.to_move
        node = tree[world.information_state(seat)]
        move = node.select(world.legal_actions())
        path.append((node, seat, move))
        rewards = world.step(move)
        if node.visits[move] == 1 or world.view().hands_played != hand:
            return path, rewards


if __name__ == "__main__":
    result, _ = agents.evaluate("gin", [InformationSetMCTS(batches=2), "random"], hands=4)
    print(f"Against random: {result.mean_points:+.1f} points per hand")
