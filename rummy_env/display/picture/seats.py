"""The seats in the picture: names, scores and hands."""

from collections import Counter
from collections.abc import Sequence

from rummy_env.display.order import by_rank, by_suit
from rummy_env.display.picture import cards
from rummy_env.display.picture.fans import Fan, fan_out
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
from rummy_env.display.picture.svg import Box, rect, shortened, tag, text, tooltip, width_of
from rummy_env.display.scorer import Hand
from rummy_env.display.words import card_signs

_PLATE_HEIGHT = 26
_SMALLEST = 9
_CRAMPED = 200
_APART = 8  # So that two rivals' open hands do not read as one.
_LIFT = 12  # Room for a page to raise a picked card.


def _fan(scene: Scene, fan: Fan, names: Sequence[str]) -> str:
    return "".join(
        scene.card(names[place], fan.left_of(place), fan.box.y, fan.scale) for place in fan.places
    )


def _plate(scene: Scene, seat: int, box: Box) -> tuple[str, Box]:
    """A name with its score and what the game says of the seat; and the room left below."""
    view, is_over = scene.view, scene.scorer.is_hand_over
    score = f"{view.totals[seat]}" if view.setup.episode == "match" else ""
    if is_over:
        total = f" ({score})" if score and box.width > _CRAMPED else ""
        score = (f"{points:+}" if (points := scene.scorer.tally()[seat]) else "0") + total
    facts = ", ".join(["dealer"] * (seat == view.dealer) + scene.guide.seat_facts(seat))
    fixed = 34 + width_of(score, 14) + 12 * bool(score)
    name = shortened(scene.names[seat], 14, min(box.width - fixed, 260))
    plate = Box(0, box.y, min(fixed + width_of(name, 14), box.width), _PLATE_HEIGHT - 3)
    is_beside = plate.width + 8 + width_of(facts, SMALL) <= box.width
    whole = plate.width + (8 + width_of(facts, SMALL) if facts and is_beside else 0)
    plate = plate._replace(x=box.middle - whole / 2)
    is_moving, base = seat == view.to_move and not is_over, plate.y + 16.5
    pen = {"stroke": GOLD if is_moving else None, "stroke_width": 2}
    drawn = [
        rect(plate, 11.5, fill=SHADE, fill_opacity=0.75, **pen),
        tag("circle", cx=plate.x + 13, cy=plate.y + 11.5, r=5, fill=scene.colour(seat)),
        text(name, plate.x + 24, base, 14, INK),
        text(score, plate.right - 10, base, 14, GOLD, text_anchor="end"),
    ]
    rest = box.below(_PLATE_HEIGHT)
    if facts and is_beside:
        drawn.append(text(facts, plate.right + 8, base - 1, SMALL, FAINT))
    elif facts:
        size = max(min(SMALL, box.width / width_of(facts, 1)), _SMALLEST)
        words = shortened(facts, size, box.width + 6)
        drawn.append(text(words, box.middle, rest.y + 9, size, FAINT, text_anchor="middle"))
        rest = rest.below(13)
    return tag("g", tooltip(f"{scene.names[seat]} {facts}"), *drawn), rest


def _open_hand(
    scene: Scene, hand: Hand, box: Box, scale: float, marked: Sequence[str] | None
) -> str:
    """`marked` is None for a hand that is not the viewer's."""
    groups = [(meld, "") for meld in hand.melds]
    groups += [(hand.laid_off, "laid off"), (hand.loose, scene.scorer.caption(hand))]
    sizes, to_mark = [len(names) for names, _ in groups], Counter(marked)
    steps = (cards.INDEX_WIDTH, 28) if marked is None else (27, 44)
    drawn = []
    for fan in fan_out(tuple(sizes), box, scale, steps=steps, under=CAPTION_HEIGHT):
        names, words = groups[fan.group]
        if marked is None:
            drawn.append(_fan(scene, fan, names))
        else:
            drawn += [_held(scene, fan, place, names[place], to_mark) for place in fan.places]
        if not words:
            bar = fan.box._replace(y=fan.box.bottom + 4, height=3.5)
            drawn.append(rect(bar, 1.75, fill=MELDED))
        elif fan.places.stop == len(names):
            # Clear of the bar under the meld on its left, as far as the box allows.
            half = width_of(words, SMALL) / 2
            middle = min(max(fan.box.middle, fan.box.x + half - _APART), box.right - half)
            drawn.append(caption(words, fan.box._replace(x=middle - fan.box.width / 2)))
    return "".join(drawn)


def _held(scene: Scene, fan: Fan, place: int, name: str, to_mark: Counter[str]) -> str:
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
    """Backs, squared up closely, and then the cards that everyone saw it take."""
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


def draw_rival(scene: Scene, seat: int, box: Box) -> str:
    plate, rest = _plate(scene, seat, box)
    if seat in scene.hands:
        room = rest._replace(x=rest.x + _APART, width=rest.width - 2 * _APART)
        hand = _open_hand(scene, scene.hands[seat], room, 0.95, marked=None)
    else:
        hand = _closed_hand(scene, seat, rest)
    return tag("g", plate, hand, data_seat=seat)


def draw_own(scene: Scene, box: Box, marked: Sequence[str], order: str) -> str:
    seat, height = scene.view.seat, box.height - _PLATE_HEIGHT
    hand, (plate, _) = scene.hands[seat], _plate(scene, seat, box.below(height))
    if order == "suit":
        hand = hand._replace(loose=by_suit(hand.loose, scene.wild))
    room, scale = box._replace(height=height).below(_LIFT), min(box.width / 330, 1.45)
    return tag("g", _open_hand(scene, hand, room, scale, marked), plate, data_seat=seat)
