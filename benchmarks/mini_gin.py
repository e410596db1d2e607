"""Compute exact exploitability on gin's preset `mini`, and see how much of it exploiters find.

python benchmarks/mini_gin.py FOLDER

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

import agents

EXAMPLES = Path(__file__).parents[1] / "examples"
SEEDS, STEPS, TABULAR_STEPS = range(3), 8_000_000, 32_000_000
FIXED = ("random", "expert", "patient", "greedy", "ppo:version=2", "ppo:version=3")
ALONE = {"observation": "cards", "mix": {"self": 1}}
RECIPES: dict[str, dict[str, Any]] = {
    "PPO, the default self-play": {},
    "PPO on `cards`, against itself alone": ALONE,
    "PPO on `cards`, with 40% baselines": {
        **ALONE,
        "mix": {"self": 0.45, "snapshots": 0.15, "greedy": 0.2, "patient": 0.2},
    },
    "magnetic mirror descent on `cards`": {
        **ALONE,
        "loss": f"{EXAMPLES / 'magnetic_mirror_descent.py'}:mirror_descent",
    },
}


def cached(file: Path, task: Callable[[], Any]) -> Any:
    if not file.exists():
        file.write_text(json.dumps(task()))
    return json.loads(file.read_text())


def time_exploitability(agent: str) -> tuple[float, float]:
    agents.exploitability(agent, "gin", preset="mini", max_turns=1, other_rules=True)  # Warm up.
    started = time.monotonic()
    figure = agents.exploitability(agent, "gin", preset="mini", other_rules=True, progress=True)
    return figure, time.monotonic() - started


def train_network(run: Path, recipe: dict[str, Any], seed: int) -> float:
    settings = {"preset": "mini", "opponent": "self", "steps": STEPS, "seed": seed, **recipe}
    agents.train("gin", out=run, resume=run.exists(), **settings)
    return agents.exploitability(f"{run}/last:temperature=1", "gin", preset="mini", progress=True)


def train_cfr(seed: int) -> float:
    solver = runpy.run_path(str(EXAMPLES / "tabular_cfr.py"))["Solver"](seed, preset="mini")
    solver.train(TABULAR_STEPS)
    return agents.exploitability(solver, "gin", preset="mini", progress=True)


def exploit(agent: str, file: Path, *flags: str) -> Any:
    command = [str(Path(sys.executable).with_name("rummy")), "exploit", agent, "--preset=mini"]
    command += ["--seed=0", "--other-rules", f"--json={file}", *flags]
    subprocess.run(command, stdout=sys.stderr, check=True)
    return json.loads(file.read_text())


def search_exploiter(agent: str, run: Path) -> tuple[float, list[float]]:
    found = exploit(agent, Path(f"{run}.holes.json"), "--search", "--worlds=1024", "--hands=4000")
    return found["gain"], found["gain_ci"]


def train_exploiter(agent: str, run: Path) -> tuple[float, list[float]]:
    flags = ["--steps=5e6", "--hands=400000", "--init=ppo:version=2", f"--out={run}"]
    (result,) = exploit(agent, Path(f"{run}.results.json"), *flags)["results"]
    return result["mean_points"], result["mean_points_ci"]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    fixed = {
        name: cached(folder / f"fixed-{n}.json", partial(time_exploitability, name))
        for n, name in enumerate(FIXED)
    }
    print("| agent | exploitability | seconds |\n|---|---|---|")
    for name, (figure, seconds) in fixed.items():
        print(f"| `{name}` | {figure:.3f} | {seconds:.0f} |", flush=True)

    print("\n| learner | exploitability, by seed |\n|---|---|")
    learned = {}
    for number, (name, recipe) in enumerate(RECIPES.items()):
        runs = [folder / f"recipe-{number}-seed-{seed}" for seed in SEEDS]
        learned[name] = [
            cached(run.with_suffix(".json"), partial(train_network, run, recipe, seed))
            for seed, run in zip(SEEDS, runs, strict=True)
        ]
        print(f"| {name} | {', '.join(f'{each:.3f}' for each in learned[name])} |", flush=True)
    tabular = [cached(folder / f"tabular-{s}.json", partial(train_cfr, s)) for s in SEEDS]
    print(f"| tabular Monte Carlo CFR | {', '.join(f'{each:.3f}' for each in tabular)} |")

    frozen = {name: (name, fixed[name][0]) for name in ("greedy", "ppo:version=2")}
    for number, name in enumerate(RECIPES):
        frozen[name] = f"{folder}/recipe-{number}-seed-0/last:temperature=1", learned[name][0]
    for kind, method in [("search", search_exploiter), ("exploiter", train_exploiter)]:
        print(f"\n| frozen agent | exact | its {kind} wins | share found |\n|---|---|---|---|")
        for number, (name, (agent, exact)) in enumerate(frozen.items()):
            run = folder / f"{kind}-{number}"
            won, (low, high) = cached(run.with_suffix(".json"), partial(method, agent, run))
            cells = f"{exact:.3f} | {won:.3f} ± {(high - low) / 2:.3f} | {won / exact:.0%}"
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
