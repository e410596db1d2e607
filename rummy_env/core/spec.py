"""What a game tells the Python shells about itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from rummy_env.engine.encoding import Block
from rummy_env.engine.records import Dtypes, Scoring
from rummy_env.engine.rules import Rules
from rummy_env.errors import InvalidInput
from rummy_env.jit import Array, Record

if TYPE_CHECKING:
    from rummy_env.core.view import View
    from rummy_env.display.guide import Guide
    from rummy_env.display.scorer import Scorer

Cards = str | Sequence[str]


@dataclass(frozen=True)
class Action:
    """One action of a game's flat action space."""

    name: str
    kind: str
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
    """Those of the game's `position_facts` that were given."""


def check_totals(state: Record, limit: Any, name: str = "the target_score") -> None:
    """A position's totals must leave the match open. `limit` may be None."""
    if limit is not None and state["public"]["match"]["totals"].max() >= limit:
        raise InvalidInput(f"totals must be below {name} of {limit}")


class GameSpec(ABC):
    """One game. Its compiled side is registered with `hooks` when its module is imported."""

    rules_class: ClassVar[type[Rules]]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]]
    """Each preset's departures from the defaults. The first is the default preset."""
    dtypes: ClassVar[Dtypes]
    view_class: ClassVar[type["View"]]
    guide_class: ClassVar[type["Guide"]]
    scorer_class: ClassVar[type["Scorer"]]
    end_reasons: ClassVar[tuple[str, ...]]
    stall_reasons: ClassVar[tuple[str, ...]] = ("max_turns",)
    """The end reasons that exist only to stop endless play."""
    actions: ClassVar[tuple[Action, ...]]
    cards: ClassVar[tuple[str, ...]]
    """The order of a card plane."""
    scoring: ClassVar[Scoring] = Scoring.GAINS
    plays_on_after_going_out: ClassVar[bool] = False
    """Then the seat that moves last in a hand is not the one that went out."""
    folding_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of move that give a hand up for a fixed loss."""
    typical_points: ClassVar[int] = 50
    """The score that observations squash to a half."""
    position_facts: ClassVar[tuple[str, ...]] = ()
    """The further arguments that `Game.from_position` takes for this game."""
    token_planes: ClassVar[tuple[str, ...]] = ("upcard", "hand")
    """The planes that mark the cards with features, in order of importance."""

    def for_preset(self, preset: str) -> "GameSpec":
        """Two different games may share a name."""
        return self

    def sides(self, rules: Any) -> int:
        """Seats that are equal modulo this number are partners."""
        return rules.players

    def make_rules(self, preset: str, changes: Mapping[str, Any]) -> Rules:
        return self.rules_class(**{**self.presets[preset], **changes})

    @abstractmethod
    def compile_helpers(self, states: Array, views: Array) -> None:
        """Call the game's own entry points once, so that they compile along with the engine."""

    @abstractmethod
    def plane_blocks(self, rules: Any) -> list[Block]:
        """The facts of a hand. Every game has the planes `hand` and `upcard`."""

    @abstractmethod
    def feature_blocks(self, rules: Any) -> list[Block]: ...

    @abstractmethod
    def most_cards(self, rules: Any) -> int:
        """How many of the cards in `token_planes` a network reads."""

    @abstractmethod
    def worst_points(self, rules: Any, is_match: bool) -> int:
        """A bound that no seat's summed reward can fall below."""

    @abstractmethod
    def set_position(self, states: Array, rules: Any, position: Position) -> None:
        """Check a position and write it over one freshly dealt state."""

    def position_facts_in(self, seen: "View") -> dict[str, Any]:
        """The `position_facts` that would set up this game again."""
        return {}

    @abstractmethod
    def complete_snapshot(self, states: Array, rules: Any) -> None:
        """Check one state that was read from a file, and fill in the facts that follow from it."""

    @abstractmethod
    def hidden_planes(self, state: Record, players: int) -> Array:
        """All that a View leaves out, as one flat array of values between 0 and 1."""
