"""These functions make random options and crowded positions for seeded play."""

import contextlib
import dataclasses

from rummy_env import Game, InvalidInput, Setup
from tests.oracles.cards import DECK, RANKS, melds_in
from tests.support.games import VARIANTS

FULL_PACK = {"ranks": 13, "suits": 4, "hand_size": 10}
_BOTH = (False, True)
_CHOICES = {
    "gin": {
        "knock_limit": [0, 1, 5, 9, 10, "upcard"],
        "gin_bonus": [0, 20, 40],
        "big_gin_bonus": [None, 0, 31, 50],
        "undercut_bonus": [0, 10, 25],
        "undercut_on_tie": _BOTH,
        "spade_doubles": _BOTH,
        "first_upcard_offer": _BOTH,
        "allow_discard_taken": _BOTH,
        "wall_size": [0, 1, 5, 10],
        "wall_knock": _BOTH,
        "repetition_draws": _BOTH,
        "max_takes": [None, 1, 6],
        "target_score": [None, 1, 30, 60],
        "box_bonus": [0, 7],
        "game_bonus": [0, 90],
        "shutout_bonus": [0, 170],
        "next_dealer": ["winner", "loser", "alternate"],
        "max_turns": [None, 1, 12, 30],
    },
    "rummy": {
        "hand_size": [1, 2, 3, 5, 8],
        "max_melds_per_turn": [1, "unlimited"],
        "layoff_requires_meld": _BOTH,
        "allow_borrow": _BOTH,
        "borrow_counts_as_meld": _BOTH,
        "rummy_multiplier": [1, 2, 3],
        "ace_mode": ["high_low", "wrap"],
        "ace_value": [11, 15],
        "must_discard_last": _BOTH,
        "allow_discard_taken": _BOTH,
        "stock_passes": [1, 3, 5],
        "recycle": ["flip"],
        "detect_stalemate": _BOTH,
        "stalemate_scoring": ["lowest_hand"],
        "max_turns": [1, 10, 40],
        "next_dealer": ["left"],
        "target_score": [1, 30],
        "num_deals": [1, 2, 3],
    },
}


def _any_value(values, default, rng):
    """Return one of the words, a number near an end of a short range, or half the default."""
    numbers = values.numbers
    ends = [*numbers[:3], *(numbers[-1:] if len(numbers) < 200 else ())]
    halves = [default // 2] if type(default) is int else []
    return rng.choice([*dict(values.words), *ends, *halves])


def any_rules(name, rng, preset):
    """Choose each rule at random from the values that it accepts."""
    usual, share = Setup(name, preset=preset).rules, rng.choice([0, 0.3, 0.3, 0.7])
    while True:
        rules = {
            field.name: _any_value(field.metadata["values"], getattr(usual, field.name), rng)
            for field in dataclasses.fields(usual)
            if rng.random() < (0.7 if field.name == "players" else share)
        } | {"preset": preset, "max_hands": rng.choice([2, 3])}
        with contextlib.suppress(InvalidInput):
            Setup(name, **rules)
            return rules


def short_pack(rng, wall_size):
    while True:
        ranks, suits, hand_size = rng.randint(1, 13), rng.randint(1, 4), rng.randint(1, 10)
        if ranks * suits >= 2 * hand_size + 2 + wall_size:
            return {"ranks": ranks, "suits": suits, "hand_size": hand_size, "wall_size": wall_size}


def random_options(name, rng):
    if name not in _CHOICES:
        name, preset = VARIANTS[name]
        return any_rules(name, rng, preset) | {
            "episode": rng.choice(["hand", "hand", "match"]),
            "reward": rng.choice(["points", "points", "win"]),
        }
    preset, share = rng.choice(Setup(name).presets), rng.choice([0, 0.3, 0.3, 0.7])
    options = {
        k: rng.choice(values) for k, values in _CHOICES[name].items() if rng.random() < share
    }
    players = (
        2 if name == "gin" else rng.choice([2, 2, 3, 4, 5, 6][: 4 if preset == "online" else 6])
    )
    if name == "gin" and (preset == "mini" or rng.random() < 0.2):
        options |= short_pack(rng, options.get("wall_size", 2))
    if name == "gin" and options.get("max_turns", 1) is None:  # Some styles would loop for hours.
        options["max_takes"] = options.get("max_takes") or 50
    if rng.random() < 0.3:
        options["first_dealer"] = rng.randrange(players)
    return options | {
        "preset": preset,
        "players": players,
        "episode": rng.choice(["hand", "hand", "match"]),
        "reward": rng.choice(["points", "points", "win"]),
        "max_hands": rng.choice([3, 6]),
    }


def random_game(name, rng, **options):
    """`name` is one of VARIANTS."""
    return Game(VARIANTS[name][0], seed=rng.randrange(2**32), **random_options(name, rng) | options)


def _melds_first(cards, rng):
    """Order a deck so that seat 0 gets three melds, with any eleventh card as the up-card."""
    melded = []
    for _ in range(3):
        melded += sorted(rng.choice([m for m in melds_in(cards[:32]) if len(m) < 5]))
        cards = [card for card in cards if card not in melded]
    return melded[:10] + cards[:10] + melded[10:] + cards[10:]


def crowded_game(name, rng):
    """Return a position in which melds overlap and lay-offs abound, as they seldom do after a
    deal."""
    options = random_options(name, rng) | {"episode": "hand"}
    if name == "gin":
        options |= FULL_PACK
    setup, first = Setup(name, **options), rng.randrange(len(RANKS))
    ranks = (RANKS * 2)[first : first + rng.choice([6, 7, 8])]
    cards = rng.sample(DECK, len(DECK))
    cards.sort(key=lambda card: card[0] not in ranks)
    table, sizes = [], [10, 10]
    if name == "rummy":
        sizes = [rng.randint(1, min(setup.rules.hand_size, 7)) for _ in range(setup.players)]
        for _ in range(rng.randrange(14)):
            melds = [m for m in melds_in(cards, setup.rules.ace_mode) if len(m) < 7]
            if melds and len(cards) > sum(sizes) + 8:
                meld = sorted(rng.choice(melds))
                table.append((rng.randrange(setup.players), meld))
                cards = [card for card in cards if card not in meld]
    elif rng.random() < 0.3:
        cards = _melds_first(cards, rng)
    hands = [[cards.pop(0) for _ in range(size)] for size in sizes]
    buried = max(len(cards) - 12, 1) if rng.random() < 0.4 else 1
    return Game.from_position(
        name,
        hands=hands,
        discard=cards[:buried][::-1],
        stock=cards[buried:],
        table=table,
        to_move=rng.randrange(setup.players),
        turn=0,  # The oracles begin with no memory.
        **options,
    )
