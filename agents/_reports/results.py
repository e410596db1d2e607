"""The results document: reading one from a file, and finding things in it."""

import dataclasses
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents._files import reading
from agents._reports.shapes import (
    COUNT,
    EDGES,
    INTERVAL,
    NUMBER,
    SHARE,
    TEXT,
    WHOLE,
    check_shape,
    read_json,
)
from rummy_env import InvalidInput, Setup

Document = Mapping[str, Any]

FORMAT = 1


def setup_of(document: Document) -> Setup:
    return Setup(
        document["game"],
        preset=document["preset"],
        episode=document["episode"],
        **document["rules"],
    )


def changed_rules(setup: Setup) -> list[str]:
    """The rules that differ from the preset's, as `--rule` takes them."""
    usual = Setup(setup.game, preset=setup.preset).options
    return [
        f"{rule}={str(value).lower()}"
        for rule, value in dataclasses.asdict(setup.rules).items()
        if value != usual[rule]
    ]


def seating(document: Document) -> tuple[list[Document], dict[tuple[int, int], Document]]:
    """The entrants, and each result by the places of its agent and its opponent among them."""
    results = document["results"]
    pairs = [(result["agent"], result["opponent"]) for result in results]
    entrants = document.get("agents") or [{"name": name} for name in _names_in(pairs)]
    names = [entrant["name"] for entrant in entrants]
    if pairs == list(itertools.permutations(names, 2)):  # Only the order tells namesakes apart.
        return entrants, dict(
            zip(itertools.permutations(range(len(names)), 2), results, strict=True)
        )
    seated: dict[tuple[int, int], Document] = {}
    for pair, result in zip(pairs, results, strict=True):
        for name in pair:
            if name not in names:
                raise InvalidInput(f"its results name {name!r}, but its agents are {names}")
        places = ([at for at, name in enumerate(names) if name == wanted] for wanted in pair)
        free = [at for at in itertools.product(*places) if at[0] != at[1] and at not in seated]
        if not free:
            raise InvalidInput("the result of {!r} against {!r} is repeated".format(*pair))
        seated[free[0][0], free[0][1]] = result
    return entrants, seated


def _names_in(pairs: list[tuple[str, str]]) -> list[str]:
    """For a document that does not list its agents. A round robin opens by naming them all."""
    for count in range(2, len(pairs) + 1):
        if count * (count - 1) == len(pairs):
            names = [pairs[0][0], *(opponent for _, opponent in pairs[: count - 1])]
            if pairs == list(itertools.permutations(names, 2)):
                return names
    return list(dict.fromkeys(itertools.chain(*pairs)))


_SHAPE = {
    "game": TEXT,
    "encoding?": TEXT,
    "preset": TEXT,
    "episode": TEXT,
    "rules": {},
    "seed": WHOLE,
    "suite?": TEXT,
    "precision?": {"measure": TEXT, "target": NUMBER, "reached": NUMBER},
    "versions?": {"*": TEXT},
    "results": [
        {
            "agent": TEXT,
            "opponent": TEXT,
            "n": COUNT,
            "win_rate": SHARE,
            "win_rate_ci": INTERVAL,
            "mean_points": NUMBER,
            "mean_points_ci": INTERVAL,
            "hands": COUNT,
            "end_reasons": {"*": SHARE},
            "stall_rate": SHARE,
            "truncated_rate": SHARE,
            "forfeits?": COUNT,
            "histogram?": {"edges": EDGES, "counts": [COUNT]},
            "worst?": [
                {
                    "deal": COUNT,
                    "side": COUNT,
                    "points": NUMBER,
                    "actions?": TEXT,
                    "member?": TEXT,
                    "opponent_member?": TEXT,
                }
            ],
        }
    ],
    "agents?": [
        {
            "name": TEXT,
            "members?": [TEXT],
            "rating": NUMBER,
            "rating_ci": INTERVAL,
            "forfeits": COUNT,
            "first_forfeits": [
                {
                    "opponent": TEXT,
                    "seed": WHOLE,
                    "deal": COUNT,
                    "side": COUNT,
                    "error": TEXT,
                    "member?": TEXT,
                }
            ],
            "style": {"*?": NUMBER},
        }
    ],
}


def _check_agreement(document: Document) -> None:
    setup_of(document)
    seating(document)
    for place, result in enumerate(document["results"]):
        histogram = result.get("histogram")
        if histogram and len(histogram["edges"]) != len(histogram["counts"]) + 1:
            raise InvalidInput(f"results[{place}].histogram needs one more edge than counts")
    for place, entrant in enumerate(document.get("agents") or ()):
        if list(entrant["style"]) != list(document["agents"][0]["style"]):
            raise InvalidInput(f"agents[{place}].style must have the labels of agents[0].style")
        if entrant["forfeits"] and not entrant["first_forfeits"]:
            raise InvalidInput(f"agents[{place}] has forfeits, but no first_forfeits")


def read_results(path: Path) -> Document:
    """Raises InvalidInput, naming the place, for anything that a report could not show."""
    with reading("results file", path):
        document = read_json(path, FORMAT)
        if not document.get("results"):
            raise InvalidInput("it holds no results; give a file that evaluate --json wrote")
        check_shape(document, _SHAPE)
        _check_agreement(document)
    return document
