"""Solve gin's preset `mini`, check the solution, and show when it takes, knocks, waits and mixes.

python benchmarks/perfect_play.py FILE

The solution is saved in the file. The times mean something only if that did not exist.
"""

import collections
import resource
import sys
import time
from typing import Any

import numpy as np

import agents
from rummy_env import Batch, View, Views

RULES: dict[str, Any] = {"preset": "mini"}
TARGETS = (0.01, 0.001, 0.0001)
BATCHES, BATCH_SIZE, ARENA_HANDS = 50, 20_000, 200_000
OPPONENTS = ("random", "expert", "greedy", "ppo:version=2")
MIXED = 0.05
"""A decision is mixed if each side of it has at least this probability."""


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def solve_in_stages(path: str) -> agents.Solution:
    """Each stage goes on from the last one's file, and so builds the tree again."""
    agents.solve("gin", max_turns=1, **RULES)  # Compile.
    rows, started = [], (time.monotonic(), time.process_time())
    for target in TARGETS:
        solution = agents.solve("gin", target=target, out=path, progress=True, **RULES)
        seconds = (time.monotonic() - started[0], time.process_time() - started[1])
        kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        rows.append(
            [
                f"{target:g}",
                f"{solution.iterations}",
                f"{solution.exploitability:.6f}",
                "{:.5f} to {:.5f}".format(*solution.value_bounds),
                *(f"{each:.0f}" for each in seconds),
                f"{kibibytes / 2**20:.1f}",
            ]
        )
    header = ["target", "iterations", "exploitability", "value", "seconds", "CPU seconds", "GiB"]
    print_table(header, rows)
    return solution


class Habits:
    """This keeps the probability of a kind of move, in each decision of a kind."""

    def __init__(self, solution: agents.Solution) -> None:
        self.solution = solution
        self.kinds = np.array([action.kind for action in solution.setup.actions])
        self.seen: dict[tuple[Any, ...], list[np.ndarray]] = collections.defaultdict(list)
        self.deadwoods: dict[bytes, int] = {}

    def note(self, turn: int, views: Views) -> None:
        policy, masks = self.solution.action_probabilities(views), views.action_mask
        if masks[0, self.kinds == "draw discard"].any():
            self.seen["take", turn].append(policy[:, self.kinds == "draw discard"].sum(axis=1))
            return
        is_knock = self.kinds == "knock"
        may_knock = masks[:, is_knock].max(axis=1)
        self.seen["may knock", turn].append(may_knock)
        rows = np.flatnonzero(may_knock)
        hands = views[rows].observation[:, views.setup.layout["hand"]]
        keys = [seen.tobytes() for seen in np.hstack([hands, masks[rows]])]
        for row, key in zip(rows.tolist(), keys, strict=True):
            if key not in self.deadwoods:
                self.deadwoods[key] = self.least_deadwood(views[row])
        deadwoods = np.array([self.deadwoods[key] for key in keys])
        knocks = policy[rows][:, is_knock].sum(axis=1)
        for deadwood in np.unique(deadwoods).tolist():
            self.seen["knock", turn, deadwood].append(knocks[deadwoods == deadwood])

    def least_deadwood(self, view: View) -> int:
        found = []
        for action in view.legal_actions():
            if self.kinds[action] == "knock":
                world = view.sample_world(seed=0)
                world.step(action)
                found.append(world.view(view.seat).deadwood)
        return min(found)

    def share(self, *key: Any) -> str:
        return f"{np.concatenate(self.seen[key]).mean():.0%}"

    def share_and_mixed(self, *key: Any) -> str:
        if not self.seen[key]:
            return ""
        chances = np.concatenate(self.seen[key])
        return f"{chances.mean():.0%} ({np.mean(np.minimum(chances, 1 - chances) >= MIXED):.1%})"


def describe(solution: agents.Solution) -> None:
    """Let the solution play itself. All hands are in step, since each turn has two moves."""
    habits, player = Habits(solution), solution.with_seed(0)
    turns = range(1, solution.setup.rules.max_turns + 1)
    endings: collections.Counter[Any] = collections.Counter()
    batch = Batch("gin", BATCH_SIZE, seed=0, autoreset=False, history=solution.history, **RULES)
    for _ in range(BATCHES):
        step = batch.reset()
        for turn in (turn for turn in turns for _ in ("draw", "discard")):
            is_live, actions = step.action_mask.max(axis=1) > 0, np.zeros(BATCH_SIZE, np.int64)
            habits.note(turn, views := batch.views()[is_live])
            actions[is_live] = player.act(views)
            step = batch.step(actions)
            endings.update(batch.setup.end_reasons[code] for code in step.end_reason[is_live])
    hands, deadwoods = BATCHES * BATCH_SIZE, range(solution.setup.rules.knock_limit + 1)
    reached = [sum(map(len, habits.seen["take", turn])) / hands for turn in turns]
    rows = [
        ["hands that reach it", *(f"{share:.0%}" for share in reached)],
        ["takes the up-card (mixes)", *(habits.share_and_mixed("take", turn) for turn in turns)],
        ["may knock", *(habits.share("may knock", turn) for turn in turns)],
    ]
    for deadwood in deadwoods:
        cells = (habits.share_and_mixed("knock", turn, deadwood) for turn in turns)
        rows.append([f"knocks with deadwood {deadwood} (mixes)", *cells])
    print_table([f"in {hands:,} hands", *(f"turn {turn}" for turn in turns)], rows)
    ended = [(reason, count) for reason, count in endings.most_common() if reason]
    print_table(["ending", "share"], [[reason, f"{count / hands:.1%}"] for reason, count in ended])


def main() -> None:
    path = sys.argv[1]
    solution = solve_in_stages(path)
    print(f"\nSeat 0 wins {solution.value:.5f} points per hand when the solution plays itself.")
    figure = agents.exploitability(path, "gin", progress=True, **RULES)
    print(f"The exact best response to the saved file wins {figure:.6f}.")
    describe(solution)
    rows = []
    for opponent in OPPONENTS:
        terms = {"hands": ARENA_HANDS, "seed": 0, "other_rules": True, "strict": True, **RULES}
        result, _ = agents.evaluate("gin", [solution, opponent], **terms)
        low, high = result.mean_points_ci
        rows.append([f"`{opponent}`", f"{result.mean_points:.3f} ± {(high - low) / 2:.3f}"])
    print_table(["opponent", "the solution wins"], rows)


if __name__ == "__main__":
    main()
