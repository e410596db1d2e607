"""This module parses an agent's name, and says which version of a built-in agent it means.

No other module takes a name apart. A released version of a built-in agent never changes its play.
"""

import contextlib
import enum
import functools
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agents.players.scripted.agent import baseline_names, styles_of
from rummy_env.errors import one_of, real_number, whole_number

PRETRAINED, SEARCH = "ppo", "search"
SEARCH_BASELINE = "expert"
"""This baseline plays the rollouts of `search`, and gives it its version."""
NETWORK_SEARCH, NEWEST_NETWORK_SEARCH = "network_search", 2
"""A search on a network has a version of its own, which a table of versions has under this key."""
WEIGHTS = Path(__file__).parents[1] / "pretrained"
CONNECTION_OPTIONS = ("concurrency", "retries", "timeout", "api_key_env", "proxy")
"""These options of `llm:` have no effect on its play."""

_MAX_TEMPERATURE = 1_000_000
_POLICY = re.compile(
    r"""(?:^|(?<=[:,]))\s*policy\s*=
    ((?:\s*ppo\s*:\s*temperature\s*=[^,]*,\s*version\s*=)?.*?)  # That version is ppo's.
    (?=,\s*(?:worlds|seed|threads|version|belief)\s*=|$)""",
    re.I | re.S | re.X,
)
_LAST_PPO_OF_FIRST_SEARCH = 2
_VICTIM = re.compile(r"(?:^|(?<=,))\s*victim\s*=(.*?)(?=,\s*(?:worlds|seed)\s*=|$)", re.I | re.S)
_OPTIONS_AFTER_PATH = re.compile(r":(\s*\w+\s*=[^:/\\]*)$")
_CLASS_AND_WEIGHTS = re.compile(r"([^\0]+?:[\w.]+)@(.+)")
_DOTTED_NAME = re.compile(r"[^\W\d][\w.]*")
_OBJECT_IN_LABEL = re.compile(r"[\w.<>]+(\(.*\))?$")


class Kind(enum.StrEnum):
    """A kind says how to load an agent. Each comment gives examples of its names."""

    BUILTIN = "builtin"  # expert, ppo:version=1, search:worlds=64,policy=runs/mine
    EXPLOITER = "exploiter"  # exploiter:worlds=64,victim=runs/mine:temperature=1
    OPENSPIEL = "openspiel"  # openspiel
    SB3 = "sb3"  # sb3:model.zip:temperature=1
    CHECKPOINT = "checkpoint"  # runs/mine:temperature=1, file.py:Net@runs/mine
    PYTHON = "python"  # module:object, file.py:object
    PROGRAM = "exec"  # exec:node bot.js
    LLM = "llm"  # llm:llama3.2:1b,base_url=http://127.0.0.1:11434/v1


