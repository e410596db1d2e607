"""This finds a typed hand's round and the match's score, which a deal and a position both need."""

import functools
import re
from typing import Any

from rummy_env.cards import NAMES, NO_CARD
from rummy_env.core.game import Game
from rummy_env.core.setup import Setup, with_options
from rummy_env.core.states import States
from rummy_env.errors import InvalidInput
from rummy_env.events.rows import Kind
from rummy_env.following.facts import TypedHand, by_seat, number_in
from rummy_env.following.moves import view_of_mover
from rummy_env.following.parser import at_line
from rummy_env.following.spelling import RANK_LETTERS

_DEALS_TRIED = 400
"""A single hand's round is drawn at random, from up to 15."""
_COUNTS = {"a": "1", "one": "1", "no": "0", "two": "2", "three": "3", "four": "4"}


@functools.lru_cache(maxsize=16)
def sample_deals(setup: Setup) -> dict[int, States]:
    """Return a deal of each round. A game without rounds has only round 0."""
    states = States.undealt(with_options(setup, episode="hand"), _DEALS_TRIED, seed=0)
    states.deal(states.all_rows)
    rows = states.all_rows if states.card_locations()["round"] else [0]
    deals = (states.take([row]) for row in rows)
    return {int(deal.card_locations()["round"]): deal for deal in deals}


def sets_card_aside(setup: Setup) -> bool:
    return bool(next(iter(sample_deals(setup).values())).card_locations()["set_aside"] != NO_CARD)


def round_told(hand: TypedHand) -> int | None:
    """Return the round that the hand names by its number, its contract or its wild rank."""
    deals = sample_deals(hand.wording.setup)
    clues = [(n, "round", str(line.number)) for n, line in hand.of_kind(Kind.DEAL) if line.number]
    for name in ("round", "contract", "wild_rank"):
        clues += [(told.number, name, told.value) for told in hand.facts.get(name, ())]
    rounds = sorted(deals)
    for number, name, value in clues:
        with at_line(number):
            if name == "wild_rank" and sets_card_aside(hand.wording.setup):
                raise InvalidInput("name the card that is set aside, as in 'wild joker: 9c'")
            if 0 in deals:
                raise InvalidInput("this game has no rounds")
            if not (fitting := [n for n in rounds if _fits(n, deals[n], name, value)]):
                choices = ", ".join(map(str, rounds))
                raise InvalidInput(f"that fits none of the possible rounds, which are {choices}")
            rounds = fitting
    return rounds[0] if clues and len(rounds) == 1 else None


def round_needed(hand: TypedHand) -> int:
    """Return the round, which must be told if there is more than one."""
    rounds, number = sorted(sample_deals(hand.wording.setup)), round_told(hand)
    if number is None and len(rounds) > 1:
        raise InvalidInput(
            f"line {hand.number}: the round is not told; add a line such as 'round: {rounds[0]}', "
            f"with a number from {rounds[0]} to {rounds[-1]}"
        )
    return number or rounds[0]


def _fits(number: int, deal: States, name: str, value: str) -> bool:
    if name == "round" or (name == "contract" and value.isdecimal()):
        return number == number_in(name, value)
    own = getattr(view_of_mover(deal), name, None)
    if name == "wild_rank":
        rank = re.sub("e?s$" if value == "sixes" else "s$", "", value).replace("10", "t")
        return own == RANK_LETTERS.get(rank, rank).upper()

    def count(kinds: str) -> int:
        found = re.search(rf"\b(\d|{'|'.join(_COUNTS)}) (?:{kinds})s?\b", value)
        return int(_COUNTS.get(found[1], found[1])) if found else 0

    value = re.sub(" of (?:three|four|3|4)", "", value)
    return own == (count("set|three"), count("run|four"))


def round_facts(hand: TypedHand, number: int) -> dict[str, Any]:
    """Return the round and the score, as `Game.from_position` takes them."""
    setup = hand.wording.setup
    facts: dict[str, Any] = {"deal": number} if "deal" in setup._spec.position_facts else {}
    for name, key in (("score", "totals"), ("hands_won", "hands_won")):
        if hand.fact(name):
            facts[key] = numbers_told(hand, name)
    if (hands := hand.count("hands_played")) is not None:
        facts["hands_played"] = hands
    return facts


def numbers_told(hand: TypedHand, name: str) -> list[int]:
    """Read a number for each seat, such as "me 45, opponent 30" or "45 to 30"."""
    setup, seat, told = hand.wording.setup, hand.wording.seat, hand.facts[name][0]
    with at_line(told.number):
        example = ", ".join(f"seat {side} {10 * side}" for side in range(setup.sides))
        if named := [pair for each in hand.facts[name] for pair in by_seat(each, hand.wording)]:
            pairs = [(seat % setup.sides, number_in("a score", n, -(10**9))) for seat, n in named]
        else:
            words = re.split(r"(?<=\d)(?: to | - |[-:/]| ?, ?| )", told.value)
            numbers = [number_in("a score", word, -(10**9)) for word in words]
            if seat % setup.sides and len(set(numbers)) > 1:
                raise InvalidInput(f"it is ambiguous whose number is first; write '{example}'")
            pairs = [(at % setup.sides, number) for at, number in enumerate(numbers)]
        if len(pairs) not in (setup.sides, setup.players) or not (
            len(set(pairs)) == len(dict(pairs)) == setup.sides
        ):
            raise InvalidInput(f"give one number for each side, as in '{example}'")
    return [dict(pairs)[seat % setup.sides] for seat in range(setup.players)]


def match_before_deal(hand: TypedHand) -> Any:
    """Return the record of a match that has the hand's score, and has yet to deal it."""
    setup, told = hand.wording.setup, hand.fact("score")
    deal = sample_deals(setup)[number := round_needed(hand)]
    held = deal.card_locations()["held"][: setup.players].tolist()
    hands = [[NAMES[card] for card in NAMES for _ in range(own[card])] for own in held]
    facts = round_facts(hand, number)
    with at_line(told and told.number):
        match = Game.from_position(setup.game, hands=hands, **facts, **setup.options)._states.match
    if "round" in match.dtype.names:
        match["round"] -= 1  # The deal counts it.
    return match
