"""A `Setup` resolves a game's options: the rules, the episode, the reward and the spaces."""

import dataclasses
import functools
import math
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from rummy_env.core.registry import REGISTRY, spec_named
from rummy_env.engine.rules import at_most, player_counts
from rummy_env.engine.spec import Action, GameSpec
from rummy_env.errors import InvalidInput, one_of
from rummy_env.jit import Array
from rummy_env.observations.layouts import OBSERVATIONS, CardRows, Layout, layout_for

_OPTIONS = ("preset", "episode", "reward", "observation")
_identity = operator.attrgetter("game", *_OPTIONS, "rules")


class _Layouts(dict[str, Layout]):
    """This builds each kind of observation's layout when it is first used."""

    def __init__(self, spec: GameSpec, rules: Any) -> None:
        self._spec, self._rules = spec, rules

    def __missing__(self, kind: str) -> Layout:
        return self.setdefault(kind, layout_for(self._spec, self._rules, kind))


class Setup:
    """A setup names a game and checks its options. Making one compiles nothing.

    `Game`, `Batch` and the environments take these same options and keep the result as `.setup`.

    Args:
        game: This is one of `GAMES`.
        preset: This names a set of rules. The default is the game's usual one.
        episode: An episode is a "hand" or a "match".
        reward: "points" gives the zero-sum score after each hand. "win" gives one final reward.
        observation: Choose "features", "planes", "cards", "any_table" or "any_rules". "none" is
            empty and takes no time.
        **rules: Any rule given by name, `players` included, replaces the preset's value.
    """

    def __init__(
        self,
        game: str,
        *,
        preset: str | None = None,
        episode: str = "hand",
        reward: str = "points",
        observation: str = "features",
        **rules: Any,
    ) -> None:
        self.game = one_of("game", game, REGISTRY)
        spec = spec_named(self.game)
        default = next(iter(spec.presets))
        self.preset = one_of(
            f"{self.game} preset", default if preset is None else preset, spec.presets
        )
        self._spec = spec = spec.other_specs.get(self.preset, spec)
        self.episode = one_of("episode", episode, ("hand", "match"))
        self.reward = one_of("reward", reward, ("points", "win"))
        self.observation = one_of("observation", observation, OBSERVATIONS)
        names = [field.name for field in dataclasses.fields(spec.rules_class)]
        for name in rules:
            if name not in names:
                raise InvalidInput(
                    f"unknown {self.game} rule {name!r}; choose from {', '.join(names)}"
                )
        if rules.get("players", 0) is None:
            del rules["players"]
        self.rules: Any = spec.rules_class(**{**spec.presets[self.preset], **rules})
        """This has every rule's value, by name, as in `setup.rules.players`."""
        if maximum := spec.max_players.get(self.preset):
            where = self.preset if len(spec.presets) > 1 else self.game
            at_most(self.rules, "players", maximum, f"in {where}")
        self.players: int = self.rules.players
        self.sides: int = spec.sides or self.players
        """Seats that are equal modulo this number are partners, and share their rewards."""
        self._layouts = _Layouts(spec, self.rules)

    @property
    def version(self) -> str:
        """This is the name of the encoding, such as "gin-v0"."""
        return f"{self.game}-v{REGISTRY[self.game].version}"

    @property
    def presets(self) -> tuple[str, ...]:
        """These are the names of this game's presets. The first is its default."""
        return tuple(self._spec.presets)

    @property
    def table_sizes(self) -> tuple[int, ...]:
        """The preset allows these numbers of players."""
        maximum = self._spec.max_players.get(self.preset, math.inf)
        return tuple(size for size in player_counts(self._spec.rules_class) if size <= maximum)

    @property
    def actions(self) -> tuple[Action, ...]:
        """This lists the actions by number. Each has a `name`, a `kind`, its `cards`, and any kind
        that it `also` is."""
        return self._spec.actions

    @property
    def cards(self) -> tuple[str, ...]:
        """These are the cards' names, in the order of a plane."""
        return self._spec.cards

    @property
    def end_reasons(self) -> tuple[str | None, ...]:
        """These are the names of the codes in `Step.end_reason`. Code 0 is None: no hand ended."""
        return (None, *self._spec.end_reasons)

    @property
    def observation_size(self) -> int:
        """An observation has this many numbers."""
        return self._layouts[self.observation].size

    @property
    def layout(self) -> Mapping[str, slice]:
        """This maps each block's name to its slice of an observation."""
        return self._layouts[self.observation].slices

    @property
    def _card_rows(self) -> CardRows:
        rows = self._layouts[self.observation].rows or self._layouts["cards"].rows
        assert rows is not None
        return rows

    @property
    def card_shape(self) -> tuple[int, int]:
        """The block "cards" has this many rows and columns. That block begins the observation
        "cards", or "any_table" or "any_rules" if this setup uses one of those."""
        return self._card_rows.shape

    @property
    def card_layout(self) -> Mapping[str, slice]:
        """This maps each block's name to its slice of one card's row. The first block, "card",
        holds (the card's number + 1) / len(cards). An unused row is all zero."""
        return self._card_rows.columns

    @property
    def action_cards(self) -> Array:
        """This int64 array has a row for each action, with the numbers of its cards, padded with
        -1."""
        maximum = max(len(action.cards) for action in self.actions)
        return np.array(
            [(*a.cards, *[-1] * (maximum - len(a.cards))) for a in self.actions], np.int64
        )

    @property
    def worst_reward(self) -> float:
        """A forfeit gets this reward. No legal play can earn less over the rest of an episode."""
        if self.reward == "win":
            return -float(self.players - 1)
        return -float(self._spec.worst_points(self.rules, self.episode == "match"))

    @property
    def options(self) -> dict[str, Any]:
        """This has every option and rule, so that `Setup(setup.game, **setup.options) == setup`."""
        return {name: getattr(self, name) for name in _OPTIONS} | dataclasses.asdict(self.rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setup) and _identity(self) == _identity(other)

    def __hash__(self) -> int:
        return hash((self.game, self.rules))

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Setup, self.game, **self.options), ()

    def __repr__(self) -> str:
        usual = Setup(self.game, preset=self.preset).options | {"preset": None}
        changed = [f"{k}={v!r}" for k, v in self.options.items() if v != usual[k]]
        return f"Setup({self.game!r}, {', '.join(changed)})"


