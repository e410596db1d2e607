"""Write a recorded game as one web page, with agents' opinions of each decision."""

import argparse
import contextlib
from pathlib import Path

from agents.apps.replay.opinions import fallback_note
from agents.apps.replay.page import write_replay
from agents.cli.arguments import Parser, add_other_rules_argument
from agents.outputs import REPLAY, REPORTS_REPLAY, kind_of
from rummy_env import GameRecord, InvalidInput, load_records
from rummy_env.errors import whole_number


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "record", type=Path, nargs="?", metavar="RECORD", help="a file of recorded games"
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
    add_other_rules_argument(parser)


def _load_game(path: Path, number: int | None) -> GameRecord:
    wanted = 1 if number is None else whole_number("--game-number", number, 1)
    records = load_records(path)
    for count, record in enumerate(records, start=1):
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
    record = _load_game(path, number)
    page = arguments.out or _default_page(path, number, arguments.seat)
    if page.exists() and page.samefile(path):
        raise InvalidInput("--out would replace the record; name another file")
    write_replay(
        page, record, agents, seat=arguments.seat, other_rules=arguments.other_rules, progress=True
    )
    if agents is None and (note := fallback_note(record.setup, arguments.other_rules)):
        print(note)
    print(f"Wrote {page}")
