"""A training run's settings, and their TOML form."""

import dataclasses
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from agents._files import check_format, read_text, reading, versions
from agents._ppo.checkpoint import POLICIES
from agents._ppo.inputs import Architecture
from agents.scripted._agent import baseline_names, usual_settings
from rummy_env import InvalidInput, Setup
from rummy_env._errors import one_of, whole_number

FORMAT = 1
CONFIG = "config.toml"
"""Its name in a run folder."""
SELF, SNAPSHOTS = "self", "snapshots"
DEFAULT_MINUTES = 4.5
"""With start-up and the closing evaluation, about five minutes in all."""


def _setting(default: Any, kind: type, meaning: str, low: float = 0, high: float = math.inf) -> Any:
    metadata = {"kind": kind, "meaning": meaning, "low": low, "high": high}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Config:
    game: str = _setting("gin", str, "the game")
    preset: str | None = _setting(None, str, "a named set of rules")
    episode: str = _setting("hand", str, "train on each hand or on a whole match")
    reward: str = _setting("points", str, "points or win")
    observation: str = _setting("features", str, "features or planes")
    opponent: str = _setting("greedy", str, "any agent, in the other seats; or self")
    init: str | None = _setting(None, str, "start from these weights: ppo, a run or a checkpoint")
    other_rules: bool = _setting(False, bool, "let those two have been trained on other rules")
    seed: int = _setting(
        0, int, "fixes the deals, the first weights and all sampling", high=2**32 - 1
    )
    steps: int | None = _setting(None, int, "stop after so many decisions", low=1)
    minutes: float | None = _setting(None, float, f"or after so long ({DEFAULT_MINUTES})", low=1e-6)
    policy: str = _setting("cards", str, "cards (weights shared between cards) or mlp")
    card_width: int = _setting(64, int, "the size of a card's vector", 2, 4096)
    trunk_width: int = _setting(128, int, "the size of the whole hand's vector", 1, 8192)
    n_envs: int = _setting(1024, int, "games played at once", low=2)
    n_steps: int = _setting(12, int, "decisions a game between updates", low=1)
    batch_size: int = _setting(1024, int, "decisions in a minibatch", low=2)
    n_epochs: int = _setting(1, int, "passes over each rollout", low=1)
    learning_rate: float = _setting(4e-3, float, "at first; it falls in a line to 0", 1e-9, 1)
    gamma: float = _setting(1.0, float, "the discount", high=1)
    gae_lambda: float = _setting(0.8, float, "the advantage's trace decay", high=1)
    clip_range: float = _setting(0.2, float, "PPO's clipping", low=1e-6)
    ent_coef: float = _setting(0.03, float, "the weight of the entropy bonus, at first", 1e-9)
    final_ent_coef: float = _setting(0.003, float, "and at the end; it falls geometrically", 1e-9)
    kind_entropy: float = _setting(40.0, float, "the extra weight of entropy over kinds of play")
    train_share: float = _setting(0.5, float, "the part of a rollout to learn from", 1e-3, 1)
    device: str = _setting("auto", str, "cpu, cuda, or auto for a GPU if there is one")
    vf_coef: float = _setting(0.5, float, "the weight of the value loss")
    max_grad_norm: float = _setting(0.5, float, "gradient clipping", low=1e-6)
    points_scale: float = _setting(25.0, float, "points that make a reward of 1", low=1e-6)
    threads: int = _setting(2, int, "cores to use; part of what a seed reproduces", 1, 1024)
    evaluations: int = _setting(8, int, "how often to play the baselines during the run", low=1)
    eval_hands: int = _setting(1000, int, "hands against each (an eighth as many matches)", low=1)
    mix: Mapping[str, float] | None = None
    """In self-play, each opponent's share of the episodes."""
    rules: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Config":
        """Check settings, and spell out every default and rule. `players` counts as a rule."""
        settings = dict(settings)
        rules, mix = dict(settings.pop("rules", {})), settings.pop("mix", None)
        if "players" in settings:
            rules["players"] = settings.pop("players")
        settings = {name: _checked(name, value) for name, value in settings.items()}
        config = cls(**settings, rules=rules)
        given = {name: value for name, value in settings.items() if value is not None}
        config = cls(**overlay(usual_settings(config.setup), given | {"rules": rules}))
        setup = config.setup
        if config.steps is not None and config.minutes is not None:
            raise InvalidInput("give steps or minutes, not both")
        policy = one_of("policy", config.policy, POLICIES)
        if policy == "cards" and setup.observation == "planes":
            raise InvalidInput(
                "the policy cards reads features; with planes, choose the policy mlp"
            )
        if config.n_steps <= setup.players:
            raise InvalidInput("n_steps must exceed the players, so that a seat moves again")
        opponent = SELF if config.opponent.strip().lower() == SELF else config.opponent
        if opponent == SELF:
            mix = _usual_mix(setup.game) if mix is None else _checked_mix(mix)
        elif mix is not None:
            raise InvalidInput("a mix is for self-play; choose the opponent self")
        return dataclasses.replace(
            config,
            **{name: getattr(setup, name) for name in ("game", *OPTIONS)},
            rules=dataclasses.asdict(setup.rules),
            policy=policy,
            opponent=opponent,
            mix=mix,
            minutes=config.minutes or (None if config.steps else DEFAULT_MINUTES),
        )

    @property
    def setup(self) -> Setup:
        options = {name: getattr(self, name) for name in OPTIONS}
        return Setup(self.game, **options, **check_rule_names(self.rules))

    def judged_by(self, episode: str) -> Setup:
        """The same rules, for an evaluation."""
        return Setup(self.game, **self.setup.options | {"episode": episode, "reward": "points"})

    @property
    def rollout_size(self) -> int:
        return self.n_envs * self.n_steps

    @property
    def architecture(self) -> Architecture:
        sees_match = self.episode == "match"
        return Architecture(
            self.policy, self.observation, sees_match, self.card_width, self.trunk_width
        )

    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in dataclasses.asdict(self).items() if value is not None}

    def toml(self) -> str:
        rules = {name: "none" if value is None else value for name, value in self.rules.items()}
        return tomli_w.dumps(
            {"format": FORMAT, **self.settings(), "rules": rules, "versions": versions()}
        )


