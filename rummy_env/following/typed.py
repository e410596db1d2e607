"""This reads hands as a person types them: what happened so far, or just a position."""

import contextlib
import copy
import random
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rummy_env.core.view import View
from rummy_env.engine.records import Status
from rummy_env.errors import InvalidInput, of_kind, whole_number
from rummy_env.events.rows import ABSENT, Kind
from rummy_env.following.facts import (
    OF_A_DEAL,
    OPENING,
    Told,
    TypedHand,
    fact_in,
    hands_in,
    read_heading,
    setup_of,
)
from rummy_env.following.follower import Follower
from rummy_env.following.moves import view_of_mover
from rummy_env.following.parser import at_line, numbered_lines
from rummy_env.following.positions import TypedPosition
from rummy_env.following.rounds import (
    match_before_deal,
    numbers_told,
    round_needed,
    round_told,
    sample_deals,
)
from rummy_env.following.steps import Impossible
from rummy_env.following.wording import Line, Wording, closing_verb

_PASSES = "A seat passed wherever the text tells no move of it."
_LINES_TO_ADD = {
    "the deal": "my hand: 4h 5h 6h Kd",
    "is dealt": "my hand: 4h 5h 6h Kd",
    "set aside": "wild joker: 9c",
    "turned up": "up-card: 9h",
    "lays out": "seat {} lays out 3h",
    "draws": "I draw 7h",
    "shows": "seat {} shows 2c 3c 4c",
}


class Episode(NamedTuple):
    """An episode is a typed hand or match."""

    follower: Follower
    assumptions: list[str]
    """These sentences say what the text left out of its last hand, and what was assumed."""
    position: TypedPosition | None = None
    """It is kept if it has cards that are not named, since the follower has made those up."""

    def exact_follower(self) -> Follower:
        """Return the follower, unless it has made up cards of the pile."""
        if self.position:
            raise self.position.unnamed_pile()
        return self.follower

    def decision(self, count: int, seed: int | None) -> tuple[list[View], list[str]]:
        """Return the seat's view of the move that it must make now, and what was assumed. If cards
        of the pile are not named, there are `count` views that differ in them."""
        followers, rng = [self.follower], random.Random(seed)
        if position := self.position:
            starts = (position.follower(rng) for _ in range(count))
            followers = [_followed(start, position.moves).follower for start in starts]
        each = list(map(_at_own_move, followers))
        assumptions = list(dict.fromkeys(self.assumptions + each[0].assumptions))
        return [told.follower.view() for told in each], assumptions


def read_hands(
    text: str, game: str | None = None, *, seat: int | None = None, **options: Any
) -> list[Follower]:
    """Read hands that a person typed, and return a `Follower` for each hand or match.

    The text has what one seat saw, in ordinary wording, or a position. docs/analyze.md describes
    it. An error names the line and the cause.

    Args:
        game: This is one of `GAMES`. Like the other arguments, it replaces the text's heading.
        seat: "I" is this seat. The default is the seat that is dealt cards, or else 0.
        **options: These are the options of `Setup`.
    """
    return [episode.exact_follower() for episode in read_episodes(text, game, seat=seat, **options)]


def read_episodes(text: str, game: str | None = None, **options: Any) -> list[Episode]:
    """Do as `read_hands`, but keep what was assumed, and allow a pile that is not all named."""
    given = {"game": game, **options}
    for name in ("game", "seat", "preset", "episode", "players"):
        if given.get(name, "") is None:
            del given[name]
    heading, lines = read_heading(numbered_lines(of_kind("text", text, str, "text")), given)
    setup = setup_of(heading, lines)
    wording = Wording(setup, whole_number("seat", heading.get("seat", 0), 0, setup.players - 1))
    episodes: list[Episode] = []
    for hand in hands_in(lines, wording):
        if episodes and not hand.lines and not set(hand.facts) - set(OF_A_DEAL):
            continue  # It is the score after the last hand.
        goes_on = bool(episodes) and _goes_on(episodes[-1].follower, hand)
        if _is_position(hand, goes_on):
            if goes_on:
                _carry_score(episodes[-1].follower, hand)
            episodes.append(_from_position(hand))
        elif goes_on:
            episodes[-1] = _from_deal(hand, episodes[-1].exact_follower())
        else:
            episodes.append(_from_deal(hand, None))
    if not episodes:
        raise InvalidInput(_what_to_add("the deal"))
    return episodes


