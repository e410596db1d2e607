"""What a game declares about itself. It is all that the rest of the package knows of a game."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from rummy_env.engine.encoding import Block
from rummy_env.engine.hooks import Kernels
from rummy_env.engine.records import Dtypes, Scoring
from rummy_env.engine.rules import Rules
from rummy_env.errors import InvalidInput
from rummy_env.jit import Array, Record

Cards = str | Sequence[str]


@dataclass(frozen=True)
class Action:
    """One action of a game's flat action space."""

    name: str
    """Its text move, such as "discard 7h"."""
    kind: str
    """What actions that differ only in their cards have in common, such as "discard"."""
    cards: tuple[int, ...] = ()
    """The cards it uses, as positions in a card plane."""
    also: str = ""
    """Another kind that it includes, as a knock includes a discard."""


@dataclass(frozen=True)
class Position:
    """A position as the user wrote it, with its seats already checked."""

    hands: Sequence[Cards]
    discard: Cards
    stock: Cards
    table: Sequence[tuple[int, Cards]]
    to_move: int
    seed: int | None
    facts: Mapping[str, Any]
    """The further arguments that were given, the game's `position_facts` among them."""


def check_totals(state: Record, limit: Any, name: str = "the target_score") -> None:
    """A position's totals must leave the match open. `limit` may be None."""
    if limit is not None and state["public"]["match"]["totals"].max() >= limit:
        raise InvalidInput(f"totals must be below {name} of {limit}")


TURNS_COUNTED, _POSITIONS_COUNTED = 100, 10**18


class TreeSize(NamedTuple):
    """Of a single hand, for both seats."""

    positions: int
    """Public histories, each with a hand of the mover's."""
    information_states: int
    """With perfect recall, which includes the order of the mover's own draws."""
    pairs: int
    """Positions, each with a hand of the other seat's."""
    turns: int

    @property
    def is_past_counting(self) -> bool:
        return self.turns > TURNS_COUNTED or self.positions > _POSITIONS_COUNTED


@dataclass(frozen=True, kw_only=True)
class Habits:
    """What a tournament counts of how an agent plays. The keys are its columns' labels."""

    own_endings: Mapping[str, Sequence[IntEnum]] = field(default_factory=dict)
    """The endings that count for the seat that made the hand's last move, such as going out."""
    counted_moves: Mapping[str, str] = field(default_factory=dict)
    """Kinds of move to count for each hand."""
    pile_draws: Sequence[str] = ("draw discard",)
    """The kinds of move that take from the pile; and `other_draws`, those that leave it."""
    other_draws: Sequence[str] = ("draw stock",)
    captions: Mapping[str, str] = field(default_factory=dict)
    """Words for people, where a label could be misread. Files keep the label."""


@dataclass(frozen=True, kw_only=True, eq=False)
class GameSpec:
    """One game, as a list of its parts. Making it registers its kernels."""

    title: str
    """For people, as in "Gin rummy"."""

    # rules.py
    rules_class: type[Rules]
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=lambda: {"standard": {}})
    """Each preset's departures from the defaults. The first is the default preset."""
    max_players: Mapping[str, int] = field(default_factory=dict)
    """For presets that seat fewer than the rules class allows."""
    other_specs: Mapping[str, "GameSpec"] = field(default_factory=dict)
    """For presets that are a different game under the same name."""
    sides: int | None = None
    """Seats that are equal modulo this number are partners. By default each plays alone."""
    dtypes: Dtypes
    phases: type[IntEnum]
    endings: type[IntEnum]
    stalls: Sequence[IntEnum]
    """The endings that exist only to stop endless play."""
    habits: Habits

    # play.py and scoring.py
    kernels: Kernels
    scoring: Scoring = Scoring.GAINS
    typical_points: int = 50
    """The score that observations squash to a half."""
    worst_points: Callable[[Any, bool], int]
    """(rules, is_match) -> a bound that no seat's summed reward can fall below."""
    folding_kinds: Sequence[str] = ()
    """The kinds of move that give a hand up for a fixed loss."""

    # encoding.py
    cards: tuple[str, ...]
    """The order of a card plane."""
    plane_blocks: Callable[[int], list[Block]]
    """(players) -> the facts of a hand. Every game has the planes `hand` and `upcard`."""
    feature_blocks: Sequence[Block]
    insight_blocks: Sequence[Block] = ()
    """Further features, which only the observation `any_table` has."""
    token_planes: Sequence[str] = ("upcard", "hand")
    """The planes that mark the cards with features, in order of importance."""
    max_cards: Callable[[Any], int]
    """(rules) -> how many of the cards in `token_planes` a network reads."""
    hidden_planes: Callable[[Record, int], Array]
    """(state, players) -> all that a View leaves out, as a flat array of values from 0 to 1."""

    # view.py, guide.py, scorer.py and words.py
    actions: tuple[Action, ...]
    view_class: type[Any]
    """A subclass of `View`; and the next two, of `Guide` and `Scorer`."""
    guide_class: type[Any]
    scorer_class: type[Any]
    rules_in_words: Callable[[Any, bool], str]
    """(rules, is_match) -> a few lines for a player. How to type a move stands in <>."""
    compile_helpers: Callable[[Array, Array], object] = lambda states, views: None
    """Calls the entry points that its View or its positions use, so that they compile."""

    # positions.py and checks.py
    set_position: Callable[[Array, Any, Position], None]
    """(states, rules, position): check it, and write it over one freshly dealt state."""
    set_memory: Callable[[Array, Any, Position], object] | None = None
    """(states, rules, position): then set the turn and what the seats remember, where
    `core.positions.remember_turns` alone does not."""
    position_facts: Mapping[str, Callable[[Record], Any]] = field(default_factory=dict)
    """The further arguments of `Game.from_position`, each with how to read it from `public`."""
    record_defaults: Callable[[int], Mapping[str, Any]] = lambda players: {}
    """(players) -> Return what a stored position means by leaving out one of `position_facts`,
    where that differs from what `Game.from_position` would infer."""
    complete_snapshot: Callable[[Array, Any], None]
    """(states, rules): check one state from a file, and fill in its derived fields."""
    might_play: Callable[[Any, int, Callable[[], Any]], bool] = lambda view, action, richest: False
    """(view, action, richest) -> whether other hidden cards could make an action legal, or make it
    show the hand. `view` is the mover's with a guess at them, and `richest()` gives its view with
    all that it might hold."""
    showing_kinds: Sequence[str] = ()
    """The kinds of move by which the mover may show its hand, if that is good enough."""

    # size.py
    max_moves: Callable[[Any], int] | None = None
    """(rules) -> a bound on a hand's moves. A one-deck game that has it is offered to OpenSpiel."""
    tree_size: Callable[[Any], TreeSize] | None = None
    """(rules) -> for a one-deck game of two that has exact best responses. Its stock is never
    rebuilt, and only `showing_kinds` score: by the two hands shown and the first up-card."""

    def __post_init__(self) -> None:
        self.kernels.register(self.dtypes)

    @cached_property
    def end_reasons(self) -> tuple[str, ...]:
        return tuple(ending.name.lower() for ending in self.endings)

    @property
    def stall_reasons(self) -> tuple[str, ...]:
        return tuple(ending.name.lower() for ending in self.stalls)
