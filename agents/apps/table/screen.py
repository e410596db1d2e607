"""A session as the data that the browser shows."""

import dataclasses
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agents.apps.pages.panels import Data, sheet_data, showdown_data
from agents.apps.replay.page import replay_page
from agents.apps.replay.sides import Side
from agents.apps.replay.steps import steps_of
from agents.apps.table.config import PERSON, TableConfig
from agents.apps.table.session import Session
from rummy_env import InvalidInput, Setup, View
from rummy_env.display.credit import Credits
from rummy_env.display.guide import Offer
from rummy_env.display.picture.cards import deck
from rummy_env.display.picture.table import draw_table
from rummy_env.display.rulebook import rules_in_words

_MAX_FRAMES = 40


class Style(NamedTuple):
    """How the page wants the table drawn."""

    shape: str
    order: str


def table_data(host: TableConfig) -> Data:
    """What never changes."""
    setup = host.setup
    usual = Setup(setup.game, preset=setup.preset).rules
    options = [
        {"name": name, "value": str(value).lower(), "is_changed": value != getattr(usual, name)}
        for name, value in dataclasses.asdict(setup.rules).items()
    ]
    return {
        "title": host.title,
        "names": host.names,
        "adviser": host.adviser,
        "note": host.note,
        "identity": json.dumps([setup.game, setup.options, host.names]),
        "rules": list(filter(None, rules_in_words(setup, with_text_moves=False).splitlines())),
        "options": options,
        "deck": deck(),
    }


def offers_data(offers: Sequence[Offer]) -> list[Data]:
    return [offer._asdict() | {"place": offer.target} for offer in offers]


def _picture(
    view: View, names: Sequence[str], style: Style, credits: Credits, marked: Sequence[str] = ()
) -> str:
    drawing = draw_table(view, names, marked=marked, credits=credits, **style._asdict())
    return drawing.svg(with_deck=False)


def last_showdown_data(session: Session, style: Style) -> Data:
    step, names = session.last_showdown, session.host.names
    if step is None:
        raise InvalidInput("no hand has ended yet")
    table = _picture(step.after, names, style, step.credits)
    return {"table": table, "showdown": showdown_data(step.after, names)}


def replay_of(session: Session) -> str:
    """The person's side of a finished game, as a page that opens at its costliest move."""
    if not session.is_over:
        raise InvalidInput("a game has a replay once it is over")
    steps, names = steps_of(session.record), session.host.names
    reviewer, note = session.host.reviewer()
    return replay_page(steps, names, [Side(PERSON)], [reviewer], caption=note, reviewed=PERSON)


def _replay_command(record: Path) -> str:
    """It works from any folder, and where the environment is not the active one."""
    beside_python = Path(sys.executable).with_name("rummy")
    is_on_path = shutil.which("rummy") or not shutil.which(beside_python)
    words = ["rummy" if is_on_path else str(beside_python), "replay", str(record.resolve())]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def screen_data(session: Session, style: Style, since: int | None = None) -> Data:
    """`since` is a place in the session's steps, from which each is also given as a frame."""
    names, guide, is_turn = session.host.names, session.guide, session.is_persons_turn
    saved_to = session.saved_to if session.is_over else None
    log = session.log()
    steps = [] if since is None else session.steps[since:][-_MAX_FRAMES:]
    moved = (step for step in steps if _cards_of(step.before) != _cards_of(step.after))
    return {
        "serial": session.serial,
        "frames": [
            {"seat": step.before.to_move, "table": _picture(step.after, names, style, step.credits)}
            for step in moved
        ],
        "table": _picture(session.view, names, style, session.credits, session.fresh_cards()),
        "is_turn": is_turn,
        "prompt": guide.prompt() if is_turn else "",
        "verdict": session.verdict,
        "is_eliminated": session.view.eliminated[PERSON],
        "shape": style.shape,
        "offers": offers_data(guide.offers() if is_turn else []),
        "suggested": offers_data(guide.suggested() if is_turn else []),
        "playable": sorted(guide.playable()) if is_turn else [],
        "news": session.news_in(log),
        "log": log,
        "showdown": showdown_data(session.view, names) if session.is_paused else None,
        "sheet": sheet_data(session.latest_view, session.hand_ends, names),
        "has_begun": session.has_begun,
        "is_over": session.is_over,
        "replay_command": saved_to and _replay_command(saved_to),
        "is_stuck": session.is_stuck,
        "fault": session.fault,
    }


def _cards_of(view: View) -> tuple[object, ...]:
    """Enough to tell a move that shifts a card from one that only passes the word."""
    return view.hand_sizes, view.discard_pile, view.known
