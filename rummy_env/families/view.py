"""Every game's View gives these facts about the cards, by name."""

from collections.abc import Iterable
from typing import ClassVar

from rummy_env.cards import CARD_AT, INDEX, NAMES, NO_CARD, names_in, parse_card
from rummy_env.core.view import View
from rummy_env.core.worlds import sample_world, sample_worlds
from rummy_env.display.picture.table import draw_table
from rummy_env.engine.spec import Action
from rummy_env.errors import InvalidInput
from rummy_env.families.meld_errors import why_not_held

JUST_TAKEN = "it was taken from the pile this turn, so it may not be discarded yet"
KEEP_A_DISCARD = "a card must be left to discard"
NO_MELD_YET = "to lay off, you need a meld of your own first"


def format_names(names: list[str]) -> str:
    return " ".join(names) or "none"


def seats_where(flags: Iterable[object]) -> str:
    return ", ".join(str(seat) for seat, flag in enumerate(flags) if flag) or "none"


def action_with(name: str, kind: str, cards: list[int]) -> Action:
    return Action(name, kind, tuple(INDEX[card] for card in cards))


def meld_number(word: str, count: int) -> int:
    """Parse the number of one of the `count` melds on the table."""
    numbers = [str(number) for number in range(count)]
    if word not in numbers:
        choices = f"choose from {', '.join(numbers)}" if numbers else "the table is empty"
        raise InvalidInput(f"there is no meld {word}; {choices}")
    return int(word)


class CardView(View):
    _move_forms: ClassVar[str]
    _sample_world = staticmethod(sample_world)
    _sample_worlds = staticmethod(sample_worlds)

    @property
    def _is_play_phase(self) -> bool:
        """Return whether the mover has drawn, in a game with melds on the table."""
        return self.phase == "play" and not self._play["result"]["reason"]

    def _names_by_seat(self, field: str) -> list[list[str]]:
        return [names_in(cards) for cards in self._per_seat(self._play[field])]

    @property
    def phase(self) -> str:
        """Return the part of the turn, such as "draw". Each game's page names its own."""
        return self.setup._spec.phases(self._play["phase"]).name.lower()

    @property
    def hand_sizes(self) -> list[int]:
        """Return how many cards each seat holds."""
        return self._per_seat(self._play["hand_sizes"])

    @property
    def stock_size(self) -> int:
        """Return how many cards are left to draw."""
        return int(self._play["stock_size"])

    @property
    def discard_pile(self) -> list[str]:
        """Return the pile, with its top card last."""
        return [NAMES[card] for card in self._play["pile"][: self._play["pile_size"]].tolist()]

    @property
    def upcard(self) -> str | None:
        """Return the top of the pile, until the mover has drawn."""
        card = int(self._play["upcard"])
        return None if card == NO_CARD else NAMES[card]

    @property
    def discarded(self) -> list[list[str]]:
        """Return the cards that each seat has discarded in this hand."""
        return self._names_by_seat("discarded")

    @property
    def passed(self) -> list[list[str]]:
        """Return the up-cards that each seat did not take."""
        return self._names_by_seat("passed")

    @property
    def discard_turns(self) -> dict[str, int]:
        """Return the turn, from 1, on which each discarded card (or a copy) was last discarded."""
        turns = self._play["discard_turn"].tolist()
        return {name: turn for name, turn in zip(NAMES.values(), turns, strict=False) if turn}

    def _missing(self, cards: Iterable[int]) -> str | None:
        return why_not_held((NAMES[card] for card in cards), self.hand)

    def _missing_cards(self, action: int) -> str | None:
        return self._missing(CARD_AT[index] for index in self.setup.actions[action].cards)

    def _barred_discard(self, action: int) -> str | None:
        (index,) = self.setup.actions[action].cards
        if CARD_AT[index] == self._play["taken"] and not self.setup.rules.allow_discard_taken:
            return JUST_TAKEN
        return None

    def _repr_svg_(self) -> str:
        return draw_table(self).svg()

    def _action_named(self, words: list[str]) -> int:
        """Return the action with this name. The card in a move such as "discard 10♥" may be in any
        spelling."""
        actions, name = self.setup._spec.actions_by_name, " ".join(words).lower()
        if name in actions:
            return actions[name]
        if len(words) == 2 and f"{words[0]} ac" in actions:
            card = parse_card(words[1], jokers=f"{words[0]} jk" in actions)
            return actions[f"{words[0]} {NAMES[card].lower()}"]
        raise InvalidInput(
            f"unknown move {' '.join(words)!r}; "
            f"choose from draw stock, draw discard, discard 7h, {self._move_forms}"
        )

    def _describe_cards(self) -> list[str]:
        lines = [
            f"Phase: {self.phase}",
            f"Hand: {format_names(self.hand)}",
            f"Pile, top last: {format_names(self.discard_pile)}",
            f"Stock: {self.stock_size} cards",
        ]
        for seat, (size, known) in enumerate(zip(self.hand_sizes, self.known, strict=True)):
            if self.eliminated[seat]:
                lines.append(f"Seat {seat} is out of the match")
            elif seat != self.seat:
                lines.append(f"Seat {seat}: {size} cards, known: {format_names(known)}")
            elif known:
                lines.append(f"Your cards that all have seen: {format_names(known)}")
        if taken := NAMES.get(int(self._play["taken"])):
            lines.append(f"Taken from the pile in this turn: {taken}")
        lines += [*self._describe_discards(), f"Dealer: seat {self.dealer}"]
        if self.setup.episode == "match":
            won = self._per_seat(self._public["match"]["hands_won"])
            lines.append(
                f"Hands played: {self.hands_played}" + (f"; won: {won}" if any(won) else "")
            )
        return lines

    def _describe_discards(self) -> list[str]:
        """List the discards. A view has only the last turn on which each card was discarded."""
        lines, turns, discarded = [], self.discard_turns, self.discarded

        def in_order(cards: list[str]) -> list[str]:
            return sorted(cards, key=lambda card: turns.get(card, 0))

        def with_turn(card: str) -> str:
            doubt = " or earlier" if sum(card in cards for cards in discarded) > 1 else ""
            return f"{card} (turn {turns[card]}{doubt})" if card in turns else card

        for seat, passed in enumerate(self.passed):
            if own := in_order(discarded[seat]):
                lines.append(f"Seat {seat} discarded, in order: {', '.join(map(with_turn, own))}")
            if passed:
                lines.append(f"Seat {seat} did not take: {format_names(in_order(passed))}")
        return lines
