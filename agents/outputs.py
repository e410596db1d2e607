"""This module checks, before the work starts, that an output would replace no unrelated file."""

import csv
import json
import os
from html.parser import HTMLParser
from pathlib import Path

from rummy_env import InvalidInput
from rummy_env.files import opened_text, writing

# Each kind of file is named as error messages name it.
REPLAY = "a replay"
REPORTS_REPLAY = "a report's replay"
REPORT = "a report"
REVIEW_PAGE = "a review's page"
REVIEW = "a review's JSON file"
RESULTS = "a round robin's results file"
TABLE_RESULTS = "a table's results file"
EXPLOITABILITY = "a file of exploitability"
HOLES = "a file of an exploiter's gains"
DUELS = "a file of duels in OpenSpiel"
ANALYSIS = "an analysis"
TIMINGS = "a file of timings"
PAIRS_CSV = "a CSV file of pairs"
TABLE_CSV = "a table's CSV file"
OUTCOMES = "a file of outcomes"
RECORDS = "a file of records"
TRANSCRIPTS = "a file of transcripts"
OTHER = "another file"

_HEAD_CHARACTERS = 4096
_MAX_JSON_CHARACTERS = 250_000_000


def check_writable(path: Path, kind: str | None = None) -> None:
    """Refuse a path that cannot be written, or that holds a file of another `kind`."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InvalidInput(f"cannot write the file {path}")
        found = kind_of(path) if kind else None
    if found not in (None, kind):
        what = "" if found == OTHER else f"{found}, "
        raise InvalidInput(f"{path} exists and is {what}not {kind}; name another file")


def kind_of(path: Path) -> str | None:
    """Parse a file to tell its kind. Return None unless it is a regular file that is not empty."""
    if not path.is_file():
        return None
    try:
        with opened_text(path) as file:
            head = file.read(_HEAD_CHARACTERS)
            if head.lstrip().startswith("{"):
                return _json_kind(head + file.read(_MAX_JSON_CHARACTERS))
            if head.lstrip().startswith("<"):
                return _html_kind(head)
            return _csv_kind(head) if head.strip() or file.read(1) else None
    except (ValueError, RecursionError, AssertionError, csv.Error):  # The parsers raise these.
        return OTHER


def _json_kind(text: str) -> str:
    match json.JSONDecoder().raw_decode(text.lstrip())[0]:  # Records have an object on each line.
        case {"format": int(), "kind": "table", "seatings": _}:
            return TABLE_RESULTS
        case {"format": int(), "game": _, "seed": _, "results": list()}:
            return RESULTS
        case {"format": int(), "versions": _, "exploitability": _}:
            return EXPLOITABILITY
        case {"format": int(), "versions": _, "holes": _}:
            return HOLES
        case {"format": int(), "versions": _, "duels": _}:
            return DUELS
        case {"format": int(), "versions": _, "analyses": _}:
            return ANALYSIS
        case {"format": int(), "versions": _, "timings": _}:
            return TIMINGS
        case {"format": int(), "kind": "transcript"}:
            return TRANSCRIPTS
        case {"format": int(), "kind": "review"}:
            return REVIEW
        case {"format": int(), "release": _}:
            return RECORDS
        case {"format": int(), "network": _}:
            return "a checkpoint's description"
        case {"format": int(), "evaluations": _}:
            return "a run's progress"
    return OTHER


def _csv_kind(head: str) -> str:
    match next(csv.reader(head.splitlines())):
        case ["agent", "opponent", *rest] if "win_rate_low" in rest:
            return PAIRS_CSV
        case ["agent", "kind", *rest] if "win_rate_low" in rest:
            return TABLE_CSV
        case ["deal", "side" | "seating", *rest] if "forfeiter" in rest:
            return OUTCOMES
    return OTHER


class _GeneratorParser(HTMLParser):
    generator = ""

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        if tag == "meta" and ("name", "generator") in attributes:
            self.generator = dict(attributes).get("content") or ""


def _html_kind(head: str) -> str:
    parser = _GeneratorParser()
    parser.feed(head)
    match parser.generator.split(", "):
        case ["rummy-env replay"]:
            return REPLAY
        case ["rummy-env replay", "of a report"]:
            return REPORTS_REPLAY
        case ["rummy-env review"]:
            return REVIEW_PAGE
        case ["rummy-env report", *_]:
            return REPORT
    return OTHER
