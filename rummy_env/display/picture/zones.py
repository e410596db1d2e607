"""These functions draw the zones of the picture: the facts, the piles, the melds and the seats."""

import functools
from collections import Counter
from collections.abc import Sequence

from rummy_env.core.view import View
from rummy_env.display.guide import guide_for
from rummy_env.display.picture import cards
from rummy_env.display.picture.layout import fan_out
from rummy_env.display.picture.svg import (
    Box,
    cached,
    rect,
    shorten,
    tag,
    text,
    tooltip,
    transform,
    width_of,
)
from rummy_env.display.scorer import Hand, scorer_for
from rummy_env.display.table_melds import CardOwners, TableMeld, duplicate_tags
from rummy_env.display.words import by_rank, by_suit, format_cards

SHADE, INK, FAINT = "#06281a", "#f4f7f2", "#bcdcc9"
GOLD, MELDED, WILD = "#ffd45e", "#8be3ae", "#7b3fc4"
_SIDE_COLOURS = (
    *("#7cc4ff", "#ff9f7a", "#d9a8ff", "#f4e06d"),
    *("#6fe0d2", "#ff9ec9", "#c2e378", "#d7dbe2"),
)
CARD = Box(0, 0, cards.WIDTH, cards.HEIGHT)
CAPTION_HEIGHT, SMALL = 19, 12
_PILE_CARDS_SHOWN = 3
_MIN_RELATIVE_SCALE = 0.8
"""Melds may shrink to this fraction of their size, to give each side rows of its own."""
_PLATE_HEIGHT = 26
_MIN_FONT_SIZE = 9
_MIN_WIDTH_FOR_TOTAL = 200
_HAND_MARGIN = 8  # It keeps two opponents' open hands from looking like one.
_LIFT = 12  # A page raises a picked card into this space.


def caption(label: str, under: Box, fill: str = FAINT) -> str:
    return text(label, under.middle, under.bottom + 15, SMALL, fill, text_anchor="middle")


class Scene:
    """A scene is one seat's view, with the `hands` that lie face up in it."""

    def __init__(self, view: View, names: Sequence[str] | None, others: Sequence[View]) -> None:
        self.view, self.guide, self.scorer = view, guide_for(view), scorer_for(view)
        self.names = names or [f"Seat {seat}" for seat in range(view.setup.players)]
        self.wild = self.guide.wild_cards()
        self.hands = {seen.seat: scorer_for(seen).hand() for seen in (view, *others)}
        self.facts = self.guide.table_facts()
        if self.scorer.is_hand_over:
            self.facts = [*self.facts, "Hand over"]
            scores = enumerate(self.scorer.showdown(self.names).seats)
            self.hands |= {seat: score.hand for seat, score in scores if score.hand is not None}
        self.melds = self.guide.table_melds()
        if not hasattr(view, "table"):
            # With no table to play on, melds are a whole hand that was shown. It is drawn once.
            self.hands |= {meld.owner: Hand([], [], [], 0) for meld in self.melds}

    def colour(self, seat: int) -> str:
        """Return a seat's colour, which is the same from every viewpoint."""
        return _SIDE_COLOURS[seat % self.view.setup.sides]

    def card(self, name: str, x: float, y: float, scale: float, *over: str, **data: object) -> str:
        return _card(name, name in self.wild, x, y, scale, *over, **data)


@cached
def _card(
    name: str, is_wild: bool, x: float, y: float, scale: float, *over: str, **data: object
) -> str:
    star = ""
    if is_wild and name != "Jk":
        star = tag("path", d=cards.STAR, fill=WILD, transform=transform(11, 85, 0.75))
    face = tag("g", cards.use(name), star, *over, class_="face")
    return tag("g", face, transform=transform(x, y, scale), data_card=name, **data)


def _highlight(box: Box) -> str:
    """Draw an outline that a page turns on where a click would make a move."""
    stroke = {"stroke": GOLD, "stroke_width": 3}
    return rect(box.inset(-3), 8, fill="none", opacity=0, class_="glow", **stroke)


def _empty_place(box: Box) -> str:
    stroke = {"stroke": FAINT, "stroke_opacity": 0.5, "stroke_dasharray": "5 4"}
    return rect(box, cards.RADIUS, fill=SHADE, fill_opacity=0.2, **stroke)


