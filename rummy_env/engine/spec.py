"""A game declares itself in a `GameSpec`, which is all that the rest of the package knows of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from rummy_env.engine.encoding import Block, Surveyed
from rummy_env.engine.hooks import Kernels
from rummy_env.engine.records import Dtypes, Scoring
from rummy_env.engine.rules import Rules
from rummy_env.errors import InvalidInput
from rummy_env.jit import Array, Record

Cards = str | Sequence[str]


@dataclass(frozen=True)
class Action:
    """An action is one entry of a game's flat action space."""

    name: str
    """The name is its text move, such as "discard 7h"."""
    kind: str
    """Actions that differ only in their cards share a kind, such as "discard"."""
    cards: tuple[int, ...] = ()
    """It uses these cards, given as positions in a card plane."""
    also: str = ""
    """It includes this other kind, as a knock includes a discard."""


@dataclass(frozen=True)
class Position:
    """A position holds what the user wrote, with its seats already checked."""

    hands: Sequence[Cards]
    discard: Cards
    stock: Cards
    table: Sequence[tuple[int, Cards]]
    to_move: int
    seed: int | None
    facts: Mapping[str, Any]
    """These further arguments were given. They include the game's `position_facts`."""


def check_totals(state: Record, limit: Any, name: str = "the target_score") -> None:
    """Refuse a position whose totals would have ended the match. `limit` may be None."""
    if limit is not None and state["public"]["match"]["totals"].max() >= limit:
        raise InvalidInput(f"totals must be below {name} of {limit}")


TURNS_COUNTED, _POSITIONS_COUNTED = 100, 10**18


class TreeSize(NamedTuple):
    """These counts describe the game tree of a single hand, for both seats."""

    positions: int
    """A position is a public history together with a hand of the mover's."""
    information_states: int
    """These assume perfect recall, which includes the order of the mover's own draws."""
    pairs: int
    """A pair is a position together with a hand of the other seat's."""
    turns: int

    @property
    def is_past_counting(self) -> bool:
        return self.turns > TURNS_COUNTED or self.positions > _POSITIONS_COUNTED


@dataclass(frozen=True, kw_only=True)
class Habits:
    """A tournament counts these habits of an agent's play. The keys are its columns' labels."""

    own_endings: Mapping[str, Sequence[IntEnum]] = field(default_factory=dict)
    """These endings count for the seat that made the hand's last move, as going out does."""
    counted_moves: Mapping[str, str] = field(default_factory=dict)
    """These kinds of move are counted in each hand."""
    pile_draws: Sequence[str] = ("draw discard",)
    """These kinds of move take from the pile, and `other_draws` leave it."""
    other_draws: Sequence[str] = ("draw stock",)
    captions: Mapping[str, str] = field(default_factory=dict)
    """A caption replaces a label that people could misread. Files keep the label."""


