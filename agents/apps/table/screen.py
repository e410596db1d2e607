"""These functions turn a session into the data that the browser shows."""

import dataclasses
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from agents.apps.pages.panels import Data, result_sentence, showdown_data
from agents.apps.replay.costs import costs_data
from agents.apps.replay.page import replay_data, replay_page
from agents.apps.replay.steps import Viewpoint, replay_steps
from agents.apps.table.config import HUMAN, TableConfig
from agents.apps.table.session import Session, Transition
from rummy_env import InvalidInput, Setup, View
from rummy_env.display.guide import Offer
from rummy_env.display.picture.cards import deck
from rummy_env.display.picture.table import draw_table
from rummy_env.display.rulebook import rules_in_words

_MAX_FRAMES = 40


class DrawOptions(TypedDict):
    """The page asks for the table in this shape, with loose cards in this order."""

    shape: str
    order: str


def table_data(config: TableConfig) -> Data:
    """Return the data that never changes."""
    setup = config.setup
    defaults = Setup(setup.game, preset=setup.preset).rules
    settings = [
        {"name": name, "value": str(value).lower(), "is_changed": value != getattr(defaults, name)}
        for name, value in dataclasses.asdict(setup.rules).items()
    ]
    return {
        "title": config.title,
        "names": config.names,
        "hint_agent": config.hint_agent,
        "note": config.note,
        "identity": json.dumps([setup.game, setup.options, config.names]),
        "rules": list(filter(None, rules_in_words(setup, with_text_moves=False).splitlines())),
        "options": settings,
        "deck": deck(),
    }


def offers_data(offers: Sequence[Offer]) -> list[Data]:
    return [offer._asdict() | {"place": offer.target} for offer in offers]


def _picture(session: Session, step: Transition, options: DrawOptions) -> str:
    names, owners = session.config.names, step.card_owners
    return draw_table(step.after, names, card_owners=owners, **options).svg(with_deck=False)


def last_showdown_data(session: Session, options: DrawOptions) -> Data:
    if not session.hand_ends:
        raise InvalidInput("no hand has ended yet")
    step, names = session.hand_ends[-1], session.config.names
    return {"table": _picture(session, step, options), "showdown": showdown_data(step.after, names)}


def replay_html(session: Session) -> str:
    """Return the page that replays a finished game as the human saw it, from the costliest move."""
    if not session.is_over:
        raise InvalidInput("a game has a replay once it is over")
    config, steps = session.config, replay_steps(session.record)
    commentator, note = config.commentator()
    costs = costs_data(config.judge, session.record, steps, [HUMAN])
    data = replay_data(steps, config.names, [Viewpoint(HUMAN)], [commentator], caption=note)
    opens_at = costs["moves"][0]["step"] if costs["moves"] else 0
    return replay_page(data | {"costs": costs, "opens_at": opens_at})


def _replay_command(record: Path) -> str:
    """Return a command that works in any folder, even if this environment is not active."""
    beside_python = Path(sys.executable).with_name("rummy")
    is_on_path = shutil.which("rummy") or not shutil.which(beside_python)
    words = ["rummy" if is_on_path else str(beside_python), "replay", str(record.resolve())]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def screen_data(session: Session, options: DrawOptions, since: int | None = None) -> Data:
    """Return the current screen, with a frame for each transition from index `since` on."""
    names, guide, is_turn = session.config.names, session.guide, session.is_humans_turn
    path = session.file.path if session.is_over else None
    log, owners, new = session.log(), session.card_owners, session.new_cards()
    table = draw_table(session.view, names, marked=new, card_owners=owners, **options)
    steps = [] if since is None else session.transitions[since:][-_MAX_FRAMES:]
    frames = [
        {"seat": step.before.to_move, "table": _picture(session, step, options)}
        for step in steps
        if _card_positions(step.before) != _card_positions(step.after)
    ]
    return {
        "revision": session.revision,
        "frames": frames,
        "table": table.svg(with_deck=False),
        "is_turn": is_turn,
        "prompt": guide.prompt() if is_turn else "",
        "result": result_sentence(session.latest_view, names),
        "is_eliminated": session.view.eliminated[HUMAN],
        "shape": options["shape"],
        "offers": offers_data(guide.offers() if is_turn else []),
        "suggested": offers_data(guide.suggested() if is_turn else []),
        "playable": sorted(guide.playable()) if is_turn else [],
        "recent": session.recent_entries(log),
        "log": log,
        "showdown": showdown_data(session.view, names) if session.is_paused else None,
        "sheet": session.score_sheet(),
        "has_begun": session.has_begun,
        "is_over": session.is_over,
        "replay_command": path and _replay_command(path),
        "is_stuck": session.agent_error is not None,
        "error": session.error,
    }


def _card_positions(view: View) -> tuple[object, ...]:
    """Return a value that changes when a card moves, but not on a pass."""
    return view.hand_sizes, view.discard_pile, view.known
