"""This module reads a results file. No other module knows what earlier releases wrote."""

import itertools
import math
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from agents.arena.results.model import (
    FORMAT,
    SPLITS,
    Document,
    Result,
    Standing,
    check_intervals,
    counting_note,
)
from agents.files import read_json, reading
from agents.players.names import parse
from rummy_env import InvalidInput

_GAME_KEYS = ("deal", "side", "member", "opponent_member")
_HALF_WINS = "Counted as in release 0.1.0: a draw or a shared win is half a win for every seat."


def read_results(path: Path) -> Document:
    """Read a results file of any format. Raise InvalidInput, naming the place, if it is damaged."""
    with reading("results file", path):
        content = _without_nulls(read_json(path, dict[str, Any], FORMAT))
        for key in ("results", "agents", "partnerships"):
            if isinstance(content.get(key), list):
                content[key] = [_without_nulls(row) for row in content[key]]
        document = msgspec.convert(content, Document)
        if not (document.agents if document.kind == "table" else document.results):
            raise InvalidInput("it holds no results; give a file that evaluate --json wrote")
        _check_consistency(document)
        return _upgrade(document)


def _without_nulls(entry: Any) -> Any:
    """Treat null as a missing key, since tools that rewrite JSON turn one into the other."""
    if not isinstance(entry, dict):
        return entry
    return {key: value for key, value in entry.items() if value is not None}


def _check_consistency(document: Document) -> None:
    """Check what the model's types cannot express."""
    for key in ("results", "agents", "partnerships", "differences", "judged_differences"):
        for index, row in enumerate(getattr(document, key)):
            check_intervals(f"{key}[{index}]", vars(row))
    _check_splits(document)
    if document.sprt and len(document.agents) != 2:
        raise InvalidInput("sprt needs exactly two agents")
    for index, result in enumerate(document.results):
        edges, counts = result.histogram["edges"], result.histogram["counts"]
        if edges != sorted(set(edges)):
            raise InvalidInput(f"results[{index}].histogram.edges must be increasing")
        if len(edges) != len(counts) + 1:
            raise InvalidInput(f"results[{index}].histogram needs one more edge than counts")
    for index, standing in enumerate(document.agents):
        if list(standing.style) != list(document.agents[0].style):
            raise InvalidInput(f"agents[{index}].style must have the labels of agents[0].style")
        if standing.forfeits and not standing.first_forfeits:
            raise InvalidInput(f"agents[{index}] has forfeits, but no first_forfeits")
        if not all("opponent" in each or "seating" in each for each in standing.first_forfeits):
            raise InvalidInput(f"agents[{index}].first_forfeits need an opponent or a seating")


def _check_splits(document: Document) -> None:
    setup = document.setup
    for key, count in [("results", setup.sides), ("agents", setup.players)]:
        for (index, row), name in itertools.product(enumerate(getattr(document, key)), SPLITS):
            if len(splits := getattr(row, name)) not in (0, count):
                raise InvalidInput(f"{key}[{index}].{name} must have {count} items, or none")
            for place, split in enumerate(splits):
                check_intervals(f"{key}[{index}].{name}[{place}]", split)


def _upgrade(document: Document) -> Document:
    """Fill in what an earlier release did not store, or what a user removed from the file.

    - A round robin of format 1 (release 0.1.0) has no versions of agents and no overall points,
      and it counts a draw or a shared win as half a win for every seat.
    - A mixed table of format 1 (release 0.2.0) counts wins as format 2 does.
    - Up to release 0.2.0, errors are stored only among an agent's first forfeits.
    """
    setup, counting = document.setup, document.counting or counting_note(document.setup)
    agents = document.agents or [Standing(name=name) for name in _names_in(document.results)]
    pairs = replace(document, agents=agents).pairs
    points: dict[int, list[float]] = {}
    for (index, _), result in pairs.items():
        points.setdefault(index, []).append(result.mean_points)
        for episode, forfeit in itertools.product(result.worst, agents[index].first_forfeits):
            is_same_game = all(forfeit.get(key) == episode.get(key) for key in _GAME_KEYS)
            if is_same_game and forfeit.get("opponent") == result.opponent:
                episode["error"] = episode.get("error") or forfeit["error"]
    for index, own in points.items():
        if agents[index].mean_points is None:
            agents[index] = replace(agents[index], mean_points=statistics.fmean(own))
    for index, each in enumerate(agents):
        if each.search_version is None and parse(each.name, setup.game).policy:
            agents[index] = replace(each, search_version=1)  # Up to 0.2.0 there was no other.
    results = document.results
    if document.format == 1 and document.kind == "round_robin":
        agents = [
            replace(each, version=1)
            if not each.members and parse(each.name, setup.game).builtin
            else each
            for each in agents
        ]
        results = [
            replace(result, version=agents[one].version, opponent_version=agents[other].version)
            for (one, other), result in pairs.items()
        ]
        counting = f"{_HALF_WINS} Par is 50.0%."
        if setup.sides > 2:
            counting = f"{_HALF_WINS} So the rates can add up to more than 100%: judge by points."
    return replace(document, agents=agents, results=results, counting=counting)


def _names_in(results: list[Result]) -> list[str]:
    """Recover the agents' names. The first results of a whole round robin name them all."""
    pairs = [(result.agent, result.opponent) for result in results]
    count = math.isqrt(len(pairs)) + 1  # A whole round robin has count * (count - 1) pairs.
    names = [pairs[0][0], *(opponent for _, opponent in pairs[: count - 1])]
    if pairs == list(itertools.permutations(names, 2)):
        return names
    return list(dict.fromkeys(itertools.chain(*pairs)))
