"""Every game shares this part of `Game.from_position`: the score, and the turns that led to the
cards.

What is not given is worked out from the shortest past that fits: seats drew from the stock in turn,
and their discards make up the pile.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rummy_env.cards import INDEX, board_of, parse_card, parse_cards, written
from rummy_env.core.decks import pack_of
from rummy_env.core.setup import Setup
from rummy_env.core.states import States
from rummy_env.engine.checks import MAX_POINTS, require
from rummy_env.engine.records import Scoring
from rummy_env.engine.rules import MAX_TURN_CAP
from rummy_env.engine.spec import Position
from rummy_env.errors import InvalidInput, flag, length, shown, whole_number
from rummy_env.jit import Array, Record


def position_states(setup: Setup, position: Position) -> States:
    spec, states = setup._spec, States.undealt(setup, 1, position.seed)
    states.deal(states.all_rows)
    _set_score(states, position)
    named = [*cards_per_seat(position, "discarded"), *cards_per_seat(position, "passed")]
    if strays := set(_discard_turns(position)).union(*named) - set(pack_of(setup)):
        raise InvalidInput(f"the position names {written(strays)}, which this pack does not have")
    spec.set_position(states.records, setup.rules, position)
    (spec.set_memory or remember_turns)(states.records, setup.rules, position)
    return states


def per_seat(name: str, values: Any, players: int, example: str) -> list[Any]:
    is_list = isinstance(values, Sequence) or getattr(values, "ndim", 0) > 0
    if isinstance(values, str | bytes) or not is_list or length(values) != players:
        raise InvalidInput(f"{name} must be a list with {example} a seat, not {shown(values)}")
    return list(values)


def cards_per_seat(position: Position, name: str) -> list[list[int]]:
    """Read a fact such as `known`. If it is not given, no seat has any."""
    players = len(position.hands)
    named = per_seat(name, position.facts.get(name, [""] * players), players, "one set of cards")
    return [parse_cards(cards, jokers=True) for cards in named]


def known_in(position: Position, hands: list[list[int]]) -> list[list[int]]:
    """Read the fact `known`, and check it against the hands."""
    known = cards_per_seat(position, "known")
    for seat, (cards, hand) in enumerate(zip(known, hands, strict=True)):
        missing = written((Counter(cards) - Counter(hand)).elements())
        require(not missing, f"known has {missing}, which is not in seat {seat}'s hand")
    return known


def rebuilt_stock(position: Position, stock: list[int], maximum: int) -> tuple[int, list[int]]:
    """Read the facts `rebuilds` and `recycled`, and check them against the stock."""
    recycled = parse_cards(position.facts.get("recycled", ""), jokers=True)
    rebuilds = position.facts.get("rebuilds", int(bool(recycled)))
    rebuilds = whole_number("rebuilds", rebuilds, 0, maximum)
    require(bool(rebuilds) == bool(recycled), "give recycled if, and only if, rebuilds is above 0")
    missing = written((Counter(stock) - Counter(recycled)).elements())
    require(not rebuilds or not missing, f"a rebuilt stock has {missing}, which is not recycled")
    return rebuilds, recycled


def per_seat_reader(field: str, kind: Callable[[Any], Any] = int) -> Callable[[Record], Any]:
    """Return a reader, for `GameSpec.position_facts`, of a fact that is kept as a field of the
    hand."""
    return lambda public: list(map(kind, public["play"][field][: public["rules"]["players"]]))


def set_numbers(place: Array, position: Position, name: str, minimum: int, maximum: int) -> None:
    """If that fact is given, write its number for each seat."""
    if name in position.facts:
        values = per_seat(name, position.facts[name], len(position.hands), "one number")
        place[: len(values)] = [whole_number(name, value, minimum, maximum) for value in values]


def set_flags(place: Array, position: Position, name: str) -> None:
    """If that fact is given, write its True or False for each seat."""
    if name in position.facts:
        values = per_seat(name, position.facts[name], len(position.hands), "one True or False")
        place[: len(values)] = [flag(name, value) for value in values]


def _set_score(states: States, position: Position) -> None:
    setup, match, facts = states.setup, states.records[0]["public"]["match"], position.facts
    for name in ("totals", "hands_won"):
        is_allowed = name not in facts or setup.episode == "match"
        require(is_allowed, f"{name} needs episode='match' and one number a seat")
    is_signed = setup._spec.scoring in (Scoring.NET_GAINS, Scoring.PAYMENTS)
    set_numbers(match["totals"], position, "totals", -MAX_POINTS * is_signed, MAX_POINTS)
    set_numbers(match["hands_won"], position, "hands_won", 0, setup.rules.max_hands)
    # With plain gains, only one seat scores in a hand.
    scorers = int(np.count_nonzero(match["totals"]))
    scored = scorers if setup._spec.scoring == Scoring.GAINS else min(scorers, 1)
    set_hands_played(states.records[0], position, max(int(match["hands_won"].sum()), scored))


def set_hands_played(state: Record, position: Position, default: int, maximum: Any = None) -> None:
    """Set how many hands have ended. `maximum` is the number of hands after which the game's rules
    end a match, if they have one."""
    public = state["public"]
    limit = (
        min(int(public["rules"]["max_hands"]), maximum or MAX_TURN_CAP) if public["is_match"] else 1
    )
    hands = position.facts.get("hands_played", min(default, limit - 1))
    public["match"]["hands_played"] = whole_number("hands_played", hands, 0, limit - 1)


def limit_hands_played(state: Record, position: Position, maximum: int | None) -> None:
    set_hands_played(state, position, int(state["public"]["match"]["hands_played"]), maximum)


class Turns(NamedTuple):
    """A position is assumed to have had these turns."""

    movers: set[int]
    """These seats have had a turn."""
    pile: list[tuple[int, int | None]]
    """This lists, from the top, each card with the seat that discarded it, or None if it was turned
    up. Cards that the deal covered are left out."""


def remember_turns(
    states: Array,
    rules: Any,
    position: Position,
    *,
    more_turns: int | None = None,
    upcards: int = 1,
    have_moved: Iterable[int] = (),
    have_left: Collection[int] = (),
) -> Turns:
    """Set the turn, the dealer, and what each seat has discarded and passed.

    Args:
        more_turns: So many turns left no card in the pile; by default, one for each known card.
        upcards: The deal turned up this many cards at the bottom of the pile.
        have_moved: These seats have had a turn, beside those that the cards show.
        have_left: These seats used their first turn to leave the hand.
    """
    public, facts = states[0]["public"], position.facts
    play, players = public["play"], rules.players
    pile = play["pile"][: play["pile_size"]].tolist()[::-1]
    discarded, times = cards_per_seat(position, "discarded"), _discard_turns(position)
    order = [(position.to_move - back) % players for back in range(1, players + 1)]
    order = [seat for seat in order if seat not in have_left]

    def mover(turns_ago: int) -> int:
        return order[turns_ago % len(order)]

    known = cards_per_seat(position, "known")
    movers = {*have_moved, *(owner for owner, _ in position.table)}
    movers |= {seat for seat in order if known[seat] or discarded[seat]}
    more_turns = sum(map(len, known)) if more_turns is None else more_turns
    turn = len(have_left) + max(
        len(pile) - upcards + more_turns,
        sum(len(set(cards)) for cards in discarded),
        *(ago + 1 for ago, seat in enumerate(order) if seat in movers),
    )
    turn = max([turn, *times.values()])
    if "dealer" in facts:
        dealer = whole_number("dealer", facts["dealer"], 0, players - 1)
        turn += 0 if have_left else (position.to_move - dealer - 1 - turn) % players
    last = (rules.max_turns or MAX_TURN_CAP) - 1
    play["turn"] = turn = whole_number("turn", facts.get("turn", min(turn, last)), 0, last)
    require(max(times.values(), default=0) <= turn, f"discard_turns must be at most {turn}")
    discards = max(turn - len(have_left), 0)
    public["match"]["dealer"] = dealer if "dealer" in facts else mover(discards)

    sources: list[tuple[int, int | None]] = []
    for depth, card in enumerate(pile):
        seats = [seat for seat in order if card in discarded[seat]]
        is_dealt = depth >= max(len(pile) - upcards, 1) and not seats and card not in times
        if depth >= discards or is_dealt:
            sources.append((card, None))
            break
        seat = mover(turn - times[card] if card in times else depth)
        sources.append((card, seats[0] if seats and seat not in seats else seat))
    for depth, (card, discarder) in reversed(list(enumerate(sources))):
        if discarder is not None:
            play["discarded"][discarder] |= 1 << card
            play["discard_turn"][INDEX[card]] = 0 if "discard_turns" in facts else turn - depth
        if depth:  # The seat that covered it had not taken it.
            play["passed"][sources[depth - 1][1]] |= 1 << card
    for name in ("discarded", "passed"):
        set_card_sets(play[name], position, name)
    for card, time in times.items():
        play["discard_turn"][INDEX[card]] = time
    return Turns(set(order[:discards]), sources)


def set_card_sets(place: Array, position: Position, name: str) -> None:
    """If that fact is given, write its cards for each seat, as bits."""
    if name in position.facts:
        place[: len(position.hands)] = list(map(board_of, cards_per_seat(position, name)))


def _discard_turns(position: Position) -> dict[int, int]:
    times = position.facts.get("discard_turns", {})
    require(isinstance(times, Mapping), "discard_turns must be a dict, as in {'7h': 3}")
    return {
        parse_card(card, jokers=True): whole_number("a discard's turn", turn, 1, MAX_TURN_CAP)
        for card, turn in times.items()
    }
