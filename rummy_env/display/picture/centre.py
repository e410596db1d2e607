"""These functions draw the middle of the picture: the facts, the piles and the melds."""

import functools

from rummy_env.display.picture import cards
from rummy_env.display.picture.layout import fan_out
from rummy_env.display.picture.scene import (
    CAPTION_HEIGHT,
    CARD,
    FAINT,
    GOLD,
    INK,
    SHADE,
    SMALL,
    WILD,
    Scene,
    caption,
)
from rummy_env.display.picture.svg import (
    Box,
    rect,
    shorten,
    tag,
    text,
    tooltip,
    transform,
    width_of,
)
from rummy_env.display.table_melds import CardOwners, TableMeld, twin_tags
from rummy_env.display.words import card_signs

_PILE_CARDS_SHOWN = 3
_MIN_RELATIVE_SCALE = 0.8
"""Melds may shrink to this fraction of their size, to give each side rows of its own."""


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
        tooltip(f"Pile, top last: {card_signs(pile) or 'empty'}"),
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
        for place in fan.indices:
            spot = fan.box._replace(x=fan.left_of(place), width=cards.WIDTH * fan.scale)
            card = scene.card(pile[place], *spot[:2], fan.scale) if pile else _empty_place(spot)
            is_top = place >= len(pile) - 1
            drawn.append(
                tag("g", card, _highlight(spot), data_place="pile" if is_top else f"pile:{place}")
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
    tags = twin_tags(melds)
    for fan in apart if is_room else packed:
        number, meld = by_side[fan.group]
        faces = [
            scene.card(
                meld.cards[place],
                fan.left_of(place),
                fan.box.y,
                fan.scale,
                *_wild_rank_tab(meld.stands_for[place]),
                *(_owner_dot(scene, card_owners[number][place], meld) if card_owners else ()),
            )
            for place in fan.indices
        ]
        owner = _label(scene, meld, tags[number], fan.box.width + 4)
        label = caption(owner, fan.box, scene.colour(meld.owner))
        hint = tooltip(f"{scene.names[meld.owner]}: {card_signs(meld.cards)} {meld.note}")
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
