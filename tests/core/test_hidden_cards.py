"""Nothing that a seat is shown may depend on cards that it cannot know."""

import contextlib
import pickle
import random
from collections import Counter

import numpy as np
import pytest

import rummy_env
from tests.oracles.cards import DECK
from tests.support.games import (
    GAMES,
    ONE_DECK,
    VARIANTS,
)
from tests.support.hidden import (
    cards_in_sight,
    hands_of,
    permuted,
    rearranged,
    stock_of,
    view_bytes,
)
from tests.support.options import FULL_PACK, random_game
from tests.support.players import Style, choose, random_style


def shown_to(seat, start, actions):
    """All that the interfaces give a seat after some moves."""
    setup, agent = start.setup, f"player_{seat}"
    env = rummy_env.raw_env(setup.game, render_mode="ansi", history=50, **setup.options)
    env.reset(options={"game": start})
    for action in actions:
        env.step(action)
    view = env.game.view(seat)
    arrays = [
        *env.observe(agent).values(),
        *map(view._views.encode, ("planes", "cards", "any_table", "any_rules")),
    ]
    return {
        "arrays": [array.tobytes() for array in arrays],
        "turn": (env.agent_selection, env.terminations, env.rewards[agent], env.infos[agent]),
        "text": (str(view), env.render() if env.agent_selection == agent else None),
        "picture": view._repr_svg_(),
        "names": [view.action_name(action) for action in view.legal_actions()],
        "bytes": view_bytes(view),
        "events": (env.game.events(seat), env.game.information_state(seat)),
        "memory": pickle.dumps(view._views._handles),
    }


def moments(name, games, **options):
    """(start, actions so far, game, cards each seat has had in sight, a generator)."""
    for seed in range(games):
        rng = random.Random(seed)
        game, style = random_game(name, rng, episode="hand", **options), random_style(rng)
        if seed % 3 == 0:  # Players who never finish reach the last phases of a hand.
            style = Style(eagerness=0)
        start, actions, met = game.clone(), [], set()
        seen = [set() for _ in range(game.setup.players)]
        while True:
            for seat, cards in enumerate(seen):
                cards |= cards_in_sight(game, seat)
            phase = game.view().phase
            if game.is_over or phase not in met or rng.random() < 0.03:
                yield start, actions, game, seen, rng
            met.add(phase)
            if game.is_over:
                break
            actions.append(choose(game.view(), style, rng))
            game.step(actions[-1])


def outcome_of(start, actions):
    """What the rules announce after some moves, or None if they refuse one."""
    game = start.clone()
    with contextlib.suppress(rummy_env.IllegalMove):
        for action in actions:
            game.step(action)
        return game.is_over, getattr(game.view(), "first_out", None)


@pytest.mark.parametrize("name", [name for name in VARIANTS if name not in ONE_DECK])
@pytest.mark.parametrize("hands", [3, pytest.param(16, marks=pytest.mark.exhaustive)])
def test_the_same_moves_on_another_deal_look_the_same_with_several_packs(name, hands):
    """Other cards may not allow the same moves, or may go out; such deals prove nothing."""
    phases, changed = Counter(), 0
    for start, actions, game, seen, rng in moments(name, hands, max_turns=24):
        seat = rng.randrange(game.setup.players)
        unseen = set(DECK) - seen[seat] - ({"3d", "3h"} if name == "canasta" else set())
        twin = permuted(start, unseen, rng)
        if outcome_of(twin, actions) == outcome_of(start, actions):
            assert shown_to(seat, twin, actions) == shown_to(seat, start, actions)
            changed += hands_of(twin) != hands_of(start)
            phases[game.view().phase] += 1
    every_phase = {phase.name.lower() for phase in game.setup._spec.phases}
    assert hands < 16 or set(phases) | {"choice"} >= every_phase
    assert changed >= 2 * hands - 1


def test_a_choice_of_place_in_kalooki51_gives_no_card_away():
    """Only with the Js could the Jh release the joker, but the table is asked about either way."""
    shown = []
    for other in ("Js", "2c"):
        start = rummy_env.Game.from_position(
            "kalooki51",
            hands=[f"Jh {other} 5d 6d", "9c"],
            table=[(0, "Jc Jd Jk")],
            discard="Kc",
            stock="8s",
        )
        actions = [0, [action.name for action in start.setup.actions].index("layoff Jh set")]
        shown.append(shown_to(1, start, actions))
    assert "Phase: choice" in shown[0]["text"][0]
    assert shown[0] == shown[1]


@pytest.mark.parametrize("name", ONE_DECK)
@pytest.mark.parametrize("hands", [4, pytest.param(24, marks=pytest.mark.exhaustive)])
def test_the_same_moves_on_another_deal_look_the_same(name, hands):
    """Replaying from the deal also catches a rule that copies a hidden card into public memory."""
    phases, changed = set(), 0
    options = {"wall_knock": True, "wall_size": 10, **FULL_PACK} if name == "gin" else {}
    for start, actions, game, seen, rng in moments(name, hands, **options):
        for seat, cards in enumerate(seen):
            twin = permuted(start, set(game.setup.cards) - cards, rng)
            assert shown_to(seat, twin, actions) == shown_to(seat, start, actions)
            changed += hands_of(twin) != hands_of(start)
        phases.add(game.view().phase)
    assert hands < 24 or phases == {phase.name.lower() for phase in game.setup._spec.phases}
    assert changed > 5 * hands


def test_the_order_of_a_reshuffled_stock_is_hidden():
    checked = 0
    for _, _, game, _, rng in moments("rummy", 30, recycle="shuffle", stock_passes=3):
        for seat in range(0 if game.is_over else game.setup.players):
            if hidden := set(game.view().recycled) - set(game.hand(seat)):
                assert shown_to(seat, permuted(game, hidden, rng), []) == shown_to(seat, game, [])
                checked += 1
    assert checked > 20


@pytest.mark.parametrize("name", GAMES)
def test_the_comparison_notices_a_change_to_the_seat_s_own_cards(name):
    game = rummy_env.Game(name, seed=0)
    twin = rearranged(game, hands_of(game)[::-1], stock_of(game))
    ours, theirs = shown_to(game.to_move, game, []), shown_to(game.to_move, twin, [])
    assert all(
        ours[part] != theirs[part] for part in ("arrays", "text", "bytes", "events", "memory")
    )


@pytest.mark.parametrize("name", GAMES)
def test_a_view_is_a_snapshot(name):
    game = rummy_env.Game(name, seed=0)
    view = game.view()
    before = view_bytes(view), view.legal_actions()
    view.action_mask[:] = 0
    game.step(game.legal_actions()[0])
    assert (view_bytes(view), view.legal_actions()) == before
    records = view._views._records
    assert not np.shares_memory(records, game._states.records)
    assert records.base is None or records.base.nbytes == records.nbytes
