"""Three thirteen's View gives its own facts, reads text moves and explains refusals."""

from rummy_env.cards import RANKS, cards_less
from rummy_env.engine.records import NOBODY
from rummy_env.families.packs.view import SHARED_ACTIONS, Meld, PacksView, card_actions
from rummy_env.families.tabled.text import melds_on
from rummy_env.games.three_thirteen.rules import GO_OUT

ACTIONS = (*SHARED_ACTIONS, *card_actions("out", "out", "discard"))


class ThreeThirteenView(PacksView):
    _move_forms = "out 7h"

    @property
    def round(self) -> int:
        """Return the round, from 1, which deals three cards, to 11."""
        return int(self._public["match"]["round"])

    @property
    def wild_rank(self) -> str:
        """Return this round's wild rank, such as "3"."""
        return RANKS[self._play["wild_rank"]]

    @property
    def first_out(self) -> int | None:
        """Return the seat that went out first in this round, if one has."""
        seat = int(self._play["first_out"])
        return None if seat == NOBODY else seat

    @property
    def melds(self) -> list[Meld]:
        """Return the melds of the first player out. A card used as a wild shows as a joker."""
        return melds_on(self._play["table"])

    def _melds_as_laid(self) -> list[list[str]]:
        """Return `melds`, with each wild card by its own name."""
        melds, seat = [meld.cards for meld in self.melds], self.first_out
        naturals = (card for meld in melds for card in meld if card != "Jk")
        wilds = iter([] if seat is None else cards_less(self.known[seat], naturals))
        return [[next(wilds) if card == "Jk" else card for card in meld] for meld in melds]

    def _why_illegal(self, action: int) -> str:
        rules = self.setup.rules
        if reason := self._out_of_order(action) or self._missing_cards(action):
            return reason
        if action >= GO_OUT and (rules.auto_go_out or self.first_out is not None):
            return "going out is automatic" if rules.auto_go_out else "a player is out already"
        if reason := self._barred_discard(action):
            return reason
        return f"to go out, all {len(self.hand) - 1} cards that you keep must be in melds"

    def _describe_cards(self) -> list[str]:
        lines = [f"Round {self.round}; wild: {self.wild_rank}"]
        for meld, cards in zip(self.melds, self._melds_as_laid(), strict=True):
            meaning = f" (as {' '.join(meld.stands_for)})" if "Jk" in meld.cards else ""
            lines.append(f"Seat {meld.owner} is out with a {meld.kind}: {' '.join(cards)}{meaning}")
        if self.first_out is not None:
            lines.append(f"Each other seat has one last turn after seat {self.first_out}'s")
        return [*super()._describe_cards(), *lines]
