"""Reading a JSON file, and holding it against the shape that it should have."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from agents.files import check_format, read_text
from rummy_env import InvalidInput

_LARGEST_NUMBER = 1e15


class _Value(NamedTuple):
    wanted: str
    fits: Callable[[Any], bool]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST_NUMBER


def _is_rising(value: Any) -> bool:
    return type(value) is list and all(map(_is_number, value)) and value == sorted(value)


TEXT = _Value("text", lambda value: isinstance(value, str))
NUMBER = _Value("a number", _is_number)
SHARE = _Value("a number from 0 to 1", lambda value: _is_number(value) and 0 <= value <= 1 + 1e-9)
INTERVAL = _Value("[low, high]", lambda value: _is_rising(value) and len(value) == 2)
WHOLE = _Value("a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
COUNT = _Value(WHOLE.wanted, lambda value: WHOLE.fits(value) and _is_number(value))
EDGES = _Value(
    "rising numbers", lambda value: _is_rising(value) and len(set(value)) == len(value) > 1
)


def check_shape(value: Any, shape: Any, where: str = "") -> None:
    """In a shape, "*" stands for every key, and a key that ends in "?" may be missing or null."""
    if isinstance(shape, _Value):
        if not shape.fits(value):
            raise InvalidInput(f"{where} must be {shape.wanted}, not {json.dumps(value)[:40]}")
    elif isinstance(shape, list):
        if not isinstance(value, list):
            raise InvalidInput(f"{where} must be a list")
        for place, item in enumerate(value):
            check_shape(item, shape[0], f"{where}[{place}]")
    elif not isinstance(value, dict):
        raise InvalidInput(f"{where or 'it'} must be a JSON object")
    else:
        for pattern, inner in shape.items():
            name = pattern.removesuffix("?")
            for key in value if name == "*" else [name]:
                if pattern != name and value.get(key) is None:
                    continue
                if key not in value:
                    raise InvalidInput(f"{where or 'it'} lacks {key!r}")
                check_shape(value[key], inner, f"{where}.{key}".removeprefix("."))


def read_json(path: Path, newest_format: int) -> Any:
    """A versioned JSON object. Tools that rewrite JSON may turn 3 into 3.0, so both read as 3."""

    def number(text: str) -> float:
        value = float(text)
        return int(value) if value.is_integer() else value

    content = json.loads(read_text(path), parse_float=number)
    check_shape(content, {"format": COUNT})
    check_format(content["format"], newest_format)
    return content