def draw_facts(scene: Scene, box: Box) -> str:
    natural = sum(width_of(fact, 13) + 26 for fact in scene.facts)
    scale = min(box.width / max(natural, 1), 1)
    left, drawn = box.middle - natural * scale / 2, []
    for fact in scene.facts:
        chip = Box(left + 3, box.y + 3, (width_of(fact, 13) + 26) * scale - 6, 22)
        drawn.append(rect(chip, 11, fill=SHADE, fill_opacity=0.4))
        drawn.append(text(fact, chip.middle, chip.y + 15.5, 13 * scale, INK, text_anchor="middle"))
        left = chip.right + 3
    return "".join(drawn)


def draw_piles(scene: Scene, box: Box) -> str:
    box = box.inset(4)
    scale = min((box.height - CAPTION_HEIGHT) / cards.HEIGHT, box.width / 230, 1.3)
    width, height = cards.WIDTH * scale, cards.HEIGHT * scale
    top = box.y + (box.height - CAPTION_HEIGHT - height) / 2
    if scene.guide.is_pile_spread:
        stock = Box(box.x + 6, top, width, height)
        rest = box._replace(x=stock.right + 16, width=box.right - stock.right - 16)
        return _stock(scene, stock, scale) + _spread_pile(scene, rest, scale)
    stock = Box(box.middle - width - 26 * scale, top, width, height)
    pile = stock._replace(x=box.middle + 32 * scale)
    return _stock(scene, stock, scale) + _squared_pile(scene, pile, scale)


def _stock(scene: Scene, box: Box, scale: float) -> str:
    size, drawn = scene.view.stock_size, [_empty_place(box)]
    if under := scene.guide.card_under_stock():
        drawn.append(scene.card(under, box.x - 34 * scale, box.y, scale))
    for depth in range(min(size, 3), 0, -1):
        shift = 1.6 * (depth - 1)
        drawn.append(
            cards.use(cards.BACK, transform=transform(box.x + shift, box.y + shift, scale))
        )
    return tag("g", *drawn, _highlight(box), caption(f"stock {size}", box), data_place="stock")


def _squared_pile(scene: Scene, box: Box, scale: float) -> str:
    pile, drawn = scene.view.discard_pile, [_empty_place(box)]
    for depth, name in reversed(list(enumerate(pile[::-1][:_PILE_CARDS_SHOWN]))):
        covered = [rect(CARD, cards.RADIUS, fill=SHADE, fill_opacity=0.35)] if depth else []
        left = box.x - depth * cards.INDEX_WIDTH * scale
        drawn.append(scene.card(name, left, box.y, scale, *covered))
    return tag(
        "g",
        tooltip(f"Pile, top last: {format_cards(pile) or 'empty'}"),
        *drawn,
        _highlight(box),
        caption(f"pile {len(pile)}", box),
        data_place="pile",
    )


def _spread_pile(scene: Scene, box: Box, scale: float) -> str:
    pile = scene.view.discard_pile
    fans = fan_out(
        (max(len(pile), 1),), box._replace(height=box.height - 13), scale, steps=(22, 34)
    )
    fans = [fan._replace(box=fan.box._replace(x=box.x)) for fan in fans]
    drawn = []
    for fan in fans:
        for index in fan.indices:
            spot = fan.box._replace(x=fan.left_of(index), width=cards.WIDTH * fan.scale)
            card = scene.card(pile[index], *spot[:2], fan.scale) if pile else _empty_place(spot)
            is_top = index >= len(pile) - 1
            drawn.append(
                tag("g", card, _highlight(spot), data_place="pile" if is_top else f"pile:{index}")
            )
    return "".join(drawn) + caption(f"pile {len(pile)}", fans[-1].box)


