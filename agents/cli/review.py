"""Say how many points each player's moves lost, in records, transcripts or typed hands."""

import argparse
import inspect
from pathlib import Path

from agents.analysis.losses import DEFAULT_WORLDS
from agents.apps.review.players import review_players
from agents.cli.arguments import (
    Parser,
    add_game_arguments,
    add_judge_arguments,
    add_other_rules_argument,
    options_given,
)
from agents.outputs import REVIEW, REVIEW_PAGE, check_writable
from rummy_env import InvalidInput
from rummy_env.errors import printable

_PAGE = Path("review.html")


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="files of records, transcripts or typed hands, or folders of them",
    )
    parser.add_argument("--player", metavar="NAME", help="review only the player of this name")
    parser.add_count("--seat", "review only this seat, from 0, with no card that it could not know")
    add_judge_arguments(parser)
    parser.add_count(
        "--worlds",
        f"the sampled worlds in which two moves are compared (default: {DEFAULT_WORLDS})",
        default=DEFAULT_WORLDS,
    )
    parser.add_file(
        "--html",
        f"write a web page, with replays of the worst decisions (default file: {_PAGE})",
        nargs="?",
        const=_PAGE,
    )
    parser.add_file("--json", "write every figure and every decision as JSON")
    add_other_rules_argument(parser)
    add_game_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    page, json_file = arguments.html, arguments.json
    for path, kind in [(page, REVIEW_PAGE), (json_file, REVIEW)]:
        if path:
            check_writable(path, kind)
    if page and json_file and page.resolve() == json_file.resolve():
        raise InvalidInput("--html and --json each need a file of their own")
    for name, _ in arguments.rule:
        if name in inspect.signature(review_players).parameters:
            raise InvalidInput(f"{name} is not a rule; see rummy review --help")
    reviews = review_players(
        arguments.files,
        arguments.player,
        arguments.seat,
        arguments.judge,
        unit=arguments.unit,
        worlds=arguments.worlds,
        seed=arguments.seed,
        other_rules=arguments.other_rules,
        progress=True,
        game=arguments.game,
        **options_given(arguments),
    )
    try:  # The files come first, since a closed pipe would stop the printing.
        if json_file:
            reviews.save_json(json_file)
        if page:
            reviews.save_html(page)
    finally:
        print(reviews)
    if any(each.review.worst for each in reviews.players):
        print("\nFor all the values there, give rummy analyze the file, --game-number and --step.")
    for path in filter(None, [json_file, page]):
        print(printable(f"Wrote {path}"))
