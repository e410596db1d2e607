"""Strength against wall time at gin, for our recipe and the usual one, and where our time goes.

python benchmarks/learning_speed.py [PICTURE]

The budget is the time that OpenSpiel needs here for 700,000 decisions with its tensor. Start-up
and evaluations are off the clock. It needs the extras train and bench.
"""

import copy
import dataclasses
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

import agents
import rummy_env
from agents.apps import speed
from agents.players.network import forward
from agents.players.network.agent import PPOAgent
from agents.players.network.checkpoint import Checkpoint
from agents.training.learner import Learner
from agents.training.settings import Config

PRESET, TARGET, POINTS, SEEDS = "eaai", 0.76, 8, range(3)
MATCHES, FINAL_MATCHES = 500, 10_000

Curve = list[tuple[float, float]]


def won(agent: Any, matches: int) -> float:
    return agents.evaluate("gin", [agent, "greedy"], matches=matches, preset=PRESET)[0].win_rate


def curve(budget: float, update: Callable[[float], Any], agent: Callable[[], Any]) -> Curve:
    """An update that would overrun the budget is not begun."""
    seconds, longest, kept = 0.0, 0.0, [(0.0, agent())]
    while seconds + longest < budget:
        started = time.monotonic()
        update(seconds / budget)
        took = time.monotonic() - started
        seconds, longest = seconds + took, max(longest, took)
        if len(kept) < POINTS and seconds >= len(kept) * budget / POINTS:
            kept.append((seconds, agent()))
    points = [(when, won(player, MATCHES)) for when, player in kept]
    return [*points, (seconds, won(agent(), FINAL_MATCHES if points[-1][1] > 0.5 else MATCHES))]


def our_learner(**settings: Any) -> tuple[Learner, Config]:
    config = Config.of({"preset": PRESET, **settings})
    return Learner(config, Logger(None, [])), config


def ours(budget: float, seed: int) -> Curve:
    learner, config = our_learner(seed=seed)
    blank = Checkpoint(config.setup, config.architecture, {})
    return curve(
        budget,
        learner.update,
        lambda: PPOAgent("ppo", dataclasses.replace(blank, arrays=learner.weights())),
    )


class StockAgent(agents.Agent):
    def __init__(self, model: MaskablePPO) -> None:
        self._policy = copy.deepcopy(model.policy.state_dict())
        self._model = model

    def act(self, views: Any) -> Any:
        self._model.policy.load_state_dict(self._policy)
        masks = views.action_mask.astype(bool)
        return self._model.predict(views.encode("planes"), action_masks=masks, deterministic=True)[
            0
        ]


def usual(budget: float) -> Curve:
    """MaskablePPO's default MLP and settings, on the one-seat env with planes."""
    torch.set_num_threads(2)
    greedy = agents.load("greedy", "gin")
    env = DummyVecEnv(
        [lambda: rummy_env.RummyEnv("gin", opponent=greedy, preset=PRESET, observation="planes")]
    )
    model = MaskablePPO("MlpPolicy", env, seed=0)
    return curve(
        budget,
        lambda _: model.learn(model.n_steps, reset_num_timesteps=False),
        lambda: StockAgent(model),
    )


def share_outside_the_network(updates: int = 20) -> float:
    """Of all the work in an update, done on one thread so that the clocks add up."""
    spent: Counter[str] = Counter()

    def timed(name: str, work: Any) -> Any:
        def call(*args: Any) -> Any:
            started = time.perf_counter_ns()
            result = work(*args)
            spent[name] += time.perf_counter_ns() - started
            return result

        return mock.Mock(side_effect=call)

    learner, _ = our_learner(threads=1)
    for _ in range(updates):
        learner.update(0.5)
    with (
        mock.patch.object(forward, "_forward", timed("network", forward._forward)),
        mock.patch.object(learner._model, "train", timed("network", learner._model.train)),
    ):
        for _ in range(updates):
            timed("all", learner.update)(0.5)
    return 1 - spent["network"] / spent["all"]


def draw(path: str, curves: list[Curve], stock: Curve, budget: float) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for seed, points in enumerate(curves):
        label = None if seed else f"train.py, {len(curves)} seeds"
        axes.plot(*zip(*points, strict=True), marker=".", color="C0", label=label)
    label = "MaskablePPO's default MLP, planes, DummyVecEnv"
    axes.plot(*zip(*stock, strict=True), marker=".", color="C1", label=label)
    axes.axhline(TARGET, color="grey", linestyle="--", label=f"{TARGET:.0%}")
    axes.axvline(budget, color="grey", linestyle=":", label="OpenSpiel plays 700,000 decisions")
    axes.set(xlabel="seconds of training on two cores", ylabel="matches won against greedy")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(alpha=0.3)
    axes.legend(loc="center right")
    figure.savefig(path)


def main() -> None:
    budget = 700_000 / speed._rate(speed._open_spiel(), seconds=10)
    print(f"OpenSpiel needs {budget:.1f} s", flush=True)
    print(f"Outside the network: {share_outside_the_network():.1%} of the work", flush=True)
    curves = []
    for seed in SEEDS:
        curves.append(points := ours(budget, seed))
        print(
            f"seed {seed}:", *(f"{rate:.1%} at {when:.0f} s," for when, rate in points), flush=True
        )
    stock = usual(budget)
    print("usual recipe: {1:.1%} at {0:.0f} s".format(*stock[-1]))
    draw(sys.argv[1] if sys.argv[1:] else "learning-speed.png", curves, stock, budget)


if __name__ == "__main__":
    main()
