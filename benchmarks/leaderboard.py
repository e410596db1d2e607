"""Suite v2's leaderboard for our own agents, as Markdown tables.

python benchmarks/leaderboard.py [GAME...]             every table of the suite
python benchmarks/leaderboard.py exploiters [GAME...]  what a trained exploiter wins from `ppo`
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import agents
from rummy_env import GAMES, Setup

SUITE, MARK = "v2", "†"
PAIRS = [("ppo", "ppo:version=1"), ("ppo", "expert"), ("ppo", "greedy"), ("expert", "greedy")]
EXPLOITER_STEPS, EXPLOITER_EPISODES = 5_000_000, 10_000


def setups_of(games: Iterable[str]) -> Iterator[Setup]:
    """One for each preset with a `ppo` of its own."""
    for game in games:
        presets = Setup(game).presets
        for preset in presets if game in ("rummy", "kalooki") else presets[:1]:
            yield Setup(game, preset=preset)


def named(setup: Setup) -> str:
    return setup.game + f", `{setup.preset}`" * (setup.game in ("rummy", "kalooki"))


def estimate(mean: float, interval: tuple[float, float], win_rate: float) -> str:
    digits = 2 if interval[1] - interval[0] < 1 else 1
    return f"{mean:+z.{digits}f} ± {(interval[1] - interval[0]) / 2:.{digits}f}, {win_rate:.0%}"


def cell(result: agents.Result | None) -> str:
    if result is None:
        return ""
    figures = estimate(result.mean_points, result.mean_points_ci, result.win_rate)
    return figures + f" {MARK}" * result.met_in_training


def suite_rows(setup: Setup) -> Iterator[list[str]]:
    for players in setup.table_sizes:
        done = agents.tournament(
            setup.game, [], suite=SUITE, preset=setup.preset, players=players, progress=True
        )
        results = {(result.agent, result.opponent): result for result in done.results}
        yield [named(setup), str(players), *(cell(results.get(pair)) for pair in PAIRS)]


def exploiter_rows(setup: Setup) -> Iterator[list[str]]:
    """By the suite's kind of episode."""
    episodes = "matches" if setup.game == "gin" else "hands"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "result.json")
        flags = {"game": setup.game, "preset": setup.preset, episodes: EXPLOITER_EPISODES}
        flags |= {"seed": 0, "steps": EXPLOITER_STEPS, "out": Path(folder, "run"), "json": file}
        command = [str(Path(sys.executable).with_name("rummy")), "exploit", "ppo"]
        words = [f"--{name}={value}" for name, value in flags.items()]
        subprocess.run([*command, *words], stdout=sys.stderr, check=True)
        (result,) = json.loads(file.read_text())["results"]
    figures = estimate(result["mean_points"], result["mean_points_ci"], result["win_rate"])
    yield [named(setup), str(setup.players), figures]


def main(games: list[str]) -> None:
    head, rows = [f"`{one}` against `{other}`" for one, other in PAIRS], suite_rows
    if games[:1] == ["exploiters"]:
        games, head, rows = games[1:], ["the exploiter of `ppo`"], exploiter_rows
    print(f"| game | players | {' | '.join(head)} |\n{'|---' * (2 + len(head))}|")
    for setup in setups_of(games or GAMES):
        for row in rows(setup):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
