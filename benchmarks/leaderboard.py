"""The suite's leaderboard for our own agents, as a Markdown table.

python benchmarks/leaderboard.py [GAME...]
"""

import sys

import agents
from agents.arena.suites import terms_of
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


def overall(standing: agents.Standing, episode: str) -> tuple[float, str]:
    """Over hands, the agent that wins most often may be the one that loses most points."""
    if episode == "match":
        return standing.rating, f"rating {estimate(standing.rating, standing.rating_ci, '+z.0f')}"
    return standing.mean_points, estimate(standing.mean_points, standing.mean_points_ci, "+z.1f")


def rows(game: str) -> list[list[str]]:
    done = agents.tournament(game, our_agents(game), suite=SUITE, progress=True)
    results = {(result.agent, result.opponent): result for result in done.results}
    scores = {each.name: overall(each, done.setup.episode) for each in done.standings}
    return [
        [
            f"{game}, by {done.setup.episode}",
            f"`{name}`",
            scores[name][1],
            *(cell for rival in OPPONENTS for cell in cells(results.get((name, rival)))),
        ]
        for name in sorted(scores, key=lambda name: scores[name][0], reverse=True)
    ]


def main() -> None:
    head = ["game", "agent", "points against all"]
    head += [f"{what} against `{rival}`" for rival in OPPONENTS for what in ("won", "points")]
    print(f"| {' | '.join(head)} |\n{'|---' * len(head)}|")
    for game in sys.argv[1:] or GAMES:
        for row in rows(game):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
