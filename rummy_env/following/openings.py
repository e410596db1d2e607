"""This works out the result of a reported deal or position."""

import random
from collections import Counter
from typing import Any

import numpy as np

from rummy_env.cards import NO_CARD, parse_cards, written
from rummy_env.core.decks import rest_of_pack
from rummy_env.core.setup import Setup
from rummy_env.core.snapshot import describe, read_facts, restore
from rummy_env.core.start import position_events
from rummy_env.core.states import States
from rummy_env.errors import InvalidInput
from rummy_env.events import recording
from rummy_env.events.rows import Kind, Logs, joined_rows
from rummy_env.following.guessing import guess
from rummy_env.following.steps import (
    Impossible,
    ReportedStep,
    StepResult,
    awaited,
    opening_facts,
    out_of_place,
    rows_of,
    step_logs,
)
from rummy_env.jit import Array

_ROUND_TRIES = 400
"""A single hand's round is drawn at random, from up to 15."""
_DECK_TRIES = 20


def after_deal(before: States, viewer: int, step: ReportedStep, rng: random.Random) -> StepResult:
    before = before.copy()
    before.match["dealer"] = step.seat
    sample = _deal_of_round(before, step.detail, rng)
    told = Counter(step.facts)
    for attempt in range(_DECK_TRIES):
        deck = _deck(sample, viewer, step, rng, turns_another=attempt % 2 == 1)
        states, logs = dealt_from(before, np.array([deck[::-1]], np.int8))
        facts = opening_facts(rows := rows_of(logs, viewer))
        if told <= facts:
            return StepResult(states, rows, awaited(facts - told))
    raise Impossible("this deal has no place for it")


def dealt_from(before: States, decks: Array) -> tuple[States, Logs]:
    """Return a copy with a hand dealt from the first deck, or if there is none a shuffled one."""
    states, logs = before.copy(), step_logs(before)
    recording.deal_hand(states.records, 0, decks, 0, logs)
    return states, logs


def _deal_of_round(before: States, number: int | None, rng: random.Random) -> States:
    """Return any deal of that round. It leaves `before` with a generator that gives that round."""
    rounds = set()
    for _ in range(_ROUND_TRIES):
        before.records["deal_rng"]["counter"] = rng.getrandbits(64)
        sample, _ = dealt_from(before, recording.NO_DECKS)
        rounds.add(found := int(sample.card_locations()["round"]))
        is_fixed = not found or before.setup.episode == "match"
        if found == number or is_fixed:
            break
    if found == number or (number is None and len(rounds) == 1):
        return sample
    if not found:
        raise Impossible("this game has no rounds")
    choices = ", ".join(map(str, sorted(rounds)))
    raise Impossible(f"name its round, as in 'seat 0 deals round {found}'; choose from {choices}")


def _deck(
    sample: States, viewer: int, step: ReportedStep, rng: random.Random, turns_another: bool
) -> list[int]:
    """Return a deck in the order dealt. Cards that take the place of those laid out come after the
    up-cards."""
    locations, play = sample.card_locations(), sample.records[0]["public"]["play"]
    rest = rest_of_pack(sample.setup, [fact.card for fact in step.facts], "the deal")
    rng.shuffle(rest)
    rest.sort(key=lambda card: -(locations["never_held"] >> card & 1))  # Those stay in the stock.

    def fill(cards: list[int], size: int) -> list[int]:
        return cards + [rest.pop() for _ in range(min(size - len(cards), len(rest)))]

    deck, later, players = list[int](), {}, sample.setup.players
    for seat, size in enumerate(play["hand_sizes"][:players].tolist()):
        dealt = step.cards(Kind.DEALT, seat) if seat == viewer else []
        cards = step.cards(Kind.LAY_OUT, seat) + fill(dealt, size)
        deck, later[seat] = deck + cards[:size], cards[size:]
    deck += fill(step.cards(Kind.SET_ASIDE), int(locations["set_aside"] != NO_CARD))
    pile = step.cards(Kind.TURN_UP)
    deck += fill(pile, len(pile) + (turns_another or not pile))
    deck += [card for turn in range(players) for card in later[(play["to_move"] + turn) % players]]
    return deck + rest[::-1] + _unplaceable_cards(step, viewer)


def _unplaceable_cards(step: ReportedStep, viewer: int) -> list[int]:
    """Return the cards that no deal could show this seat. They only keep the deck whole."""
    placed = (Kind.LAY_OUT, Kind.SET_ASIDE, Kind.TURN_UP)
    return [
        card
        for kind, seat, card in step.facts
        if kind not in placed and (kind, seat) != (Kind.DEALT, viewer)
    ]


def after_position(
    before: States, viewer: int, step: ReportedStep, rng: random.Random
) -> StepResult:
    setup, dealt = before.setup, step.cards(Kind.DEALT, viewer)
    try:
        states, known = _game_from_facts(setup, step.detail)
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise InvalidInput(f"a position's text is damaged: {error!r}") from None
    states, misplaced, unknown = guess(states, -1, {viewer: known[viewer] + dealt}, (), rng)
    for card, seat in misplaced:
        raise out_of_place(card, seat)
    is_guess = bool(unknown[viewer] or states.to_move[0] != viewer)
    states = restore(setup, describe(states), is_guess=is_guess)
    rows = joined_rows([position_events(states).rows[viewer]])
    facts, told = opening_facts(rows), Counter(step.facts)
    if not told <= facts:
        raise Impossible("this position has no place for it")
    return StepResult(
        states, rows, awaited(fact for fact in facts - told if fact.kind == Kind.DEALT)
    )


def _game_from_facts(setup: Setup, facts: Any) -> tuple[States, list[list[int]]]:
    """Return a game with the hidden cards anywhere, and each seat's known cards."""
    named = facts["play"].get("known", []) + [""] * setup.players
    known = [parse_cards(cards, jokers=True) for cards in named[: setup.players]]
    rest, hands = parse_cards(facts["unplaced"], jokers=True), list[str]()
    for seat, cards in enumerate(known):
        count = facts["hidden"][seat]
        hands, rest = [*hands, written(cards + rest[:count])], rest[count:]
    return read_facts(setup, {"stock": written(rest), **facts, "hands": hands}), known