def draw_melds(scene: Scene, box: Box, card_owners: CardOwners) -> str:
    view, area, melds = scene.view, box.inset(4), scene.melds
    by_side = sorted(
        enumerate(melds),
        key=lambda numbered: (view.seat - numbered[1].owner - 1) % view.setup.sides,
    )
    sizes = tuple(len(meld.cards) for _, meld in by_side)
    prompt = "" if sizes else "Melds go here"
    label = text(prompt, area.middle, area.y + area.height / 2, 14, FAINT, text_anchor="middle")
    mat = rect(area, 10, fill=SHADE, fill_opacity=0.16)
    drawn = [tag("g", mat, label, _highlight(area.inset(3)), data_place="melds")]
    sides = [meld.owner % view.setup.sides for _, meld in by_side]
    firsts = {sides.index(side) for side in sides}
    lay_out = functools.partial(fan_out, sizes, area.inset(3), 0.9, under=CAPTION_HEIGHT + 5)
    apart, packed = lay_out(breaks=frozenset(firsts)), lay_out()
    is_room = apart and apart[0].scale > _MIN_RELATIVE_SCALE * packed[0].scale
    tags = duplicate_tags(melds)
    for fan in apart if is_room else packed:
        number, meld = by_side[fan.group]
        faces = [
            scene.card(
                meld.cards[index],
                fan.left_of(index),
                fan.box.y,
                fan.scale,
                *_wild_rank_tab(meld.stands_for[index]),
                *(_owner_dot(scene, card_owners[number][index], meld) if card_owners else ()),
            )
            for index in fan.indices
        ]
        owner = _label(scene, meld, tags[number], fan.box.width + 4)
        label = caption(owner, fan.box, scene.colour(meld.owner))
        hint = tooltip(f"{scene.names[meld.owner]}: {format_cards(meld.cards)} {meld.note}")
        drawn.append(
            tag("g", hint, *faces, _highlight(fan.box), label, data_place=f"meld:{number}")
        )
    return "".join(drawn)


def _label(scene: Scene, meld: TableMeld, duplicate_tag: str, room: float) -> str:
    """Return the meld's owner, with its tag as a duplicate or as much of its note as fits."""
    setup, seat = scene.view.setup, meld.owner
    if setup.sides == setup.players:
        whose = scene.names[seat]
        start = f"{duplicate_tag}, " if duplicate_tag and not meld.note else ""
    else:
        whose, start = "theirs" if (seat - scene.view.seat) % setup.sides else "ours", ""
    for note in [meld.note, meld.note.split()[0]] if meld.note else ():
        if width_of(f"{whose}, {note}", SMALL) <= room:
            return f"{whose}, {note}"
    return start + shorten(whose, SMALL, room - width_of(start, SMALL))


def _owner_dot(scene: Scene, seat: int, meld: TableMeld) -> list[str]:
    if seat == meld.owner:
        return []
    dot = tag("circle", cx=11, cy=58, r=7.5, fill=scene.colour(seat), stroke=SHADE, stroke_width=2)
    return [tag("g", tooltip(f"{scene.names[seat]} laid it"), dot, data_credit=seat)]


def _wild_rank_tab(stands_for: str) -> list[str]:
    """Draw the rank that a wild card stands for, on the part that shows in a fan."""
    if not stands_for:
        return []
    tab = rect(Box(2.5, 72, 17, 24), 4, fill=WILD)
    return [tag("g", tab, cards.rank_mark(stands_for[0], 6.5, 77.5, 0.92), color="#fff")]


def _name_plate(scene: Scene, seat: int, box: Box) -> tuple[str, Box]:
    """Draw a seat's name, score and facts. Return that, and the space left below."""
    view, is_over = scene.view, scene.scorer.is_hand_over
    score = f"{view.totals[seat]}" if view.setup.episode == "match" else ""
    if is_over:
        total = f" ({score})" if score and box.width > _MIN_WIDTH_FOR_TOTAL else ""
        score = (f"{points:+}" if (points := scene.scorer.score_changes()[seat]) else "0") + total
    dealer = ["dealer"] if seat == view.dealer else []
    facts = ", ".join(dealer + scene.guide.seat_facts(seat))
    fixed = 34 + width_of(score, 14) + (12 if score else 0)
    name = shorten(scene.names[seat], 14, min(box.width - fixed, 260))
    plate = Box(0, box.y, min(fixed + width_of(name, 14), box.width), _PLATE_HEIGHT - 3)
    is_beside = plate.width + 8 + width_of(facts, SMALL) <= box.width
    whole = plate.width + (8 + width_of(facts, SMALL) if facts and is_beside else 0)
    plate = plate._replace(x=box.middle - whole / 2)
    is_moving, base = seat == view.to_move and not is_over, plate.y + 16.5
    stroke = {"stroke": GOLD if is_moving else None, "stroke_width": 2}
    drawn = [
        rect(plate, 11.5, fill=SHADE, fill_opacity=0.75, **stroke),
        tag("circle", cx=plate.x + 13, cy=plate.y + 11.5, r=5, fill=scene.colour(seat)),
        text(name, plate.x + 24, base, 14, INK),
        text(score, plate.right - 10, base, 14, GOLD, text_anchor="end"),
    ]
    rest = box.below(_PLATE_HEIGHT)
    if facts and is_beside:
        drawn.append(text(facts, plate.right + 8, base - 1, SMALL, FAINT))
    elif facts:
        size = max(min(SMALL, box.width / width_of(facts, 1)), _MIN_FONT_SIZE)
        label = shorten(facts, size, box.width + 6)
        drawn.append(text(label, box.middle, rest.y + 9, size, FAINT, text_anchor="middle"))
        rest = rest.below(13)
    return tag("g", tooltip(f"{scene.names[seat]} {facts}"), *drawn), rest


