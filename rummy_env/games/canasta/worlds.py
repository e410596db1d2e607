"""These kernels sample hidden cards that agree with a view of canasta."""

from rummy_env.cards import bit, holds
from rummy_env.engine.records import STILL_PLAYING
from rummy_env.engine.rng import random_below
from rummy_env.families.packs import worlds
from rummy_env.families.packs.bags import kinds_in, new_counts
from rummy_env.families.packs.piles import count_unseen
from rummy_env.games.canasta import duties
from rummy_env.games.canasta.rules import KIND_OF, MELD_RANKS, RED_THREES, SIDES, Phase, is_wild
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, each_bit

_PLAIN_TRIES, _MAX_TRIES = 30, 500_000
_MAX_BIAS_BITS = 8


@routine
def _draw_in_clumps(view: Record, rng: Record, drawn: Record) -> None:
    """Draw the mover's cards, with a random bias towards wild cards and the ranks that it has."""
    hand, unseen = view.public.play, new_counts()
    count_unseen(view, unseen)
    wild_bias, rank_bias = random_below(rng, _MAX_BIAS_BITS), random_below(rng, _MAX_BIAS_BITS)
    ranks = duties.ranks_melded(hand.sides[hand.to_move % SIDES], 1)
    for card in each_bit(kinds_in(hand.known[hand.to_move])):
        ranks |= bit(KIND_OF[card])
    for _ in range(worlds.unknown_count(hand, hand.to_move)):
        total = chosen = 0
        for card in each_bit(kinds_in(unseen) & ~RED_THREES):
            kind = KIND_OF[card]
            bias = wild_bias if is_wild(kind) else rank_bias * holds(ranks, kind)
            weight = unseen.of[card] << bias
            total += weight
            if random_below(rng, total) < weight:
                chosen = card
        unseen.of[chosen] -= 1
        drawn.of[chosen] += 1
        ranks |= bit(KIND_OF[chosen])


@kernel
def determinize(view: Record, state: Record) -> None:
    """Sample a world in which no hand holds a red three, and the mover can meet its duties."""
    hand, drawn, turn = view.public.play, new_counts(), duties.new_turn()
    is_bound = hand.phase == Phase.PLAY and hand.result.reason == STILL_PLAYING
    is_bound &= duties.ranks_melded(hand.sides[hand.to_move % SIDES], 1) != 0
    is_bound &= view.seat != hand.to_move
    for tries in range(_MAX_TRIES):
        clear_record(drawn)
        if tries > _PLAIN_TRIES:
            _draw_in_clumps(view, state.play_rng, drawn)
        worlds.deal_unseen(view, state, drawn, RED_THREES)
        duties.load_turn(view.public, hand.to_move, state.hands[hand.to_move], turn)
        if not is_bound or duties.can_finish(turn, view.public.rules, MELD_RANKS):
            return