def _what_to_add(awaited: str) -> str:
    example = next(line for words, line in _LINES_TO_ADD.items() if words in awaited)
    line = example.format(*re.findall(r"\d+", awaited))
    some = "all of " if "cards" in awaited else ""
    return f"the text does not tell {some}{awaited}; add a line such as '{line}'"


def _is_position(hand: TypedHand, follows_hand: bool) -> bool:
    """Return whether the hand's cards are those held now, and not those that were dealt."""
    if hand.of_kind(Kind.POSITION):
        return False  # The follower reads that event itself.
    if set(hand.facts) - {*OF_A_DEAL, "turn"}:
        return True
    moves = [line for _, line in hand.moves]
    if any(line.is_exact for _, line in hand.of_kind(Kind.DEALT)):
        return False
    if moves and fact_in(moves[0]) in ("discarded", "table"):
        return True
    if hand.is_under_way:
        return False
    deals = sample_deals(hand.wording.setup)
    dealt = view_of_mover(deals[round_told(hand) or max(deals)]).hand_sizes[0]
    if len(hand.cards(Kind.DEALT)) > dealt or (hand.count("turn", 1) or 1) > 1:
        return True
    is_dealt = follows_hand or hand.of_kind(Kind.DEAL)
    return not is_dealt and len(moves) < 2 and all(map(hand.is_own_draw, moves))


def _from_position(hand: TypedHand) -> Episode:
    position = TypedPosition(hand)
    told = _followed(position.follower(random.Random(0)), position.moves)
    assumptions = position.assumptions + told.assumptions
    if hand.wording.setup.episode == "match" and not hand.fact("score"):
        assumptions.append("Nobody has scored yet. If not, add a line such as 'score: 45 to 30'.")
    return Episode(told.follower, assumptions, position if position.buried else None)


def _goes_on(follower: Follower, hand: TypedHand) -> bool:
    """Return whether a hand is the next of the follower's match. Another score begins anew."""
    match, score = follower._knowledge.outcome.states.match[0], hand.fact("score")
    if follower.setup.episode != "match" or match["status"] != Status.PLAYING:
        return False
    totals = match["totals"][: follower.setup.players].tolist()
    if score:
        return follower.awaits == "the deal" and numbers_told(hand, "score") == totals
    if follower.awaits != "the deal":
        why = _what_to_add(follower.awaits) if follower.awaits else "tell the rest of its moves"
        raise InvalidInput(
            f"line {hand.number}: the hand before this one is not over: {why}; or add the score "
            "here, as in 'score: 45 to 30'"
        )
    return True


def _carry_score(follower: Follower, hand: TypedHand) -> None:
    """Give a position the score of the match that it continues."""
    match, seats = follower._knowledge.outcome.states.match[0], range(follower.setup.players)
    for name, field in (("score", "totals"), ("hands_won", "hands_won")):
        numbers = ", ".join(f"seat {seat} {match[field][seat]}" for seat in seats)
        hand.facts.setdefault(name, [Told(hand.number, numbers)])
    hand.facts.setdefault("hands_played", [Told(hand.number, str(match["hands_played"]))])


class _Followed(NamedTuple):
    follower: Follower
    assumptions: list[str]
    passes: int
    """So many passes were not told."""


class _Stuck(Impossible):
    """A line could not be followed, after `count` others were."""

    count = 0


def _from_deal(hand: TypedHand, before: Follower | None) -> Episode:
    """Follow a hand from its deal. If nobody is said to deal, the first move shows who did."""
    setup, seat, usual = hand.wording.setup, hand.wording.seat, None
    if before is not None:
        usual, number = int(before._knowledge.outcome.states.match["dealer"][0]), round_told(hand)
    else:
        before, number = Follower(setup.game, seat, **setup.options), round_told(hand)
        if hand.of_kind(Kind.POSITION):
            return Episode(*_followed(before, hand.lines)[:2])
        if setup.episode != "match":
            number = round_needed(hand) or None
        elif set(hand.facts) & {"score", "hands_won", "hands_played"}:
            before._knowledge.outcome.states.match[:] = match_before_deal(hand)
        if isinstance(setup.rules.first_dealer, int):
            usual = setup.rules.first_dealer

    def dealt_by(dealer: int) -> _Followed:
        deal = Line(f"seat {dealer} deals", Kind.DEAL, dealer, number=number)
        return _followed(before, [(hand.number, deal), *_opening_first(hand)])

    for _, line in hand.of_kind(Kind.DEAL):
        return Episode(*dealt_by(line.seat)[:2])
    # Of the dealers that fit, the rules' own comes first, and then the one with fewest passes.
    fitting, errors = dict[int, _Followed](), list[_Stuck]()
    for dealer in sorted(
        range(setup.players), key=lambda d: (d != usual, (d + 1) % setup.players != seat)
    ):
        try:
            fitting[dealer] = dealt_by(dealer)
        except _Stuck as error:
            errors.append(error)
        if usual in fitting:
            break
    if not fitting:
        raise Impossible(str(max(errors, key=lambda error: error.count)))
    dealer = min(fitting, key=lambda dealer: fitting[dealer].passes)
    follower, assumptions, _ = fitting[dealer]
    other = (dealer + 1) % setup.players
    note = f"Seat {dealer} dealt. If not, add a line such as 'dealer: seat {other}'."
    return Episode(follower, [note, *assumptions])


