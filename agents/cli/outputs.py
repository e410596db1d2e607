"""This module writes the files that `rummy evaluate` and `rummy report` are asked for."""

import argparse
import dataclasses
import sys
from collections.abc import Mapping
from pathlib import Path

from agents import outputs
from agents.apps.replay.opinions import fallback_note
from agents.apps.reports.losses import replay_folder, worst_losses
from agents.apps.reports.publishing import write_report
from agents.arena import Entrant
from agents.arena.results.base import BaseResults, document_of, networks_in
from agents.arena.results.csv_files import write_results_csv
from agents.arena.results.model import Document
from agents.cli.arguments import Parser
from agents.files import write_json
from rummy_env import InvalidInput


def add_output_arguments(parser: Parser) -> None:
    parser.add_file(
        "--csv", "write a CSV file with a row for each pair of agents, or for each agent at a table"
    )
    parser.add_file(
        "--html", "write a web page; a round robin's links to replays of each agent's worst losses"
    )
    parser.add_switch("--no-replays", "write the --html page without replays")


class Outputs:
    """The paths are checked before the work starts, so that a wrong one loses nothing."""

    def __init__(
        self, arguments: argparse.Namespace, is_table: bool, source: Path | None = None
    ) -> None:
        self._json: Path | None = getattr(arguments, "json", None)
        self._csv: Path | None = arguments.csv
        self._html: Path | None = arguments.html
        self._outcomes: Path | None = getattr(arguments, "outcomes", None)
        self._other_rules: bool = arguments.other_rules
        others = [source, *(getattr(arguments, name, None) for name in ("records", "transcripts"))]
        paths = list(filter(None, [self._json, self._csv, self._html, self._outcomes, *others]))
        if len({path.resolve() for path in paths}) < len(paths):
            raise InvalidInput("the results and the other outputs each need a file of their own")
        for path, kind in [
            (self._json, outputs.TABLE_RESULTS if is_table else outputs.RESULTS),
            (self._csv, outputs.TABLE_CSV if is_table else outputs.PAIRS_CSV),
            (self._html, outputs.REPORT),
            (self._outcomes, outputs.OUTCOMES),
        ]:
            if path:
                outputs.check_writable(path, kind)
        self._has_replays = False
        if self._html and not arguments.no_replays:
            # A page such as /dev/stdout can have no folder beside it.
            self._has_replays = self._html.is_file() or not self._html.exists()
            if (folder := replay_folder(self._html)).is_file():
                raise InvalidInput(f"the replays go in a folder {folder}, but that is a file")

    def save(self, done: BaseResults) -> None:
        """Write every file. If that fails, print the results, so that they are not lost."""
        try:
            if self._outcomes:
                done.save_outcomes(self._outcomes)
            if self._json or self._csv or self._html:
                self.write(document_of(done), networks_in(done))
        except OSError:
            print(done)
            raise

    def write(self, document: Document, networks: Mapping[str, Entrant]) -> None:
        """Write the slowest files last, so that an interruption loses as little as possible."""
        if self._json:
            write_json(self._json, dataclasses.asdict(document))
        losses = worst_losses(document) if self._has_replays else []
        if self._csv:
            write_results_csv(self._csv, document)
        if self._html:
            write_report(self._html, document, losses, networks, self._other_rules)
        if losses and (note := fallback_note(document.setup, self._other_rules)):
            print(note, file=sys.stderr)
