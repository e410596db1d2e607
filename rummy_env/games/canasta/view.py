"""Canasta's View gives its own facts, reads text moves and explains refusals."""

from collections.abc import Iterator, Sequence

from rummy_env.cards import CARD_AT, CARDS, INDEX, NAMES, RANK_COUNT, RANKS, SUITS, written
from rummy_env.core.view import Plan
from rummy_env.display.words import join_words, plural_rank
from rummy_env.engine.spec import Action
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.families.packs.view import SHARED_ACTIONS, Meld, PacksView, parse_card, parse_cards
from rummy_env.families.view import seats_where
from rummy_env.games.canasta.play import FREEZERS
from rummy_env.games.canasta.refusals import Refusals
from rummy_env.games.canasta.rules import (
    KIND_OF,
    MELD,
    MELD_WILD,
    SIDES,
    STOP,
    TWO,
    WILD_CARDS,
    WILDS,
)
from rummy_env.games.canasta.scoring import MINIMUM_IN_DEBT, MINIMUMS

_WILDS: list[int] = WILDS.tolist()


def _actions() -> Iterator[Action]:
    """Yield the actions. Their `cards` are kinds, and a wild card's also has the rank it joins."""
    yield from SHARED_ACTIONS[:DISCARD]
    for verb, cards in [("discard", CARD_AT), ("meld", CARDS)]:
        for card in cards:
            yield Action(f"{verb} {NAMES[card]}", verb, (int(KIND_OF[card]),))
    for card in _WILDS:
        for rank, letter in enumerate(RANKS):
            yield Action(f"layoff {NAMES[card]} for {letter}", "wild", (int(KIND_OF[card]), rank))
    yield Action("stop", "stop")


ACTIONS = tuple(_actions())


def rank_named(cards: list[int]) -> int:
    """Return the one rank among the cards that are not wild."""
    ranks = {int(KIND_OF[card]) for card in cards if not WILD_CARDS >> card & 1}
    if len(ranks) != 1:
        has = f"and these are of {len(ranks)}" if ranks else "not wild cards alone"
        raise InvalidInput(
            f"{written(cards)} is no meld; a meld needs natural cards of one rank, {has}"
        )
    return ranks.pop()


def _naturals_first(names: list[str]) -> list[int]:
    return sorted(parse_cards(names), key=lambda card: card in _WILDS)


def _action_for(card: int, rank: int) -> int:
    if card in _WILDS:
        return MELD_WILD + _WILDS.index(card) * RANK_COUNT + rank
    if KIND_OF[card] != rank:
        name = plural_rank(RANKS[rank])
        raise InvalidInput(f"only {name} and wild cards go on the {name}, not {NAMES[card]}")
    return MELD + INDEX[card]


