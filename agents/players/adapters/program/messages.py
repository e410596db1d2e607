"""This module writes the messages that a program gets. Each is made from one seat's View alone."""

import functools
from collections.abc import Iterable
from typing import Any

import msgspec

from rummy_env import Setup, View
from rummy_env.families.view import CardView

PROTOCOL = 1

Message = dict[str, Any]

_SHARED_FACTS = (
    *("hand", "phase", "upcard", "discard_pile", "stock_size", "hand_sizes"),
    *("dealer", "turn", "hands_played", "totals", "eliminated"),
)


def encode(message: Message) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def decode(line: bytes) -> Message | None:
    """Return the JSON object on a line, or None if it holds anything else."""
    try:
        message = msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"))
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    return message if isinstance(message, dict) else None


def hello(setup: Setup) -> Message:
    return {"type": "hello", "protocol": PROTOCOL, "game": setup.game, "options": setup.options}


def turn(view: View, moves: Iterable[str]) -> Message:
    facts = {name: getattr(view, name) for name in _fact_names(type(view))}
    if "melds" in facts:
        facts["melds"] = [meld._asdict() for meld in facts["melds"]]
    return {"view": facts, "moves": list(moves)}


def end(view: View) -> Message:
    points = view.totals if view.setup.episode == "match" else view.points
    return {"points": points, "truncated": view.is_truncated}


@functools.cache
def _fact_names(view_class: type) -> list[str]:
    """List the shared facts, and those that the game adds, without two that repeat others."""
    own = set(dir(view_class)) - set(dir(CardView))
    own -= {"unseen", "table"} if "melds" in own else {"unseen"}
    public = (name for name in sorted(own) if not name.startswith("_"))
    return [*_SHARED_FACTS, *(n for n in public if isinstance(getattr(view_class, n), property))]
