"""A setup as OpenSpiel's parameters. Each has one type, and one default whatever the preset."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from rummy_env.core.setup import Setup, check_observes
from rummy_env.engine.rules import NONE

SORTED_DEALS = "sorted_deals"

_AS_THE_PRESET = {int: -2, str: "preset"}
"""OpenSpiel fills in the defaults before we see what was given. A switch has no value to spare,
so one that is as in the default preset counts as not given."""


def _words_for_none(setup: Setup) -> dict[str, Any]:
    """For each rule that is a number or else one word, that word. It is given as -1."""
    values = {field.name: field.metadata["values"] for field in dataclasses.fields(setup.rules)}
    return {name: own.words[0][0] for name, own in values.items() if own.numbers and own.words}


def _spelt_out(setup: Setup) -> dict[str, Any]:
    words = _words_for_none(setup)
    return {
        name: NONE if name in words and value == words[name] else "none" if value is None else value
        for name, value in setup.options.items()
        if name != "episode"
    }


def default_parameters(game: str) -> dict[str, Any]:
    setup = Setup(game)
    return {
        name: _AS_THE_PRESET.get(type(value), value) if hasattr(setup.rules, name) else value
        for name, value in _spelt_out(setup).items()
    } | {SORTED_DEALS: False}


def parameters_of(setup: Setup, sorted_deals: bool) -> dict[str, Any]:
    """They give the same rules again, if need be under the default preset's name."""
    parameters = _spelt_out(setup) | {SORTED_DEALS: sorted_deals}
    is_exact = setup_from(setup.game, parameters).rules == setup.rules
    return parameters if is_exact else parameters | {"preset": setup.presets[0]}


def setup_from(game: str, parameters: Mapping[str, Any]) -> Setup:
    words, defaults = _words_for_none(Setup(game)), default_parameters(game)
    options = {
        name: words[name] if name in words and value == NONE else value
        for name, value in parameters.items()
        if name != SORTED_DEALS and value != defaults[name]
    }
    setup = Setup(game, **options)
    check_observes(setup, "OpenSpiel")
    return setup
