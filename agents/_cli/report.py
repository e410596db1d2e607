"""Show a results file as tables, and write it as a web page or as CSV."""

import argparse
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from agents import _report
from agents._files import check_writable
from agents._reports import write_csv, write_html
from agents._reports.results import Document, read_results, setup_of
from rummy_env import InvalidInput

_WRITERS = {"html": write_html, "csv": write_csv}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS", help="what evaluate --json wrote")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write one self-contained page")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write a row for each pair")


def _tables(document: Document) -> str:
    """As evaluate printed them."""
    done: Any = SimpleNamespace(
        setup=setup_of(document),
        **{key: document.get(key) for key in ("seed", "suite", "precision")},
        results=[SimpleNamespace(**result) for result in document["results"]],
        standings=[SimpleNamespace(**{"members": None} | a) for a in document.get("agents") or ()],
    )
    if done.standings:
        return _report.text(done)
    title = f"{_report.heading(done.setup)}, seed {done.seed}"
    return f"{title}\n{_report.table(done.setup, done.results)}"


def run(arguments: argparse.Namespace) -> None:
    document = read_results(arguments.results)
    paths = {kind: path for kind in _WRITERS if (path := getattr(arguments, kind))}
    if len({path.resolve() for path in (arguments.results, *paths.values())}) <= len(paths):
        raise InvalidInput("the results, --html and --csv each need a file of their own")
    for path in paths.values():
        check_writable(path)
    for kind, path in paths.items():
        _WRITERS[kind](path, document)
    print(_tables(document).encode(errors="backslashreplace").decode())
