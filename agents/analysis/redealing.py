"""These functions deal hidden cards again, exactly as likely as they are given the play so far.

The stock is simply shuffled. A network's hand is harder, since each of its moves says something
about its cards. Markov chains start at the real deal, which is itself a sample of that
distribution. So every state of a chain is one too, however slowly the chain mixes.
"""

import numpy as np

from agents.analysis.episodes import Replayed
from agents.players.search.chains import Chains
from rummy_env import Agent, Views
from rummy_env.jit import Array, entry_point
from rummy_env.lowlevel import RNG, Pasts, States, fill_locations, new_locations, shuffle


@entry_point("luck")
def _shuffle_stocks(states: Array) -> None:
    locations = new_locations()
    for index in range(len(states)):
        state = states[index]
        fill_locations(state, locations)
        if not locations.is_stock_known:
            shuffle(state.play_rng, state.stock, state.public.play.stock_size)


def with_new_luck(states: States, rows: Array, rng: np.random.Generator) -> States:
    """Return copies of some states with the same hands, and all the cards to come drawn anew."""
    worlds = states.take(rows)
    for name in ("deal_rng", "play_rng"):
        worlds.records[name] = rng.integers(2**64, size=len(rows), dtype=np.uint64).view(RNG)
    worlds.decks = None
    _shuffle_stocks(worlds.records)
    return worlds


def pasts_of(played: Replayed, rows: Array) -> Pasts:
    return Pasts(played.states, played.actions, played.hand_starts[rows], rows)


def with_other_hands(
    network: Agent,
    played: Replayed,
    rows: Array,
    judges: Array,
    count: int,
    spacing: int,
    rng: np.random.Generator,
) -> States:
    """Return `count` states for each of the rows in turn, in which the network holds other cards.

    Args:
        network: It must have made all the moves of its seats, from their views alone.
        judges: For each of the rows, this has a bit for each of those seats.
        spacing: A chain makes this many proposals before each sample.
    """

    def likelihood(views: Views, actions: Array) -> Array:
        return network.act(views) == actions

    return Chains(pasts_of(played, rows), judges, 1, rng).worlds(likelihood, count, spacing)
