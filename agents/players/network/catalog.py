"""The rules, other than those of its training, under which `ppo` is known to play well.

`benchmarks/house_rules.py` measures the table that this reads.
"""

import csv
import dataclasses
import functools
from collections import defaultdict
from typing import Any

from agents.players.versions import WEIGHTS
from rummy_env import Setup

_TABLE = WEIGHTS / "house-rules.csv"
_CASE = ("version", "game", "preset", "players", "episode")
_NO_EFFECT_ON_PLAY = ("first_dealer", "max_hands")
"""Training saw every dealer, and a match that is cut off was played as usual until then."""

Changes = dict[str, str]


@functools.cache
def _results() -> dict[tuple[str, ...], list[tuple[Changes, bool]]]:
    results = defaultdict(list)
    with _TABLE.open(newline="") as file:
        for row in csv.DictReader(file):
            changes = dict(change.split("=") for change in row["rules"].split())
            for rule in _NO_EFFECT_ON_PLAY:
                changes.pop(rule, None)
            results[tuple(row[name] for name in _CASE)].append((changes, row["passed"] == "yes"))
    return dict(results)


def plays_well(version: int, preset: str, setup: Setup) -> bool:
    """Whether the weights of this version and preset beat `expert` under the rules of `setup`.

    A number counts if it lies between two neighbouring values of that rule that both passed.
    """
    trained: Any = Setup(setup.game, preset=preset, players=setup.players).rules
    changes = {
        rule: str(value).lower()
        for rule, value in dataclasses.asdict(setup.rules).items()
        if value != getattr(trained, rule) and rule not in _NO_EFFECT_ON_PLAY
    }
    case = (str(version), setup.game, preset, str(setup.players), setup.episode)
    results = _results().get(case, [])
    if not changes or (changes, True) in results:
        return True
    rule, *others = changes
    if others or not isinstance(value := getattr(setup.rules, rule), int):
        return False
    passed = {int(c[rule]): ok for c, ok in results if list(c) == [rule] and c[rule].isdecimal()}
    if isinstance(usual := getattr(trained, rule), int):
        passed[usual] = True
    below, above = [n for n in passed if n <= value], [n for n in passed if n >= value]
    return bool(below and above) and passed[max(below)] and passed[min(above)]
