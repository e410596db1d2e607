"""Solve a small game, such as gin with --preset mini, and save the solution as an agent."""

import argparse
from pathlib import Path

from agents.analysis.exact.solver import MAX_ITERATIONS, TARGET, solve
from agents.arena.results.tables import heading
from agents.cli.arguments import Parser, add_game_arguments, game_given, options_given
from agents.players.solved.storage import SUFFIX
from rummy_env import Setup
from rummy_env.errors import printable
from rummy_env.lowlevel import departures


def add_arguments(parser: Parser) -> None:
    add_game_arguments(parser)
    parser.add_argument(
        "--target",
        type=float,
        default=TARGET,
        metavar="POINTS",
        help=f"stop when the exploitability is at most this (default: {TARGET})",
    )
    parser.add_count(
        "--max-iterations",
        f"stop after this many in all, even above the target (default: {MAX_ITERATIONS})",
        default=MAX_ITERATIONS,
    )
    parser.add_file(
        "--out",
        "save the solution here, and go on from it if it exists "
        f"(default: runs/GAME-PRESET{SUFFIX}, with any changed rules in the name)",
    )
    parser.add_count("--workers", "the number of threads (default: all cores)")


def _default_path(setup: Setup) -> Path:
    changes = (f"{rule}-{value}" for rule, value in departures(setup).items())
    return Path("runs", "-".join([setup.game, setup.preset, *changes]) + SUFFIX)


def run(arguments: argparse.Namespace) -> None:
    options = options_given(arguments)
    setup = Setup(game_given(arguments), **options)
    path = arguments.out or _default_path(setup)
    solution = solve(
        setup.game,
        target=arguments.target,
        max_iterations=arguments.max_iterations,
        out=path,
        workers=arguments.workers,
        progress=True,
        **options,
    )
    low, high = solution.value_bounds
    print(f"{heading(setup)}: {solution.iterations:,} iterations, saved in {printable(str(path))}")
    print(f"Seat 0 wins {solution.value:+z.5f} points per hand when the solution plays itself.")
    print(f"The value of the game lies between {low:+z.5f} and {high:+z.5f}.")
    print(f"The exploitability of the solution is {solution.exploitability:.5f} points per hand.")
    if solution.exploitability > arguments.target:
        print(f"That is above the target of {arguments.target:g}; raise --max-iterations to go on.")
