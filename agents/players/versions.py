"""Versions of our agents. Once released, a version plays the same for ever."""

import contextlib
import functools
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from agents.players.scripted.agent import baseline_names, styles_of
from rummy_env.errors import one_of, real_number, whole_number
from rummy_env.lowlevel import ANY_TABLE

PRETRAINED, SEARCH = "ppo", "search"
SEARCH_SCRIPT = "expert"
TEMPERATURE = "temperature"
_HOTTEST = 1_000_000

WEIGHTS = Path(__file__).parents[1] / "pretrained"
_POLICY = re.compile(
    r"(?<=[:,])\s*policy\s*=(.*?)(?=,\s*(?:worlds|seed|threads)\s*=|$)", re.I | re.S
)

Settings = dict[str, str]


def weights_folder(version: int) -> Path:
    """It holds a run folder GAME-PRESET for each agent of that version of `ppo`."""
    return WEIGHTS if version == 1 else WEIGHTS / f"version-{version}"


@functools.cache
def _newest_weights(game: str) -> int:
    version = 1
    while any(weights_folder(version + 1).glob(f"{game}-*")):
        version += 1
    return version


def newest_versions(game: str) -> dict[str, int]:
    """By the name of each of a game's agents that has versions."""
    scripted = {name: len(styles_of(game, name)) for name in baseline_names(game)}
    return scripted | {PRETRAINED: _newest_weights(game), SEARCH: scripted[SEARCH_SCRIPT]}


def first_versions(game: str) -> dict[str, int]:
    """What bare names meant in release 0.1.0."""
    return dict.fromkeys(newest_versions(game), 1)


def split_name(name: Any) -> tuple[str, Settings]:
    """As "search" and {"worlds": "64"} for "Search:worlds=64". Only text has such parts."""
    word, _, rest = name.strip().lower().partition(":") if isinstance(name, str) else ("", "", "")
    pairs = (setting.partition("=") for setting in rest.split(",") if setting.strip())
    return word, {key.strip(): value.strip() for key, _, value in pairs}


def policy_in(name: Any) -> tuple[str | None, Any]:
    """The network that a search names, as it was written, and the rest of the name."""
    found = _POLICY.search(name) if split_name(name)[0] == SEARCH else None
    if not found:
        return None, name
    return found[1].strip(), name[: found.start()] + name[found.end() :]


def is_versioned(name: Any, game: str) -> bool:
    """Whether it names one of our agents, and not an object in a user's module of that name."""
    word, settings = split_name(name)
    is_module = word != SEARCH and bool(settings) and "=" not in name
    return word in newest_versions(game) and not is_module


def number_in(settings: Settings, key: str, low: int, high: int | None) -> int | None:
    if key not in settings:
        return None
    text = settings[key]
    return whole_number(key, int(text) if text.isdecimal() and len(text) < 40 else text, low, high)


def temperature_in(settings: Settings) -> float:
    given: str | float = settings.get(TEMPERATURE, 0.0)
    with contextlib.suppress(ValueError):
        given = float(given)
    return abs(real_number(TEMPERATURE, given, 0, _HOTTEST))  # Not -0.


def version_named(name: str, game: str, other_settings: Collection[str] = ()) -> int:
    """The version that a name such as "expert:version=1" asks for; if it is bare, the newest."""
    word, settings = split_name(name)
    known = [*other_settings, *[TEMPERATURE] * (word == PRETRAINED), "version"]
    for key in settings:
        one_of(f"{word} setting", key, known)
    newest = newest_versions(game)[word]
    what = f"the version of {game}'s {word}"
    return number_in({what: settings.get("version", str(newest))}, what, 1, newest) or newest


def pinned(name: Any, game: str, versions: Mapping[str, int]) -> Any:
    """The name with the version that `versions` has for it, unless it names one itself. A search
    on a network has that network's."""
    policy, rest = policy_in(name)
    if policy is not None:
        return f"{rest},policy={pinned(policy, game, versions)}".replace(":,", ":", 1)
    word, settings = split_name(name)
    if word not in versions or "version" in settings or not is_versioned(name, game):
        return name
    return f"{word}:" + ",".join(
        map("=".join, (settings | {"version": str(versions[word])}).items())
    )


def is_bare_ppo(name: Any) -> bool:
    """Whether it names the pretrained agent without a version."""
    word, settings = split_name(name)
    return word == PRETRAINED and settings.keys() <= {TEMPERATURE}


def stored_init(name: str, observation: str) -> str:
    """What the `init` of a run's own config means. Runs of releases 0.1.0 and 0.2.0 took a bare
    `ppo` for version 1 unless they read `any_table`."""
    return f"{PRETRAINED}:version=1" if is_bare_ppo(name) and observation != ANY_TABLE else name
