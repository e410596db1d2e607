"""Compile games now, on all cores, so that later commands start at once."""

import argparse

from agents.apps.compiling import compile_games
from agents.cli.arguments import Parser
from rummy_env.lowlevel import REGISTRY


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "games", nargs="*", metavar="GAME", help=f"any of {', '.join(REGISTRY)} (default: all)"
    )
    parser.add_count("--workers", "processes to compile in (default: one a core)")


def run(arguments: argparse.Namespace) -> None:
    for game in compile_games(arguments.games or [*REGISTRY], arguments.workers):
        print(f"{game} is compiled", flush=True)
