"""The catalog says where the weights of `ppo` are, and under which rules they play well.

`benchmarks/house_rules.py` measures the table of rules that this module reads.
"""

import csv
import dataclasses
import functools
from collections import defaultdict
from pathlib import Path
from typing import Any

from agents.players.names import PRETRAINED, WEIGHTS, newest_versions, weights_folder
from rummy_env import InvalidInput, Setup
from rummy_env.lowlevel import ANY_RULES, ANY_TABLE

_TABLE = WEIGHTS / "house-rules.csv"
_CASE = ("version", "game", "preset", "players", "episode")
_NO_EFFECT_ON_PLAY = ("first_dealer", "max_hands")
"""Training saw every dealer, and a match that is cut off was played as usual until then."""

OBSERVATIONS = {1: "cards", 2: ANY_TABLE, 3: ANY_RULES}
"""Each version of `ppo` reads this observation, which shows more than those before it."""

Changes = dict[str, str]


def newest_version_for(game: str, observation: str) -> int:
    """Return the newest version of `ppo` that needs no more than this observation shows."""
    last = max((n for n, read in OBSERVATIONS.items() if read == observation), default=1)
    return min(last, newest_versions(game)[PRETRAINED])


def folder_for(setup: Setup, version: int) -> Path:
    """Return the run for this preset, or else the run for the game's default preset."""
    for preset in (setup.preset, setup.presets[0]):
        if (folder := weights_folder(version) / f"{setup.game}-{preset}").is_dir():
            return folder
    raise InvalidInput(f"there is no pretrained agent for {setup.game}; train one")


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
    """Return whether the weights of this version and preset beat `expert` under these rules.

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
    if isinstance(default := getattr(trained, rule), int):
        passed[default] = True
    below, above = [n for n in passed if n <= value], [n for n in passed if n >= value]
    return bool(below and above) and passed[max(below)] and passed[min(above)]