def _open_hand(
    scene: Scene, hand: Hand, box: Box, scale: float, marked: Sequence[str] | None
) -> str:
    """Draw a hand face up. `marked` is None for a hand that is not the viewer's."""
    groups = [(meld, "") for meld in hand.melds]
    groups += [(hand.laid_off, "laid off"), (hand.loose, scene.scorer.caption(hand))]
    sizes, to_mark = [len(names) for names, _ in groups], Counter(marked)
    steps = (cards.INDEX_WIDTH, 28) if marked is None else (27, 44)
    drawn = []
    for fan in fan_out(tuple(sizes), box, scale, steps=steps, under=CAPTION_HEIGHT):
        names, label = groups[fan.group]
        for index in fan.indices:
            card = names[index], fan.left_of(index), fan.box.y, fan.scale
            if marked is None:
                drawn.append(scene.card(*card))
            else:
                to_mark[names[index]] -= 1
                opacity = 0.24 if to_mark[names[index]] >= 0 else 0
                tint = rect(CARD, cards.RADIUS, fill="#ffc21a", fill_opacity=opacity, class_="tint")
                drawn.append(scene.card(*card, tint, data_held=""))
        if not label:
            bar = fan.box._replace(y=fan.box.bottom + 4, height=3.5)
            drawn.append(rect(bar, 1.75, fill=MELDED))
        elif fan.indices.stop == len(names):
            # Keep it clear of the bar under the meld on its left, as far as the box allows.
            half = width_of(label, SMALL) / 2
            middle = min(max(fan.box.middle, fan.box.x + half - _HAND_MARGIN), box.right - half)
            drawn.append(caption(label, fan.box._replace(x=middle - fan.box.width / 2)))
    return "".join(drawn)


def _closed_hand(scene: Scene, seat: int, box: Box) -> str:
    """Draw the hidden cards face down, and then the cards that everyone saw the seat take."""
    known = by_rank(scene.view.known[seat], wilds=scene.wild)
    hidden = scene.view.hand_sizes[seat] - len(known)
    scale = min((box.height - 4) / cards.HEIGHT, 0.85)
    steps = [7] * hidden + [cards.INDEX_WIDTH] * len(known)
    scale = min(scale, box.width / (sum(steps[:-1]) + cards.WIDTH))
    left = box.middle - (sum(steps[:-1]) + cards.WIDTH) * scale / 2
    top, drawn = box.y + (box.height - cards.HEIGHT * scale) / 2, []
    for index, name in enumerate([cards.BACK] * hidden + known):
        drawn.append(scene.card(name, left + sum(steps[:index]) * scale, top, scale))
    if hidden:
        centre, middle = left + 4, top + cards.HEIGHT * scale - 9
        drawn.append(tag("circle", cx=centre, cy=middle, r=10.5, fill=SHADE, stroke=FAINT))
        size = str(hidden + len(known))
        drawn.append(text(size, centre, middle + 4.2, SMALL, INK, text_anchor="middle"))
    return tag("g", tooltip(f"Seen to hold: {format_cards(known) or 'nothing'}"), *drawn)


def draw_opponent(scene: Scene, seat: int, box: Box) -> str:
    plate, rest = _name_plate(scene, seat, box)
    if seat in scene.hands:
        room = rest._replace(x=rest.x + _HAND_MARGIN, width=rest.width - 2 * _HAND_MARGIN)
        hand = _open_hand(scene, scene.hands[seat], room, 0.95, marked=None)
    else:
        hand = _closed_hand(scene, seat, rest)
    return tag("g", plate, hand, data_seat=seat)


def draw_own(scene: Scene, box: Box, marked: Sequence[str], order: str) -> str:
    seat, height = scene.view.seat, box.height - _PLATE_HEIGHT
    hand, (plate, _) = scene.hands[seat], _name_plate(scene, seat, box.below(height))
    if order == "suit":
        hand = hand._replace(loose=by_suit(hand.loose, scene.wild))
    room, scale = box._replace(height=height).below(_LIFT), min(box.width / 330, 1.45)
    return tag("g", _open_hand(scene, hand, room, scale, marked), plate, data_seat=seat)
