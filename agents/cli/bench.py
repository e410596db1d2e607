"""Time the games on one core, beside OpenSpiel's and RLCard's gin where they are installed."""

import argparse
import platform
import sys

from agents.apps import speed
from agents.arena.results.tables import columns
from agents.cli.arguments import Parser
from agents.files import versions, write_json
from agents.outputs import TIMINGS, check_writable
from rummy_env import GAMES, InvalidInput
from rummy_env.errors import one_of, whole_number
from rummy_env.lowlevel import REGISTRY

FORMAT = 1
_MAX_SECONDS, _MAX_ROUNDS = 3600, 10_000


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--seconds", type=float, default=0.5, help="the length of each timing (default: 0.5)"
    )
    parser.add_argument(
        "--rounds", type=int, default=7, help="how often to time each loop (default: 7)"
    )
    parser.add_argument(
        "--game",
        action="append",
        help="time only this game beside gin; may be repeated (default: all)",
    )
    parser.add_file("--json", "write the figures to this JSON file")


def run(arguments: argparse.Namespace) -> None:
    if not 0 < arguments.seconds <= _MAX_SECONDS:
        raise InvalidInput(
            f"seconds must be more than 0 and at most {_MAX_SECONDS}, not {arguments.seconds}"
        )
    rounds = whole_number("rounds", arguments.rounds, 1, _MAX_ROUNDS)
    games = {one_of("game", game, REGISTRY): None for game in arguments.game or GAMES}
    if arguments.json:
        check_writable(arguments.json, TIMINGS)
    timings = speed.measure(arguments.seconds, rounds, games)
    if arguments.json:
        document = {
            "format": FORMAT,
            "machine": platform.platform(),
            "versions": versions("open_spiel", "rlcard"),
            "timings": [timing._asdict() for timing in timings],
        }
        write_json(arguments.json, document)
    rows = [["loop", "against", "unit", "per second", "times as fast", "target"]]
    for name, unit, rate, against, ratio, target in timings:
        if ratio is None:
            rows.append([name, "", unit, f"{rate:,.0f}", "", ""])
        else:
            rows.append([name, against, unit, f"{rate:,.0f}", f"{ratio:,.1f}", f"{target:g}"])
    print(f"One core, and gin unless named; medians of {rounds} x {arguments.seconds:g} s")
    print(columns(rows, text_columns=3))
    if missing := speed.missing_libraries():
        print(f"Not installed: {', '.join(missing)}. The extra [bench] adds them.", file=sys.stderr)
