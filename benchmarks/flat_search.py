"""Time the flat Monte Carlo example and `search` on the same views, with one thread.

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
    """Return every third view in which `expert` has more than one legal move."""
    expert, seed = agents.load("expert", name, seed=0), 0
    views: list[rummy_env.View] = []
    while len(views) < 3 * VIEWS:
        game, seed = rummy_env.Game(name, seed=seed), seed + 1
        while not game.is_over:
            if len(game.legal_actions()) > 1:
                views.append(game.view())
            game.step(expert.choose(game.view()))
    return views[: 3 * VIEWS : 3]


def main() -> None:
    flat = runpy.run_path(str(EXAMPLE))["FlatMonteCarlo"](WORLDS, seed=0)
    for name in sys.argv[1:] or rummy_env.GAMES:
        search = agents.load(f"search:worlds={WORLDS},threads=1", name, seed=0)
        views, seconds = views_with_a_choice(name), {flat: 0.0, search: 0.0}
        for number, view in enumerate([views[0], *views]):
            for agent in seconds:
                started = time.process_time()  # This counts all threads.
                agent.choose(view)
                if number > 0:  # The first call compiles.
                    seconds[agent] += time.process_time() - started
        flat_ms, search_ms = (1000 * total / len(views) for total in seconds.values())
        times = f"flat {flat_ms:.1f} ms per move, search {search_ms:.1f} ms"
        print(f"{name}: {times}: {flat_ms / search_ms:.1f} times")


if __name__ == "__main__":
    main()
