"""The View of 500 gives its own facts, reads text moves and explains refusals."""

from collections.abc import Sequence

from rummy_env.cards import INDEX, JOKER, NAMES
from rummy_env.core.view import Plan
from rummy_env.engine.spec import Action
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.families.packs.view import SHARED_ACTIONS, card_actions, parse_card
from rummy_env.families.tabled.duties import SHAPES
from rummy_env.families.tabled.text import table_actions
from rummy_env.families.tabled.view import TabledView
from rummy_env.games.rummy500.rules import DIG, MAX_JOKERS, STOP

ACTIONS = (
    *SHARED_ACTIONS,
    *table_actions(SHAPES),
    *card_actions("draw", "dig"),
    *(Action(f"draw {name} 2", "dig further", (INDEX[card],)) for card, name in NAMES.items()),
    *(Action(f"draw Jk {n}", "dig further", (INDEX[JOKER],)) for n in range(3, MAX_JOKERS + 1)),
    Action("stop", "stop"),
)


class Rummy500View(TabledView):
    _shapes = SHAPES
    _move_forms = "draw 7h, meld 7h 8h 9h, layoff Th 0, swap 7c 0, stop"

    @property
    def tabled(self) -> list[int]:
        """Return the points of the cards that each seat has put on the table."""
        return self._per_seat(self._play["tabled"])

    def _plans_for(self, words: list[str]) -> Sequence[Plan]:
        match words:
            case ["draw", name, *copy] if name not in ("stock", "discard"):
                name = NAMES[parse_card(name)]
                if copy in ([], ["1"]):
                    is_top = self.discard_pile[-1:] == [name]
                    return [[DRAW_DISCARD if is_top else DIG + INDEX[parse_card(name)]]]
                words = ["draw", name.lower(), *copy]
        return super()._plans_for(words)

    def _why_illegal(self, action: int) -> str:
        if self.phase != "draw":
            return (
                "a card has been drawn already" if action >= DIG else super()._why_illegal(action)
            )
        if action == STOP:
            return "the stock is not empty"
        if not self.stock_size and self.setup.rules.empty_stock == "ends_hand":
            return "the hand ends when the stock is empty"
        if action == DRAW_STOCK:
            from_pile = "draw from the pile or " if self.legal_actions() != [STOP] else ""
            return f"the stock is empty, so {from_pile}end the hand"
        if DISCARD <= action < DIG:
            return "draw first"
        name, *copy = [self.upcard] if action == DRAW_DISCARD else ACTIONS[action].name.split()[1:]
        if self.discard_pile.count(str(name)) < int(str(*copy) or 1):
            return f"the pile holds {'no further' if name in self.discard_pile else 'no'} {name}"
        if action >= DIG and not copy and name == self.upcard:
            return "the top card is taken by draw discard"
        rules, where = self.setup.rules, "on the table"
        if action >= DIG or rules.top_discard_must_meld:
            which = "a card from deep in the pile" if action >= DIG else "the top discard"
            where = "in a new meld" if rules.deep_card_use == "new_meld_only" else where
        else:
            which = "with the stock empty, the top discard"
        return f"{which} must go {where} in the same turn, and {name} could not"

    def _describe_cards(self) -> list[str]:
        lines, play = [f"Points on the table: {self.tabled}"], self._play
        if self.setup.rules.joker_swap:
            for meld, card, seat in play["laid_jokers"][: play["laid_count"]].tolist():
                place = f" as {NAMES[card]}" if self.melds[meld].kind == "run" else ""
                lines.append(f"Seat {seat} laid a joker on meld {meld}{place}")
        return [*super()._describe_cards(), *lines]
