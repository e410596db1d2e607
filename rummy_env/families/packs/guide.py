"""The guides of games with several packs build on this one."""

from rummy_env.core.view import View
from rummy_env.display.table_melds import TableMeld
from rummy_env.families.guides.cards import CardGuide
from rummy_env.families.packs.view import Meld


def as_table_meld(meld: Meld) -> TableMeld:
    """Convert a meld whose wild cards are all written as jokers."""
    meanings = meld.stands_for if meld.kind == "run" else meld.stands_for * len(meld.cards)
    pairs = zip(meld.cards, meanings, strict=True)
    stands_for = [meant if card == "Jk" else "" for card, meant in pairs]
    return TableMeld(meld.owner, meld.cards, stands_for)


class PacksGuide(CardGuide):
    def wild_cards(self) -> set[str]:
        return {"Jk"}

    def _rebuilds(self, view: View) -> int:
        return int(view._play["rebuilds"])
