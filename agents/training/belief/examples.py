"""Agents play, and each rival's hand in some of their positions becomes an example."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from agents.players.belief.inputs import encode
from agents.players.belief.patterns import (
    PATTERNS,
    STAGES_AT_ONCE,
    add_card,
    find_patterns,
    new_hand,
)
from agents.players.belief.unseen import FREE, HELD, unseen_by
from agents.players.loading import load
from agents.seeds import next_seed
from rummy_env import Setup
from rummy_env.cards import card_at, holds
from rummy_env.jit import Array, entry_point
from rummy_env.jit.intrinsics import clear_record
from rummy_env.lowlevel import (
    CARD_COUNT,
    NO_AGENT,
    SeatedGames,
    States,
    Status,
    as_bytes,
    generators,
    random_below,
    spec_of,
)

_DRAWS = 3
"""A minibatch has this many draws of each example's hand."""
_MOVES_PER_EXAMPLE = 3
_MOVES_PER_GAME = {"hand": 600, "match": 2400}
_VIEWS_AT_ONCE = 2048


class Examples(NamedTuple):
    """Each row is about one rival. Only cards that might have been in the stock are guessed."""

    planes: Array
    numbers: Array
    wilds: Array
    start: Array
    """The rival's other cards are known, or must be in some hand."""
    hidden: Array
    pool: Array
    pool_left: Array
    """The rivals that are dealt before this one have left these cards of the pool."""

    def take(self, rows: Array) -> "Examples":
        return Examples(*(array[rows] for array in self))


class Draws(NamedTuple):
    """The hidden cards are put in a random order, and cut off at some draws."""

    patterns: Array
    stages: Array
    drawn: Array


def tables_for(setup: Setup) -> dict[Setup, float]:
    """Return the rules to learn from, with their shares. The given rules get two thirds. The rest
    goes to the other table sizes, and to the presets that run on the same code."""
    same_code = (Setup(setup.game, preset=preset) for preset in setup.presets)
    others = [each for each in same_code if spec_of(each) is spec_of(setup)]
    others += [Setup(setup.game, preset=setup.preset, players=n) for n in setup.table_sizes]
    others = [
        each for each in others if (each.preset, each.players) != (setup.preset, setup.players)
    ]
    shares = {setup: 2 / 3 if others else 1} | {each: 1 / 3 / len(others) for each in others}
    return {
        Setup(setup.game, **each.options | {"episode": episode}): share / 2
        for each, share in shares.items()
        for episode in _MOVES_PER_GAME
    }


def collect(
    setup: Setup, players: Mapping[Any, float], count: int, rng: np.random.Generator
) -> Examples:
    """Return about `count` examples. Each seat is played by one of `players`, by their weights."""
    parts = [
        _examples_in(states)
        for table, share in tables_for(setup).items()
        for states in _positions(table, players, int(share * count), rng)
    ]
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _positions(
    setup: Setup, players: Mapping[Any, float], examples: int, rng: np.random.Generator
) -> Iterator[States]:
    moves = examples * _MOVES_PER_EXAMPLE
    size = max(moves // _MOVES_PER_GAME[setup.episode], min(32, moves // 64), 1)
    states = States.undealt(setup, size, next_seed(rng))
    agents = [load(name, setup, seed=next_seed(rng), other_rules=True) for name in players]
    weights = np.array(list(players.values())) / sum(players.values())
    games = SeatedGames(states, agents, np.full((size, setup.players), NO_AGENT))
    over, rows, actions, kept = states.all_rows, states.all_rows, np.empty(size, np.int64), []
    for step in range(steps := max(1, moves // size)):
        states.deal(over)
        games.seating[over] = rng.choice(len(agents), (len(over), setup.players), p=weights)
        is_kept = rng.random(size) * _MOVES_PER_EXAMPLE * (setup.players - 1) < 1
        kept.append(as_bytes(states.records)[is_kept].tobytes())
        movers = games.seating[rows, states.to_move]
        for index in np.unique(movers).tolist():
            actions[movers == index] = games.ask(index, rows[movers == index])
        games.move(rows, actions)
        over = np.flatnonzero(states.match["status"] != Status.PLAYING.value)
        if step == steps - 1 or sum(map(len, kept)) > _VIEWS_AT_ONCE * states.records.itemsize:
            yield States(setup, np.frombuffer(bytearray().join(kept), states.records.dtype))
            kept.clear()


def _examples_in(states: States) -> Examples:
    views = states.look(states.all_rows)
    unseen, hands = unseen_by(views), states.other_hands()
    hidden, free = hands - unseen.known, unseen.pools[:, None, FREE]
    hidden = np.minimum(hidden, (_dealt_so_far(hidden) - unseen.pools[:, None, HELD]).clip(0))
    left = free - _dealt_so_far(hidden) + hidden
    counts = (hands - hidden, hidden, np.broadcast_to(free, hands.shape), left)
    examples = Examples(*encode(views, unseen), *(each.reshape(-1, CARD_COUNT) for each in counts))
    sizes = examples.hidden.sum(axis=1)
    is_open = (sizes > 0) & (sizes < examples.pool.sum(axis=1))
    return examples.take(np.flatnonzero(is_open & unseen.has_moved.ravel()))


def _dealt_so_far(cards: Array) -> Array:
    """Add up the rivals' cards in the order in which the sampler deals them."""
    return cards[:, ::-1].cumsum(axis=1, dtype=np.int8)[:, ::-1]


def draws_of(examples: Examples, rng: np.random.Generator) -> Draws:
    shape = (len(examples.hidden), _DRAWS)
    draws = Draws(
        np.empty((*shape, PATTERNS, CARD_COUNT), np.float32),
        np.empty((*shape, STAGES_AT_ONCE), np.int64),
        np.zeros((*shape, CARD_COUNT), np.int8),
    )
    rngs = generators(next_seed(rng), 1)
    _fill_draws(examples.start, examples.hidden, examples.wilds, rngs, draws)
    return draws


@entry_point("belief's trainer")
def _fill_draws(starts: Array, hiddens: Array, wilds: Array, rngs: Array, draws: Draws) -> None:
    hand, rng = new_hand(), rngs[0]
    for row in range(len(starts)):
        size = 0
        for index in range(CARD_COUNT):
            size += hiddens[row, index]
        for draw in range(_DRAWS):
            # Each draw comes from another part of the hand, and every draw is as likely.
            wanted, unvisited = (draw * size + random_below(rng, size)) // _DRAWS, size
            left = size - wanted
            clear_record(hand)
            for index in range(CARD_COUNT):
                for _ in range(hiddens[row, index]):
                    is_drawn = random_below(rng, unvisited) < wanted
                    draws.drawn[row, draw, index] += is_drawn
                    wanted, unvisited = wanted - is_drawn, unvisited - 1
                for _ in range(starts[row, index] + draws.drawn[row, draw, index]):
                    add_card(hand, card_at(index), wilds[row])
            find_patterns(hand, wilds[row], left)
            for count in range(STAGES_AT_ONCE):
                draws.stages[row, draw, count] = hand.stages[count]
            for pattern in range(PATTERNS):
                members, out = hand.patterns[pattern], draws.patterns[row, draw, pattern]
                for index in range(CARD_COUNT):
                    out[index] = holds(members, card_at(index))
