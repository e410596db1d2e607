"""These messages say why cards that the engine has refused are no meld, or do not fit one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rummy_env.cards import ACE, HIGH_ACE, MELD_SIZE, RANK_COUNT, RANKS, SUIT_COUNT, cards_less
from rummy_env.display.words import join_words, plural, plural_rank


class MeldLimits(NamedTuple):
    """The limits say which melds a game allows. `lowest` and `highest` are places in a run."""

    lowest: int
    highest: int
    """It is above `HIGH_ACE` if runs go round the ace."""
    longest: int = RANK_COUNT
    run_size: int = MELD_SIZE
    naturals_in_set: int = 1
    most_wilds: int = 0
    repeats: bool = False
    """Sets may repeat a suit, and have no largest size."""
    wilds_apart: bool = False
    low_end_waits: bool = False

    @property
    def goes_round(self) -> bool:
        return self.highest > HIGH_ACE

    @property
    def ace_rule(self) -> str:
        if self.lowest > ACE:
            return "aces are high, so an ace follows a king and never goes below a two"
        if self.highest < HIGH_ACE:
            return "aces are low, so an ace goes below a two and never follows a king"
        return _NO_CORNER

    @property
    def wild_rule(self) -> str:
        return f"a meld may hold only {plural(self.most_wilds, 'joker')}"


JOKERS_APART = "jokers may not be side by side"
CLOSED_SET = "a set of four is closed, so no card goes on it"
_NO_CORNER = "an ace ends a run, which may not turn the corner from king to two"


def _at(place: int, suit: str) -> str:
    return RANKS[place % RANK_COUNT] + suit


def why_not_held(cards: Iterable[str], hand: Sequence[str]) -> str | None:
    """Explain which cards the hand lacks, or return None if it has them all."""
    missing = cards_less(cards, hand)
    if absent := [card for card in dict.fromkeys(missing) if card not in hand]:
        return f"{join_words(absent)} {'are' if absent[1:] else 'is'} not in the hand"
    if not missing:
        return None
    copies = hand.count(missing[0])
    return f"the hand has only {copies} {'copies' if copies > 1 else 'copy'} of {missing[0]}"


def why_no_meld(cards: Sequence[str], limits: MeldLimits, kind: str = "") -> str:
    """Explain why cards are no meld. `kind` is "set" or "run" if the player said which."""
    naturals = [card for card in cards if card != "Jk"]
    ranks, suits = {card[0] for card in naturals}, {card[1] for card in naturals}
    if len(cards) < MELD_SIZE:
        return f"a meld needs {MELD_SIZE} cards or more, not {len(cards)}"
    if not naturals:
        return "a meld needs a natural card, not jokers alone"
    if len(ranks) == 1 and kind != "run" and (len(naturals) > 1 or len(cards) < limits.run_size):
        return _why_no_set(cards, limits)
    if len(suits) == 1 and kind != "set":
        return _why_no_run(naturals, len(cards), limits)
    return (
        "a set is of one rank and a run of one suit, and these cards have "
        f"{plural(len(ranks), 'rank')} and {plural(len(suits), 'suit')}"
    )


def _why_no_set(cards: Sequence[str], limits: MeldLimits) -> str:
    naturals = Counter(card for card in cards if card != "Jk")
    ((twin, copies),) = naturals.most_common(1)
    if naturals.total() < limits.naturals_in_set:
        return f"a set needs {limits.naturals_in_set} natural cards, not {naturals.total()}"
    if copies > 1:
        return f"a set holds each suit once, so it cannot have another {twin}"
    return f"a set holds {SUIT_COUNT} cards at most, not {len(cards)}"


def _gaps(naturals: Sequence[str], lowest: int, highest: int) -> list[str]:
    """Return the cards missing from the shortest run over these, between two places."""
    held, suit = set(naturals), naturals[0][1]
    for size in range(len(held), RANK_COUNT):
        for low in range(lowest, highest + 2 - size):
            run = [_at(place, suit) for place in range(low, low + size)]
            if held.issubset(run):
                return [card for card in run if card not in held]
    return [rank + suit for rank in RANKS if rank + suit not in held]


def _why_no_run(naturals: Sequence[str], size: int, limits: MeldLimits) -> str:
    jokers, round_the_corner = size - len(naturals), _gaps(naturals, ACE, 2 * RANK_COUNT)
    ((twin, copies),) = Counter(naturals).most_common(1)
    if size > limits.longest:
        return f"a run holds {limits.longest} cards at most, not {size}"
    if copies > 1:
        return f"a run holds each card once, so it cannot have another {twin}"
    gaps = round_the_corner if limits.goes_round else _gaps(naturals, limits.lowest, limits.highest)
    if len(round_the_corner) <= jokers < len(gaps):
        return limits.ace_rule
    if len(gaps) > jokers:
        cover = f", with only {plural(jokers, 'joker')}" if jokers else ""
        return f"a run has no gaps, and this one lacks {join_words(gaps)}{cover}"
    if size < limits.run_size:
        return f"a run needs {limits.run_size} cards or more, not {size}"
    return "a run is written from low to high, with each joker in its place"


def why_not_on_set(card: str, meld: Sequence[str], limits: MeldLimits) -> str:
    rank = meld[0][0]
    if card != "Jk" and card[0] != rank:
        return f"only {plural_rank(rank)} go on a set of {plural_rank(rank)}, not {card}"
    if len(meld) >= SUIT_COUNT and not limits.repeats:
        return CLOSED_SET
    if card == "Jk" and meld.count("Jk") >= limits.most_wilds:
        return limits.wild_rule
    return _why_no_set([*meld, card], limits)


def why_not_on_run(
    card: str, meld: Sequence[str], faces: Sequence[str], limits: MeldLimits, end: str = ""
) -> str:
    """Explain a refusal. `faces` has each joker as the card it stands for; `end` is optional."""
    suit, low = faces[0][1], RANKS.index(faces[0][0])
    places = {"low": low - 1, "high": low + len(meld)}
    if len(meld) >= limits.longest:
        return f"a run holds {limits.longest} cards at most"
    if card == "Jk" and meld.count("Jk") >= limits.most_wilds:
        return limits.wild_rule
    bars = {}
    for side, place in places.items():
        if not limits.goes_round and not limits.lowest <= place <= limits.highest:
            bars[side] = limits.ace_rule if ACE <= place <= HIGH_ACE else _NO_CORNER
        elif side == "low" and limits.low_end_waits and places["high"] <= HIGH_ACE:
            bars[side] = "a four grows upwards until it reaches the ace, and only then downwards"
        elif card == "Jk" and limits.wilds_apart and meld[0 if side == "low" else -1] == "Jk":
            bars[side] = JOKERS_APART
    wanted = {side: _at(place, suit) for side, place in places.items() if end in ("", side)}
    if reasons := [bars[side] for side in bars if card in ("Jk", wanted.get(side))]:
        return "; ".join(dict.fromkeys(reasons))
    fits = join_words(dict.fromkeys(wanted[side] for side in wanted if side not in bars), "or")
    run = f"the run {faces[0]} to {faces[-1]}"
    where = f"the {end} end of {run}" if end else run
    return f"{where} takes {fits or 'no card'} next, not {card}"
