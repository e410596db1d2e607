"""Time playing and training on one core, beside OpenSpiel, RLCard and stock MaskablePPO."""

import argparse
import platform
import sys
from collections.abc import Sequence

from agents.apps.speed.timing import Timing, measure, missing_libraries
from agents.cli.arguments import Parser
from agents.columns import columns
from agents.files import versions, write_json
from agents.outputs import TIMINGS, check_writable
from rummy_env import GAMES, InvalidInput
from rummy_env.errors import one_of, whole_number
from rummy_env.lowlevel import REGISTRY

FORMAT = 2
_MAX_SECONDS, _MAX_ROUNDS = 3600, 10_000


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--seconds",
        type=float,
        default=0.5,
        help="the length of each timing; a Batch takes half of it, and training four times as "
        "long (default: 0.5)",
    )
    parser.add_argument(
        "--rounds",
        type=int,
        default=7,
        help="how often to time each loop; training is timed at most three times (default: 7)",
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
    timings = measure(arguments.seconds, rounds, games)
    if arguments.json:
        document = {
            "format": FORMAT,
            "machine": platform.platform(),
            "versions": versions("open_spiel", "rlcard"),
            "timings": [timing._asdict() for timing in timings],
        }
        write_json(arguments.json, document)
    print(f"One core, and gin unless named; medians of up to {rounds} rounds\n\n{_table(timings)}")
    for extra, modules in missing_libraries().items():
        names = ", ".join(modules)
        print(f"Not installed: {names}. The extra [{extra}] adds more rows.", file=sys.stderr)


def _table(timings: Sequence[Timing]) -> str:
    """Give each unit a section, whose heading names the row that its ratios refer to."""
    rows = []
    for unit in dict.fromkeys(each.unit for each in timings):
        section = [each for each in timings if each.unit == unit]
        rival = next((each.against for each in section if each.ratio is not None), None)
        title, times = (f"{unit}, beside {rival}", "times as fast") if rival else (unit, "")
        rows += [["", "", ""], [title, "per second", times]]
        for name, _, rate, _, ratio in section:
            rows.append([f"  {name}", f"{rate:,.0f}", "" if ratio is None else f"{ratio:,.1f}"])
    return columns(rows[1:], text_columns=1)
