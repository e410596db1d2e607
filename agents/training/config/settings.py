"""This module declares a training run's settings, checks them, and reads and writes their TOML."""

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
from agents.players.importing import label_of
from agents.players.names import (
    NETWORK_SEARCH,
    NEWEST_NETWORK_SEARCH,
    PRETRAINED,
    SEARCH,
    Kind,
    first_word,
    newest_versions,
    parse,
    pinned,
    short_label,
)
from agents.players.network.architecture import (
    POLICIES,
    Architecture,
    CardWidth,
    OwnArchitecture,
    TrunkWidth,
)
from agents.players.network.catalog import newest_version_for
from agents.players.network.upgrade import upgrade_config
from agents.players.scripted.agent import baseline_names, share_in_self_play, usual_settings
from agents.training.config.code_settings import CODE, KWARG, checked_kwargs, is_own, stored_label
from agents.training.config.mappings import OPTIONS, checked_mapping, checked_rules, normalize_keys
from agents.training.config.opponents import is_label, with_labels
from agents.training.config.tables import checked_tables, setup_of
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of, real_number, shown, whole_number
from rummy_env.lowlevel import ANY_TABLE, DEFAULT_GAME, POOLED, check_observes, with_options

FORMAT = 1
CONFIG = "config.toml"
SELF, SNAPSHOTS = "self", "snapshots"
DEFAULT_MINUTES = 4.5
"""With start-up and the final evaluation, a run then takes about five minutes."""
MAY_CHANGE = ("device", "other_rules")
"""These settings may change when a run resumes, since they do not affect what it learns."""
FINE_TUNING = {
    "learning_rate": 1e-3,
    "ent_coef": 0.01,
    "final_ent_coef": 0.002,
    "kind_entropy": 3.0,
}
"""These limit the defaults with `init` or `clone`, since higher ones undo the initial policy."""


def _help(text: str, low: float | None = None, high: float | None = None) -> Meta:
    """The text is both the flag's help and a row of the manual, so it must stand alone."""
    return Meta(description=text, ge=low, le=high)


