"""Pin files. In them a dict may gain keys, and anything else must stay as it is."""

import json
from pathlib import Path

FOLDER = Path(__file__).with_name("pins")
_WIDTH = 120


def read(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def broken(pinned, now, where=""):
    """A line for each pin that is gone or has changed."""
    if not (isinstance(pinned, dict) and isinstance(now, dict)):
        is_same = json.dumps(pinned) == json.dumps(now)  # Unlike ==, this tells 1 from true.
        return [] if is_same else [f"{where} was {pinned!r}, and is {now!r}"]
    return [
        fault
        for key, pin in pinned.items()
        for fault in (
            broken(pin, now[key], f"{where}/{key}") if key in now else [f"{where}/{key} is gone"]
        )
    ]


def extended(pinned, now):
    """With all that is new, and every old pin as it was."""
    if not (isinstance(pinned, dict) and isinstance(now, dict)):
        return pinned
    return pinned | {
        key: extended(pinned[key], value) if key in pinned else value for key, value in now.items()
    }


def as_text(value, indent="", taken=0):
    """JSON, with as much on a line as fits."""
    flat, inner = json.dumps(value), indent + " "
    if len(flat) + taken <= _WIDTH or not isinstance(value, dict | list):
        return flat
    if isinstance(value, dict):
        heads = {key: f"{inner}{json.dumps(key)}: " for key in value}
        lines = [head + as_text(value[key], inner, len(head)) for key, head in heads.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    lines = []
    for item in map(json.dumps, value):
        if lines and len(lines[-1]) + len(item) + 3 <= _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(inner + item)
    return "[\n" + ",\n".join(lines) + f"\n{indent}]"
