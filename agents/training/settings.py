"""A training run's settings, and their TOML form."""

import dataclasses
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from agents.files import check_format, read_text, reading, versions
from agents.players.network.checkpoint import POLICIES
from agents.players.network.inputs import Architecture
from agents.players.scripted.agent import baseline_names, usual_settings
from agents.players.versions import first_versions, newest_versions, pinned, split_name
from rummy_env import InvalidInput, Setup
from rummy_env.errors import of_kind, one_of, real_number, shown, whole_number

FORMAT = 1
CONFIG = "config.toml"
"""Its name in a run folder."""
SELF, SNAPSHOTS = "self", "snapshots"
DEFAULT_MINUTES = 4.5
"""With start-up and the closing evaluation, about five minutes in all."""


def _setting(default: Any, kind: type, meaning: str, low: float = 0, high: float = 10**6) -> Any:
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
    steps: int | None = _setting(None, int, "stop after so many decisions", 1, 10**15)
    minutes: float | None = _setting(
        None, float, f"or after so long ({DEFAULT_MINUTES})", 1e-6, 10**7
    )
    policy: str = _setting("cards", str, "cards (weights shared between cards) or mlp")
    card_width: int = _setting(64, int, "the size of a card's vector", 2, 4096)
    trunk_width: int = _setting(128, int, "the size of the whole hand's vector", 1, 8192)
    n_envs: int = _setting(1024, int, "games played at once", 2, 10**6)
    n_steps: int = _setting(12, int, "decisions a game between updates", 1, 10**6)
    batch_size: int = _setting(1024, int, "decisions in a minibatch", 2, 10**9)
    n_epochs: int = _setting(1, int, "passes over each rollout", 1, 10**4)
    learning_rate: float = _setting(8e-3, float, "at first; it falls in a line to 0", 1e-9, 1)
    gamma: float = _setting(1.0, float, "the discount", high=1)
    gae_lambda: float = _setting(0.8, float, "the advantage's trace decay", high=1)
    clip_range: float = _setting(0.2, float, "PPO's clipping", low=1e-6)
    ent_coef: float = _setting(0.03, float, "the weight of the entropy bonus, at first", 1e-9)
    final_ent_coef: float = _setting(0.003, float, "and at the end; it falls geometrically", 1e-9)
    kind_entropy: float = _setting(40.0, float, "the extra weight of entropy over kinds of move")
    train_share: float = _setting(0.5, float, "the part of a rollout to learn from", 1e-3, 1)
    device: str = _setting("auto", str, "cpu, cuda, or auto for a GPU if there is one")
    vf_coef: float = _setting(0.5, float, "the weight of the value loss")
    max_grad_norm: float = _setting(0.5, float, "gradient clipping", low=1e-6)
    points_scale: float = _setting(25.0, float, "points that make a reward of 1", low=1e-6)
    threads: int = _setting(2, int, "cores to use; part of what a seed reproduces", 1, 1024)
    evaluations: int = _setting(8, int, "how often to play the baselines during the run", 1, 10**6)
    eval_hands: int = _setting(
        1000, int, "hands against each (an eighth as many matches)", 1, 10**7
    )
    mix: Mapping[str, float] | None = None
    """In self-play, each opponent's share of the episodes."""
    rules: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    agent_versions: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """What the bare names of our agents mean in this run, so that it goes on as it began."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Config":
        """Check settings, and spell out every default and rule. `players` counts as a rule."""
        settings = dict(settings)
        rules, mix = _table("rules", settings.pop("rules", {})), settings.pop("mix", None)
        pins = _table("agent_versions", settings.pop("agent_versions", {}))
        if "players" in settings:
            rules["players"] = settings.pop("players")
        settings = {name: checked_setting(name, value) for name, value in settings.items()}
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
            agent_versions=_checked_versions(setup.game, pins),
            minutes=config.minutes or (None if config.steps else DEFAULT_MINUTES),
        )

    @property
    def setup(self) -> Setup:
        options = {name: getattr(self, name) for name in OPTIONS}
        return Setup(self.game, **options, **check_rule_names(self.rules))

    def judged_by(self, episode: str) -> Setup:
        """The same rules, for an evaluation."""
        return Setup(self.game, **self.setup.options | {"episode": episode, "reward": "points"})

    def pinned(self, name: str) -> str:
        """The name with the version that it has in this run."""
        return pinned(name, self.game, self.agent_versions)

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


def _table(name: str, value: Any) -> dict[str, Any]:
    table = of_kind(name, value, Mapping, "a table of names and values")  # type: ignore[type-abstract]
    return {of_kind(f"a name in {name}", key, str, "text"): item for key, item in table.items()}


def _checked_versions(game: str, pins: Mapping[str, Any]) -> dict[str, int]:
    newest = newest_versions(game)
    for name in pins:
        one_of("agent in agent_versions", name, newest)
    return {
        name: whole_number(f"the version of {game}'s {name}", pins.get(name, last), 1, last)
        for name, last in newest.items()
    }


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
        if real_number(f"the share of {name}", share, 0, 10**15):
            shares[word if word in (SELF, SNAPSHOTS) else str(name)] = float(share)
    if not shares:
        raise InvalidInput("mix needs an agent whose share is more than 0")
    return shares


def checked_setting(name: str, value: Any) -> Any:
    if name not in SETTINGS:
        raise InvalidInput(
            f"unknown setting {name!r}; choose from {', '.join(SETTINGS)}, players, mix, rules, "
            "agent_versions"
        )
    setting = SETTINGS[name]
    kind, low, high = (setting.metadata[key] for key in ("kind", "low", "high"))
    if value is None and setting.default is None:
        return None
    if kind in (str, bool):
        if not isinstance(value, kind):
            wanted = "text" if kind is str else "true or false"
            raise InvalidInput(f"{name} must be {wanted}, not {shown(value)}")
        return value
    if kind is int:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        return whole_number(name, value, low, high)
    return real_number(name, value, low, high)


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
        # A run's own config has `versions`. That of release 0.1.0 has no `agent_versions`.
        implied = first_versions(_game_in(settings)) if settings.pop("versions", None) else {}
        pins = _folded(_table("agent_versions", settings.pop("agent_versions", implied)))
        rules = settings.pop("rules", {})
        if not isinstance(rules, dict):
            raise InvalidInput("rules must be a table, under the heading [rules]")
        rules = _folded(rules)
        if "players" in settings:
            rules["players"] = settings.pop("players")
        mix = {"mix": _checked_mix(settings.pop("mix"))} if "mix" in settings else {}
        checked = {name: checked_setting(name, value) for name, value in settings.items()}
        return checked | mix | {"rules": rules} | ({"agent_versions": pins} if pins else {})


def _game_in(settings: Mapping[str, Any]) -> str:
    return Setup(settings.get("game", Config.game)).game


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` on top of `base`. A new budget replaces the old one, in either unit, and a single
    opponent replaces a mix. An agent that is named anew means the newest again."""
    outdated = {"steps", "minutes"} if {"steps", "minutes"} & set(changes) else set()
    if str(changes.get("opponent", SELF)).strip().lower() != SELF:
        outdated.add("mix")
    kept = {name: value for name, value in base.items() if name not in outdated}
    if "agent_versions" in kept:
        mix = changes.get("mix")
        named = [
            changes.get("opponent"),
            changes.get("init"),
            *(mix if isinstance(mix, Mapping) else ()),
        ]
        words = {split_name(name)[0] for name in named}
        is_same_game = "game" not in changes or _game_in(changes) == _game_in(base)
        pins = _table("agent_versions", kept["agent_versions"]) if is_same_game else {}
        kept["agent_versions"] = {name: pin for name, pin in pins.items() if name not in words}
    rules = _table("rules", base.get("rules", {})) | _table("rules", changes.get("rules", {}))
    return kept | dict(changes) | {"rules": rules}
