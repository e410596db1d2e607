"""Gin's additions to the shared planes and features."""

from rummy_env.engine.encoding import Block, plane, squash
from rummy_env.engine.rules import NONE
from rummy_env.families.one_deck import encoding as shared
from rummy_env.families.one_deck.melds import COURT_VALUE, PLAIN
from rummy_env.families.one_deck.piles import unseen_cards
from rummy_env.games.gin.play import knocking_discards, turn_limit
from rummy_env.games.gin.rules import HAND_SIZE, GinRules, Phase
from rummy_env.games.gin.scoring import is_doubled, knock_limit, opponent_of
from rummy_env.jit import Array, Record, kernel


def plane_blocks(players: int) -> list[Block]:
    return [
        *shared.plane_blocks(players, len(Phase)),
        Block("knock_limit", "this hand's knock limit / 10"),
        Block("doubled", "this hand's score is doubled"),
        Block("near_wall", "4 / (4 + stock cards above the wall)"),
        Block("returned_card", "the last turn discarded the card it took"),
        Block("takes", "takes from the pile / max_takes, where that is set"),
    ]


FEATURE_BLOCKS = [*shared.FEATURE_BLOCKS, plane("knocks", "I could knock by discarding it")]


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public = view.public
    shared.encode_planes(view, at, out, 0, turn_limit(public))
    out[at.knock_limit] = knock_limit(public) / COURT_VALUE
    out[at.doubled] = is_doubled(public)
    above_wall = public.play.stock_size - public.rules.wall_size
    out[at.near_wall] = 1.0 - squash(above_wall, shared.HALF_CARDS)
    out[at.returned_card] = public.play.returned_card
    if public.rules.max_takes != NONE:
        out[at.takes] = public.play.takes / public.rules.max_takes


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    unseen = unseen_cards(view)
    guesses = shared.Guesses(unseen, unseen | view.public.play.known[opponent_of(view.seat)])
    if shared.encode_features(view, at, out, PLAIN, guesses) <= knock_limit(view.public):
        cards = shared.cards_in_question(view)
        shared.mark_cards(out, at.knocks, knocking_discards(view.public, cards, cards))


def most_cards(rules: GinRules) -> int:
    return HAND_SIZE + 1
