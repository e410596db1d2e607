"""`rummy exploit --exact` computes a best response, and trains nothing."""

import argparse
from typing import Any

from agents import arena
from agents.analysis.exact.response import BestResponse, checked_size, seat_values
from agents.analysis.exact.walk import BestActions
from agents.arena.results.tables import heading
from agents.cli.arguments import game_given, rules_given
from agents.files import versions, write_json
from agents.training.config.settings import check_rule_names
from rummy_env import InvalidInput, Setup
from rummy_env.errors import printable

FORMAT = 1
_FLAGS = ("opponent", "exact", "game", "preset", "players", "rule", "hands", "json", "workers")
_SETTINGS = ("observation", "other_rules", "seed")


def _refuse_training_flags(arguments: argparse.Namespace, unset: argparse.Namespace) -> None:
    for name, value in vars(unset).items():
        if name not in (*_FLAGS, *_SETTINGS) and getattr(arguments, name) != value:
            raise InvalidInput(f"--exact trains nothing, and takes no --{name.replace('_', '-')}")


def run(arguments: argparse.Namespace, unset: argparse.Namespace) -> None:
    """Run the command. `unset` is what the arguments would be with no flag given."""
    _refuse_training_flags(arguments, unset)
    options = {"preset": arguments.preset, "observation": arguments.observation or "features"}
    rules = check_rule_names(rules_given(arguments))
    setup = Setup(game_given(arguments), **options, **rules)
    size = checked_size(setup)
    (entrant,) = arena.enter(setup, [arguments.opponent], other_rules=bool(arguments.other_rules))
    best_actions: list[BestActions] | None = None if arguments.hands is None else []
    values = seat_values(setup, entrant, arguments.workers, True, best_actions)
    mean, name = sum(values) / len(values), printable(entrant.name)
    print(f"{heading(setup)}: about {size.information_states:,} information states")
    for seat, value in enumerate(values):
        print(f"The best response in seat {seat} wins {value:+z.6f} points per hand.")
    print(f"The exploitability of {name} is {mean:z.6f} points per hand.", flush=True)
    document: dict[str, Any] = {
        "format": FORMAT,
        "exploitability": mean,
        "best_responses": values,
        "agent": entrant.name,
        "version": entrant.version,
        "game": setup.game,
        "encoding": setup.version,
        "options": setup.options,
        "versions": versions(),
    }
    if arguments.json:
        write_json(arguments.json, document)
    if best_actions is not None:
        players = [
            BestResponse(entrant.name, setup, values, best_actions),
            (entrant.name, entrant.agent),
        ]
        settings = {"hands": arguments.hands, "workers": arguments.workers, "strict": True}
        done = arena.tournament(
            setup.game, players, seed=arguments.seed, **settings, **options, **rules
        )
        result = done.results[0]
        low, high = result.mean_points_ci
        points = f"{result.mean_points:+z.3f} ({low:+z.3f} to {high:+z.3f})"
        played = f"{result.n:,} hands of the arena, with seed {done.seed}"
        print(f"In {played}, the best response won {points}.")
