"""This scorer arranges an Indian hand in melds, and explains its payments."""

from collections.abc import Sequence

from rummy_env.display.scorer import Hand, Line
from rummy_env.display.words import plural
from rummy_env.families.packs.scorer import PacksScorer
from rummy_env.games.indian.arranging import IndianHand, arrange_hand
from rummy_env.games.indian.rules import WRONG_DECLARATION, End


def _what_counts(hand: IndianHand) -> str:
    if hand.melds:
        return "Cards outside melds" if hand.melds[1:] else "Cards outside the one pure sequence"
    return f"Every card, with no {'second' if hand.has_pure_sequence else 'pure'} sequence"


class IndianScorer(PacksScorer):
    def hand(self) -> Hand:
        """Return only the melds that lower the count, and the deadwood before any cap."""
        melds, loose, _ = arrange_hand(self.view, self.view.hand, self._wilds)
        return self._hand_of(melds, loose)

    @property
    def are_penalties(self) -> bool:
        """Return whether this is a pool, which counts what each seat has paid and not won."""
        return self.view.setup.episode == "match" and self.rules.match_format == "pool"

    def score_changes(self) -> list[int]:
        if self.are_penalties:
            return [max(-points, 0) for points in self.view.points]
        return super().score_changes()

    def _shown_hand(self, seat: int) -> Hand | None:
        if self._reason != End.DECLARE or self.view.dropped[seat]:
            return None
        melds, loose, _ = arrange_hand(self.view, self.view.known[seat], self._wilds)
        return self._hand_of(melds, loose)

    def _headline(self, names: Sequence[str]) -> str:
        mover = names[self._last_mover]
        if self._reason == End.DECLARE:
            return f"{mover} declared a valid hand."
        if self._reason == End.MAX_TURNS:
            return f"{self._turn_limit_text()} It was void, so nobody paid."
        how = "dropped" if self.view.phase == "draw" else "declared wrongly"
        return f"{mover} {how}. {names[self._result['winner']]} won as the last one left."

    def _lines(self, seat: int, names: Sequence[str]) -> list[Line]:
        payments = self._payments(seat, names)
        if not self.are_penalties:
            return payments
        if seat == self._result["winner"]:
            return [Line("Won the hand", 0)]
        return [Line(words, -points) for words, points in payments]

    def _payments(self, seat: int, names: Sequence[str]) -> list[Line]:
        if self._reason == End.MAX_TURNS:
            return []
        if seat == self._result["winner"]:
            gains = zip(names, self.view.points, strict=True)
            return [Line(f"{name} paid", -points) for name, points in gains if points < 0]
        if self.view.dropped[seat]:
            return [Line(self._how_left(seat), -int(self.view._play["forfeits"][seat]))]
        count = self._shown_deadwood(seat)
        if count == 0:
            return [Line("A valid hand too", -self.rules.valid_loser_points)]
        hand = arrange_hand(self.view, self.view.known[seat], self._wilds)
        lines = [Line(_what_counts(hand), -count)]
        capped = min(count, self.rules.max_points or count)
        if capped < count:
            lines.append(Line(f"Capped at {capped}", count - capped))
        if self.rules.deal_show_half and not self.view._play["has_drawn"][seat]:
            lines.append(Line("Halved, for having had no turn", capped - capped // 2))
        return lines

    def _how_left(self, seat: int) -> str:
        play = self.view._play
        if not play["has_drawn"][seat]:
            return "First drop"
        if play["forfeits"][seat] != self.rules.middle_drop:
            return "Wrong declaration"
        # The table remembers only the cost.
        is_unclear = self.rules.allow_wrong_declare and self.rules.middle_drop == WRONG_DECLARATION
        return "Left the hand" if is_unclear else "Middle drop"

    def _hand_goal(self) -> str:
        return "The first to declare all 13 cards in melds, with two sequences, one pure, wins."

    def _match_goal(self) -> str:
        if self.rules.match_format == "deals":
            return f"The highest total after {plural(self.rules.num_deals, 'hand')} wins."
        if self.rules.match_format == "pool":
            limit = plural(self.rules.pool_limit, "point")
            return f"Whoever has paid {limit} is out, and the last left wins."
        return self._hand_goal()
