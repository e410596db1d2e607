"""The zones of the picture share these colours and this scene."""

from collections.abc import Sequence

from rummy_env.core.view import View
from rummy_env.display.picture import cards
from rummy_env.display.picture.svg import Box, cached, tag, text, transform
from rummy_env.display.scorer import Hand

SHADE, INK, FAINT = "#06281a", "#f4f7f2", "#bcdcc9"
GOLD, MELDED, WILD = "#ffd45e", "#8be3ae", "#7b3fc4"
_SIDE_COLOURS = (
    *("#7cc4ff", "#ff9f7a", "#d9a8ff", "#f4e06d"),
    *("#6fe0d2", "#ff9ec9", "#c2e378", "#d7dbe2"),
)
CARD = Box(0, 0, cards.WIDTH, cards.HEIGHT)
CAPTION_HEIGHT, SMALL = 19, 12


def caption(label: str, under: Box, fill: str = FAINT) -> str:
    return text(label, under.middle, under.bottom + 15, SMALL, fill, text_anchor="middle")


class Scene:
    """A scene is one seat's view, with the `hands` that lie face up in it."""

    def __init__(self, view: View, names: Sequence[str] | None, others: Sequence[View]) -> None:
        spec, players = view.setup._spec, view.setup.players
        self.view, self.guide, self.scorer = view, spec.guide_class(view), spec.scorer_class(view)
        self.names = names or [f"Seat {seat}" for seat in range(players)]
        self.wild = self.guide.wild_cards()
        self.hands = {seen.seat: spec.scorer_class(seen).hand() for seen in (view, *others)}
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
