"""Indian rummy's View gives its own facts, reads text moves and explains refusals."""

from rummy_env.cards import NAMES, cards_less, names_in
from rummy_env.engine.spec import Action
from rummy_env.families.packs.view import SHARED_ACTIONS, PacksView, card_actions
from rummy_env.families.view import seats_where
from rummy_env.games.indian.arranging import arrange_hand
from rummy_env.games.indian.rules import DROP

ACTIONS = (*SHARED_ACTIONS, *card_actions("declare", "declare", "discard"), Action("drop", "drop"))


class IndianView(PacksView):
    _move_forms = "declare 7h, drop"

    @property
    def set_aside(self) -> str:
        """Return the card that was turned up to choose the wild rank."""
        return NAMES[self._play["set_aside"]]

    @property
    def wild_rank(self) -> str | None:
        """Return the wild rank, such as "7", or None if only jokers are wild."""
        first = names_in(self._play["wild"])[0]
        return None if first == "Jk" else first[0]

    @property
    def dropped(self) -> list[bool]:
        """Return, for each seat, whether it has left the hand by a drop or a wrong declaration."""
        return self._per_seat(self._play["has_left"] != 0)

    def _why_illegal(self, action: int) -> str:
        rules = self.setup.rules
        if action == DROP:
            return (
                "a drop comes before the draw" if rules.allow_drop else "these rules have no drop"
            )
        if reason := self._out_of_order(action) or self._missing_cards(action):
            return reason
        if self.phase == "draw":
            return "a joker or wild card may be taken from the pile only on the hand's first turn"
        if reason := self._barred_discard(action):
            return reason
        kept = cards_less(self.hand, ACTIONS[action].name.split()[1:])
        melds, loose, has_pure_sequence = arrange_hand(self, kept, names_in(self._play["wild"]))
        if not has_pure_sequence:
            return "a declaration needs a pure sequence, and the cards kept have none"
        if not melds[1:]:
            return "a declaration needs a second sequence beside the pure one"
        return f"a declaration needs all 13 cards in melds, and {' '.join(loose)} would be left out"

    def _describe_cards(self) -> list[str]:
        lines = [
            f"Set aside: {self.set_aside}; wild rank: {self.wild_rank or 'none'}",
            f"Seats that have drawn: {seats_where(self._per_seat(self._play['has_drawn']))}",
        ]
        for seat, cost in enumerate(self._per_seat(self._play["forfeits"])):
            if self.dropped[seat]:
                lines.append(f"Seat {seat} has left the hand, and pays {cost}")
        return [*super()._describe_cards(), *lines]
