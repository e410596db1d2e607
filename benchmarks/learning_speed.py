"""Plot strength against wall time at gin, for our trainer and for default MaskablePPO.

python benchmarks/learning_speed.py [PICTURE]

The budget is the time that OpenSpiel needs on this machine for 700,000 decisions with its tensor.
Start-up and evaluations are not timed. The script needs the extras `train` and `bench`.
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pyspiel
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv

import agents
import rummy_env

PRESET, TARGET, POINTS, SEEDS = "eaai", 0.76, 8, range(3)
MATCHES, FINAL_MATCHES = 500, 10_000

Curve = list[tuple[float, float]]


def win_rate(agent: Any, matches: int) -> float:
    result, _ = agents.evaluate("gin", [agent, "greedy"], matches=matches, preset=PRESET, seed=0)
    return result.win_rate


class TimedCheckpoints(BaseCallback):
    """This saves the model at regular times, and stops `margin` updates before the budget ends."""

    def __init__(self, budget: float, folder: Path, margin: int) -> None:
        super().__init__()
        self._budget, self._folder, self._margin = budget, folder, margin
        self._saved: list[tuple[float, Path]] = []
        self._seconds = self._longest = 0.0

    def _on_training_start(self) -> None:
        self._save()
        self._started = time.monotonic()

    def _on_rollout_start(self) -> None:
        before, self._seconds = self._seconds, time.monotonic() - self._started
        self._longest = max(self._longest, self._seconds - before)
        if POINTS > self._seconds / self._budget * POINTS >= len(self._saved):
            self._save()

    def _on_step(self) -> bool:
        return self._seconds + self._margin * self._longest < self._budget

    def _on_training_end(self) -> None:
        self._seconds = time.monotonic() - self._started
        self._save()

    def _save(self) -> None:
        self._saved.append((self._seconds, self._folder / f"model-{len(self._saved)}"))
        self.model.save(self._saved[-1][1])

    def curve(self, prefix: str = "") -> Curve:
        *earlier, (seconds, last) = self._saved
        points = [(when, win_rate(f"{prefix}{model}", MATCHES)) for when, model in earlier]
        matches = FINAL_MATCHES if points[-1][1] > 0.5 else MATCHES
        return [*points, (seconds, win_rate(f"{prefix}{last}", matches))]


def train_ours(budget: float, seed: int) -> Curve:
    with tempfile.TemporaryDirectory() as folder:
        callback = TimedCheckpoints(budget, Path(folder), margin=2)  # It must not overrun.
        settings: dict[str, Any] = {
            "preset": PRESET,
            "seed": seed,
            "evaluations": 1,
            "eval_hands": 1,
        }
        agents.train(out=f"{folder}/run", minutes=budget / 60, callback=callback, **settings)
        return callback.curve()


def train_default_sb3(budget: float) -> Curve:
    """Train MaskablePPO's default MLP with its default settings, on the Gymnasium env's planes."""
    torch.set_num_threads(2)
    greedy = agents.load("greedy", "gin")
    env = DummyVecEnv(
        [lambda: rummy_env.RummyEnv("gin", opponent=greedy, preset=PRESET, observation="planes")]
    )
    with tempfile.TemporaryDirectory() as folder:
        callback = TimedCheckpoints(budget, Path(folder), margin=0)
        MaskablePPO("MlpPolicy", env, seed=0).learn(10**9, callback)
        return callback.curve("sb3:")


def open_spiel_rate(seconds: float = 10) -> float:
    """Return OpenSpiel's decisions per second, measured as in `rummy bench`."""
    game, rng, decisions = pyspiel.load_game("gin_rummy"), random.Random(0), 0
    started = time.monotonic()
    while time.monotonic() - started < seconds:
        state = game.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            state.apply_action(rng.choice(state.legal_actions()))
    return decisions / (time.monotonic() - started)


def draw(path: str, curves: list[Curve], sb3_curve: Curve, budget: float) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for seed, points in enumerate(curves):
        label = None if seed else f"train.py, {len(curves)} seeds"
        axes.plot(*zip(*points, strict=True), marker=".", color="C0", label=label)
    label = "MaskablePPO's default MLP, planes, DummyVecEnv"
    axes.plot(*zip(*sb3_curve, strict=True), marker=".", color="C1", label=label)
    axes.axhline(TARGET, color="grey", linestyle="--", label=f"{TARGET:.0%}")
    axes.axvline(budget, color="grey", linestyle=":", label="OpenSpiel plays 700,000 decisions")
    axes.set(xlabel="seconds of training on two cores", ylabel="matches won against greedy")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(alpha=0.3)
    axes.legend(loc="center right")
    figure.savefig(path)


def main() -> None:
    budget = 700_000 / open_spiel_rate()
    print(f"OpenSpiel needs {budget:.1f} s", flush=True)
    curves = []
    for seed in SEEDS:
        curves.append(points := train_ours(budget, seed))
        print(
            f"seed {seed}:", *(f"{rate:.1%} at {when:.0f} s," for when, rate in points), flush=True
        )
    sb3_curve = train_default_sb3(budget)
    print("default MaskablePPO: {1:.1%} at {0:.0f} s".format(*sb3_curve[-1]))
    draw(sys.argv[1] if sys.argv[1:] else "learning-speed.png", curves, sb3_curve, budget)


if __name__ == "__main__":
    main()
