"""The suite's leaderboard for our own agents, as a Markdown table with a row for each game.

python benchmarks/leaderboard.py [GAME...]
"""

import sys

import agents
from rummy_env import GAMES

SUITE = "v1"
ENTRANTS = ("ppo", "expert", "greedy", "random")
PAIRS = [("ppo", "expert"), ("ppo", "greedy"), ("expert", "greedy"), ("greedy", "random")]


def cell(result: agents.Result) -> str:
    low, high = result.mean_points_ci
    return f"{result.mean_points:+z.1f} ± {(high - low) / 2:.1f}, {result.win_rate:.0%}"


def row(game: str) -> list[str]:
    done = agents.tournament(game, ENTRANTS, suite=SUITE, progress=True)
    results = {(result.agent, result.opponent): result for result in done.results}
    terms = [game, str(done.setup.players), done.setup.episode]
    return [*terms, *(cell(results[pair]) for pair in PAIRS)]


def main() -> None:
    head = ["game", "players", "episode", *(f"`{one}` against `{other}`" for one, other in PAIRS)]
    print(f"| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for game in sys.argv[1:] or GAMES:
        print(f"| {' | '.join(row(game))} |", flush=True)


if __name__ == "__main__":
    main()
