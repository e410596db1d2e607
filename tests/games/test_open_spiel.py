"""Check the `open_spiel` preset against OpenSpiel's own gin_rummy, on the same deals."""

import random
from collections import Counter

import pyspiel

from rummy_env import Game
from tests.oracles.cards import DECK, RANKS, arrangements, value
from tests.oracles.gin import best_defence, knocker_layouts
from tests.support.hidden import rearranged
from tests.support.players import Style, choose

CARDS = [rank + suit for suit in "scdh" for rank in RANKS]
TAKE, DRAW, PASS, KNOCK, FIRST_MELD = range(52, 57)
SIMPLE = {"draw discard": TAKE, "draw stock": DRAW, "pass": PASS}
Phase = pyspiel.gin_rummy.Phase
STYLES = [
    Style(),
    Style(),
    Style(eagerness=0.15),
    Style(eagerness=0),
    Style(skill=0.5, taking=0.5, returning=0.3),
    Style(skill=0, taking=0.9),
]


def their_moves(state):
    """Return their moves in our words. They knock in two steps, and at the wall the first takes."""
    names = {number: name for name, number in SIMPLE.items()}
    moves = set()
    for action in state.legal_actions():
        if action != KNOCK:
            is_card = action < len(CARDS)
            verb = "knock" if state.current_phase() == Phase.KNOCK else "discard"
            moves.add(f"{verb} {CARDS[action]}" if is_card else names[action])
        elif state.current_phase() == Phase.WALL:
            moves.add("draw discard")
        else:
            moves |= their_moves(state.child(KNOCK))
    return moves


def apply(state, action):
    assert action in state.legal_actions()
    state.apply_action(action)


def lay_melds(state, melds):
    for meld in melds:
        cards = sorted(meld, key=CARDS.index)
        while cards:  # Their runs have at most five cards.
            size = len(cards) if len(cards) <= 5 else 3
            piece, cards = cards[:size], cards[size:]
            (action,) = [
                a
                for a in state.legal_actions()
                if a >= FIRST_MELD
                and len(name := state.action_to_string(a).split()[-1]) == 2 * size
                and all(card in name for card in piece)
            ]
            apply(state, action)
    apply(state, PASS)


def their_score(state, layout, defender):
    state = state.clone()
    lay_melds(state, layout)
    if state.current_phase() == Phase.LAYOFF and not state.finished_layoffs():
        _, laid = best_defence(defender, layout)
        for card in laid:
            apply(state, CARDS.index(card))
        apply(state, PASS)
        defender = set(defender) - set(laid)
    melds, _ = min(arrangements(defender), key=lambda found: value(found[1]))
    lay_melds(state, melds)
    assert state.is_terminal()
    return state.returns()


def replay(seed, seen):
    rng = random.Random(seed)
    deck, style = rng.sample(DECK, len(DECK)), STYLES[seed % len(STYLES)]
    game = Game("gin", preset="open_spiel", seed=seed)
    game = rearranged(game, [deck[:10], deck[10:20]], deck[21:], upcard=deck[20])
    state, undealt = pyspiel.load_game("gin_rummy").new_initial_state(), iter(deck)
    while not game.is_over:
        while state.is_chance_node():
            apply(state, CARDS.index(next(undealt)))
        assert state.current_player() == game.to_move
        assert their_moves(state) == {game.action_name(a) for a in game.legal_actions()}
        move, phase = game.action_name(choose(game.view(), style, rng)), game.view().phase
        rewards = game.play(move)
        seen["decisions"] += 1
        if phase == "wall" and move == "draw discard":
            apply(state, KNOCK)
            seen["wall knock"] += 1
        elif move in SIMPLE:
            apply(state, SIMPLE[move])
        else:
            if move.startswith("knock") and phase != "must_knock":
                apply(state, KNOCK)
            apply(state, CARDS.index(move[-2:]))
    seen[game.end_reason] += 1
    if move.startswith("knock"):
        knocker, defender = game.hand(game.to_move), game.hand(1 - game.to_move)
        assert rewards in [
            their_score(state, melds, defender) for melds in knocker_layouts(knocker)
        ]
    else:
        assert state.is_terminal()
        assert rewards == state.returns() == [0, 0]


def test_every_choice_and_score_agree():
    seen = Counter()
    for seed in range(90):
        replay(seed, seen)
    endings = ["knock", "gin", "undercut", "tie", "wall", "wall knock", "repetition", "max_takes"]
    assert all(seen[ending] for ending in endings), seen
