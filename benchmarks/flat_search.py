"""The example's flat Monte Carlo search against `search`: time for the same views, on one thread.

python benchmarks/flat_search.py [GAME...]
"""

import runpy
import sys
import time
from pathlib import Path

import agents
import rummy_env

VIEWS, WORLDS = 60, 128
EXAMPLE = Path(__file__).parents[1] / "examples" / "flat_monte_carlo.py"


def views_with_a_choice(name: str) -> list[rummy_env.View]:
    """Every third that `expert` meets."""
    expert, seed = agents.load("expert", name, seed=0), 0
    views: list[rummy_env.View] = []
    while len(views) < 3 * VIEWS:
        game, seed = rummy_env.Game(name, seed=seed), seed + 1
        while not game.is_over:
            views += [game.view()] * (len(game.legal_actions()) > 1)
            game.step(expert.choose(game.view()))
    return views[: 3 * VIEWS : 3]


def main() -> None:
    flat = runpy.run_path(str(EXAMPLE))["FlatMonteCarlo"](WORLDS, seed=0)
    for name in sys.argv[1:] or rummy_env.GAMES:
        search = agents.load(f"search:worlds={WORLDS},threads=1", name, seed=0)
        views, seconds = views_with_a_choice(name), {flat: 0.0, search: 0.0}
        for number, view in enumerate([views[0], *views]):
            for agent in seconds:
                started = time.process_time()  # Of all threads, so a second core gains nothing.
                agent.choose(view)
                seconds[agent] += (time.process_time() - started) * (number > 0)
        ours, theirs = (1000 * total / len(views) for total in seconds.values())
        print(
            f"{name}: flat {ours:.1f} ms a move, search {theirs:.1f} ms: {ours / theirs:.1f} times"
        )


if __name__ == "__main__":
    main()
