"""Notebooks, videos, the browser and replays all show this picture of the table.

Pages find its parts by `data-card`, `data-held`, `data-seat` and `data-place`; the last
has the values of `Offer.place`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rummy_env.core.view import View
from rummy_env.display.picture import cards
from rummy_env.display.picture.layout import SHAPES, Contents
from rummy_env.display.picture.svg import FONT, rect, tag
from rummy_env.display.picture.zones import (
    Scene,
    draw_facts,
    draw_melds,
    draw_opponent,
    draw_own,
    draw_piles,
)
from rummy_env.display.table_melds import CardOwners

_FELT = "#1b6644"


class Drawing(NamedTuple):
    width: int
    height: int
    parts: list[str]
    """Each zone is a part, so that a replay can store it once for all the steps that share it."""

    def svg(self, with_deck: bool = True) -> str:
        """Return the SVG. Leave out the deck for a page that already has `cards.deck()`."""
        drawn = "".join(self.parts)
        return tag(
            "svg",
            cards.deck(set(re.findall(r"#card-(\w+)", drawn))) if with_deck else "",
            drawn,
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {self.width} {self.height}",
            width=self.width,
            height=self.height,
        )


def draw_table(
    view: View,
    names: Sequence[str] | None = None,
    *,
    shape: str = "wide",
    other_views: Sequence[View] = (),
    marked: Sequence[str] = (),
    order: str = "rank",
    card_owners: CardOwners = (),
) -> Drawing:
    """Draw the table as the view's seat sees it.

    Args:
        names: Give one for each seat.
        shape: This is "wide", or "narrow" for a phone.
        other_views: The hands of these further seats are drawn face up.
        marked: These cards of the hand are tinted, such as one just drawn.
        order: The hand's loose cards are sorted by "rank" or by "suit".
        card_owners: A card on another seat's meld is marked with the colour of its own seat.
    """
    scene = Scene(view, names, other_views)
    players, melds = view.setup.players, scene.melds
    has_table = hasattr(view, "table") or bool(melds)
    opponents = [(view.seat + offset) % players for offset in range(1, players)]
    open_sizes = [view.hand_sizes[seat] for seat in opponents if seat in scene.hands]
    layout = SHAPES[shape](
        Contents(
            opponents=len(opponents),
            max_cards_shown=max(open_sizes, default=0),
            has_facts=bool(scene.facts),
            has_table=has_table,
            cards_on_table=sum(len(meld.cards) for meld in melds),
            cards_held=view.hand_sizes[view.seat],
            is_pile_spread=scene.guide.is_pile_spread,
        )
    )
    zones = [
        rect(layout.whole, 0, fill=_FELT),
        *(
            draw_opponent(scene, seat, box)
            for seat, box in zip(opponents, layout.opponents, strict=True)
        ),
        draw_facts(scene, layout.facts),
        draw_piles(scene, layout.piles),
        draw_melds(scene, layout.melds, card_owners) if has_table else "",
        draw_own(scene, layout.own, marked, order),
    ]
    parts = [tag("g", zone, font_family=FONT) for zone in zones]
    return Drawing(round(layout.whole.width), round(layout.whole.height), parts)