@dataclass(frozen=True, kw_only=True, eq=False)
class GameSpec:
    """A spec lists all the parts of one game. Creating it registers the game's kernels."""

    title: str
    """People see this name, as in "Gin rummy"."""

    # rules.py
    rules_class: type[Rules]
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=lambda: {"standard": {}})
    """Each preset lists the rules that differ from the defaults. The first is the default."""
    max_players: Mapping[str, int] = field(default_factory=dict)
    """These presets seat fewer players than the rules class allows."""
    other_specs: Mapping[str, "GameSpec"] = field(default_factory=dict)
    """These presets are a different game under the same name."""
    sides: int | None = None
    """Seats that are equal modulo this number are partners. By default each plays alone."""
    dtypes: Dtypes
    phases: type[IntEnum]
    endings: type[IntEnum]
    stalls: Sequence[IntEnum]
    """These endings exist only to stop endless play."""
    habits: Habits

    # play.py and scoring.py
    kernels: Kernels
    scoring: Scoring = Scoring.GAINS
    typical_points: int = 50
    """Observations squash this score to 0.5."""
    worst_points: Callable[[Any, bool], int]
    """(rules, is_match): Return a bound that no seat's summed reward can fall below."""
    folding_kinds: Sequence[str] = ()
    """These kinds of move give a hand up for a fixed loss."""

    # encoding.py
    cards: tuple[str, ...]
    """A card plane has its cards in this order."""
    plane_blocks: Callable[[int], list[Block]]
    """(players): Return the blocks of a hand's facts, including the planes `hand` and `upcard`."""
    feature_blocks: Sequence[Block]
    insight_blocks: Sequence[Block] = ()
    """Only the observations `any_table` and `any_rules` have these further features."""
    any_rules_blocks: Sequence[Block] = ()
    """Only the observation `any_rules` has these, which the kernel `insights` writes too."""
    surveyed: Sequence[Surveyed] = (Surveyed("hand"),)
    """The observation `any_rules` shows these planes also for the cards that have no row."""
    token_planes: Sequence[str] = ("upcard", "hand")
    """These planes mark the cards that have features, in order of importance."""
    max_cards: Callable[[Any], int]
    """(rules): Return how many of the cards in `token_planes` a network reads."""
    hidden_planes: Callable[[Record, int], Array]
    """(state, players): Return all that a View leaves out, as a flat array between 0 and 1."""

    # view.py, guide.py, scorer.py and words.py
    actions: tuple[Action, ...]
    view_class: type[Any]
    """This class derives from `View`, and the next two from `Guide` and `Scorer`."""
    guide_class: type[Any]
    scorer_class: type[Any]
    rules_in_words: Callable[[Any, bool], str]
    """(rules, is_match): Return a few lines for a player. How to type a move stands in <>."""
    compile_helpers: Callable[[Array, Array], object] = lambda states, views: None
    """(states, views): Call the entry points of its View and positions, to compile them."""

    # positions.py and checks.py
    set_position: Callable[[Array, Any, Position], None]
    """(states, rules, position): Check the position, and write it over one freshly dealt state."""
    set_memory: Callable[[Array, Any, Position], object] | None = None
    """(states, rules, position): Then set the turn and what the seats remember, where
    `core.positions.remember_turns` is not enough."""
    position_facts: Mapping[str, Callable[[Record], Any]] = field(default_factory=dict)
    """`Game.from_position` takes these further arguments. Each function reads one from `public`."""
    record_defaults: Callable[[int], Mapping[str, Any]] = lambda players: {}
    """(players): Return the value of each fact that a stored position leaves out, where that
    differs from what `Game.from_position` would infer."""
    complete_snapshot: Callable[[Array, Any], None]
    """(states, rules): Check one state from a file, and fill in its derived fields."""
    might_play: Callable[[Any, int, Callable[[], Any]], bool] = lambda view, action, richest: False
    """(view, action, richest): Return whether other hidden cards could make an action legal, or
    make it show the hand. `view` is the mover's, with a guess at those cards, and `richest()` gives
    its view with every card that it might hold."""
    showing_kinds: Sequence[str] = ()
    """These kinds of move show the mover's hand, if that is good enough."""

    # size.py
    max_moves: Callable[[Any], int] | None = None
    """(rules): Bound a hand's moves. A one-deck game that does so is offered to OpenSpiel."""
    tree_size: Callable[[Any], TreeSize] | None = None
    """(rules): Measure the tree, which enables exact best responses. The game must have one deck
    and two seats, never rebuild its stock, and score only at `showing_kinds`, by the two hands
    shown and the first up-card."""

    def __post_init__(self) -> None:
        self.kernels.register(self.dtypes)

    @cached_property
    def actions_by_name(self) -> dict[str, int]:
        """Return each action's number by its name in lower case, as text moves are read."""
        return {action.name.lower(): number for number, action in enumerate(self.actions)}

    @cached_property
    def end_reasons(self) -> tuple[str, ...]:
        return tuple(ending.name.lower() for ending in self.endings)

    @property
    def stall_reasons(self) -> tuple[str, ...]:
        return tuple(ending.name.lower() for ending in self.stalls)
