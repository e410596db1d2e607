"""Compute exact exploitability on gin's preset `mini`, and see how much of it exploiters find.

python benchmarks/mini_gin.py FOLDER [PLOT]

Finished parts are saved in the folder, so the script can resume.
"""

import json
import runpy
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import agents

EXAMPLES = Path(__file__).parents[1] / "examples"
SEEDS, STEPS, POINTS = range(3), 8_000_000, 4
TABULAR_STEPS = (2_000_000, 8_000_000, 32_000_000)
FIXED = ("random", "expert", "patient", "greedy", "ppo", "ppo:temperature=1")
RECIPES: dict[str, dict[str, Any]] = {
    "PPO, the default self-play": {},
    "PPO, against itself alone": {"mix": {"self": 1}},
    "magnetic mirror descent": {
        "mix": {"self": 1},
        "loss": f"{EXAMPLES / 'magnetic_mirror_descent.py'}:mirror_descent",
    },
}
TABULAR = "tabular Monte Carlo CFR"

Curve = list[tuple[int, float]]


def cached(file: Path, task: Callable[[], Any]) -> Any:
    if not file.exists():
        file.write_text(json.dumps(task()))
    return json.loads(file.read_text())


def time_exploitability(agent: str) -> tuple[float, float]:
    agents.exploitability(agent, "gin", preset="mini", max_turns=1, other_rules=True)  # Warm up.
    started = time.monotonic()
    figure = agents.exploitability(agent, "gin", preset="mini", other_rules=True, progress=True)
    return figure, time.monotonic() - started


def train_network(run: Path, recipe: dict[str, Any], seed: int) -> Curve:
    settings = {"preset": "mini", "opponent": "self", "steps": STEPS, "seed": seed, **recipe}
    agents.train(
        "gin", out=run, resume=run.exists(), exploitability=True, evaluations=POINTS, **settings
    )
    evaluations = json.loads((run / "progress.json").read_text())["evaluations"]
    return [(each["steps"], each["exploitability"]) for each in evaluations]


def train_cfr(seed: int) -> Curve:
    solver = runpy.run_path(str(EXAMPLES / "tabular_cfr.py"))["Solver"](seed, preset="mini")
    curve = []
    for steps in TABULAR_STEPS:
        solver.train(steps)
        curve.append((steps, agents.exploitability(solver, "gin", preset="mini", progress=True)))
    return curve


def exploit(agent: str, file: Path, *flags: str) -> Any:
    command = [str(Path(sys.executable).with_name("rummy")), "exploit", agent, "--preset=mini"]
    command += ["--seed=0", "--other-rules", f"--json={file}", *flags]
    subprocess.run(command, stdout=sys.stderr, check=True)
    return json.loads(file.read_text())


def search_exploiter(agent: str, run: Path) -> tuple[float, list[float]]:
    found = exploit(agent, Path(f"{run}.holes.json"), "--search", "--worlds=1024", "--hands=4000")
    return found["gain"], found["gain_ci"]


def train_exploiter(agent: str, run: Path) -> tuple[float, list[float]]:
    flags = ["--steps=5e6", "--hands=400000", f"--out={run}"]
    (result,) = exploit(agent, Path(f"{run}.results.json"), *flags)["results"]
    return result["mean_points"], result["mean_points_ci"]


def plot(path: Path, curves: dict[str, np.ndarray], levels: dict[str, float]) -> None:
    figure = Figure(figsize=(7, 4.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name, seeds in curves.items():
        steps, figures = seeds[0, :, 0], seeds[:, :, 1]
        axes.plot(steps / 1e6, figures.mean(axis=0), marker="o", label=name)
        axes.fill_between(steps / 1e6, figures.min(axis=0), figures.max(axis=0), alpha=0.2)
    for name, level in levels.items():
        axes.axhline(level, color="0.5", linewidth=0.8, linestyle=":")
        axes.annotate(name, (1.01, level), xycoords=("axes fraction", "data"), va="center")
    axes.set(
        xscale="log", yscale="log", xlabel="million steps", ylabel="exploitability, points per hand"
    )
    for axis, ticks in [
        (axes.xaxis, 2.0 ** np.arange(1, 6)),
        (axes.yaxis, 2.0 ** np.arange(-2, 3)),
    ]:
        axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
        axis.minorticks_off()
    title = "mean and range of three seeds"
    figure.legend(title=title, frameon=False, loc="outside lower center", ncols=2)
    figure.savefig(path)


def main(folder: Path, picture: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    fixed = {
        name: cached(folder / f"fixed-{n}.json", partial(time_exploitability, name))
        for n, name in enumerate(FIXED)
    }
    print("| agent | exploitability | seconds |\n|---|---|---|")
    for name, (figure, seconds) in fixed.items():
        print(f"| `{name}` | {figure:.3f} | {seconds:.0f} |", flush=True)

    curves = {}
    for number, (name, recipe) in enumerate(RECIPES.items()):
        runs = [folder / f"recipe-{number}-seed-{seed}" for seed in SEEDS]
        tasks = [
            partial(train_network, run, recipe, seed) for seed, run in zip(SEEDS, runs, strict=True)
        ]
        curves[name] = np.array(
            [cached(run.with_suffix(".json"), task) for run, task in zip(runs, tasks, strict=True)]
        )
    curves[TABULAR] = np.array(
        [cached(folder / f"tabular-{s}.json", partial(train_cfr, s)) for s in SEEDS]
    )
    print("\n| learner | million steps | exploitability, by seed |\n|---|---|---|")
    for name, seeds in curves.items():
        figures = ", ".join(f"{figure:.3f}" for figure in seeds[:, -1, 1])
        print(f"| {name} | {seeds[0, -1, 0] / 1e6:.0f} | {figures} |", flush=True)
    levels = {name: fixed[name][0] for name in ("random", "expert", "greedy")}
    plot(picture, curves, levels | {"a fifth of greedy": levels["greedy"] / 5})

    frozen = {name: (name, fixed[name][0]) for name in ("greedy", "ppo")}
    for number, name in enumerate(RECIPES):
        frozen[name] = f"{folder}/recipe-{number}-seed-0/last:temperature=1", curves[name][0, -1, 1]
    for kind, method in [("search", search_exploiter), ("exploiter", train_exploiter)]:
        print(f"\n| frozen agent | exact | its {kind} wins | share found |\n|---|---|---|---|")
        for number, (name, (agent, exact)) in enumerate(frozen.items()):
            run = folder / f"{kind}-{number}"
            won, (low, high) = cached(run.with_suffix(".json"), partial(method, agent, run))
            cells = f"{exact:.3f} | {won:.3f} ± {(high - low) / 2:.3f} | {won / exact:.0%}"
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else "mini-gin.png"))
