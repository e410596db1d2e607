"""Write a recorded game as one web page, with agents' opinions of each decision."""

import argparse
import contextlib
from pathlib import Path

from agents.apps.games import ONLY_FOR_TYPED_HANDS, games_in
from agents.apps.replay.opinions import fallback_note
from agents.apps.replay.page import write_replay
from agents.cli.arguments import Parser, add_game_arguments, add_other_rules_argument, options_given
from agents.outputs import REPLAY, REPORTS_REPLAY, kind_of
from rummy_env import Follower, GameRecord, InvalidInput
from rummy_env.errors import whole_number


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "record",
        type=Path,
        nargs="?",
        metavar="RECORD",
        help="a file of records, transcripts or typed hands",
    )
    parser.add_argument(
        "--agent",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="whose opinions to show: any agent that evaluate takes "
        "(default: ppo, or expert where ppo refuses the rules)",
    )
    parser.add_file("--out", "the HTML file to write (default: beside the record, as .html)")
    parser.add_count(
        "--game-number", "which of the file's games to show, counted from 1 (default: 1)"
    )
    parser.add_argument(
        "--seat",
        type=int,
        metavar="S",
        help="write only what this seat saw, counting from 0, so that the page has no hidden card",
    )
    parser.add_count("--step", "the step at which the page opens, counted from 1 (default: 1)")
    add_other_rules_argument(parser)
    add_game_arguments(parser)


def _load_game(path: Path, arguments: argparse.Namespace) -> GameRecord | Follower:
    number, given = arguments.game_number, {"game": arguments.game, **options_given(arguments)}
    options = {name: value for name, value in given.items() if value is not None}
    wanted = 1 if number is None else whole_number("--game-number", number, 1)
    records = games_in(path, arguments.seat, options)
    for count, record in enumerate(records, start=1):
        if options and isinstance(record, GameRecord):
            raise InvalidInput(ONLY_FOR_TYPED_HANDS)
        if count == wanted:
            with contextlib.suppress(InvalidInput):  # A later damaged game does not matter.
                if number is None and next(records, None):
                    print(f"This is the first game of {path}; choose another with --game-number.")
            return record
    raise InvalidInput(f"{path} holds {count} game(s), so there is no game {wanted}")


def _default_page(path: Path, number: int | None, seat: int | None) -> Path:
    """Return a path beside the record. It may replace an earlier replay, and no other file."""
    suffixes = [f"-{word}{n}" for word, n in [("game", number), ("seat", seat)] if n is not None]
    page = path.with_name(f"{path.stem}{''.join(suffixes)}.html")
    if kind_of(page) == REPORTS_REPLAY:
        page = page.with_stem(f"{page.stem}-whole")
    if kind_of(page) not in (None, REPLAY):
        raise InvalidInput(f"{page} exists and is not a replay; name the page with --out")
    return page


def run(arguments: argparse.Namespace) -> None:
    path, agents, number = arguments.record, arguments.agent, arguments.game_number
    if path is None:
        if len(agents or ()) < 2:
            raise InvalidInput("name the file of records; see rummy replay --help")
        path = Path(agents.pop())  # It came after --agent.
    record = _load_game(path, arguments)
    page = arguments.out or _default_page(path, number, arguments.seat)
    if page.exists() and page.samefile(path):
        raise InvalidInput("--out would replace the record; name another file")
    write_replay(
        page,
        record,
        agents,
        seat=arguments.seat,
        step=arguments.step,
        other_rules=arguments.other_rules,
        progress=True,
    )
    if agents is None and (note := fallback_note(record.setup, arguments.other_rules)):
        print(note)
    print(f"Wrote {page}")
