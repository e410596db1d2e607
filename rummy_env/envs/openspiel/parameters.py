"""This converts between a setup and OpenSpiel's parameters. Each parameter has one type and one
default, whatever the preset."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any

from rummy_env.core.setup import Setup, check_observes
from rummy_env.engine.rules import NONE
from rummy_env.errors import InvalidInput

SORTED_DEALS = "sorted_deals"

_MARKER = "_defaults"
"""A rule that is left out follows the preset, but OpenSpiel fills in its default before we see it.
It lists the given parameters first, and then the others in order, so this name comes between."""


def _words_for_none(setup: Setup) -> dict[str, Any]:
    """Return the word of each rule that is a number or else one word. It is given as -1."""
    values = {field.name: field.metadata["values"] for field in dataclasses.fields(setup.rules)}
    return {name: own.words[0][0] for name, own in values.items() if own.numbers and own.words}


def parameters_of(setup: Setup, sorted_deals: bool) -> dict[str, Any]:
    words = _words_for_none(setup)
    return {
        name: NONE if name in words and value == words[name] else "none" if value is None else value
        for name, value in setup.options.items()
        if name != "episode"
    } | {SORTED_DEALS: sorted_deals}


def default_parameters(game: str) -> dict[str, Any]:
    return parameters_of(Setup(game), sorted_deals=False) | {_MARKER: True}


def setup_from(game: str, parameters: Mapping[str, Any]) -> Setup:
    """`parameters` are as OpenSpiel hands them over, in its order."""
    words, defaults = _words_for_none(Setup(game)), default_parameters(game)
    given = list(itertools.takewhile(_MARKER.__ne__, parameters))
    if any(value != defaults[name] for name, value in parameters.items() if name not in given):
        raise InvalidInput(f"give only the parameters that you mean to set, and never {_MARKER}")
    options = {
        name: words[name] if name in words and parameters[name] == NONE else parameters[name]
        for name in given
        if name != SORTED_DEALS
    }
    setup = Setup(game, **options)
    check_observes(setup, "OpenSpiel")
    return setup
