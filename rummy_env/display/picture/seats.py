"""These functions draw the seats: names, scores and hands."""

from collections import Counter
from collections.abc import Sequence

from rummy_env.display.picture import cards
from rummy_env.display.picture.layout import Fan, fan_out
from rummy_env.display.picture.scene import (
    CAPTION_HEIGHT,
    CARD,
    FAINT,
    GOLD,
    INK,
    MELDED,
    SHADE,
    SMALL,
    Scene,
    caption,
)
from rummy_env.display.picture.svg import Box, rect, shorten, tag, text, tooltip, width_of
from rummy_env.display.scorer import Hand
from rummy_env.display.words import by_rank, by_suit, card_signs

_PLATE_HEIGHT = 26
_MIN_FONT_SIZE = 9
_MIN_WIDTH_FOR_TOTAL = 200
_HAND_MARGIN = 8  # It keeps two opponents' open hands from looking like one.
_LIFT = 12  # A page raises a picked card into this space.


def _fan(scene: Scene, fan: Fan, names: Sequence[str]) -> str:
    return "".join(
        scene.card(names[place], fan.left_of(place), fan.box.y, fan.scale) for place in fan.indices
    )


def _name_plate(scene: Scene, seat: int, box: Box) -> tuple[str, Box]:
    """Draw a seat's name, score and facts. Return that, and the space left below."""
    view, is_over = scene.view, scene.scorer.is_hand_over
    score = f"{view.totals[seat]}" if view.setup.episode == "match" else ""
    if is_over:
        total = f" ({score})" if score and box.width > _MIN_WIDTH_FOR_TOTAL else ""
        score = (f"{points:+}" if (points := scene.scorer.tally()[seat]) else "0") + total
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
        if marked is None:
            drawn.append(_fan(scene, fan, names))
        else:
            drawn += [_own_card(scene, fan, place, names[place], to_mark) for place in fan.indices]
        if not label:
            bar = fan.box._replace(y=fan.box.bottom + 4, height=3.5)
            drawn.append(rect(bar, 1.75, fill=MELDED))
        elif fan.indices.stop == len(names):
            # Keep it clear of the bar under the meld on its left, as far as the box allows.
            half = width_of(label, SMALL) / 2
            middle = min(max(fan.box.middle, fan.box.x + half - _HAND_MARGIN), box.right - half)
            drawn.append(caption(label, fan.box._replace(x=middle - fan.box.width / 2)))
    return "".join(drawn)


def _own_card(scene: Scene, fan: Fan, place: int, name: str, to_mark: Counter[str]) -> str:
    to_mark[name] -= 1
    tint = 0.24 if to_mark[name] >= 0 else 0
    return scene.card(
        name,
        fan.left_of(place),
        fan.box.y,
        fan.scale,
        rect(CARD, cards.RADIUS, fill="#ffc21a", fill_opacity=tint, class_="tint"),
        data_held="",
    )


def _closed_hand(scene: Scene, seat: int, box: Box) -> str:
    """Draw the hidden cards face down, and then the cards that everyone saw the seat take."""
    known = by_rank(scene.view.known[seat], wilds=scene.wild)
    hidden = scene.view.hand_sizes[seat] - len(known)
    scale = min((box.height - 4) / cards.HEIGHT, 0.85)
    steps = [7] * hidden + [cards.INDEX_WIDTH] * len(known)
    scale = min(scale, box.width / (sum(steps[:-1]) + cards.WIDTH))
    left = box.middle - (sum(steps[:-1]) + cards.WIDTH) * scale / 2
    top, drawn = box.y + (box.height - cards.HEIGHT * scale) / 2, []
    for place, name in enumerate([cards.BACK] * hidden + known):
        drawn.append(scene.card(name, left + sum(steps[:place]) * scale, top, scale))
    if hidden:
        centre, middle = left + 4, top + cards.HEIGHT * scale - 9
        drawn.append(tag("circle", cx=centre, cy=middle, r=10.5, fill=SHADE, stroke=FAINT))
        size = str(hidden + len(known))
        drawn.append(text(size, centre, middle + 4.2, SMALL, INK, text_anchor="middle"))
    return tag("g", tooltip(f"Seen to hold: {card_signs(known) or 'nothing'}"), *drawn)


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