class CanastaView(PacksView):
    _move_forms = "meld 9c 9d 2h, layoff Jk 0, stop"

    @property
    def melds(self) -> list[Meld]:
        """Return the melds, oldest first. The seat that started one owns it, with its partner."""
        melds = []
        for suits, wilds, rank, owner in self._play["melds"][: self._play["meld_count"]].tolist():
            names = [RANKS[rank] + suit for suit in SUITS] + [NAMES[card] for card in _WILDS]
            counted = zip(names, suits.tolist() + wilds.tolist(), strict=True)
            cards = [name for name, count in counted if count for _ in range(count)]
            melds.append(Meld(owner, "set", cards, [RANKS[rank]]))
        return melds

    @property
    def table(self) -> list[tuple[int, list[str]]]:
        """Return (owner, cards) for each meld, as `Game.from_position` takes them."""
        return [(meld.owner, meld.cards) for meld in self.melds]

    @property
    def red_threes(self) -> list[int]:
        """Return how many red threes each seat has laid out."""
        return self._per_seat(self._play["red_threes"].sum(axis=1))

    @property
    def is_frozen(self) -> bool:
        """Return whether the pile is frozen for everyone."""
        has_freezer = any(FREEZERS >> parse_card(name) & 1 for name in self.discard_pile)
        return has_freezer or self.setup.rules.pile_always_frozen

    @property
    def minimum(self) -> list[int]:
        """Return, for each seat, what its side's initial meld needs or needed."""
        return [
            next((minimum for start, minimum in MINIMUMS if total >= start), MINIMUM_IN_DEBT)
            for total in self.totals
        ]

    def _plans_for(self, words: list[str]) -> Sequence[Plan]:
        match words:
            case ["meld", *names] if names:
                cards, rank = self._meld_in(names)
                if reason := self._missing(cards):
                    raise InvalidInput(f"cannot meld {written(cards)}: {reason}")
                return [[_action_for(card, rank) for card in cards]]
            case ["layoff", *names, number] if names and "for" not in names:
                rank = self._rank_of_meld(number)
                return [[_action_for(card, rank) for card in _naturals_first(names)]]
        return super()._plans_for(words)

    def _meld_in(self, names: list[str]) -> tuple[list[int], int]:
        """Return the cards, and the rank of the meld that they start or join."""
        cards, due = _naturals_first(names), self._play["duties"]
        is_continued = due["cards_due"] and cards[0] in _WILDS
        return cards, int(due["building"]) if is_continued else rank_named(cards)

    def _rank_of_meld(self, number: str) -> int:
        ours = {
            str(at): RANKS.index(meld.stands_for[0])
            for at, meld in enumerate(self.melds)
            if (meld.owner - self.seat) % SIDES == 0
        }
        if number in set(map(str, range(len(self.melds)))) - set(ours):
            raise InvalidInput("that meld is the other side's, and you add only to your own")
        if number not in ours:
            choices = f"choose from {', '.join(ours)}" if ours else "this side has none"
            raise InvalidInput(f"there is no meld {number}; {choices}")
        return ours[number]

    def _why_not_played(self, words: list[str]) -> str | None:
        match words:
            case ["meld", *names] if self._is_play_phase:
                cards, rank = self._meld_in(names)
            case ["layoff", *names, number] if self._is_play_phase and "for" not in names:
                cards, rank = _naturals_first(names), self._rank_of_meld(number)
            case _:
                return None
        return self._missing(cards) or Refusals(self).against_melding(cards, rank)

    def _why_no_draw(self, action: int) -> str:
        if action not in (DRAW_STOCK, STOP):
            return Refusals(self).against_taking() if action == DRAW_DISCARD else "draw first"
        if self.stock_size:
            return "the stock is not empty"
        if STOP not in (legal := self.legal_actions()):
            return f"the stock is empty and {self.upcard} fits your meld, so you must take the pile"
        from_pile = "take the pile or " if DRAW_DISCARD in legal else ""
        return f"the stock is empty, so {from_pile}end the hand"

    def _why_illegal(self, action: int) -> str:
        ends_hand = self._play["duties"]["ends_hand"]
        if self.phase == "draw":
            return self._why_no_draw(action)
        if ends_hand and action == STOP:
            return Refusals(self).against_ending_the_turn()
        if action < DISCARD or action == STOP:
            return "a card has been drawn already"
        if ends_hand and action < MELD:
            return "the stock ended with a red three, so this turn has no discard"
        card, rank = parse_card(ACTIONS[action].name.split()[1]), ACTIONS[action].cards[-1]
        if reason := self._missing([card]):
            return reason
        if action < MELD:
            return Refusals(self).against_ending_the_turn()
        if rank == TWO and action < MELD_WILD:
            return "a wild card joins a meld of some rank, as in layoff 2c for 9"
        return Refusals(self).against_melding([card], rank)

    def _describe_cards(self) -> list[str]:
        lines = [
            f"Meld {number}, seat {owner}'s side: {' '.join(cards)}"
            for number, (owner, cards) in enumerate(self.table)
        ]
        lines += [
            f"Red threes: {self.red_threes}; minimums for a side's first melds: {self.minimum}",
            f"The pile is frozen {'for all' if self.is_frozen else 'only for a side with no meld'}",
            f"Seats that have melded: {seats_where(self._per_seat(self._play['has_melded']))}",
        ]
        return [*super()._describe_cards(), *lines, *self._describe_turn()]

    def _describe_turn(self) -> list[str]:
        if not self._is_play_phase:
            return []
        due, mover = self._play["duties"], f"Seat {self.to_move}"
        cards = Refusals(self).cards_due() if due["cards_due"] else ""
        duties = join_words([cards, "go out" if due["must_go_out"] else ""])
        waiver = ", unless it goes out concealed" if due["waives_minimum"] else ""
        facts = {
            f"{mover} must {duties}": duties,
            f"{mover} needs {due['points_due']} points to open{waiver}": due["points_due"],
            f"{mover} gets the rest of the pile when nothing more is due": due["pile_waits"],
            f"{mover} can still go out concealed in this turn": self._play["is_concealed"],
            "The stock ended with a red three, so this turn has no discard": due["ends_hand"],
        }
        return [fact for fact, is_so in facts.items() if is_so]