@dataclass(frozen=True)
class Config:
    """Each field is also a flag, a TOML key, an argument of `train` and a row of the manual."""

    game: Annotated[str, _help("the game to train on")] = DEFAULT_GAME
    preset: Annotated[str, _help("a named set of the game's rules")] | None = None
    episode: Annotated[str, _help("what one episode is: hand or match")] = "hand"
    reward: Annotated[str, _help("what the learner is rewarded for: points or win")] = "points"
    observation: Annotated[
        str, _help("the kind of observation: features, planes, cards, any_table or any_rules")
    ] = "features"
    opponent: Annotated[str, _help("the agent in the other seats, or self for self-play")] = (
        "greedy"
    )
    init: Annotated[str, _help("the initial weights: ppo, a run folder or a checkpoint")] | None = (
        None
    )
    other_rules: Annotated[
        bool, _help("accept initial weights and opponents that were trained on other rules")
    ] = False
    seed: Annotated[
        int, _help("the seed of the deals, initial weights and sampling", 0, 2**32 - 1)
    ] = 0
    steps: (
        Annotated[int, _help("stop after this many of the learner's decisions", 1, 10**15)] | None
    ) = None
    minutes: (
        Annotated[
            float, _help("stop after this many minutes; 4.5 if no steps are given", 1e-6, 10**7)
        ]
        | None
    ) = None
    policy: Annotated[
        str, _help("the network: cards (weights shared between cards), mlp, or your file.py:Net")
    ] = "cards"
    optimizer: Annotated[
        str, _help("soap, one of torch's such as adamw, or your file.py:Optimizer")
    ] = "soap"
    loss: Annotated[str, _help("your file.py:function from a minibatch to named terms")] | None = (
        None
    )
    critic: Annotated[str, _help("your file.py:Critic, which sees the hidden cards")] | None = None
    shaping: Annotated[str, _help("your file.py:function from views to potentials")] | None = None
    clone: Annotated[str, _help("an agent or .parquet data set for behavior cloning")] | None = None
    clone_steps: Annotated[int, _help("decisions of behavior cloning", 1, 10**15)] = 300_000
    clone_learning_rate: Annotated[
        float, _help("the initial learning rate of behavior cloning", 1e-9, 1)
    ] = 8e-3
    card_width: Annotated[CardWidth, _help("the size of a card's vector")] = 64
    trunk_width: Annotated[TrunkWidth, _help("the size of the whole hand's vector")] = 128
    n_envs: Annotated[int, _help("games played in parallel", 2, 10**6)] = 1024
    n_steps: Annotated[int, _help("decisions in each game between updates", 1, 10**6)] = 12
    batch_size: Annotated[int, _help("decisions in a minibatch, for each worker", 2, 10**9)] = 1024
    n_epochs: Annotated[int, _help("passes over each rollout", 1, 10**4)] = 1
    learning_rate: Annotated[
        float, _help("the initial learning rate, which decays linearly to 0", 1e-9, 1)
    ] = 8e-3
    gamma: Annotated[float, _help("the discount factor for each decision", 0, 1)] = 1.0
    gae_lambda: Annotated[float, _help("lambda of generalised advantage estimation", 0, 1)] = 0.8
    clip_range: Annotated[
        float, _help("how far PPO lets a probability ratio move from 1", 1e-6, 10**6)
    ] = 0.2
    ent_coef: Annotated[float, _help("the initial entropy coefficient", 1e-9, 10**6)] = 0.03
    final_ent_coef: Annotated[
        float, _help("the final entropy coefficient, reached by exponential decay", 1e-9, 10**6)
    ] = 0.003
    kind_entropy: Annotated[
        float, _help("the weight of the entropy over kinds of move, times ent_coef", 0, 10**6)
    ] = 40.0
    kind_floor: Annotated[
        float, _help("the weight of a loss that keeps every kind of move in use", 0, 10**6)
    ] = 0.0
    train_share: Annotated[float, _help("the fraction of a rollout to learn from", 1e-3, 1)] = 0.5
    device: Annotated[
        str, _help("where to learn: cpu, cuda, or auto for a GPU if torch can use one")
    ] = "auto"
    vf_coef: Annotated[float, _help("the value loss coefficient", 0, 10**6)] = 0.5
    max_grad_norm: Annotated[
        float, _help("the norm that gradients are clipped to", 1e-6, 10**6)
    ] = 0.5
    points_scale: Annotated[float, _help("points that make a reward of 1", 1e-6, 10**6)] = 25.0
    stall_penalty: Annotated[
        float,
        _help("points that every seat loses for a stalled hand, if the reward is points", 0, 10**6),
    ] = 0.0
    threads: Annotated[
        int, _help("cores for each worker; keep it the same to repeat a run", 1, 1024)
    ] = 2
    evaluations: Annotated[
        int, _help("how many times to play the baselines during the run", 1, 10**6)
    ] = 8
    eval_hands: Annotated[
        int, _help("hands against each baseline, or an eighth as many matches", 1, 10**7)
    ] = 1000
    exploitability: Annotated[
        bool, _help("log the exact exploitability at each evaluation; it needs small rules")
    ] = False
    mix: Mapping[str, float] | None = None
    """In self-play, each opponent plays its share of the episodes."""
    tables: Sequence[Mapping[str, Any]] = ()
    """Each of these other table sizes, kinds of episode and rules gets its share of the games."""
    policy_kwargs: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    rules: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    agent_versions: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """Bare names of built-in agents mean these versions, so that a run resumes as it began."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Config":
        """Check the settings, and fill in every default and rule."""
        given = {name: v for name, v in checked_settings(settings).items() if v is not None}
        setup = setup_in(given)
        defaults = usual_settings(setup)
        if given.keys() & {"init", "clone"}:
            defaults |= {name: min(defaults.get(name, v), v) for name, v in FINE_TUNING.items()}
        config = cls(**overlay(defaults, given))
        if config.steps is not None and config.minutes is not None:
            raise InvalidInput("give steps or minutes, not both")
        if "observation" not in given and config.defaults_to_any_table:
            setup = with_options(setup, observation=ANY_TABLE)
        check_observes(setup, "training")
        tables = checked_tables(config.tables, setup)
        if config.n_steps <= max([setup.players, *(table["players"] for table in tables)]):
            raise InvalidInput("n_steps must exceed the players, so that a seat moves again")
        if config.mix and not config.is_self_play:
            raise InvalidInput("a mix is for self-play; choose the opponent self")
        optimizer = config.optimizer
        return dataclasses.replace(
            config,
            **{name: getattr(setup, name) for name in ("game", *OPTIONS)},
            rules=dataclasses.asdict(setup.rules),
            policy=_checked_policy(config, setup),
            optimizer=optimizer if is_own(optimizer) else optimizer.strip().lower(),
            opponent=SELF if config.is_self_play else config.opponent,
            mix=(config.mix or _default_mix(setup.game)) if config.is_self_play else None,
            tables=tables,
            agent_versions=_checked_versions(setup.game, config.agent_versions),
            minutes=config.minutes or (None if config.steps else DEFAULT_MINUTES),
        )

    @property
    def setup(self) -> Setup:
        return setup_in(vars(self))

    @property
    def setups(self) -> list[Setup]:
        """Return the setup of every table, with the main one first."""
        return [self.setup, *(setup_of(table, self.setup) for table in self.tables)]

    @property
    def network_setup(self) -> Setup:
        """Return the setup that the network is built for, and that its checkpoints store."""
        has_match = any(setup.episode == "match" for setup in self.setups)
        # The observation `cards` holds the features in the rows that this policy needs.
        reads_cards = self.policy == "cards" and self.observation not in POOLED
        setup = self.evaluation_setup("match" if has_match else "hand")
        return with_options(setup, observation="cards") if reads_cards else setup

    def evaluation_setup(self, episode: str) -> Setup:
        return with_options(self.setup, episode=episode, reward="points")

    def pinned(self, name: str) -> str:
        """Return an agent's name with the version that it has in this run."""
        return pinned(name, self.game, self.agent_versions)

    def starts_from(self, init: str) -> bool:
        """Compare `init` with the run's, where a bare `ppo` may have become an earlier version."""
        versions = {PRETRAINED: newest_version_for(self.game, self.observation)}
        return self.init in (init, pinned(init, self.game, versions))

    @property
    def is_self_play(self) -> bool:
        return self.opponent.strip().lower() == SELF

    @property
    def defaults_to_any_table(self) -> bool:
        """Self-play gains from that observation, but a user's code or data may need `features`."""
        opponents = (parse(name, self.game).kind for name in self.mix or ())
        has_readers = Kind.PYTHON in opponents or any(map(is_label, self.mix or ()))
        is_plain = not (has_readers or self.shaping or self.is_fine_tuning)
        return self.is_self_play and self.policy.strip().lower() == "cards" and is_plain

    @property
    def is_fine_tuning(self) -> bool:
        return self.init is not None or self.clone is not None

    @property
    def outside_opponents(self) -> list[str]:
        """Return the names of all opponents except the learner and its snapshots."""
        return [name for name in self.mix or [self.opponent] if name not in (SELF, SNAPSHOTS)]

    @property
    def rollout_size(self) -> int:
        return self.n_envs * self.n_steps

    @property
    def architecture(self) -> Architecture | OwnArchitecture:
        model: Any = OwnArchitecture if is_own(self.policy) else Architecture
        return msgspec.convert(vars(self), model)

    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in dataclasses.asdict(self).items() if value is not None}

    def toml(self) -> str:
        rules = {name: "none" if value is None else value for name, value in self.rules.items()}
        settings = {name: value for name, value in self.settings().items() if value not in ({}, [])}
        return tomli_w.dumps({"format": FORMAT, **settings, "rules": rules, "versions": versions()})