def check_observes(setup: Setup, user: str) -> None:
    """Refuse the observation "none" on behalf of something that needs numbers."""
    if not setup.observation_size:
        others = ", ".join(kind for kind in OBSERVATIONS if kind != setup.observation)
        raise InvalidInput(f"{user} needs an observation, and none is empty; choose from {others}")


def with_options(setup: Setup, **options: Any) -> Setup:
    """Return the same setup, but with these options."""
    return Setup(setup.game, **setup.options | options)


def with_observation(setup: Setup, observation: str | None) -> Setup:
    """Return the same setup, with that kind of observation if one is named."""
    if observation is None:
        return setup
    return _with_observation(setup, one_of("observation", observation, OBSERVATIONS))


@functools.lru_cache(maxsize=64)
def _with_observation(setup: Setup, observation: str) -> Setup:
    return with_options(setup, observation=observation)


def departures(setup: Setup) -> dict[str, Any]:
    """Return the rules that differ from its preset's, for this number of players."""
    usual = Setup(setup.game, preset=setup.preset, players=setup.players).rules
    rules = dataclasses.asdict(setup.rules)
    return {name: value for name, value in rules.items() if value != getattr(usual, name)}


def at_table(setup: Setup, players: int) -> Setup:
    """Return the same setup for so many players. A rule whose default depends on their number
    follows it, unless the rule was set."""
    options = {name: getattr(setup, name) for name in _OPTIONS}
    return Setup(setup.game, **options, **departures(setup), players=players)
