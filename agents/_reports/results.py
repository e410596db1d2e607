"""The results document: reading one from a file, and finding things in it."""

import dataclasses
import itertools
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agents._files import check_format, read_text, reading
from rummy_env import InvalidInput, Setup

Document = Mapping[str, Any]

NEWEST_FORMAT = 1
_LARGEST_NUMBER = 1e15


def setup_of(document: Document) -> Setup:
    return Setup(
        document["game"],
        preset=document["preset"],
        episode=document["episode"],
        **document["rules"],
    )


def changed_rules(document: Document) -> list[str]:
    """The rules that differ from the preset's, as `--rule` takes them."""
    setup = setup_of(document)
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


class _Value(NamedTuple):
    wanted: str
    fits: Callable[[Any], bool]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST_NUMBER


def _is_rising(value: Any) -> bool:
    return type(value) is list and all(map(_is_number, value)) and value == sorted(value)


TEXT = _Value("text", lambda value: isinstance(value, str))
NUMBER = _Value("a number", _is_number)
SHARE = _Value("a number from 0 to 1", lambda value: _is_number(value) and 0 <= value <= 1 + 1e-9)
INTERVAL = _Value("[low, high]", lambda value: _is_rising(value) and len(value) == 2)
_SEED = _Value("a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
_COUNT = _Value(_SEED.wanted, lambda value: _SEED.fits(value) and _is_number(value))
_EDGES = _Value(
    "rising numbers", lambda value: _is_rising(value) and len(set(value)) == len(value) > 1
)
_SHAPE = {
    "game": TEXT,
    "preset": TEXT,
    "episode": TEXT,
    "rules": {},
    "seed": _SEED,
    "suite?": TEXT,
    "precision?": {"measure": TEXT, "target": NUMBER, "reached": NUMBER},
    "versions?": {"*": TEXT},
    "results": [
        {
            "agent": TEXT,
            "opponent": TEXT,
            "n": _COUNT,
            "win_rate": SHARE,
            "win_rate_ci": INTERVAL,
            "mean_points": NUMBER,
            "mean_points_ci": INTERVAL,
            "hands": _COUNT,
            "end_reasons": {"*": SHARE},
            "stall_rate": SHARE,
            "truncated_rate": SHARE,
            "forfeits?": _COUNT,
            "histogram?": {"edges": _EDGES, "counts": [_COUNT]},
            "worst?": [{"deal": _COUNT, "side": _COUNT, "points": NUMBER, "actions?": TEXT}],
        }
    ],
    "agents?": [
        {
            "name": TEXT,
            "members?": [TEXT],
            "rating": NUMBER,
            "rating_ci": INTERVAL,
            "forfeits": _COUNT,
            "first_forfeits": [
                {
                    "opponent": TEXT,
                    "seed": _SEED,
                    "deal": _COUNT,
                    "side": _COUNT,
                    "error": TEXT,
                    "member?": TEXT,
                }
            ],
            "style": {"*?": NUMBER},
        }
    ],
}


def check_shape(value: Any, shape: Any, where: str = "") -> None:
    """In a shape, "*" stands for every key, and a key that ends in "?" may be missing or null."""
    if isinstance(shape, _Value):
        if not shape.fits(value):
            raise InvalidInput(f"{where} must be {shape.wanted}, not {json.dumps(value)[:40]}")
    elif isinstance(shape, list):
        if not isinstance(value, list):
            raise InvalidInput(f"{where} must be a list")
        for place, item in enumerate(value):
            check_shape(item, shape[0], f"{where}[{place}]")
    elif not isinstance(value, dict):
        raise InvalidInput(f"{where or 'it'} must be a JSON object")
    else:
        for pattern, inner in shape.items():
            name = pattern.removesuffix("?")
            for key in value if name == "*" else [name]:
                if pattern != name and value.get(key) is None:
                    continue
                if key not in value:
                    raise InvalidInput(f"{where or 'it'} lacks {key!r}")
                check_shape(value[key], inner, f"{where}.{key}".removeprefix("."))


def read_json(path: Path, newest_format: int) -> Any:
    """A versioned JSON object. Tools that rewrite JSON may turn 3 into 3.0, so both read as 3."""

    def number(text: str) -> float:
        value = float(text)
        return int(value) if value.is_integer() else value

    content = json.loads(read_text(path), parse_float=number)
    check_shape(content, {"format": _COUNT})
    check_format(content["format"], newest_format)
    return content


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
        document = read_json(path, NEWEST_FORMAT)
        if not document.get("results"):
            raise InvalidInput("it holds no results; give a file that evaluate --json wrote")
        check_shape(document, _SHAPE)
        _check_agreement(document)
    return document
