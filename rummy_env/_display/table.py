"""The picture of the table, which notebooks, videos, the browser and replays all show.

Pages find their way round it by `data-card`, `data-held`, `data-seat` and `data-place`; the last
has the values of `Offer.place`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rummy_env._display import cards
from rummy_env._display.fans import Fan, fan_out
from rummy_env._display.layout import SHAPES, Needs
from rummy_env._display.scorer import Hand
from rummy_env._display.svg import (
    FONT,
    Box,
    placed,
    rect,
    shortened,
    tag,
    text,
    tooltip,
    width_of,
)
from rummy_env._display.words import card_signs
from rummy_env._view import View

_FELT, _RIM, _SHADE = "#1b6644", "#12482f", "#06281a"
_INK, _FAINT, _GOLD, _MELDED = "#f4f7f2", "#bcdcc9", "#ffd45e", "#8be3ae"
_WILD = "#7b3fc4"
_SIDE_COLOURS = (
    *("#7cc4ff", "#ff9f7a", "#d9a8ff", "#f4e06d"),
    *("#6fe0d2", "#ff9ec9", "#c2e378", "#d7dbe2"),
)
_CARD = Box(0, 0, cards.WIDTH, cards.HEIGHT)
_PLATE_HEIGHT, _CAPTION_HEIGHT, _SMALL = 26, 17, 12
_PILE_CARDS_SHOWN = 3
_LIFT = 12  # Room for a page to raise a picked card.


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
) -> Drawing:
    """The table from the side of the view's seat.

    Args:
        names: One a seat.
        shape: "wide", or "narrow" for a phone.
        other_views: Those of further seats, whose hands then lie face up.
        marked: Cards of the hand to tint, such as one just drawn.
    """
    painter = _Painter(view, names, other_views)
    players, melds = view.setup.players, painter.guide.table_melds()
    rivals = [(view.seat + offset) % players for offset in range(1, players)]
    layout = SHAPES[shape](
        Needs(
            rivals=len(rivals),
            are_hands_open=len(painter.hands) > 1,
            has_table=bool(melds) or hasattr(view, "table"),
            is_pile_spread=painter.guide.is_pile_spread,
        )
    )
    zones = [
        _felt(layout.whole),
        *(painter.rival(seat, box) for seat, box in zip(rivals, layout.rivals, strict=True)),
        painter.facts(layout.facts),
        painter.piles(layout.piles),
        painter.melds(layout.melds),
        painter.own(layout.own, marked),
    ]
    parts = [tag("g", zone, font_family=FONT) for zone in zones]
    return Drawing(round(layout.whole.width), round(layout.whole.height), parts)


def _felt(box: Box) -> str:
    return rect(box, 0, fill=_RIM) + rect(box.inset(3), 14, fill=_FELT)


def _caption(words: str, under: Box, fill: str = _FAINT) -> str:
    return text(words, under.middle, under.bottom + 14, _SMALL, fill, text_anchor="middle")


def _glow(box: Box) -> str:
    """An outline that a page turns on where a click would make a move."""
    pen = {"stroke": _GOLD, "stroke_width": 3}
    return rect(box.inset(-3), 8, fill="none", opacity=0, class_="glow", **pen)


def _empty_place(box: Box) -> str:
    pen = {"stroke": _FAINT, "stroke_opacity": 0.5, "stroke_dasharray": "5 4"}
    return rect(box, cards.RADIUS, fill=_SHADE, fill_opacity=0.2, **pen)


class _Painter:
    def __init__(self, view: View, names: Sequence[str] | None, others: Sequence[View]) -> None:
        spec, players = view.setup._spec, view.setup.players
        self.view, self.guide, self.scorer = view, spec.guide_class(view), spec.scorer_class(view)
        self.names = names or [f"Seat {seat}" for seat in range(players)]
        self.wild = self.guide.wild_cards()
        self.hands = {seen.seat: spec.scorer_class(seen).hand() for seen in (view, *others)}
        if self.scorer.is_hand_over:
            scores = enumerate(self.scorer.showdown(self.names).seats)
            self.hands |= {seat: score.hand for seat, score in scores if score.hand is not None}

    def _colour(self, seat: int) -> str:
        return _SIDE_COLOURS[(seat - self.view.seat) % self.view.setup.sides]

    def _card(self, name: str, x: float, y: float, scale: float, *over: str, **data: object) -> str:
        star = ""
        if name in self.wild and name != "Jk":
            star = tag("path", d=cards.STAR, fill=_WILD, transform=placed(11, 85, 0.75))
        face = tag("g", cards.use(name), star, *over, class_="face")
        return tag("g", face, transform=placed(x, y, scale), data_card=name, **data)

    def _fan(self, fan: Fan, names: Sequence[str]) -> str:
        return "".join(
            self._card(names[place], fan.left_of(place), fan.box.y, fan.scale)
            for place in fan.places
        )

    def _plate(self, seat: int, box: Box) -> tuple[str, Box]:
        """A name with its score and what the game says of the seat; and the room left below."""
        view, is_over = self.view, self.scorer.is_hand_over
        score = f"{view.totals[seat]}" if view.setup.episode == "match" else ""
        if is_over:
            score = f"{view.points[seat]:+}" + (f" ({score})" if score else "")
        facts = ", ".join(["dealer"] * (seat == view.dealer) + self.guide.seat_facts(seat))
        fixed = 34 + width_of(score, 14) + 8 * bool(score)
        name = shortened(self.names[seat], 14, min(box.width - fixed, 260))
        plate = Box(0, box.y, min(fixed + width_of(name, 14), box.width), _PLATE_HEIGHT - 3)
        is_beside = plate.width + 8 + width_of(facts, _SMALL) <= box.width
        whole = plate.width + (8 + width_of(facts, _SMALL) if facts and is_beside else 0)
        plate = plate._replace(x=box.middle - whole / 2)
        is_moving, base = seat == view.to_move and not is_over, plate.y + 16.5
        pen = {"stroke": _GOLD if is_moving else None, "stroke_width": 2}
        drawn = [
            rect(plate, 11.5, fill=_SHADE, fill_opacity=0.75, **pen),
            tag("circle", cx=plate.x + 13, cy=plate.y + 11.5, r=5, fill=self._colour(seat)),
            text(name, plate.x + 24, base, 14, _INK),
            text(score, plate.right - 10, base, 14, _GOLD, text_anchor="end"),
        ]
        rest = box.below(_PLATE_HEIGHT)
        if facts and is_beside:
            drawn.append(text(facts, plate.right + 8, base - 1, _SMALL, _FAINT))
        elif facts:
            drawn.append(_caption(shortened(facts, _SMALL, box.width + 6), box._replace(height=21)))
            rest = rest.below(13)
        return tag("g", tooltip(f"{self.names[seat]} {facts}"), *drawn), rest

    def _open_hand(self, hand: Hand, box: Box, scale: float, marked: Sequence[str] | None) -> str:
        """`marked` is None for a hand that is not the viewer's."""
        word = getattr(self.scorer, "deadwood_word", "deadwood")
        groups = [(meld, "") for meld in hand.melds]
        groups += [(hand.laid_off, "laid off"), (hand.loose, f"{word} {hand.deadwood}")]
        sizes, to_mark = [len(names) for names, _ in groups], Counter(marked)
        steps = (cards.INDEX_WIDTH, 28) if marked is None else (27, 44)
        drawn = []
        for fan in fan_out(sizes, box, scale, steps=steps, under=_CAPTION_HEIGHT):
            names, caption = groups[fan.group]
            if marked is None:
                drawn.append(self._fan(fan, names))
            else:
                drawn += [self._held(fan, place, names[place], to_mark) for place in fan.places]
            if not caption:
                bar = fan.box._replace(y=fan.box.bottom + 4, height=3.5)
                drawn.append(rect(bar, 1.75, fill=_MELDED))
            elif fan.places.stop == len(names):
                drawn.append(_caption(caption, fan.box))
        return "".join(drawn)

    def _held(self, fan: Fan, place: int, name: str, to_mark: Counter[str]) -> str:
        to_mark[name] -= 1
        tint = 0.33 if to_mark[name] >= 0 else 0
        return self._card(
            name,
            fan.left_of(place),
            fan.box.y,
            fan.scale,
            rect(_CARD, cards.RADIUS, fill="#ffc21a", fill_opacity=tint, class_="tint"),
            data_held="",
        )

    def _closed_hand(self, seat: int, box: Box) -> str:
        """Backs, squared up closely, and then the cards that everyone saw it take."""
        known = self.view.known[seat]
        hidden = self.view.hand_sizes[seat] - len(known)
        scale = min((box.height - 4) / cards.HEIGHT, 0.85)
        steps = [7] * hidden + [cards.INDEX_WIDTH] * len(known)
        scale = min(scale, box.width / (sum(steps[:-1]) + cards.WIDTH))
        left = box.middle - (sum(steps[:-1]) + cards.WIDTH) * scale / 2
        top, drawn = box.y + (box.height - cards.HEIGHT * scale) / 2, []
        for place, name in enumerate([cards.BACK] * hidden + known):
            drawn.append(self._card(name, left + sum(steps[:place]) * scale, top, scale))
        if hidden:
            centre, middle = left + 4, top + cards.HEIGHT * scale - 9
            drawn.append(tag("circle", cx=centre, cy=middle, r=10.5, fill=_SHADE, stroke=_FAINT))
            size = str(hidden + len(known))
            drawn.append(text(size, centre, middle + 4.2, _SMALL, _INK, text_anchor="middle"))
        return tag("g", tooltip(f"Seen to hold: {card_signs(known) or 'nothing'}"), *drawn)

    def rival(self, seat: int, box: Box) -> str:
        plate, rest = self._plate(seat, box)
        if seat in self.hands:
            hand = self._open_hand(self.hands[seat], rest, 0.95, marked=None)
        else:
            hand = self._closed_hand(seat, rest)
        return tag("g", plate, hand, data_seat=seat)

    def own(self, box: Box, marked: Sequence[str]) -> str:
        seat, height = self.view.seat, box.height - _PLATE_HEIGHT
        plate, _ = self._plate(seat, box.below(height))
        room = box._replace(height=height).below(_LIFT)
        return tag(
            "g", self._open_hand(self.hands[seat], room, 1.45, marked), plate, data_seat=seat
        )

    def facts(self, box: Box) -> str:
        facts = self.guide.table_facts()
        if self.scorer.is_hand_over:
            facts = [*facts, f"Hand over: {str(self.view.end_reason).replace('_', ' ')}"]
        natural = sum(width_of(fact, 13) + 26 for fact in facts)
        scale = min(box.width / max(natural, 1), 1)
        left, drawn = box.middle - natural * scale / 2, []
        for fact in facts:
            chip = Box(left + 3, box.y + 3, (width_of(fact, 13) + 26) * scale - 6, 22)
            drawn.append(rect(chip, 11, fill=_SHADE, fill_opacity=0.4))
            drawn.append(
                text(fact, chip.middle, chip.y + 15.5, 13 * scale, _INK, text_anchor="middle")
            )
            left = chip.right + 3
        return "".join(drawn)

    def piles(self, box: Box) -> str:
        box = box.inset(4)
        scale = min((box.height - _CAPTION_HEIGHT) / cards.HEIGHT, box.width / 230, 1.3)
        width, height = cards.WIDTH * scale, cards.HEIGHT * scale
        top = box.y + (box.height - _CAPTION_HEIGHT - height) / 2
        if self.guide.is_pile_spread:
            stock = Box(box.x + 6, top, width, height)
            rest = box._replace(x=stock.right + 16, width=box.right - stock.right - 16)
            return self._stock(stock, scale) + self._spread_pile(rest, scale)
        stock = Box(box.middle - width - 26 * scale, top, width, height)
        pile = stock._replace(x=box.middle + 32 * scale)
        return self._stock(stock, scale) + self._squared_pile(pile, scale)

    def _stock(self, box: Box, scale: float) -> str:
        size, drawn = self.view.stock_size, [_empty_place(box)]
        if under := self.guide.card_under_stock():
            drawn.append(self._card(under, box.x - 34 * scale, box.y, scale))
        for depth in range(min(size, 3), 0, -1):
            shift = 1.6 * (depth - 1)
            drawn.append(
                cards.use(cards.BACK, transform=placed(box.x + shift, box.y + shift, scale))
            )
        return tag("g", *drawn, _glow(box), _caption(f"stock {size}", box), data_place="stock")

    def _squared_pile(self, box: Box, scale: float) -> str:
        pile, drawn = self.view.discard_pile, [_empty_place(box)]
        for depth, name in reversed(list(enumerate(pile[::-1][:_PILE_CARDS_SHOWN]))):
            covered = [rect(_CARD, cards.RADIUS, fill=_SHADE, fill_opacity=0.35)] * bool(depth)
            left = box.x - depth * cards.INDEX_WIDTH * scale
            drawn.append(self._card(name, left, box.y, scale, *covered))
        return tag(
            "g",
            tooltip(f"Pile, top last: {card_signs(pile) or 'empty'}"),
            *drawn,
            _glow(box),
            _caption(f"pile {len(pile)}", box),
            data_place="pile",
        )

    def _spread_pile(self, box: Box, scale: float) -> str:
        pile = self.view.discard_pile
        fans = fan_out(
            [max(len(pile), 1)], box._replace(height=box.height - 13), scale, steps=(22, 34)
        )
        fans = [fan._replace(box=fan.box._replace(x=box.x)) for fan in fans]
        drawn = []
        for fan in fans:
            for place in fan.places:
                spot = fan.box._replace(x=fan.left_of(place), width=cards.WIDTH * fan.scale)
                card = self._card(pile[place], *spot[:2], fan.scale) if pile else _empty_place(spot)
                is_top = place >= len(pile) - 1
                drawn.append(
                    tag("g", card, _glow(spot), data_place="pile" if is_top else f"pile:{place}")
                )
        return "".join(drawn) + _caption(f"pile {len(pile)}", fans[-1].box)

    def melds(self, box: Box) -> str:
        view, drawn = self.view, []
        by_side = sorted(
            enumerate(self.guide.table_melds()),
            key=lambda numbered: (view.seat - numbered[1].owner - 1) % view.setup.sides,
        )
        sizes = [len(meld.cards) for _, meld in by_side]
        for fan in fan_out(
            sizes, box.inset(4), 0.9, steps=(cards.INDEX_WIDTH, 24), under=_CAPTION_HEIGHT
        ):
            number, meld = by_side[fan.group]
            faces = [
                self._card(
                    meld.cards[place],
                    fan.left_of(place),
                    fan.box.y,
                    fan.scale,
                    *_stand_in(meld.stands_for[place]),
                )
                for place in fan.places
            ]
            words = shortened(meld.note or self.names[meld.owner], _SMALL, fan.box.width + 8)
            label = _caption(words, fan.box, self._colour(meld.owner))
            hint = tooltip(f"{self.names[meld.owner]}: {card_signs(meld.cards)} {meld.note}")
            drawn.append(tag("g", hint, *faces, _glow(fan.box), label, data_place=f"meld:{number}"))
        return "".join(drawn)


def _stand_in(stands_for: str) -> list[str]:
    """The rank that a wild card stands for, where it shows in a fan."""
    if not stands_for:
        return []
    tab = rect(Box(2.5, 72, 17, 24), 4, fill=_WILD)
    return [tag("g", tab, cards.rank_mark(stands_for[0], 6.5, 77.5, 0.92), color="#fff")]