class Setting(NamedTuple):
    """This describes a field of `Config` that holds one plain value."""

    annotation: Any
    kind: type
    default: Any
    meaning: str
    expected: str


def _settings() -> Iterator[tuple[str, Setting]]:
    for field in dataclasses.fields(Config):
        declared = get_args(field.type)[0] if field.default is None else field.type
        if get_origin(declared) is Annotated:
            kind, *metas = get_args(declared)
            span = f"from {metas[0].ge} to {metas[0].le}"
            expected = {str: "text", bool: "true or false", int: f"a whole number {span}"}
            about = (metas[-1].description, expected.get(kind, f"a number {span}"))
            yield field.name, Setting(field.type, kind, field.default, *about)


SETTINGS = dict(_settings())


def setup_in(settings: Mapping[str, Any]) -> Setup:
    options = {name: settings[name] for name in OPTIONS if name in settings}
    rules = checked_rules(settings.get("rules", {}))
    return Setup(settings.get("game", DEFAULT_GAME), **options, **rules)


def _checked_policy(config: Config, setup: Setup) -> str:
    if not is_own(config.policy):
        if config.policy_kwargs:
            raise InvalidInput("policy_kwargs are for a network of your own; name it as the policy")
        policy = one_of("policy", config.policy, (*POLICIES, "file.py:Net"))
        if policy == "cards" and setup.observation == "planes":
            raise InvalidInput("the policy cards needs features; for planes, choose the policy mlp")
        return policy
    for name in ("card_width", "trunk_width"):
        if getattr(config, name) != getattr(Config, name):
            raise InvalidInput(f"{name} is for our networks; give yours its policy_kwargs")
    return config.policy


