"""The picture of the table, which notebooks, videos, the browser and replays all show.

Pages find their way round it by `data-card`, `data-held`, `data-seat` and `data-place`; the last
has the values of `Offer.place`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rummy_env.core.view import View
from rummy_env.display.credit import Credits
from rummy_env.display.picture import cards
from rummy_env.display.picture.centre import draw_facts, draw_melds, draw_piles
from rummy_env.display.picture.layout import SHAPES, Needs
from rummy_env.display.picture.scene import Scene
from rummy_env.display.picture.seats import draw_own, draw_rival
from rummy_env.display.picture.svg import FONT, rect, tag

_FELT = "#1b6644"


class Drawing(NamedTuple):
    width: int
    height: int
    parts: list[str]
    """One for each zone, so that a replay can store a zone once for all the steps that share it."""

    def svg(self, with_deck: bool = True) -> str:
        """Without the deck it is for a page that has `cards.deck()` already."""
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
    credits: Credits = (),
) -> Drawing:
    """The table from the side of the view's seat.

    Args:
        names: One a seat.
        shape: "wide", or "narrow" for a phone.
        other_views: Those of further seats, whose hands then lie face up.
        marked: Cards of the hand to tint, such as one just drawn.
        order: That of the hand's loose cards, "rank" or "suit".
        credits: Marks each card that lies on another's meld with its own seat's colour.
    """
    scene = Scene(view, names, other_views)
    players, melds = view.setup.players, scene.melds
    has_table = hasattr(view, "table") or bool(melds)
    rivals = [(view.seat + offset) % players for offset in range(1, players)]
    layout = SHAPES[shape](
        Needs(
            rivals=len(rivals),
            max_cards_shown=max(view.hand_sizes[seat] * (seat in scene.hands) for seat in rivals),
            has_facts=bool(scene.facts),
            has_table=has_table,
            cards_on_table=sum(len(meld.cards) for meld in melds),
            cards_held=view.hand_sizes[view.seat],
            is_pile_spread=scene.guide.is_pile_spread,
        )
    )
    zones = [
        rect(layout.whole, 0, fill=_FELT),
        *(draw_rival(scene, seat, box) for seat, box in zip(rivals, layout.rivals, strict=True)),
        draw_facts(scene, layout.facts),
        draw_piles(scene, layout.piles),
        draw_melds(scene, layout.melds, credits) if has_table else "",
        draw_own(scene, layout.own, marked, order),
    ]
    parts = [tag("g", zone, font_family=FONT) for zone in zones]
    return Drawing(round(layout.whole.width), round(layout.whole.height), parts)
