"""This module reads melds from text, and names the table's actions."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rummy_env.cards import (
    ACE,
    BOARD_BITS,
    CARDS,
    HIGH_ACE,
    JOKER,
    MELD_SIZE,
    NAMES,
    RANK_COUNT,
    RANKS,
    SUIT_BITS,
    SUIT_COUNT,
    words_in,
    written,
)
from rummy_env.engine.spec import Action, Cards
from rummy_env.errors import InvalidInput
from rummy_env.families.meld_errors import JOKERS_APART, MeldLimits, why_no_meld
from rummy_env.families.packs.melds import PAST_THE_ACE
from rummy_env.families.packs.view import Meld, parse_cards
from rummy_env.families.tabled.plays import MAX_PLACES, Shapes
from rummy_env.families.view import action_with
from rummy_env.jit import Record

TABLE_MOVES = """\
<A meld of any length is one move, as in meld 7h 8h 9h Th; write a run in order, with any joker in \
its place. layoff Jh 0 adds a card to meld 0.>"""
"""This ends the rules in words."""


class ParsedMeld(NamedTuple):
    """This holds a meld that a user wrote, once it has been understood."""

    is_run: bool
    suit: int
    low: int
    """This is a run's lowest place, or a set's rank."""
    cards: list[int]
    """A run's cards are in order, and a set's jokers come last."""


def card_in(suit: int, place: int) -> int:
    return SUIT_BITS * suit + place % RANK_COUNT


def table_actions(shapes: Shapes) -> Iterator[Action]:
    for place in ("set", "run"):
        for card in CARDS:
            yield action_with(f"layoff {NAMES[card]} {place}", f"layoff on {place}", [card])
    for stands_for in (*RANKS, *(NAMES[card] for card in CARDS)):
        yield action_with(f"layoff Jk for {stands_for}", "joker layoff", [JOKER])
    for number in range(MAX_PLACES):
        yield Action(f"choose {number}", "choose")
    for wild_places in shapes.runs:
        for suit in range(SUIT_COUNT):
            for low in range(shapes.run_starts):
                places = range(shapes.run_size)
                cards = [
                    JOKER if wild_places >> at & 1 else card_in(suit, low + at) for at in places
                ]
                kind = "run with jokers" if wild_places else "run"
                yield action_with(f"meld run {written(cards)}", kind, cards)
    for column in shapes.sets:
        for rank in range(RANK_COUNT):
            cards = [card_in(at // SUIT_BITS, rank) for at in range(BOARD_BITS) if column >> at & 1]
            kind = "set" if len(cards) == MELD_SIZE else "set with jokers"
            cards += [JOKER] * (MELD_SIZE - len(cards))
            yield action_with(f"meld set {written(cards)}", kind, cards)


def _as_set(cards: list[int], rules: Record, shapes: Shapes) -> ParsedMeld | None:
    naturals = sorted(card for card in cards if card != JOKER)
    is_plain = len(set(naturals)) == len(naturals) and len(cards) <= SUIT_COUNT
    if (
        len(cards) >= MELD_SIZE
        and len(naturals) >= min(map(int.bit_count, shapes.sets))
        and len({card % SUIT_BITS for card in naturals}) == 1
        and (rules["repeats"] or is_plain)
    ):
        return ParsedMeld(False, 0, naturals[0] % SUIT_BITS, sorted(cards))
    return None


def _runs(cards: list[int], rules: Record, shapes: Shapes) -> Iterator[ParsedMeld]:
    """Yield every run of these cards, the highest first."""
    naturals = Counter(card for card in cards if card != JOKER)
    if not naturals or not shapes.run_size <= len(cards) <= rules["longest"]:
        return
    suit, highest = min(naturals) // SUIT_BITS, int(rules["highest"])
    last = RANK_COUNT - 1 if highest == PAST_THE_ACE else highest + 1 - len(cards)
    for low in range(last, rules["lowest"] - 1, -1):
        whole = [card_in(suit, low + at) for at in range(len(cards))]
        if not naturals - Counter(whole):
            run = [card if card in naturals else JOKER for card in whole]
            if len(run) > RANK_COUNT and naturals[card_in(suit, ACE)] == 1:
                run[0 if cards[0] == JOKER else HIGH_ACE] = JOKER
            yield ParsedMeld(True, suit, low, run)


def readings(cards: list[int], rules: Record, shapes: Shapes) -> list[ParsedMeld]:
    """List each meld that cards in any order might be: a set first, then runs from the highest."""
    ordered = sorted(cards)  # The order says only which end of a full run has its one ace.
    runs = [*_runs(ordered, rules, shapes), *_runs(ordered[::-1], rules, shapes)]
    melds = filter(None, [_as_set(cards, rules, shapes), *runs])
    return list({(meld.is_run, *meld.cards): meld for meld in melds}.values())


def read_meld(names: Cards, rules: Record, shapes: Shapes) -> ParsedMeld:
    """Parse a meld. A run's jokers stand where they are written. "set" or "run" may come first."""
    words = words_in(names) if isinstance(names, str) else list(names)
    kind = " ".join(words_in(words[0])) if words and isinstance(words[0], str) else ""
    cards = parse_cards(words[kind in ("set", "run") :])
    as_set = None if kind == "run" else _as_set(cards, rules, shapes)
    runs = [] if kind == "set" else list(_runs(cards, rules, shapes))
    in_order = [run for run in runs if run.cards == cards]
    naturals = [card for card in cards if card != JOKER]
    if JOKER in cards and (naturals == sorted(naturals) or not runs):
        runs = in_order  # Such an order says what each joker is.
    melds = [*in_order, as_set] if cards[:1] == [JOKER] else [as_set, *in_order]
    for meld in filter(None, [*melds, *runs]):
        if meld.is_run and rules["wilds_apart"] and "Jk Jk" in written(meld.cards):
            raise InvalidInput(f"{written(cards)} is no meld; {JOKERS_APART}")
        if cards.count(JOKER) > rules["most_wilds"]:
            raise InvalidInput(f"{written(cards)} is no meld; {limits_of(rules, shapes).wild_rule}")
        return meld
    kind = kind if kind in ("set", "run") else ""
    reason = why_no_meld([NAMES[card] for card in cards], limits_of(rules, shapes), kind)
    raise InvalidInput(f"{written(cards) or 'nothing'} is no meld; {reason}")