@dataclass(frozen=True)
class AgentSpec:
    """A spec is a parsed name. `str` gives a name that parses to an equal spec."""

    game: str
    kind: Kind
    target: str
    """The target is a built-in agent's bare name, a path, code, a command or a model."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The keys are in lower case. A value is checked when it is read."""
    network_class: str | None = None
    """This is the "file.py:Net" of "file.py:Net@runs/mine"."""

    def __str__(self) -> str:
        if self.kind is Kind.LLM:  # A model's name may hold colons.
            return ",".join([f"{self.kind}:{self.target}", *map("=".join, self.options.items())])
        prefix = f"{self.kind}:" if self.kind in (Kind.SB3, Kind.PROGRAM) else ""
        prefix += f"{self.network_class}@" if self.network_class else ""
        keys = sorted(
            self.options, key=lambda key: key in ("policy", "victim")
        )  # They hold commas.
        options = ",".join(f"{key}={self.options[key]}" for key in keys)
        return prefix + self.target + (f":{options}" if options else "")

    @property
    def builtin(self) -> str | None:
        """Return the bare name, such as "expert", if this is a built-in agent."""
        return self.target if self.kind is Kind.BUILTIN else None

    @property
    def policy(self) -> "AgentSpec | None":
        """Return the network that guides this agent, if it is a search on a network."""
        is_guided = self.builtin == SEARCH and "policy" in self.options
        return parse(self.options["policy"], self.game) if is_guided else None

    @property
    def version(self) -> int | None:
        """Return a built-in agent's version: the one in its name, or else the newest."""
        if self.builtin is None:
            return None
        newest = newest_versions(self.game)[self.target]
        what = f"the version of {self.game}'s {self.target}"
        return self.int_option("version", 1, newest, what) or newest

    @property
    def search_version(self) -> int | None:
        """Return the version of a search on a network: the one in its name, or else the newest.

        A name that gives only a version of `ppo` means the search that was released with it,
        unless it gives a belief, which that search cannot take.
        """
        if (policy := self.policy) is None:
            return None
        what = "the version of a search on a network"
        if given := self.int_option("version", 1, NEWEST_NETWORK_SEARCH, what):
            return given
        is_pinned = policy.builtin == PRETRAINED and "version" in policy.options
        is_first = is_pinned and (policy.version or 0) <= _LAST_PPO_OF_FIRST_SEARCH
        return 1 if is_first and "belief" not in self.options else NEWEST_NETWORK_SEARCH

    @property
    def temperature(self) -> float:
        value: str | float = self.options.get("temperature", 0.0)
        with contextlib.suppress(ValueError):
            value = float(value)
        return abs(real_number("temperature", value, 0, _MAX_TEMPERATURE))  # It turns -0 into 0.

    @property
    def runs_code(self) -> bool:
        """Return whether this agent may import a module, open a pickle, run a program, or send a
        key to a server."""
        spec = self
        while spec.policy and "belief" not in spec.options:
            spec = spec.policy
        is_safe = spec.kind in (Kind.BUILTIN, Kind.OPENSPIEL, Kind.CHECKPOINT)
        return not is_safe or spec.network_class is not None or "belief" in spec.options

    def int_option(self, key: str, low: int, high: int | None, what: str = "") -> int | None:
        if (text := self.options.get(key)) is None:
            return None
        value = int(text) if text.isdecimal() and len(text) < 40 else text
        return whole_number(what or key, value, low, high)

    def check_options(self, what: str, allowed: Collection[str]) -> None:
        for key in self.options:
            one_of(what, key, allowed)

    def pinned(self, versions: Mapping[str, int]) -> "AgentSpec":
        """Fill in the version from `versions`, unless the name gives one.

        A search on a network gets its own version and its network's. A table that has one for
        `search` but none for `NETWORK_SEARCH` is older than its version 2.
        """
        if self.kind is Kind.EXPLOITER:
            pin = {"victim": pinned(self.options["victim"], self.game, versions)}
        elif policy := self.policy:
            pin = {} if policy.policy else {"policy": str(policy.pinned(versions))}
            own = self.search_version
            if SEARCH in versions and "version" not in self.options.keys() | policy.options.keys():
                own = max(versions.get(NETWORK_SEARCH, 1), 2 if "belief" in self.options else 1)
            if own != replace(self, options={**self.options, **pin}).search_version:
                pin["version"] = str(own)
        elif self.builtin in versions and "version" not in self.options:
            pin = {"version": str(versions[self.target])}
        else:
            pin = {}
        return replace(self, options={**self.options, **pin})


def parse(name: str | os.PathLike[str], game: str) -> AgentSpec:
    """Parse a name. This never fails: text that fits no other kind is taken for a checkpoint.

    A path object never means a built-in agent.
    """
    text, word = str(name), first_word(name)
    _, colon, rest = text.partition(":")
    if word == Kind.PROGRAM and colon:
        return AgentSpec(game, Kind.PROGRAM, rest.strip())
    if word == Kind.LLM and colon:
        model, _, rest = rest.partition(",")
        return AgentSpec(game, Kind.LLM, model.strip(), _parse_options(rest))
    if word == Kind.EXPLOITER and (victim := _VICTIM.search(rest)):
        others = _parse_options(rest[: victim.start()] + rest[victim.end() :])
        return AgentSpec(game, Kind.EXPLOITER, word, others | {"victim": victim[1].strip()})
    options = _parse_options(rest, may_nest=word == SEARCH)
    is_users_module = word != SEARCH and options and "=" not in rest  # As in "expert:MyAgent".
    if word in newest_versions(game) and not is_users_module:
        return AgentSpec(game, Kind.BUILTIN, word, options)
    if word == Kind.OPENSPIEL and not options:
        return AgentSpec(game, Kind.OPENSPIEL, word)
    if word == Kind.SB3 and colon:
        return AgentSpec(game, Kind.SB3, *_path_and_options(rest.strip()))
    path, options = _path_and_options(text)
    if not _is_on_disk(path):
        if (parts := _CLASS_AND_WEIGHTS.fullmatch(path)) and module_and_object(parts[1]):
            return AgentSpec(game, Kind.CHECKPOINT, parts[2], options, parts[1])
        if not options and module_and_object(path):
            return AgentSpec(game, Kind.PYTHON, path)
    return AgentSpec(game, Kind.CHECKPOINT, path, options)


