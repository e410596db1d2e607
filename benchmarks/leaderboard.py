"""The suite's leaderboard for our own agents, as a Markdown table.

python benchmarks/leaderboard.py [GAME...]
"""

import sys

import agents
from agents._arena.suites import terms_of
from rummy_env import GAMES, InvalidInput, Setup

SUITE = "v1"
OPPONENTS = ("greedy", "expert")


def our_agents(game: str) -> list[str]:
    terms = terms_of(SUITE, game)
    try:
        agents.load("ppo", Setup(game, preset=terms.preset, players=terms.players))
    except InvalidInput as error:
        print(f"Leaving out ppo: {error}", file=sys.stderr)
        return list(agents.baselines(game))
    return ["ppo", *agents.baselines(game)]


def estimate(value: float, interval: tuple[float, float], form: str) -> str:
    return f"{value:{form}} ({interval[0]:{form}} to {interval[1]:{form}})"


def cells(result: agents.Result | None) -> list[str]:
    if result is None:
        return ["", ""]
    return [
        estimate(result.win_rate, result.win_rate_ci, ".1%"),
        estimate(result.mean_points, result.mean_points_ci, "+z.1f"),
    ]


def rows(game: str) -> list[list[str]]:
    done = agents.tournament(game, our_agents(game), suite=SUITE, progress=True)
    results = {(result.agent, result.opponent): result for result in done.results}
    return [
        [
            f"{game}, by {done.setup.episode}",
            f"`{standing.name}`",
            estimate(standing.rating, standing.rating_ci, "+z.0f"),
            *(cell for rival in OPPONENTS for cell in cells(results.get((standing.name, rival)))),
        ]
        for standing in sorted(done.standings, key=lambda standing: -standing.rating)
    ]


def main() -> None:
    head = ["game", "agent", "rating"]
    head += [f"{what} against `{rival}`" for rival in OPPONENTS for what in ("won", "points")]
    print(f"| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for game in sys.argv[1:] or GAMES:
        for row in rows(game):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