def limits_of(rules: Record, shapes: Shapes) -> MeldLimits:
    shared = {name: rules[name].item() for name in MeldLimits._fields if name in rules.dtype.names}
    min_naturals = min(map(int.bit_count, shapes.sets))
    return MeldLimits(**shared, run_size=shapes.run_size, naturals_in_set=min_naturals)


def write_meld(meld: Record, parsed: ParsedMeld, owner: int) -> None:
    wilds = [card == JOKER for card in parsed.cards]
    meld["is_run"], meld["suit"], meld["low"] = parsed[:3]
    meld["size"], meld["wilds"], meld["owner"] = len(wilds), sum(wilds), owner
    if parsed.is_run:
        meld["wild_places"] = sum(is_wild << at for at, is_wild in enumerate(wilds))
    else:
        cards = parsed.cards
        meld["suits"] = [cards.count(card_in(suit, parsed.low)) for suit in range(SUIT_COUNT)]


def melds_on(table: Record) -> list[Meld]:
    melds = []
    rows = table["melds"][: table["count"]].tolist()
    for wild_places, is_run, suit, low, size, wilds, owner, suits in rows:
        if is_run:
            whole = [NAMES[card_in(suit, low + at)] for at in range(size)]
            cards = ["Jk" if wild_places >> at & 1 else name for at, name in enumerate(whole)]
            melds.append(Meld(owner, "run", cards, whole))
        else:
            cards = [NAMES[card_in(s, low)] for s, count in enumerate(suits) for _ in range(count)]
            melds.append(Meld(owner, "set", cards + ["Jk"] * wilds, [RANKS[low]]))
    return melds
