"""A record begins with a deal, a position or a snapshot, whichever is the first to be exact."""

from typing import Any

import numpy as np

from rummy_env.core.decks import decks_written, stacked
from rummy_env.core.game import Game, game_from_states
from rummy_env.core.setup import Setup
from rummy_env.core.snapshot import describe, piles, restore
from rummy_env.core.start import deal_events, position_events
from rummy_env.core.states import States
from rummy_env.engine.rng import RNG
from rummy_env.errors import InvalidInput

_GENERATORS = {"deals": "deal_rng", "shuffles": "play_rng"}


def all_cards(game: Game) -> dict[str, Any]:
    """Return the hands, the pile and the stock, as `Game.from_position` takes them."""
    return {
        "hands": [" ".join(game.hand(seat)) for seat in range(game.setup.players)],
        **piles(game._states),
    }


def write_start(game: Game) -> dict[str, Any]:
    states = game._states
    decks = {} if states.decks is None else {"decks": decks_written(states.decks)}
    return _first_hand(game) | decks


def game_from_start(setup: Setup, start: dict[str, Any]) -> Game:
    states = read_start(setup, start)
    if "decks" in start:
        states.decks = stacked(setup, start["decks"], seed=0)
    game = game_from_states(
        states, deal_events if {"deal", "decks"} & set(start) else position_events
    )
    game._start.is_position = "position" in start
    return game


def _first_hand(game: Game) -> dict[str, Any]:
    states = game._states
    generators, snapshot = _generators(states), describe(states)

    def is_exact(start: dict[str, Any]) -> bool:
        try:
            again = read_start(states.setup, start)
        except InvalidInput:
            return False
        return _generators(again) == generators and describe(again) == snapshot

    start: dict[str, Any] = {"deal": _generator_before_the_deal(states)}
    if is_exact(start):
        return start
    is_position = game._start.is_position
    if is_position and is_exact(start := {"position": _position(game), **generators}):
        return start
    return {"snapshot": snapshot, **generators}


def read_start(setup: Setup, start: dict[str, Any]) -> States:
    if "deal" in start:
        return _deal(setup, int(start["deal"], 16))
    if "position" in start:
        position = _unrecorded_facts(setup) | start["position"]
        states = Game.from_position(setup.game, **position, **setup.options)._states
    else:
        states = restore(setup, start["snapshot"])
    for key, field in _GENERATORS.items():
        states.records[field]["counter"] = int(start[key], 16)
    return states


def _unrecorded_facts(setup: Setup) -> dict[str, Any]:
    """Return what a position means by leaving facts out, as records of 0.1.0 and 0.2.0 do."""
    seats = setup.players
    own = setup._spec.record_defaults(seats)
    return {**own, "turn": 0, "hands_played": 0, "passed": [""] * seats}


def _generators(states: States) -> dict[str, str]:
    """Return the generators as text, because JavaScript would round numbers of 64 bits."""
    return {key: f"{_counter(states, field):016x}" for key, field in _GENERATORS.items()}


def _counter(states: States, field: str) -> int:
    return states.records[field]["counter"].item()


def _deal(setup: Setup, counter: int) -> States:
    states = States.undealt(setup, 1, np.array([counter], np.uint64).view(RNG))
    states.deal(states.all_rows)
    return states


def _generator_before_the_deal(states: States) -> str:
    """Every deal moves the generator's counter on by the same amount, so it can be wound back."""
    stride = _counter(_deal(states.setup, 0), "deal_rng")
    return f"{(_counter(states, 'deal_rng') - stride) % 2**64:016x}"


def _position(game: Game) -> dict[str, Any]:
    setup, view = game.setup, game.view()
    position = all_cards(game) | {"to_move": game.to_move}
    if table := getattr(view, "table", None):
        position["table"] = [[owner, " ".join(cards)] for owner, cards in table]
    if setup.episode == "match":
        hands_won = game._states.match["hands_won"][0, : setup.players].tolist()
        position |= {"totals": game.totals, "hands_won": hands_won}
        position["hands_played"] = view.hands_played
    position |= {"turn": view.turn, "dealer": view.dealer, "discard_turns": view.discard_turns}
    for name in ("known", "discarded", "passed"):
        position[name] = [" ".join(cards) for cards in getattr(view, name)]
    facts = setup._spec.position_facts
    return position | {name: read(view._public) for name, read in facts.items()}
