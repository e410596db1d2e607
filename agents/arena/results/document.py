"""The results document: reading one from a file, and finding things in it."""

import dataclasses
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.arena.results.model import FORMAT, Document, Pair
from agents.files import read_json, reading
from agents.outputs import TABLE_RESULTS, head_of
from agents.players.versions import is_versioned
from rummy_env import InvalidInput, Setup

Row = Mapping[str, Any]
"""An entrant of the standings. In a file that does not list its agents, it has only a name."""


def counting_note(document: Document) -> str:
    """What a win rate means in this document."""
    sides = setup_of(document).sides
    if document["format"] > 1:
        return counting_in(sides)
    old = "Counted as in release 0.1.0: a draw or a shared win is half a win for every seat."
    if sides == 2:
        return f"{old} Par is 50.0%."
    return f"{old} So the {sides} sides' rates can add up to more than 100%: judge by points."


def counting_in(sides: int) -> str:
    return f"Winners split one win, and all {sides} sides split a draw, so par is {1 / sides:.1%}."


def _with_first_versions(document: Document) -> Document:
    """The names in a file of format 1 mean the agents of release 0.1.0."""
    game, entrants = setup_of(document).game, document.get("agents") or ()
    groups = {entrant["name"] for entrant in entrants if entrant.get("members")}

    def version(name: str) -> int | None:
        return 1 if is_versioned(name, game) and name not in groups else None

    for entrant in entrants:
        entrant["version"] = version(entrant["name"])
    for result in document["results"]:
        result["version"], result["opponent_version"] = map(version, _pair_in(result))
    return document


def _pair_in(result: Pair) -> tuple[str, str]:
    return result["agent"], result["opponent"]


def standings(document: Document) -> list[tuple[int, Row]]:
    """The entrants with their places, best first: by points over hands, by rating over matches.

    Over hands, the agent that wins most often may be the one that loses most points.
    """
    entrants, results = seating(document)
    points: dict[int, list[float]] = {}
    for (place, _), result in results.items():
        points.setdefault(place, []).append(result["mean_points"])
    for place, own in points.items():  # Format 1 has the means of pairs only.
        if entrants[place].get("mean_points") is None:
            entrants[place] = {**entrants[place], "mean_points": sum(own) / len(own)}
    key = ranking_key(document)
    return sorted(enumerate(entrants), key=lambda e: (e[1].get(key) is None, -(e[1].get(key) or 0)))


def ranking_key(document: Document) -> str:
    return "rating" if document["episode"].strip().lower() == "match" else "mean_points"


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


def seating(document: Document) -> tuple[list[Row], dict[tuple[int, int], Pair]]:
    """The entrants, and each result by the places of its agent and its opponent among them."""
    results = document["results"]
    pairs = list(map(_pair_in, results))
    entrants: list[Row] = list(document.get("agents") or ())
    entrants = entrants or [{"name": name} for name in _names_in(pairs)]
    names = [entrant["name"] for entrant in entrants]
    if pairs == list(itertools.permutations(names, 2)):  # Only the order tells namesakes apart.
        return entrants, dict(
            zip(itertools.permutations(range(len(names)), 2), results, strict=True)
        )
    places_of: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places_of.setdefault(name, []).append(place)
    seated: dict[tuple[int, int], Pair] = {}
    for pair, result in zip(pairs, results, strict=True):
        for name in pair:
            if name not in places_of:
                raise InvalidInput(f"its results name {name!r}, but its agents are {names}")
        places = (places_of[name] for name in pair)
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


def _check_agreement(document: Document) -> None:
    """What no type can say."""
    setup_of(document)
    seating(document)
    for place, result in enumerate(document["results"]):
        check_intervals(f"results[{place}]", result)
        if histogram := result.get("histogram"):
            if histogram["edges"] != sorted(set(histogram["edges"])):
                raise InvalidInput(f"results[{place}].histogram.edges must be rising numbers")
            if len(histogram["edges"]) != len(histogram["counts"]) + 1:
                raise InvalidInput(f"results[{place}].histogram needs one more edge than counts")
    entrants = document.get("agents") or []
    for place, entrant in enumerate(entrants):
        check_intervals(f"agents[{place}]", entrant)
        if list(entrant["style"]) != list(entrants[0]["style"]):
            raise InvalidInput(f"agents[{place}].style must have the labels of agents[0].style")
        if entrant["forfeits"] and not entrant["first_forfeits"]:
            raise InvalidInput(f"agents[{place}] has forfeits, but no first_forfeits")


def check_intervals(where: str, figures: Mapping[str, Any]) -> None:
    for key, ends in figures.items():
        if key.endswith("_ci") and ends and ends[0] > ends[1]:
            raise InvalidInput(f"{where}.{key} must be [low, high]")


def read_results(path: Path) -> Document:
    """Raises InvalidInput, naming the place, for anything that a report could not show."""
    with reading("results file", path):
        if TABLE_RESULTS.matches(head_of(path)):
            raise InvalidInput("it holds the results of a --table; reports show round robins")
        document = read_json(path, Document, FORMAT)
        if not document["results"]:
            raise InvalidInput("it holds no results; give a file that evaluate --json wrote")
        _check_agreement(document)
    return _with_first_versions(document) if document["format"] == 1 else document
