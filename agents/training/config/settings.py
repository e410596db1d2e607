"""A training run's settings, and their TOML form."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec
import numpy as np
import tomli_w
from msgspec import Meta

from agents.files import MAX_NAME_CHARACTERS, check_format, read_toml, reading, versions
from agents.players.labels import label_of, short
from agents.players.network.checkpoint import CONFIG as CONFIG
from agents.players.network.checkpoint import POLICIES, OwnArchitecture, Returns, Seating
from agents.players.network.inputs import Architecture, CardWidth, TrunkWidth
from agents.players.scripted.agent import baseline_names, usual_settings
from agents.players.versions import first_versions, newest_versions, pinned, split_name, stored_init
from agents.training.config.code_settings import CODE, KWARG, checked_kwargs, is_own, labelled
from agents.training.config.table_sizes import checked_tables, setup_of
from rummy_env import InvalidInput, Setup
from rummy_env.errors import of_kind, one_of, real_number, shown, whole_number
from rummy_env.lowlevel import DEFAULT_GAME, check_observes

FORMAT = 1
SELF, SNAPSHOTS = "self", "snapshots"
DEFAULT_MINUTES = 4.5
"""With start-up and the closing evaluation, about five minutes in all."""
MAY_CHANGE = ("device", "other_rules")
"""On resuming a run or a sweep. They say where and whether it may run, not what it learns."""
FINE_TUNING = {
    "learning_rate": 1e-3,
    "ent_coef": 0.01,
    "final_ent_coef": 0.002,
    "kind_entropy": 3.0,
}
"""The highest defaults with `init` or `clone`. Those for random weights would undo the start."""


def _about(meaning: str, low: float | None = None, high: float | None = None) -> Meta:
    """`meaning` is the flag's help and the manual's, so it must stand alone."""
    return Meta(description=meaning, ge=low, le=high)


@dataclass(frozen=True)
class Config:
    """Declare a setting here, and it is a flag, a key of the TOML file, an argument of `train` and
    `sweep`, and a row of the manual."""

    game: Annotated[str, _about("the game to train at")] = DEFAULT_GAME
    preset: Annotated[str, _about("a named set of the game's rules")] | None = None
    episode: Annotated[str, _about("what one episode is: hand or match")] = "hand"
    reward: Annotated[str, _about("what the learner is paid for: points or win")] = "points"
    observation: Annotated[
        str, _about("what the network reads: features, planes, cards or any_table")
    ] = "features"
    opponent: Annotated[str, _about("the agent in the other seats, or self for self-play")] = (
        "greedy"
    )
    init: Annotated[str, _about("the first weights: ppo, a run folder or a checkpoint")] | None = (
        None
    )
    other_rules: Annotated[
        bool, _about("accept first weights and opponents that were trained on other rules")
    ] = False
    seed: Annotated[
        int, _about("fixes the deals, the first weights and all sampling", 0, 2**32 - 1)
    ] = 0
    steps: (
        Annotated[int, _about("stop after so many of the learner's decisions", 1, 10**15)] | None
    ) = None
    minutes: (
        Annotated[
            float, _about("stop after so many minutes; 4.5 if no steps are given", 1e-6, 10**7)
        ]
        | None
    ) = None
    policy: Annotated[
        str, _about("the network: cards (weights shared between cards), mlp, or your file.py:Net")
    ] = "cards"
    optimizer: Annotated[
        str, _about("soap, one of torch's such as adamw, or your file.py:Optimizer")
    ] = "soap"
    loss: Annotated[str, _about("your file.py:function from a minibatch to named terms")] | None = (
        None
    )
    critic: Annotated[str, _about("your file.py:Critic, which sees the hidden cards")] | None = None
    shaping: Annotated[str, _about("your file.py:function from views to potentials")] | None = None
    clone: Annotated[str, _about("an agent or a .parquet data set to imitate first")] | None = None
    clone_steps: Annotated[int, _about("decisions to imitate, with clone", 1, 10**15)] = 300_000
    clone_learning_rate: Annotated[
        float, _about("the first learning rate of imitation", 1e-9, 1)
    ] = 8e-3
    card_width: Annotated[CardWidth, _about("the size of a card's vector")] = 64
    trunk_width: Annotated[TrunkWidth, _about("the size of the whole hand's vector")] = 128
    n_envs: Annotated[int, _about("games played at once", 2, 10**6)] = 1024
    n_steps: Annotated[int, _about("decisions in each game between updates", 1, 10**6)] = 12
    batch_size: Annotated[int, _about("decisions in a minibatch, for each worker", 2, 10**9)] = 1024
    n_epochs: Annotated[int, _about("passes over each rollout", 1, 10**4)] = 1
    learning_rate: Annotated[
        float, _about("the first learning rate, which falls in a line to 0", 1e-9, 1)
    ] = 8e-3
    gamma: Annotated[float, _about("the discount for each decision", 0, 1)] = 1.0
    gae_lambda: Annotated[float, _about("the decay of generalised advantage estimation", 0, 1)] = (
        0.8
    )
    clip_range: Annotated[
        float, _about("how far PPO lets a probability ratio move from 1", 1e-6, 10**6)
    ] = 0.2
    ent_coef: Annotated[float, _about("the first weight of the entropy bonus", 1e-9, 10**6)] = 0.03
    final_ent_coef: Annotated[
        float, _about("the last weight of the entropy bonus, reached geometrically", 1e-9, 10**6)
    ] = 0.003
    kind_entropy: Annotated[
        float, _about("the extra weight of entropy over kinds of move", 0, 10**6)
    ] = 40.0
    kind_floor: Annotated[
        float, _about("the weight that keeps each kind of move from dying out", 0, 10**6)
    ] = 0.0
    train_share: Annotated[float, _about("the part of a rollout to learn from", 1e-3, 1)] = 0.5
    device: Annotated[
        str, _about("where to learn: cpu, cuda, or auto for a GPU if torch can use one")
    ] = "auto"
    vf_coef: Annotated[float, _about("the weight of the value loss", 0, 10**6)] = 0.5
    max_grad_norm: Annotated[
        float, _about("the norm that gradients are clipped to", 1e-6, 10**6)
    ] = 0.5
    points_scale: Annotated[float, _about("points that make a reward of 1", 1e-6, 10**6)] = 25.0
    stall_penalty: Annotated[
        float,
        _about("points that every seat loses for a stalled hand, if paid in points", 0, 10**6),
    ] = 0.0
    threads: Annotated[
        int, _about("cores for each worker; part of what a seed reproduces", 1, 1024)
    ] = 2
    evaluations: Annotated[
        int, _about("how often to play the baselines during the run", 1, 10**6)
    ] = 8
    eval_hands: Annotated[
        int, _about("hands against each baseline, or an eighth as many matches", 1, 10**7)
    ] = 1000
    exploitability: Annotated[
        bool, _about("log the exact exploitability at each evaluation; it needs small rules")
    ] = False
    mix: Mapping[str, float] | None = None
    """In self-play, each opponent's share of the episodes."""
    tables: Sequence[Mapping[str, Any]] = ()
    """Other table sizes and kinds of episode, each with its share of the games."""
    policy_kwargs: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """For the class of the user's own network."""
    rules: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    agent_versions: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """What the bare names of our agents mean in this run, so that it goes on as it began."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Config":
        """Check settings, and spell out every default and rule. `players` counts as a rule."""
        settings = overlay({}, settings)
        kwargs = checked_kwargs(settings.pop("policy_kwargs", {}))
        rules, mix = _table("rules", settings.pop("rules", {})), settings.pop("mix", None)
        pins = _table("agent_versions", settings.pop("agent_versions", {}))
        tables = settings.pop("tables", ())
        if "players" in settings:
            rules["players"] = settings.pop("players")
        settings = {name: checked_setting(name, value) for name, value in settings.items()}
        config = cls(**settings, rules=rules)
        given = {name: value for name, value in settings.items() if value is not None}
        config = cls(**overlay(_defaults_for(config), given | {"rules": rules}))
        setup = config.setup
        if config.steps is not None and config.minutes is not None:
            raise InvalidInput("give steps or minutes, not both")
        check_observes(setup, "training")
        policy = _checked_policy(config, kwargs)
        if policy == "cards" and setup.observation == "planes":
            raise InvalidInput(
                "the policy cards reads features; with planes, choose the policy mlp"
            )
        tables = checked_tables(tables, setup)
        if config.n_steps <= max([setup.players, *(table["players"] for table in tables)]):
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
            policy_kwargs=kwargs,
            optimizer=config.optimizer
            if is_own(config.optimizer)
            else config.optimizer.strip().lower(),
            opponent=opponent,
            mix=mix,
            tables=tables,
            agent_versions=_checked_versions(setup.game, pins),
            minutes=config.minutes or (None if config.steps else DEFAULT_MINUTES),
        )

    @property
    def setup(self) -> Setup:
        options = {name: getattr(self, name) for name in OPTIONS}
        return Setup(self.game, **options, **check_rule_names(self.rules))

    @property
    def setups(self) -> list[Setup]:
        """Its own, and then those of its other tables."""
        return [self.setup, *(setup_of(table, self.setup) for table in self.tables)]

    @property
    def seatings(self) -> tuple[Seating, ...]:
        """As a checkpoint has them."""
        setups: Any = self.setups if self.tables else ()
        return tuple(Seating(each.players, each.episode, each.reward) for each in setups)

    def judged_by(self, episode: str) -> Setup:
        """The same rules, for an evaluation."""
        return Setup(self.game, **self.setup.options | {"episode": episode, "reward": "points"})

    def pinned(self, name: str) -> str:
        """The name with the version that it has in this run."""
        return pinned(name, self.game, self.agent_versions)

    @property
    def is_fine_tuning(self) -> bool:
        return self.init is not None or self.clone is not None

    @property
    def outside_opponents(self) -> list[str]:
        """The names of all opponents but the learner and its snapshots."""
        return [name for name in self.mix or [self.opponent] if name not in (SELF, SNAPSHOTS)]

    @property
    def returns(self) -> Returns:
        return msgspec.convert(self, Returns, from_attributes=True)

    @property
    def rollout_size(self) -> int:
        return self.n_envs * self.n_steps

    @property
    def architecture(self) -> Architecture | OwnArchitecture:
        sees_match = "match" in [self.episode, *(table["episode"] for table in self.tables)]
        if is_own(self.policy):
            kwargs = dict(self.policy_kwargs)
            return OwnArchitecture(self.policy, self.observation, sees_match, kwargs)
        # The policy "cards" is the same network with features or cards, so its weights fit both.
        is_either = self.policy == "cards" and self.observation == "cards"
        observation = "features" if is_either else self.observation
        return Architecture(self.policy, observation, sees_match, self.card_width, self.trunk_width)

    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in dataclasses.asdict(self).items() if value is not None}

    def toml(self) -> str:
        rules = {name: "none" if value is None else value for name, value in self.rules.items()}
        settings = {name: value for name, value in self.settings().items() if value not in ({}, [])}
        return tomli_w.dumps({"format": FORMAT, **settings, "rules": rules, "versions": versions()})


OPTIONS = ("preset", "episode", "reward", "observation")


class Setting(NamedTuple):
    """One of the plain values in `Config`."""

    annotation: Any
    kind: type
    default: Any
    meaning: str
    wanted: str


def _settings() -> Iterator[tuple[str, Setting]]:
    for field in dataclasses.fields(Config):
        declared = get_args(field.type)[0] if field.default is None else field.type
        if get_origin(declared) is Annotated:
            kind, *metas = get_args(declared)
            span = f"from {metas[0].ge} to {metas[0].le}"
            wanted = {str: "text", bool: "true or false", int: f"a whole number {span}"}
            about = (metas[-1].description, wanted.get(kind, f"a number {span}"))
            yield field.name, Setting(field.type, kind, field.default, *about)


SETTINGS = dict(_settings())


def _defaults_for(config: Config) -> dict[str, Any]:
    """Those that differ from the class's: the game's, and gentler ones for trained weights."""
    defaults = dict(usual_settings(config.setup))
    if config.is_fine_tuning:
        for name, limit in FINE_TUNING.items():
            defaults[name] = min(defaults.get(name, limit), limit)
    return defaults


def check_rule_names(rules: Mapping[str, Any]) -> Mapping[str, Any]:
    """Rules travel as keyword arguments, where they must not pass for another argument."""
    for name in rules:
        if name in ("self", "game", *OPTIONS):
            raise InvalidInput(f"{name} is not a rule; give it as a setting of its own")
    return rules


def _table(name: str, value: Any) -> dict[str, Any]:
    table = of_kind(name, value, Mapping, "a table of names and values")  # type: ignore[type-abstract]
    return {of_kind(f"a name in {name}", key, str, "text"): item for key, item in table.items()}


def _checked_policy(config: Config, kwargs: Mapping[str, Any]) -> str:
    if not is_own(config.policy):
        if kwargs:
            raise InvalidInput("policy_kwargs are for a network of your own; name it as the policy")
        return one_of("policy", config.policy, (*POLICIES, "file.py:Net"))
    for name in ("card_width", "trunk_width"):
        if getattr(config, name) != getattr(Config, name):
            raise InvalidInput(f"{name} is for our networks; give yours its policy_kwargs")
    return config.policy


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
        word = _checked_name("an agent in the mix", str(name)).strip().lower()
        if real_number(f"the share of {name}", share, 0, 10**15):
            shares[word if word in (SELF, SNAPSHOTS) else str(name)] = float(share)
    if not shares:
        raise InvalidInput("mix needs an agent whose share is more than 0")
    return shares


def _checked_name(what: str, name: str) -> str:
    if len(name) > MAX_NAME_CHARACTERS:
        raise InvalidInput(f"{what} has more than {MAX_NAME_CHARACTERS:,} characters")
    return name


def checked_setting(name: str, value: Any) -> Any:
    if name not in SETTINGS:
        raise InvalidInput(
            f"unknown setting {name!r}; choose from {', '.join(SETTINGS)}, players, mix, rules, "
            "tables, policy_kwargs, agent_versions"
        )
    if name in CODE:
        value = labelled(name, value)
    if isinstance(value, str):
        _checked_name(name, value)
    setting, plain = SETTINGS[name], value.item() if isinstance(value, np.number) else value
    if setting.kind is int and isinstance(plain, float) and plain.is_integer():
        plain = int(plain)  # As 1e6 is.
    try:
        return msgspec.convert(plain, setting.annotation)
    except (msgspec.ValidationError, OverflowError, UnicodeError):
        raise InvalidInput(f"{name} must be {setting.wanted}, not {shown(value)}") from None


def _folded(table: Mapping[str, Any]) -> dict[str, Any]:
    folded = {key.strip().lower().replace("-", "_"): value for key, value in table.items()}
    if len(folded) < len(table):
        raise InvalidInput("a name is given twice, in different spellings")
    return folded


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, such as a run's own config.toml."""
    with reading("config", path):
        settings = _folded(read_toml(path))
        if not settings:
            raise InvalidInput("it holds no settings")
        check_format(settings.pop("format", 1), FORMAT)
        # A run's own config has `versions`. That of release 0.1.0 has no `agent_versions`.
        is_stored = bool(settings.pop("versions", None))
        implied = first_versions(_game_in(settings)) if is_stored else {}
        pins = _folded(_table("agent_versions", settings.pop("agent_versions", implied)))
        rules = settings.pop("rules", {})
        if not isinstance(rules, dict):
            raise InvalidInput("rules must be a table, under the heading [rules]")
        rules = _folded(rules)
        if "players" in settings:
            rules["players"] = settings.pop("players")
        mix = {"mix": _checked_mix(settings.pop("mix"))} if "mix" in settings else {}
        tables = {name: settings.pop(name) for name in settings.keys() & {"tables"}}
        kwargs = {
            n: checked_kwargs(_table(n, settings.pop(n)))
            for n in settings.keys() & {"policy_kwargs"}
        }
        checked = {name: checked_setting(name, value) for name, value in settings.items()}
        if is_stored and checked.keys() >= {"init", "observation"}:
            checked["init"] = stored_init(checked["init"], checked["observation"])
        named = {"agent_versions": pins} if pins else {}
        return checked | mix | tables | kwargs | {"rules": rules} | named


