"""The files that evaluate and report make of a results document."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from agents.apps.pages.defaults import fallback_note
from agents.apps.reports.losses import replay_folder, worst_losses
from agents.apps.reports.publishing import write_report
from agents.apps.reports.spreadsheet import write_csv, write_table_csv
from agents.arena import Entrant, Table
from agents.arena.results.document import setup_of
from agents.arena.results.finished import Finished
from agents.arena.results.model import Document
from agents.files import write_json
from agents.outputs import (
    OUTCOMES,
    REPORT,
    RESULTS,
    SHEET,
    TABLE_RESULTS,
    TABLE_SHEET,
    check_writable,
)
from rummy_env import InvalidInput


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--csv",
        type=Path,
        metavar="FILE",
        help="write a CSV file with a row for each pair of agents",
    )
    parser.add_argument(
        "--html",
        type=Path,
        metavar="FILE",
        help="write a web page, and in a folder beside it replays of each agent's worst losses",
    )
    parser.add_argument(
        "--no-replays", action="store_true", help="write the --html page without replays"
    )


class Outputs:
    """Checks its paths when it is made, so that no work is lost to a wrong one."""

    def __init__(self, arguments: argparse.Namespace, source: Path | None = None) -> None:
        self._json: Path | None = getattr(arguments, "json", None)
        self._csv: Path | None = arguments.csv
        self._html: Path | None = arguments.html
        self._outcomes: Path | None = getattr(arguments, "outcomes", None)
        self._other_rules: bool = arguments.other_rules
        self.paths = [path for path in (self._json, self._csv, self._html) if path]
        """Those that are made of a document."""
        every = [path for path in (*self.paths, self._outcomes, source) if path]
        if len({path.resolve() for path in every}) < len(every):
            raise InvalidInput("the results and the other outputs each need a file of their own")
        is_table = getattr(arguments, "table", False)
        for path, kind in [
            (self._json, TABLE_RESULTS if is_table else RESULTS),
            (self._csv, TABLE_SHEET if is_table else SHEET),
            (self._html, REPORT),
            (self._outcomes, OUTCOMES),
        ]:
            if path:
                check_writable(path, kind)
        self._has_replays = False
        if self._html and not arguments.no_replays:
            # A page such as /dev/stdout has nothing beside it.
            self._has_replays = self._html.is_file() or not self._html.exists()
            if (folder := replay_folder(self._html)).is_file():
                raise InvalidInput(f"the replays go in a folder {folder}, but that is a file")

    def write_outcomes(self, done: Finished) -> None:
        if self._outcomes:
            done.save_outcomes(self._outcomes)

    def write_table(self, table: Table) -> None:
        if self._json:
            write_json(self._json, table.document())
        if self._csv:
            write_table_csv(self._csv, table.setup, table.document())

    def write(self, document: Document, networks: Mapping[str, Entrant]) -> None:
        """The slowest come last, so that an interruption loses the least."""
        if self._json:
            write_json(self._json, document)
        losses = worst_losses(document) if self._has_replays else []
        if self._csv:
            write_csv(self._csv, document)
        if self._html:
            write_report(self._html, document, losses, networks, self._other_rules)
        if losses and (note := fallback_note(setup_of(document), self._other_rules)):
            print(note, file=sys.stderr)
