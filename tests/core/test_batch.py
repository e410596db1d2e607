"""Batch."""

import copy
import pickle

import numpy as np
import pytest

from rummy_env import Batch, IllegalMove, InvalidInput
from rummy_env.lowlevel import illegal_actions
from tests.support.games import (
    GAMES,
    endless_match,
)
from tests.support.hidden import state_bytes, stock_of
from tests.support.players import Keen

pytestmark = [
    pytest.mark.parametrize("name", GAMES),
    pytest.mark.exhaustive_beyond("gin", "canasta"),
]
SIZE = 6


def started(name, **options):
    batch = Batch(name, SIZE, seed=0, **options)
    return batch, batch.reset()


def states(batch):
    return [state_bytes(batch.game(row)) for row in range(len(batch))]


def random_steps(batch, count):
    return [[part.tobytes() for part in batch.step(batch.random_actions())] for _ in range(count)]


def test_each_row_plays_as_a_game_and_is_dealt_again(name):
    batch, step = started(name)
    endings = 0
    while endings <= SIZE:
        games, actions = [batch.game(row) for row in range(SIZE)], Keen().act(batch.views())
        step = batch.step(actions)
        for row, game in enumerate(games):
            assert step.reward[row].tolist() == pytest.approx(game.step(actions[row]))
            assert (step.terminated[row], step.truncated[row]) == (game.is_over, False)
            assert batch.setup.end_reasons[step.end_reason[row]] == game.end_reason
            view = batch.game(row).view() if game.is_over else game.view()
            if game.is_over:
                assert (view.turn, view.hands_played, view.is_over) == (0, 0, False)
                endings += 1
            assert np.array_equal(step.observation[row], view.observation)
            assert np.array_equal(step.action_mask[row], view.action_mask)
            assert step.seat[row] == view.seat
    assert (step.observation.dtype, step.action_mask.dtype) == (np.float32, np.int8)


def test_without_autoreset_a_finished_game_waits(name):
    batch, step = started(name, autoreset=False)
    while not step.terminated.any():
        step = batch.step(Keen().act(batch.views()))
    ended, before = step.terminated, states(batch)
    step = batch.step(np.where(ended, -1, batch.random_actions()))
    assert [a == b for a, b in zip(before, states(batch), strict=True)] == ended.tolist()
    assert step.terminated[ended].all()
    assert not any(part[ended].any() for part in (step.action_mask, step.reward, step.end_reason))
    before = states(batch)
    step = batch.reset(where=ended)
    assert [a != b for a, b in zip(before, states(batch), strict=True)] == ended.tolist()
    assert step.action_mask[ended].any(axis=1).all() and not step.terminated[ended].any()


@pytest.mark.parametrize("action", [-1, 5, 10**9])
def test_one_illegal_action_moves_no_game(name, action):
    batch, _ = started(name)
    before = states(batch)
    with pytest.raises(IllegalMove, match="game 5: "):
        batch.step([*batch.random_actions()[:-1], action])
    assert states(batch) == before


@pytest.mark.parametrize(
    "actions", [[1] * 5, [1.0] * 6, [True] * 6, [[1]] * 6, [1, [1]], None, "111111"]
)
def test_actions_must_be_one_whole_number_a_game(name, actions):
    with pytest.raises(IllegalMove, match="expected 6 whole-number actions"):
        started(name)[0].step(actions)


def test_an_action_is_illegal_unless_its_view_lists_it(name):
    batch, _ = started(name)
    random_steps(batch, 3)
    views, count = batch.views(), len(batch.setup.actions)
    legal = [view.legal_actions() for view in views]
    for action in (-(2**63), *range(-count, 2 * count), 2**63 - 1):
        found = illegal_actions(views, np.full(SIZE, action))
        assert found.tolist() == [action not in own for own in legal]


def test_a_step_needs_a_reset_first(name):
    with pytest.raises(InvalidInput, match="call reset"):
        Batch(name, 1).step([0])


def test_returned_arrays_belong_to_the_caller(name):
    batch, first = started(name)
    twin = copy.deepcopy(batch)
    for part in first:
        part[:] = 0
    assert random_steps(batch, 3) == random_steps(twin, 3)
    assert not any(part.any() for part in first)


def test_a_seed_decides_everything_and_no_two_deals_are_alike(name):
    batch, _ = started(name, max_turns=5)
    assert len({tuple(stock_of(batch.game(row))) for row in range(SIZE)}) == SIZE
    first = random_steps(batch, 40)
    batch.reset(seed=0)
    assert random_steps(batch, 40) == first
    batch.reset(seed=1)
    assert random_steps(batch, 40) != first


def test_a_pickled_batch_plays_on_as_the_original(name):
    batch, _ = started(name, max_turns=5)
    random_steps(batch, 3)
    assert random_steps(pickle.loads(pickle.dumps(batch)), 40) == random_steps(batch, 40)


def test_random_actions_cover_the_mask(name):
    batch, step = started(name)
    for _ in range(3):
        step = batch.step(step.action_mask.argmax(axis=1))
    chosen = np.zeros_like(step.action_mask)
    for _ in range(1000):
        chosen[np.arange(SIZE), batch.random_actions()] = 1
    assert np.array_equal(chosen, step.action_mask)


def test_the_hand_cap_truncates(name):
    batch, step = started(name, max_turns=1, max_hands=2, **endless_match(name))
    hands = np.zeros(SIZE, int)
    while hands.min() < 2:
        step = batch.step(step.action_mask.argmax(axis=1))
        hands += step.end_reason > 0
        assert (step.truncated == (step.end_reason > 0) & (hands % 2 == 0)).all()
        assert not step.terminated.any()


@pytest.mark.parametrize("autoreset", [True, False])
def test_threads_change_no_result(name, autoreset, monkeypatch):
    monkeypatch.setattr("rummy_env.engine.staging.MAX_CACHED_BYTES", 0)
    one, three = (
        Batch(name, 23, seed=0, threads=threads, autoreset=autoreset, max_turns=9)
        for threads in (1, 3)
    )
    one.reset(), three.reset()
    assert len(three._parts) == 3
    assert random_steps(one, 40) == random_steps(three, 40)
