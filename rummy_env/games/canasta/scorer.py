"""This scorer groups a canasta hand by rank, and explains its scores."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rummy_env.cards import MELD_SIZE, SUITS, names_in
from rummy_env.display.scorer import Hand, Line
from rummy_env.display.words import plural, plural_rank
from rummy_env.families.packs.scorer import PacksScorer
from rummy_env.families.packs.view import Meld
from rummy_env.games.canasta import scoring
from rummy_env.games.canasta.rules import CANASTA_SIZE, SIDES, WILD_CARDS, End

_MELDED_RANKS = "456789TJQKA"
_ORDER = f"3{_MELDED_RANKS}2"
_WILDS = names_in(WILD_CARDS)


def _canasta(meld: Meld) -> Line:
    rank = plural_rank(meld.stands_for[0])
    if any(card in _WILDS for card in meld.cards):
        return Line(f"Mixed canasta of {rank}", scoring.MIXED_CANASTA)
    return Line(f"Natural canasta of {rank}", scoring.NATURAL_CANASTA)


def _red_threes(count: int, has_melds: bool) -> list[Line]:
    sign, why = (1, "") if has_melds else (-1, ", with no meld")
    line = Line(plural(count, "red three") + why, sign * scoring.RED_THREE_BONUS * count)
    if count == scoring.ALL_RED_THREES:
        return [line, Line("Doubled for all four", line.points)]
    return [line] if count else []


class CanastaScorer(PacksScorer):
    def hand(self) -> Hand:
        """Group three or more natural cards of a rank as a meld. Wild cards stay apart, last."""
        melds, loose = [], []
        in_order = self._in_order(self.view.hand)
        for rank, group in groupby(in_order, key=lambda card: card.rstrip(SUITS)):
            cards = list(group)
            if len(cards) >= MELD_SIZE and rank in _MELDED_RANKS:
                melds.append(cards)
            else:
                loose += cards
        return self._hand_of(melds, loose)

    def caption(self, hand: Hand) -> str:
        return self._caption_with_melds(hand, sum(map(self._value, hand.melds)))

    def _in_order(self, cards: Iterable[str]) -> list[str]:
        return sorted(cards, key=lambda card: (card == "Jk", _ORDER.index(card[0]), card))

    def _headline(self, names: Sequence[str]) -> str:
        mover = names[self._last_mover]
        how = {
            End.OUT: f"{mover} went out.",
            End.CONCEALED: f"{mover} went out concealed.",
            End.STOCK: "The stock ran out.",
        }.get(End(self._reason)) or self._turn_limit_text()
        return f"{how} {self._top_scorers_text(names)}"

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        """Return a seat's lines. Partners have the same lines, as they have the same points."""
        view, side = self.view, range(seat % SIDES, len(names), SIDES)
        melds = [meld for meld in view.melds if meld.owner in side]
        lines = [_canasta(meld) for meld in melds if len(meld.cards) >= CANASTA_SIZE]
        lines += _red_threes(sum(view.red_threes[partner] for partner in side), bool(melds))
        if self._last_mover in side and self._reason == End.OUT:
            lines.append(Line("Going out", scoring.GOING_OUT))
        if self._last_mover in side and self._reason == End.CONCEALED:
            lines.append(Line("Going out concealed", scoring.GOING_OUT_CONCEALED))
        if melds:
            lines.append(Line("Cards melded", sum(self._value(meld.cards) for meld in melds)))
        holders = [partner for partner in side if view.hand_sizes[partner]]
        return lines + [
            Line(self._cards_held_text(holder, names), -self._shown_deadwood(holder))
            for holder in holders
        ]

    def _hand_goal(self) -> str:
        return "The side with the higher score wins: canastas and melds, less cards left in hand."

    def _match_goal(self) -> str:
        if self.rules.target_score is None:
            return self._hand_goal()
        return f"The side that leads with {plural(self.rules.target_score, 'point')} or more wins."
