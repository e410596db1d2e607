"""A game's rules in a few lines, for a person at the table and for a language model."""

import dataclasses
import functools
import re
from collections.abc import Collection, Mapping
from typing import Any

from rummy_env.core.setup import Setup, spec_of

RACE = "The match is won by the highest total, once one reaches {target_score}."

_PLAIN_FROM_THE_TABLE = {"players", "first_dealer", "next_dealer", "hand_size", "max_hands"}


def worded(
    rules: Any,
    text: str,
    exceptions: Mapping[tuple[str, Any], str],
    unsaid: Collection[str] = (),
) -> str:
    """`text` tells the default rules, but for those that it names in braces. Any other rule that
    differs is told by `exceptions`, or else by its name, unless it is `unsaid`."""
    values, usual = dataclasses.asdict(rules), dataclasses.asdict(type(rules)())
    told = {*re.findall(r"{(\w+)}", text), *_PLAIN_FROM_THE_TABLE, *unsaid}
    changes = [
        exceptions.get((rule, value), f"The rule {rule} is {str(value).lower()}.")
        for rule, value in values.items()
        if value != usual[rule] and rule not in told
    ]
    if changes:
        text += f"\nExceptions at this table: {' '.join(changes)}"
    return text.format(**values)


@functools.lru_cache(maxsize=64)
def rules_in_words(setup: Setup, with_text_moves: bool = True) -> str:
    text = spec_of(setup).rules_in_words(setup.rules, setup.episode == "match")
    return re.sub("<(.*?)>", r"\1" if with_text_moves else "", text)
