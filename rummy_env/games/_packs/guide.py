"""What the games with several packs share for a person at the table."""

from rummy_env._display.guide import Guide, TableMeld
from rummy_env.games._packs.view import Meld


def shown(meld: Meld) -> TableMeld:
    """For a meld whose wild cards are all written as jokers."""
    meanings = meld.stands_for if meld.kind == "run" else meld.stands_for * len(meld.cards)
    pairs = zip(meld.cards, meanings, strict=True)
    return TableMeld(meld.owner, meld.cards, [meant * (card == "Jk") for card, meant in pairs])


def wilds_with(rank: str | None) -> set[str]:
    return {"Jk", *(rank + suit for suit in "cdhs" if rank)} if rank else {"Jk"}


class PacksGuide(Guide):
    def wild_cards(self) -> set[str]:
        return {"Jk"}