def _game_in(settings: Mapping[str, Any]) -> str:
    return Setup(settings.get("game", Config.game)).game


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` on top of `base`. A new budget replaces the old one, in either unit, a single
    opponent replaces a mix, and another network the policy_kwargs. An agent that is named anew
    means the newest again."""
    outdated = {"steps", "minutes"} if {"steps", "minutes"} & set(changes) else set()
    opponent = changes.get("opponent", SELF)
    if not isinstance(opponent, str) or opponent.strip().lower() != SELF:
        outdated.add("mix")
    if len({short(label_of(s["policy"])) for s in (base, changes) if "policy" in s}) > 1:
        outdated.add("policy_kwargs")
    kept = {name: value for name, value in base.items() if name not in outdated}
    if "agent_versions" in kept:
        mix = changes.get("mix")
        named = [
            changes.get("opponent"),
            changes.get("init"),
            changes.get("clone"),
            *(mix if isinstance(mix, Mapping) else ()),
        ]
        words = {split_name(name)[0] for name in named}
        is_same_game = "game" not in changes or _game_in(changes) == _game_in(base)
        pins = _table("agent_versions", kept["agent_versions"]) if is_same_game else {}
        kept["agent_versions"] = {name: pin for name, pin in pins.items() if name not in words}
    rules = _table("rules", base.get("rules", {})) | _table("rules", changes.get("rules", {}))
    merged = kept | dict(changes) | {"rules": rules}
    kwargs: dict[str, Any] = {}
    for settings in (kept, changes):
        kwargs |= _table("policy_kwargs", settings.get("policy_kwargs", {}))
        for name in [name for name in settings if str(name).startswith(KWARG)]:
            kwargs[name.removeprefix(KWARG)] = settings[name]
            merged.pop(name, None)
    return merged | {"policy_kwargs": kwargs} if kwargs else merged
