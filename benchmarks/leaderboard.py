"""Print the leaderboard of our agents in the newest suite, as a Markdown table.

python benchmarks/leaderboard.py [GAME...]             plays every case of the suite
python benchmarks/leaderboard.py versions [GAME...]    plays `ppo` against its version 2
python benchmarks/leaderboard.py holes [GAME...]       searches for the holes of `ppo`
python benchmarks/leaderboard.py exploiters [GAME...]  trains an exploiter against `ppo`
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import agents
from rummy_env import GAMES, Setup

SUITE, MARK = "v3", "†"
PAIRS = [("ppo", "expert"), ("ppo", "greedy"), ("expert", "greedy")]
VERSIONS, VERSIONS_SEED = ["ppo", "ppo:version=2"], 2030
COUNTS = {
    "gin": (100_000, 20_000),
    "kalooki": (20_000, 2000),
    "canasta": (10_000, 2000),
    "indian": (600_000, 4000),
}
USUAL_COUNTS = (100_000, 4000)
"""The two versions play this many hands, and this many matches."""
EXPLOITER_STEPS, EXPLOITER_EPISODES = 5_000_000, 10_000
SEARCH_HANDS = {"gin": 420, "three_thirteen": 240, "indian": 240, "canasta": 30, "jamaican": 48}
"""These are by game or by preset. A hand of canasta or Jamaican kalooki takes many seconds."""
USUAL_SEARCH_HANDS = 120


def setups_of(games: Iterable[str]) -> Iterator[Setup]:
    """Yield a setup for each preset that has its own `ppo`."""
    for game in games:
        presets = Setup(game).presets
        for preset in presets if game in ("rummy", "kalooki") else presets[:1]:
            yield Setup(game, preset=preset)


def label(setup: Setup) -> str:
    return f"{setup.game}, `{setup.preset}`" if setup.game in ("rummy", "kalooki") else setup.game


def format_mean(mean: float, interval: tuple[float, float]) -> str:
    digits = 2 if interval[1] - interval[0] < 1 else 1
    return f"{mean:+z.{digits}f} ± {(interval[1] - interval[0]) / 2:.{digits}f}"


def format_estimate(mean: float, interval: tuple[float, float], win_rate: float) -> str:
    return f"{format_mean(mean, interval)}, {win_rate:.0%}"


def cell(result: agents.Result | None) -> str:
    if result is None:
        return ""
    figures = format_estimate(result.mean_points, result.mean_points_ci, result.win_rate)
    return f"{figures} {MARK}" if result.met_in_training else figures


def suite_rows(setup: Setup) -> Iterator[list[str]]:
    for players in setup.table_sizes:
        tournament = agents.tournament(
            setup.game, [], suite=SUITE, preset=setup.preset, players=players, progress=True
        )
        results = {(result.agent, result.opponent): result for result in tournament.results}
        yield [label(setup), str(players), *(cell(results.get(pair)) for pair in PAIRS)]


def version_rows(setup: Setup) -> Iterator[list[str]]:
    def play(**count: Any) -> agents.Result:
        options = {"preset": setup.preset, "seed": VERSIONS_SEED, "progress": True, **count}
        return agents.evaluate(setup.game, VERSIONS, **options)[0]

    hands, matches = COUNTS.get(setup.game, USUAL_COUNTS)
    by_hand, by_match = play(hands=hands), play(matches=matches)
    points = format_mean(by_hand.mean_points, by_hand.mean_points_ci)
    wins = "{:.1%} ({:.1%} to {:.1%})".format(by_match.win_rate, *by_match.win_rate_ci)
    yield [label(setup), str(setup.players), f"{hands:,}", points, f"{matches:,}", wins]


def exploit(setup: Setup, folder: str, *flags: str) -> Any:
    file = Path(folder, "result.json")
    command = [str(Path(sys.executable).with_name("rummy")), "exploit", "ppo", "--seed=0"]
    command += [f"--game={setup.game}", f"--preset={setup.preset}", f"--json={file}", *flags]
    subprocess.run(command, stdout=sys.stderr, check=True)
    return json.loads(file.read_text())


def hole_rows(setup: Setup) -> Iterator[list[str]]:
    hands = SEARCH_HANDS.get(setup.game) or SEARCH_HANDS.get(setup.preset, USUAL_SEARCH_HANDS)
    with tempfile.TemporaryDirectory() as folder:
        found = exploit(setup, folder, "--search", f"--hands={hands}")
    changes = f"{len(found['departures']) / hands:.1f}"
    gain = format_mean(found["gain"], found["gain_ci"])
    yield [label(setup), str(setup.players), str(hands), changes, gain]


def exploiter_rows(setup: Setup) -> Iterator[list[str]]:
    """Yield the exploiter's result, in matches or hands as the suite has them."""
    episodes = "matches" if setup.game == "gin" else "hands"
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--{episodes}={EXPLOITER_EPISODES}", f"--steps={EXPLOITER_STEPS}"]
        (result,) = exploit(setup, folder, *flags, f"--out={Path(folder, 'run')}")["results"]
    figures = format_estimate(result["mean_points"], result["mean_points_ci"], result["win_rate"])
    yield [label(setup), str(setup.players), figures]


def main(games: list[str]) -> None:
    head, rows = [f"`{one}` against `{other}`" for one, other in PAIRS], suite_rows
    if games[:1] == ["exploiters"]:
        games, head, rows = games[1:], ["the trained exploiter of `ppo`"], exploiter_rows
    elif games[:1] == ["versions"]:
        games, head, rows = games[1:], ["hands", "points a hand", "matches", "won"], version_rows
    elif games[:1] == ["holes"]:
        games, head, rows = games[1:], ["hands", "moves changed a hand", "it wins"], hole_rows
    print(f"| game | players | {' | '.join(head)} |\n{'|---' * (2 + len(head))}|")
    for setup in setups_of(games or GAMES):
        for row in rows(setup):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
