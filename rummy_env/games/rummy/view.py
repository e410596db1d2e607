"""Rummy's View gives its own facts, reads text moves and explains refusals."""

from collections.abc import Iterator

from rummy_env.cards import (
    ACE,
    CARDS,
    DECK_SIZE,
    HIGH_ACE,
    INDEX,
    KING,
    MELD_SIZE,
    NAMES,
    RANK_COUNT,
    SUIT_BITS,
    SUIT_COUNT,
    along_suit,
    names_in,
    parse_card,
    parse_cards,
    written,
)
from rummy_env.engine.spec import Action
from rummy_env.errors import InvalidInput
from rummy_env.families.meld_errors import MeldLimits, why_no_meld, why_not_on_run, why_not_on_set
from rummy_env.families.one_deck.piles import DISCARD
from rummy_env.families.one_deck.view import SHARED_ACTIONS, OneDeckView
from rummy_env.families.view import (
    JUST_TAKEN,
    KEEP_A_DISCARD,
    NO_MELD_YET,
    action_with,
    format_names,
    meld_number,
    seats_where,
)
from rummy_env.games.rummy.rules import (
    BORROW,
    BORROW_BLOCKS,
    LAY_HIGH,
    LAY_LOW,
    LAY_ON_SET,
    MELD_RUN,
    MELD_SET,
    Phase,
)
from rummy_env.jit import Record

_PLACES = {"set": LAY_ON_SET, "high": LAY_HIGH, "low": LAY_LOW}
_LIMITS = {
    "low": MeldLimits(ACE, KING),
    "high_low": MeldLimits(ACE, HIGH_ACE),
    "wrap": MeldLimits(ACE, HIGH_ACE + 1),
}


def _others_of_rank(card: int) -> list[int]:
    """Return the other three, from the next suit round."""
    return [(card + SUIT_BITS * step) % (SUIT_BITS * SUIT_COUNT) for step in range(1, SUIT_COUNT)]


def _run(first: int, length: int) -> list[int]:
    return [along_suit(first, steps) for steps in range(length)]


def _table_actions() -> Iterator[Action]:
    for cards in (sorted(_others_of_rank(card)) for card in CARDS):
        yield action_with(f"meld {written(cards)}", "set", cards)
    for cards in (_run(card, MELD_SIZE) for card in CARDS):
        yield action_with(f"meld {written(cards)}", "run", cards)
    for place in _PLACES:
        for card in CARDS:
            kind = "layoff on set" if place == "set" else "layoff on run"
            yield action_with(f"layoff {NAMES[card]} {place}", kind, [card])
    for block in range(BORROW_BLOCKS):
        for card in CARDS:
            others = _others_of_rank(card)
            cards = sorted(other for other in others if other != others[block])
            yield action_with(f"borrow {written([card, *cards])}", "borrow", cards)


ACTIONS = (*SHARED_ACTIONS, *_table_actions())


def is_set(cards: list[int]) -> bool:
    return len({card % SUIT_BITS for card in cards}) == 1


def as_meld(cards: list[int], ace_mode: str) -> list[int]:
    """Return a set as given, or a run in order. A run of 13 starts as written, or at the ace."""
    if len(cards) >= MELD_SIZE and len(set(cards)) == len(cards):
        if is_set(cards):
            return cards
        runs = [_run(first, len(cards)) for first in sorted(cards)]
        for run in sorted(runs, key=lambda run: run != cards):
            ranks = [card % SUIT_BITS for card in run]
            no_ace = {"low": ranks[1:], "high_low": ranks[1:-1], "wrap": []}[ace_mode]
            if set(run) == set(cards) and ACE not in no_ace:
                return run
    reason = why_no_meld([NAMES[card] for card in cards], _LIMITS[ace_mode])
    raise InvalidInput(f"{written(cards)} is no meld; {reason}")


def melds_on(play: Record) -> list[tuple[int, list[int]]]:
    """Return (owner, cards) for each meld."""
    melds, in_sets = [], int(play["table_sets"])
    for low, high, owner in play["melds"][: play["meld_count"]].tolist():
        if low == high:
            cards = sorted(c for c in [low, *_others_of_rank(low)] if in_sets >> c & 1)
        else:
            cards = _run(low, (high - low) % RANK_COUNT + 1)
        melds.append((owner, cards))
    return melds