def _checked_versions(game: str, pins: Mapping[str, Any]) -> dict[str, int]:
    newest = newest_versions(game) | {NETWORK_SEARCH: NEWEST_NETWORK_SEARCH}
    for name in pins:
        one_of("agent in agent_versions", name, newest)
    return {
        name: whole_number(f"the version of {game}'s {name}", pins.get(name, last), 1, last)
        for name, last in newest.items()
    }


def _default_mix(game: str) -> dict[str, float]:
    """Leave out `random`, which teaches nothing, and `expert`, which is held out as a test."""
    scripted = [name for name in baseline_names(game) if name not in ("random", "expert")]
    share = share_in_self_play(game)
    return {SELF: 1 - share} | dict.fromkeys(scripted, share / len(scripted))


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
        value = stored_label(name, value)
    if isinstance(value, str):
        _checked_name(name, value)
    setting, plain = SETTINGS[name], value.item() if isinstance(value, np.number) else value
    if setting.kind is int and isinstance(plain, float) and plain.is_integer():
        plain = int(plain)  # As 1e6 is.
    try:
        return msgspec.convert(plain, setting.annotation)
    except (msgspec.ValidationError, OverflowError, UnicodeError):
        raise InvalidInput(f"{name} must be {setting.expected}, not {shown(value)}") from None


def checked_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Check each setting on its own, without filling in defaults. `players` becomes a rule."""
    checked = with_labels(overlay({}, settings))
    if "players" in checked:
        checked["rules"]["players"] = checked.pop("players")
    for name, value in checked.items():
        if name == "policy_kwargs":
            checked[name] = checked_kwargs(value)
        elif name == "mix":
            checked[name] = None if value is None else _checked_mix(value)
        elif name == "agent_versions":
            checked[name] = checked_mapping(name, value)
        elif name not in ("rules", "tables"):  # Their checks need the game.
            checked[name] = checked_setting(name, value)
    return checked


def read_settings(path: Path) -> dict[str, Any]:
    """Read the settings in a TOML file, which a user or a run has written."""
    with reading("config", path):
        settings = normalize_keys("config", read_toml(path))
        if not settings:
            raise InvalidInput("it holds no settings")
        check_format(settings.pop("format", 1), FORMAT)
        settings = upgrade_config(settings)
        settings.pop("versions", None)
        for name in settings.keys() & {"rules", "agent_versions"}:
            settings[name] = normalize_keys(name, settings[name])
        return checked_settings(settings)


def read_config(folder: Path) -> Config:
    settings = read_settings(folder / CONFIG)
    with reading("config", folder / CONFIG):
        return Config.of(settings)


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Apply `changes` to `base`, and drop the settings that they make obsolete.

    A new budget replaces the old one, in either unit. A single opponent replaces a mix, and another
    network replaces the `policy_kwargs`. An agent that is named again means its newest version.
    """
    obsolete = {"steps", "minutes"} if {"steps", "minutes"} & set(changes) else set()
    opponent = changes.get("opponent", SELF)
    if not isinstance(opponent, str) or opponent.strip().lower() != SELF:
        obsolete.add("mix")
    if len({short_label(label_of(s["policy"])) for s in (base, changes) if "policy" in s}) > 1:
        obsolete.add("policy_kwargs")
    kept = {name: value for name, value in base.items() if name not in obsolete}
    if "agent_versions" in kept:
        mix = changes["mix"] if isinstance(changes.get("mix"), Mapping) else ()
        named = set(map(first_word, [*map(changes.get, ("opponent", "init", "clone")), *mix]))
        named |= {NETWORK_SEARCH} if SEARCH in named else set()
        game = base.get("game", DEFAULT_GAME)
        is_same_game = Setup(changes.get("game", game)).game == Setup(game).game
        pins = checked_mapping("agent_versions", kept["agent_versions"]) if is_same_game else {}
        kept["agent_versions"] = {name: pin for name, pin in pins.items() if name not in named}
    merged, rules, kwargs = kept | dict(changes), dict[str, Any](), dict[str, Any]()
    for settings in (kept, changes):
        rules |= checked_mapping("rules", settings.get("rules", {}))
        kwargs |= checked_mapping("policy_kwargs", settings.get("policy_kwargs", {}))
        for name in [name for name in settings if str(name).startswith(KWARG)]:
            kwargs[name.removeprefix(KWARG)] = settings[name]
            merged.pop(name, None)
    return merged | {"rules": rules} | ({"policy_kwargs": kwargs} if kwargs else {})
