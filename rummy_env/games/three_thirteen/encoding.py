"""Three thirteen adds these planes to the shared ones."""

from rummy_env.engine.encoding import Block, plane, seat_at
from rummy_env.families.packs import encoding as shared
from rummy_env.games.three_thirteen.play import wild_cards
from rummy_env.games.three_thirteen.rules import ROUNDS, Phase, ThreeThirteenRules, hand_sizes
from rummy_env.jit import Array, Record, kernel


def plane_blocks(players: int) -> list[Block]:
    return [
        *shared.plane_blocks(players, len(Phase)),
        plane("wild_cards", "the wild cards of this round"),
        Block("round", "the round / 11"),
        Block("first_out", "the seat that has gone out, one-hot", players),
    ]


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    shared.encode_planes(view, at, out)
    shared.mark_cards(out, at.wild_cards, wild_cards(view))
    out[at.round] = view.public.match.round / ROUNDS
    for place in range(view.public.rules.players):
        out[at.first_out + place] = view.public.play.first_out == seat_at(view, place)


def max_cards(rules: ThreeThirteenRules) -> int:
    return hand_sizes(rules).stop
