"""The package ships the points that its own agents lose, to set a reviewed player among them."""

import csv
import functools
from typing import NamedTuple

from agents.analysis.judge import POINTS, Judge
from agents.players.names import PRETRAINED, weights_folder
from rummy_env import Setup
from rummy_env.lowlevel import spec_of

_FILE = "points-lost.csv"


class Reference(NamedTuple):
    """One of our agents loses this much a hand, when it plays against the judge."""

    agent: str
    points_lost: float
    points_lost_ci: tuple[float, float]
    preset: str
    """It was measured in single hands under this preset."""


@functools.cache
def _rows() -> list[dict[str, str]]:
    with (weights_folder(1) / _FILE).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def references_for(judge: Judge) -> list[Reference]:
    """Return our agents, best first, if this judge has reviewed them at a table of this size.

    The figures are of the same preset if there are any, and else of the game's default preset.
    """
    setup, by_preset = judge.setup, dict[str, list[Reference]]()
    if judge.unit != POINTS or not judge.is_network or judge.entrant.version is None:
        return []
    wanted = (setup.game, str(setup.players), f"{PRETRAINED}:version={judge.entrant.version}")
    for row in _rows():
        is_alike = (row["game"], row["players"], row["judge"]) == wanted
        if is_alike and spec_of(Setup(setup.game, preset=row["preset"])) is spec_of(setup):
            mean, low, high = (float(row[name]) for name in ("points_lost", "low", "high"))
            found = Reference(row["agent"], mean, (low, high), row["preset"])
            by_preset.setdefault(row["preset"], []).append(found)
    references = by_preset.get(setup.preset) or next(iter(by_preset.values()), [])
    return sorted(references, key=lambda each: each.points_lost)