OPTIONS = ("preset", "episode", "reward", "observation")
SETTINGS = {field.name: field for field in dataclasses.fields(Config) if field.metadata}


def check_rule_names(rules: Mapping[str, Any]) -> Mapping[str, Any]:
    """Rules travel as keyword arguments, where they must not pass for another argument."""
    for name in rules:
        if name in ("self", "game", *OPTIONS):
            raise InvalidInput(f"{name} is not a rule; give it as a setting of its own")
    return rules


def _usual_mix(game: str) -> dict[str, float]:
    """Random play teaches nothing, and `expert` is kept back as a test."""
    scripted = [name for name in baseline_names(game) if name not in ("random", "expert")]
    return {SELF: 0.45, SNAPSHOTS: 0.15} | dict.fromkeys(scripted, 0.4 / len(scripted))


def _checked_mix(mix: Any) -> dict[str, float]:
    if not isinstance(mix, Mapping):
        raise InvalidInput("mix must be a table of agents and their shares, such as self = 0.5")
    shares = {}
    for name, share in mix.items():
        word = str(name).strip().lower()
        if _number(f"the share of {name}", share, 0, math.inf):
            shares[word if word in (SELF, SNAPSHOTS) else str(name)] = float(share)
    if not shares:
        raise InvalidInput("mix needs an agent whose share is more than 0")
    return shares


def _checked(name: str, value: Any) -> Any:
    if name not in SETTINGS:
        raise InvalidInput(
            f"unknown setting {name!r}; choose from {', '.join(SETTINGS)}, players, mix, rules"
        )
    setting = SETTINGS[name]
    kind, low, high = (setting.metadata[key] for key in ("kind", "low", "high"))
    if value is None and setting.default is None:
        return None
    if kind in (str, bool):
        if not isinstance(value, kind):
            wanted = "text" if kind is str else "true or false"
            raise InvalidInput(f"{name} must be {wanted}, not {value!r}")
        return value
    if kind is int:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        return whole_number(name, value, low, None if high == math.inf else high)
    return _number(name, value, low, high)


def _number(name: str, value: Any, low: float, high: float) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        span = f"{low} or more" if high == math.inf else f"from {low} to {high}"
        raise InvalidInput(f"{name} must be a number {span}, not {value!r}")
    return float(value)


def _folded(table: Mapping[str, Any]) -> dict[str, Any]:
    folded = {key.strip().lower().replace("-", "_"): value for key, value in table.items()}
    if len(folded) < len(table):
        raise InvalidInput("a name is given twice, in different spellings")
    return folded


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, such as a run's own config.toml."""
    with reading("config", path):
        settings = _folded(tomllib.loads(read_text(path)))
        if not settings:
            raise InvalidInput("it holds no settings")
        check_format(settings.pop("format", 1), FORMAT)
        settings.pop("versions", None)
        rules = settings.pop("rules", {})
        if not isinstance(rules, dict):
            raise InvalidInput("rules must be a table, under the heading [rules]")
        rules = _folded(rules)
        if "players" in settings:
            rules["players"] = settings.pop("players")
        mix = {"mix": _checked_mix(settings.pop("mix"))} if "mix" in settings else {}
        checked = {name: _checked(name, value) for name, value in settings.items()}
        return checked | mix | {"rules": rules}


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` on top of `base`. A new budget replaces the old one, in either unit, and a single
    opponent replaces a mix."""
    outdated = {"steps", "minutes"} if {"steps", "minutes"} & set(changes) else set()
    if str(changes.get("opponent", SELF)).strip().lower() != SELF:
        outdated.add("mix")
    kept = {name: value for name, value in base.items() if name not in outdated}
    return kept | dict(changes) | {"rules": {**base.get("rules", {}), **changes.get("rules", {})}}