def _parse_options(text: str, may_nest: bool = False) -> dict[str, str]:
    if may_nest and (policy := _POLICY.search(text)):
        others = text[: policy.start()] + text[policy.end() :]
        return _parse_options(others) | {"policy": policy[1].strip()}
    pairs = (option.partition("=") for option in text.split(",") if option.strip())
    return {key.strip().lower(): value.strip() for key, _, value in pairs}


def _path_and_options(text: str) -> tuple[str, dict[str, str]]:
    found = _OPTIONS_AFTER_PATH.search(text)
    if not found or _is_on_disk(text):
        return text, {}
    return text[: found.start()], _parse_options(found[1])


def _is_on_disk(text: str) -> bool:
    """Return whether a file or a checkpoint has this exact name, which then has no other parts."""
    # Unlike `Path.exists`, this does not raise for a name that is too long.
    return any(os.path.exists(text + suffix) for suffix in ("", ".safetensors"))  # noqa: PTH110


def first_word(name: Any) -> str:
    """Return "search" for "Search:worlds=64", and "" for anything that is not text."""
    return name.partition(":")[0].strip().lower() if isinstance(name, str) else ""


def pinned(name: Any, game: str, versions: Mapping[str, int]) -> Any:
    """Apply `AgentSpec.pinned` to a built-in agent's name. Return anything else unchanged."""
    if isinstance(name, str) and (spec := parse(name, game)).kind in (Kind.BUILTIN, Kind.EXPLOITER):
        return str(spec.pinned(versions))
    return name


def without_options(name: str) -> str:
    """Return "llm:MODEL" for such a name with options. Return any other unchanged."""
    return name.partition(",")[0] if first_word(name) == Kind.LLM else name


def without_connection(name: str) -> str:
    """Remove the `CONNECTION_OPTIONS` from the name of an `llm:`. Return any other unchanged."""
    if first_word(name) != Kind.LLM or ":" not in name:
        return name
    spec = parse(name, game="")
    kept = sorted(spec.options.keys() - CONNECTION_OPTIONS)
    return str(replace(spec, options={key: spec.options[key] for key in kept}))


def module_and_object(reference: str) -> tuple[str, str] | None:
    """Split "module:object" or "file.py:object". Return None for any other text."""
    module, _, attributes = reference.strip().rpartition(":")
    is_file = module.lower().endswith(".py") and "\0" not in module
    is_valid = (is_file or _DOTTED_NAME.fullmatch(module)) and _DOTTED_NAME.fullmatch(attributes)
    return (module, attributes) if is_valid else None


def short_label(label: str) -> str:
    """Return "Net" for "file.py:Net", since the file may move or be written in another way."""
    found = _OBJECT_IN_LABEL.search(label.strip())
    return found[0] if found else label


def weights_folder(version: int) -> Path:
    """Return the folder that holds a run GAME-PRESET for each agent of this version of `ppo`."""
    return WEIGHTS if version == 1 else WEIGHTS / f"version-{version}"


@functools.cache
def _newest_weights(game: str) -> int:
    version = 1
    while any(weights_folder(version + 1).glob(f"{game}-*")):
        version += 1
    return version


def newest_versions(game: str) -> dict[str, int]:
    """Return the newest version of each of a game's built-in agents."""
    baselines = {name: len(styles_of(game, name)) for name in baseline_names(game)}
    return baselines | {PRETRAINED: _newest_weights(game), SEARCH: baselines[SEARCH_BASELINE]}


def first_versions(game: str) -> dict[str, int]:
    """Return the versions that bare names meant in release 0.1.0."""
    return dict.fromkeys(newest_versions(game), 1)
