"""A seat's events give back every public state of its hand."""

import numpy as np
import pytest

import agents
from rummy_env import Game, Setup, Views
from rummy_env.lowlevel import States, look_alike, records_of, retrace
from tests.support.games import BUILT_IN, short_match


def check_pasts(setup, player, steps):
    """Play two games, and compare their retraced pasts with what happened."""
    games, agent = States.undealt(setup, 2, seed=0), agents.load(player, setup, seed=0)
    games.keep_history(512)
    games.deal(games.all_rows)
    trails, longest = [[], []], 0
    for step in range(steps):
        if not len(live := np.flatnonzero(games.match["status"] == 0)):
            break
        views = games.look(live)
        actions = agent.act(views)
        if step % 13 == 6:
            pasts, is_whole = retrace(views, step)
            assert is_whole.all()
            for game, seat, first, last in zip(live, views.seat, *pasts[2:], strict=True):
                assert pasts.actions[first:last].tolist() == [move for _, move in trails[game]]
                for row, (real, _) in enumerate(trails[game], first):
                    seen = records_of(pasts.states.look(np.array([row]), seat))
                    assert seen.tobytes() == records_of(real.look(real.all_rows, seat)).tobytes()
                longest = max(longest, last - first)
        for game, action in zip(live, actions, strict=True):
            trails[game].append((games.take([game]), action))
        for game in live[games.advance(live, actions).reasons != 0]:
            trails[game].clear()
    return longest


@pytest.mark.parametrize("variant", BUILT_IN)
def test_the_past_looks_as_it_did(variant):
    name, preset = BUILT_IN[variant]
    options = {"episode": "match"} if variant == "european" else short_match(name)
    assert check_pasts(Setup(name, preset=preset, **options), "greedy", 90) > 5


@pytest.mark.parametrize("recycle", ["flip", "shuffle"])
def test_a_rummy_past_goes_through_rebuilt_stocks(recycle):
    setup = Setup("rummy", players=4, recycle=recycle)
    assert check_pasts(setup, "random", 150) > 100  # The stock has 23 cards.


def test_a_history_that_has_lost_the_deal_gives_only_the_present():
    game = Game("gin", seed=0, history=4)
    for move in ("pass", "pass", "draw stock"):
        game.play(move)
    pasts, is_whole = retrace(Views.of([game.view()]), 0)
    assert not is_whole[0] and pasts.firsts[0] == pasts.lasts[0]
    assert look_alike(pasts.states.records[pasts.lasts], game._states.records).all()
