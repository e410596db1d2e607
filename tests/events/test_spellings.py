"""Text as people type and paste it reads the same at every door."""

import random
import re

import pytest

import agents
from rummy_env import Follower, Game, IllegalMove
from tests.support.games import BUILT_IN
from tests.support.hidden import hands_of, state_bytes, view_bytes


def with_symbols(symbols, mark=""):
    suits = dict(zip("cdhs", symbols, strict=True))
    return lambda text: re.sub(
        r"\b([2-9TJQKA])([cdhs])\b", lambda m: m[1] + suits[m[2]] + mark, text
    )


SPELLINGS = [
    str,
    str.upper,
    lambda text: re.sub(r"\bT(?=[cdhs]?\b)", "10", text).replace("Jk", "joker"),
    with_symbols("♣♦♥♠"),
    with_symbols("♧♢♡♤"),
    with_symbols("♣♦♥♠", "\ufe0f"),
    lambda text: re.sub(r"\b([2-9TJQKA][cdhs]) ", r"\1, ", text),
    lambda text: re.sub(r"\b([2-9TJQKA][cdhs]) ", r"\1,", text),
    lambda text: text.replace(" ", "\u00a0"),
    lambda text: text.replace(": ", ":").replace(" ", " \t "),
    lambda text: f"\ufeff {text.replace(': ', ' : ')}\r\n",
    lambda text: "\u200e" + text.replace(" ", "\u200b ").replace("7", "\uff17"),
]


def whole_move(game, greedy):
    """A meld of any length in one move where there is one, and otherwise the agent's action."""
    view = game.view()
    sets = [[card for card in view.hand if card[0] in (rank, "2")] for rank in "456789TJQKA"]
    melds = view.best_melds() or [cards for cards in sets if len(cards) > 2]
    for cards in melds if view.phase == "play" else ():
        try:
            game.clone().play(move := f"meld {' '.join(cards)}")
        except IllegalMove:
            continue
        return move
    return game.action_name(greedy.choose(game.view()))


@pytest.mark.parametrize("variant", BUILT_IN)
def test_a_game_and_a_follower_take_whole_hands_in_every_spelling(variant):
    (name, preset), rng, long_melds = BUILT_IN[variant], random.Random(0), 0
    for seed in range(3):
        game = Game(name, preset=preset, seed=seed, max_turns=40)
        follower, seen = Follower(name, 0, **game.setup.options), 0
        greedy, told = agents.load("greedy", game.setup, seed=seed), None
        while True:
            events = game.events(0)
            news, seen = events[seen:], len(events)
            if told and not any(str(event).startswith("seat 0: draw stock") for event in news):
                news = [told, *(event for event in news if event.kind != "move")]
            for event in news:
                follower.see(rng.choice(SPELLINGS)(str(event)))
            assert view_bytes(follower.view()) == view_bytes(game.view(0))
            if game.is_over:
                break
            move, plain = whole_move(game, greedy), game.clone()
            told = f"seat {game.to_move}: {move}"
            long_melds += game.to_move != 0 and move.startswith("meld") and len(move.split()) > 4
            plain.play(move), game.play(rng.choice(SPELLINGS)(move))
            assert state_bytes(game) == state_bytes(plain)
    assert long_melds or name in ("gin", "indian", "three_thirteen")


@pytest.mark.parametrize("spell", SPELLINGS)
def test_positions_decks_and_a_rivals_meld_are_read_in_each_spelling(spell):
    hands, table = ["2c Td 7s", "7h 8h 9h Th Kc"], "run Qd Jk Jk"
    plain, spelt = (
        Game.from_position(
            "rummy500",
            hands=[write(hands[0]), [write(card) for card in hands[1].split()]],
            discard=write("7c Tc"),
            table=[(1, write(table))],
            to_move=1,
        )
        for write in (str, spell)
    )
    assert state_bytes(spelt) == state_bytes(plain)
    decks = [Game("gin", seed=0, decks=[write(" ".join(hands))]) for write in (str, spell)]
    assert hands_of(decks[0]) == hands_of(decks[1])

    follower = Follower("rummy500", 0)
    position, *rest = map(str, plain.events(0))
    follower.see("\n".join([f"\ufeff{position.upper()}", *map(spell, rest)]))
    for move in ("draw Tc", "meld 7h 8h 9h Th"):  # The first names the top of the pile.
        follower.see(spell(f"seat 1: {move}"))
        plain.play(move)
    assert follower.view().table[1] == (1, ["7h", "8h", "9h", "Th"])
    assert follower.view().sample_world().events(0) == plain.events(0)
