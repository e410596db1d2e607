"""A scorer explains a hand to a person: its best melds, and how it was scored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from rummy_env.cards import NAMES, parse_cards
from rummy_env.core.view import View
from rummy_env.display.words import join_words, plural
from rummy_env.engine.records import Scoring
from rummy_env.engine.spec import Cards
from rummy_env.errors import IllegalMove, InvalidInput, shown
from rummy_env.jit import Record


class Hand(NamedTuple):
    """Each card of a hand is in exactly one of these lists."""

    melds: list[list[str]]
    """A run goes from low to high, with its wild cards in their places."""
    laid_off: list[str]
    """These cards count as melded because they fit another's meld."""
    loose: list[str]
    deadwood: int
    """The loose cards count this much by the rules."""


class Declaration(NamedTuple):
    """A hand is declared in this form: see `View.best_melds` and `View.lay_offs`."""

    melds: list[list[str]]
    lay_offs: list[tuple[str, list[str]]]


class Line(NamedTuple):
    words: str
    points: int


class SeatScore(NamedTuple):
    hand: Hand | None
    """This is None if the cards stay hidden from the viewer."""
    lines: list[Line]
    """They add up to what the hand adds to the seat's total: see `Scorer.score_changes`."""


class Showdown(NamedTuple):
    headline: str
    """This says how the hand ended, in a sentence or two."""
    seats: list[SeatScore]


class Scorer(ABC):
    """Each game's spec names a subclass. A scorer reads nothing but the View.

    A name may be "You", so sentences are in the past tense, and have no "was" or possessive.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.rules: Any = view.setup.rules

    @property
    def is_hand_over(self) -> bool:
        return bool(self._result["reason"])

    @abstractmethod
    def hand(self) -> Hand:
        """Return the viewer's own cards, in their best melds."""

    def layout(self, move: int | str | None, against: Sequence[Cards] | None) -> Declaration:
        """Declare the viewer's cards after any `move`, `against` any melds that were shown."""
        scorer = self if move is None else scorer_for(self._after(move))
        if against is None:
            return scorer._layout(None)
        if isinstance(against, str) or not isinstance(against, Sequence):
            raise InvalidInput(
                f"against is a list of melds, as in ['7h 8h 9h'], not {shown(against)}"
            )
        return scorer._layout([[NAMES[c] for c in parse_cards(m, jokers=True)] for m in against])

    def _layout(self, against: list[list[str]] | None) -> Declaration:
        """Declare the best melds. A game overrides this if its showdown has lay-offs."""
        return Declaration(self.hand().melds, [])

    def _after(self, move: int | str) -> View:
        view = self.view
        if not view.legal_actions():
            raise IllegalMove(f"seat {view.seat} is not to move")
        world = view.sample_world(0)
        world._states.records["public"]["is_match"] = False  # So that no new hand is dealt.
        if isinstance(move, str):
            world.play(move)
        else:
            world.step(move)
        kinds = {view.setup.actions[action].kind for _, action in world.moves}
        if kinds & set(view.setup._spec.habits.other_draws):
            raise IllegalMove("the melds after a draw from the stock depend on the card drawn")
        return world.view(view.seat)

    def caption(self, hand: Hand) -> str:
        """Return what a hand counts, as a caption for its loose cards."""
        return f"deadwood {hand.deadwood}"

    @staticmethod
    def _caption_with_melds(hand: Hand, in_melds: int) -> str:
        """Return the `caption` for a game in which melds count against a hand until they are
        played."""
        points = plural(hand.deadwood, "point")
        return f"{points}, {hand.deadwood + in_melds} with melds" if hand.melds else points

    def showdown(self, names: Sequence[str]) -> Showdown:
        """Explain a hand that is over. The view must come from `game_at_hand_end`."""
        view, seats, knocked_out = self.view, [], []
        for seat, name in enumerate(names):
            if self._result["sat_out"] >> seat & 1:
                seats.append(SeatScore(Hand([], [], [], 0), [Line("Out of the match", 0)]))
                continue
            hand = self._shown_hand(seat) or (self.hand() if seat == view.seat else None)
            seats.append(SeatScore(hand, self._lines(seat, names)))
            if view.eliminated[seat] and seat not in view.winners:
                knocked_out.append(name)
        headline = self._headline(names)
        if knocked_out:
            headline += f" {join_words(knocked_out)} got knocked out of the match."
        return Showdown(headline, seats)

    @property
    def are_penalties(self) -> bool:
        """Return whether a low score is a good one."""
        return self.view.setup._spec.scoring == Scoring.PENALTIES

    def score_changes(self) -> list[int]:
        """Return what the last finished hand added to each seat's total."""
        return self.view.points

    def match_lines(self, seat: int) -> list[Line]:
        """Return the bonuses that the end of the match added to a seat's total."""
        return []

    def goal(self) -> str:
        """Return a sentence that says how the match, or the single hand, is won."""
        return self._match_goal() if self.view.setup.episode == "match" else self._hand_goal()

    @abstractmethod
    def _headline(self, names: Sequence[str]) -> str: ...

    @abstractmethod
    def _shown_hand(self, seat: int) -> Hand | None:
        """Return a seat's cards as they were scored, if the end of the hand showed them to all."""

    @abstractmethod
    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]: ...

    def _hand_goal(self) -> str:
        return "The first to get rid of every card wins the hand."

    @abstractmethod
    def _match_goal(self) -> str: ...

    @property
    def _result(self) -> Record:
        return self.view._public["play"]["result"]

    @property
    def _reason(self) -> int:
        return int(self._result["reason"])

    @property
    def _last_mover(self) -> int:
        return int(self._result["ended_by"])

    def _shown_deadwood(self, seat: int) -> int:
        """Return what the engine counted in a hand that was shown."""
        return int(self._result["shown_deadwood"][seat])

    def _cards_held_text(self, seat: int, names: Sequence[str]) -> str:
        return f"{names[seat]} held {plural(self.view.hand_sizes[seat], 'card')}"

    def _turn_limit_text(self) -> str:
        return f"The hand reached its limit of {plural(self.view.turn, 'turn')}."

    def _top_scorers_text(self, names: Sequence[str]) -> str:
        points = self.view.points
        best = [name for name, scored in zip(names, points, strict=True) if scored == max(points)]
        if len(best) == len(names):
            return "The scores were level."
        return f"{join_words(best)} scored the most."


def scorer_for(view: View) -> Scorer:
    return view.setup._spec.scorer_class(view)