def _opening_first(hand: TypedHand) -> Iterator[tuple[int, Line]]:
    lines = [(number, line) for number, line in hand.lines if line.kind != Kind.DEAL]
    return iter(sorted(lines, key=lambda numbered: numbered[1].kind not in OPENING))


def _followed(start: Follower, lines: list[tuple[int, Line]]) -> _Followed:
    """Return a copy of a follower that has been told these lines."""
    follower, passes, before_closing = copy.copy(start), 0, None
    for count, (number, line) in enumerate(lines):
        if _is_blind_closing(follower, line):
            before_closing = copy.copy(follower)
        try:
            with at_line(number):
                passes += _tell(follower, line)
        except InvalidInput as error:
            if before_closing:
                break
            stuck = _Stuck(str(error))
            stuck.count = count
            raise stuck from None
    else:
        before_closing = before_closing if follower.awaits else None
    assumptions = [_PASSES] if passes else []
    return _Followed(before_closing or follower, assumptions, passes)


def _at_own_move(follower: Follower) -> _Followed:
    """Let the rivals pass, if the seat is then to move. Otherwise say what the text lacks."""
    if follower.awaits and follower.awaits != "the deal":
        raise InvalidInput(_what_to_add(follower.awaits))
    view, passed = follower.view(), copy.copy(follower)
    if view.legal_actions():
        return _Followed(follower, [], 0)
    if view.is_over or follower.awaits:
        raise InvalidInput(
            "the hand has ended, so there is no move to analyze; end the text before one of your "
            "moves, or review them all"
        )
    with contextlib.suppress(InvalidInput):
        for passes in range(1, follower.setup.players):
            passed.see("pass")
            if passed.view().legal_actions():
                return _Followed(passed, [_PASSES], passes)
    seat = view.to_move
    raise InvalidInput(
        f"seat {seat} is to move, and you are seat {view.seat}; tell its moves, as in "
        f"'seat {seat} draws and discards Kd'"
    )


def _is_blind_closing(follower: Follower, line: Line) -> bool:
    """Return whether a rival ends a single hand with a card that lies face down. The seat's own
    moves are all told by then, so the hand may stop there."""
    states = follower._knowledge.outcome.states
    verb = closing_verb(follower.setup._spec)
    is_closing = line.kind == Kind.MOVE and line.words == verb and not line.is_exact
    is_rivals_turn = line.seat == states.to_move[0] != follower.seat and not follower.awaits
    return is_closing and is_rivals_turn and follower.setup.episode == "hand"


def _tell(follower: Follower, line: Line) -> int:
    """Tell a line, after any passes that it needs, since people rarely mention those. Return how
    many there were."""
    knowledge, errors = follower._knowledge, []
    is_move = line.kind in (Kind.MOVE, Kind.DRAW)
    for passes in range(follower.setup.players + 1):
        try:
            follower._knowledge = follower._told(knowledge, line)
            return passes
        except InvalidInput as error:
            # The clearest error comes at the seat's own turn, and for a draw after all passes.
            is_its_turn = line.seat in (ABSENT, knowledge.outcome.states.to_move[0])
            is_later_better = is_its_turn and line.kind == Kind.DRAW
            errors.append((is_its_turn, passes if is_later_better else -passes, error))
        if knowledge.awaits and "first tell" in str(errors[0][2]):
            raise InvalidInput(f"before this line, {_what_to_add(knowledge.awaits)}")
        if not is_move:
            break
        try:
            knowledge = follower._told(knowledge, Line("", Kind.MOVE, words="pass", is_exact=True))
        except InvalidInput:
            break
    raise max(errors, key=lambda found: found[:2])[2]