class RummyView(OneDeckView):
    _move_forms = "meld 7h 8h 9h, layoff Th 0, borrow 9h 9c 9d"

    @property
    def table(self) -> list[tuple[int, list[str]]]:
        """Return (owner, cards) for each meld, oldest first. Runs go from low to high."""
        return [(owner, [NAMES[card] for card in cards]) for owner, cards in melds_on(self._play)]

    @property
    def has_melded(self) -> list[bool]:
        """Return, for each seat, whether it has a meld of its own."""
        return self._per_seat(self._play["has_melded"] != 0)

    @property
    def recycled(self) -> list[str]:
        """Return the cards that went into the rebuilt stock and have not been seen since."""
        return names_in(self._play["recycled"])

    def _layoffs(self, card: int, meld: list[int]) -> list[int]:
        """Return the actions that would put a card on a meld, whether legal or not."""
        if is_set(meld):
            fits = {LAY_ON_SET: is_set([card, *meld])}
        else:
            fits = {
                LAY_HIGH: card == along_suit(meld[-1], 1),
                LAY_LOW: card == along_suit(meld[0], -1),
            }
        actions = [first + INDEX[card] for first, fit in fits.items() if fit]
        return sorted(actions, key=lambda action: not self._masks.item(action))

    def action_name(self, action: int) -> str:
        """Return an action as a text move. A lay-off names its meld by its number in `table`."""
        name = super().action_name(action)
        if LAY_ON_SET <= action < BORROW:
            card = CARDS[(action - LAY_ON_SET) % DECK_SIZE]
            for number, (_, meld) in enumerate(melds_on(self._play)):
                if self._layoffs(card, meld)[:1] == [action]:
                    return f"layoff {NAMES[card]} {number}"
        return name

    def _actions_for(self, words: list[str]) -> list[int]:
        match words:
            case ["meld", *names] if names:
                cards = as_meld(parse_cards(names), self.setup.rules.ace_mode)
                if is_set(cards):
                    (left_out,) = set(_others_of_rank(cards[0])) - set(cards[:MELD_SIZE])
                    first, layoff = MELD_SET + INDEX[left_out], LAY_ON_SET
                else:
                    first, layoff = MELD_RUN + INDEX[cards[0]], LAY_HIGH
                return [first, *(layoff + INDEX[card] for card in cards[MELD_SIZE:])]
            case ["layoff", name, place]:
                return [self._layoff_action(parse_card(name), place)]
            case ["borrow", *names] if names:
                return _borrow_actions(parse_cards(names))
        return super()._actions_for(words)

    def _layoff_action(self, card: int, place: str) -> int:
        if place in _PLACES:
            return _PLACES[place] + INDEX[card]
        _, meld = melds_on(self._play)[meld_number(place, len(self.table))]
        if not (actions := self._layoffs(card, meld)):
            names, limits = self.table[int(place)][1], _LIMITS[self.setup.rules.ace_mode]
            if is_set(meld):
                raise InvalidInput(why_not_on_set(NAMES[card], names, limits))
            raise InvalidInput(why_not_on_run(NAMES[card], names, names, limits))
        return actions[0]

    def _why_not_played(self, words: list[str]) -> str | None:
        match words:
            case ["meld", *names] | ["borrow", _, *names] if self._is_play_phase:
                return self._missing(parse_cards(names))
        return None

    def _why_illegal(self, action: int) -> str:
        rules, play = self.setup.rules, self._play
        if play["phase"] == Phase.DRAW:
            return "draw stock or draw discard first"
        if action < DISCARD:
            return "a card has been drawn, so play or discard"
        if reason := self._missing_cards(action):
            return reason
        if action < MELD_SET:
            return JUST_TAKEN
        if action >= BORROW and not rules.allow_borrow:
            return "these rules do not allow borrowing"
        if action < LAY_ON_SET or (action >= BORROW and rules.borrow_counts_as_meld):
            if rules.max_melds_per_turn == play["melds_this_turn"]:
                return "these rules allow one meld a turn"
        elif rules.layoff_requires_meld and not self.has_melded[self.seat]:
            return NO_MELD_YET
        if rules.must_discard_last and len(ACTIONS[action].cards) == len(self.hand):
            return KEEP_A_DISCARD
        if action >= BORROW:
            return "only an end of a table run of four or more can be borrowed"
        card = CARDS[ACTIONS[action].cards[0]]
        if action < LAY_ON_SET or any(action in self._layoffs(card, m) for _, m in melds_on(play)):
            return _LIMITS[rules.ace_mode].ace_rule
        return "it fits no meld there"

    def _describe_cards(self) -> list[str]:
        melds = [
            f"Meld {number}, seat {owner}'s: {' '.join(cards)}"
            for number, (owner, cards) in enumerate(self.table)
        ]
        play = self._play
        played = self._per_seat(play["has_played"])
        facts = [
            f"Seats with a meld of their own: {seats_where(self.has_melded)}",
            f"Seats that put cards on the table in an earlier turn: {seats_where(played)}",
        ]
        if play["played_this_turn"]:
            facts.append(
                f"Cards went on the table in this turn; new melds: {play['melds_this_turn']}"
            )
        return [*super()._describe_cards(), *melds, *facts, *self._describe_stock()]

    def _describe_stock(self) -> list[str]:
        play, rules = self._play, self.setup.rules
        line = f"This is stock {play['stocks_used'] + 1} of {rules.stock_passes}"
        if not play["stocks_used"]:
            return [line]
        if rules.recycle == "flip":
            order = play["flipped_stock"][: self.stock_size].tolist()
            return [f"{line}; its cards, top last: {format_names([NAMES[card] for card in order])}"]
        return [
            f"{line}; shuffled into it, and not shown since: {format_names(self.recycled)}",
            f"How many of those each seat holds: {self._per_seat(play['recycled_held'])}",
        ]


def _borrow_actions(cards: list[int]) -> list[int]:
    if len(cards) < MELD_SIZE or len(set(cards)) < len(cards) or not is_set(cards):
        raise InvalidInput(
            f"cannot borrow {written(cards)}: name the table card, "
            "then 2 or 3 hand cards of its rank"
        )
    others = _others_of_rank(cards[0])
    (left_out,) = set(others) - set(cards[:MELD_SIZE])
    first = BORROW + others.index(left_out) * DECK_SIZE + INDEX[cards[0]]
    return [first, *(LAY_ON_SET + INDEX[card] for card in cards[MELD_SIZE:])]
