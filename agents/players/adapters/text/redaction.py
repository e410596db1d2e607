"""This module removes keys from text that comes from a server or from an exception."""

import os
import re
from collections.abc import Iterable

_HIDDEN = "[hidden]"
_MIN_KEY_LENGTH = 8
"""A shorter key is a placeholder such as "none", which may well be a word of a reply."""
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
_SECRET_TEXT = re.compile(
    r"(?<=://)[^/\s]+(?=@)|(?<=Bearer )[^\s'\"]+|\bsk-[\w*.-]+|(?<=key=)[^\s&'\"]+", re.I
)


def without_keys(text: str, keys: Iterable[str]) -> str:
    """Hide these keys, and change nothing else."""
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= _MIN_KEY_LENGTH:
            text = text.replace(key, _HIDDEN)
    return text


def redacted(message: str, keys: Iterable[str] = ()) -> str:
    """Hide these keys, those in the environment, and whatever else looks like a key."""
    keys = list(filter(None, keys))
    found = [value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
    message = without_keys(message, keys + found)
    for key in keys:
        message = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", _HIDDEN, message)
    return _SECRET_TEXT.sub(_HIDDEN, message)
