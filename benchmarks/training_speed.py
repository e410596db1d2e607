"""The default run's speed and strength: against a release's, and on two workers.

git worktree add ../release 3d20ac7
python benchmarks/training_speed.py ../release [GAME...]
python benchmarks/training_speed.py workers

Each run makes a million steps, in a process of its own, and the two kinds take turns. Start-up and
evaluations are off the clock.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import agents

STEPS, HANDS = 1_000_000, 20_000
HERE = Path(__file__).parents[1]
TRAIN = "import agents, json, sys; agents.train(**json.loads(sys.argv[1]))"

Trial = tuple[float, Path]
"""Steps a second, and the run."""


def trained(code: Path, scratch: str, steps: int = STEPS, **settings: Any) -> Trial:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    settings |= {"out": str(folder), "steps": steps, "evaluations": 1, "eval_hands": 2}
    environment = os.environ | {"PYTHONPATH": str(code.resolve())}
    command = [sys.executable, "-c", TRAIN, json.dumps(settings)]
    subprocess.run(command, cwd=scratch, env=environment, check=True, capture_output=True)
    (end,) = json.loads((folder / "progress.json").read_text())["evaluations"]
    return end["steps"] / end["seconds"], folder


def compare(game: str, kinds: dict[str, Callable[[int], Trial]], seeds: int) -> None:
    trials = [[kind(seed) for kind in kinds.values()] for seed in range(seeds)]
    for name, found in zip(kinds, zip(*trials, strict=True), strict=True):
        results = [agents.evaluate(game, [run, "greedy"], hands=HANDS)[0] for _, run in found]
        speeds = ", ".join(f"{speed:,.0f}" for speed, _ in found)
        points = ", ".join(f"{result.mean_points:+.2f}" for result in results)
        margin = max(result.mean_points_ci[1] - result.mean_points for result in results)
        print(f"{game}, {name}: {speeds} steps a second; {points} (± {margin:.2f}) points a hand")
    ratio = statistics.median(new / old for (old, _), (new, _) in trials)
    print(f"{game}: {ratio:.2f} times the steps a second", flush=True)


def against_release(release: Path, game: str, scratch: str) -> None:
    for code in (release, HERE):  # To compile.
        trained(code, scratch, steps=1, game=game)
    kinds = {
        "the release": lambda seed: trained(release, scratch, game=game, seed=seed),
        "this code": lambda seed: trained(HERE, scratch, game=game, seed=seed),
    }
    compare(game, kinds, seeds=3)


def on_two_workers(scratch: str) -> None:
    def separate(seed: int) -> Trial:
        with ThreadPoolExecutor(2) as pool:
            both = pool.map(lambda n: trained(HERE, scratch, threads=1, seed=n), [seed, seed + 9])
            (first, run), (second, _) = both
        return first + second, run

    def together(seed: int) -> Trial:
        return trained(HERE, scratch, threads=1, workers=2, seed=seed)

    trained(HERE, scratch, steps=1)
    compare("gin", {"two separate runs": separate, "two workers": together}, seeds=6)


def main() -> None:
    if not sys.argv[1:]:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1] == "workers":
            return on_two_workers(scratch)
        for game in sys.argv[2:] or ["gin", "indian"]:
            against_release(Path(sys.argv[1]), game, scratch)


if __name__ == "__main__":
    main()
