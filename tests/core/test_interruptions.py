"""A step is whole or it did not happen, whatever interrupts it."""

import copy
import itertools
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import agents
import rummy_env
from rummy_env import Batch, Game, IllegalMove, RummyEnv, RummyVectorEnv

OURS = tuple(str(Path(package.__file__).parent) for package in (rummy_env, agents))
SHORT = {"max_turns": 2}
"""So that most steps are near an ending."""


def is_interrupted(call, point, by_opcode):
    """Raise KeyboardInterrupt at that point of our code, if the call gets so far."""
    points = itertools.count()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(OURS):
            return None
        frame.f_trace_opcodes = by_opcode
        if next(points) == point:
            raise KeyboardInterrupt
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(earlier)
    return False


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if key != "t"}
    if isinstance(value, tuple | list) or getattr(value, "dtype", None) == np.dtype(object):
        return [plain(item) for item in value]
    return value.tobytes() if isinstance(value, np.ndarray) else value


def last_legal(masks):
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)


def check_every_point(door, call, future, by_opcode=False):
    """`future(door)` plays on and gives all that it saw. It must be one of the two true ones."""
    done = copy.deepcopy(door)
    call(done)
    before, after, outcomes = plain(future(copy.deepcopy(door))), plain(future(done)), set()
    assert before != after
    for point in itertools.count():
        trial = copy.deepcopy(door)
        if not is_interrupted(lambda: call(trial), point, by_opcode):  # noqa: B023
            break
        seen = plain(future(trial))
        assert seen in (before, after), f"at point {point}"
        outcomes.add(seen == after)
    assert outcomes == {False, True}


def step_game(game):
    return game.step(game.legal_actions()[-1])


def future_of_game(game):
    seen = [game.moves, game.legal_actions(), game.view(0).observation, game.view(1).observation]
    return [*seen, game.is_over or (step_game(game), game.moves, str(game))]


def test_a_game():
    game = Game("gin", seed=0, episode="match", **SHORT)
    while not game.view().hands_played:
        check_every_point(game, step_game, future_of_game)
        step_game(game)


def test_a_text_move_of_several_actions():
    game = Game.from_position("rummy", hands=["7h 8h 9h Th 2c", "Ks Qs"])
    game.play("draw stock")
    check_every_point(game, lambda game: game.play("meld 7h 8h 9h Th"), future_of_game)
    check_every_point(game, step_game, future_of_game, by_opcode=True)


def step_batch(batch):
    return batch.step(last_legal(batch.views().action_mask))


def future_of_batch(batch):
    seen = [batch.views().action_mask, batch.random_actions(), str(batch.game(len(batch) - 1))]
    return [*seen, step_batch(batch), step_batch(batch)]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch(threads):
    batch = Batch("gin", 16 * threads, seed=0, threads=threads, observation="planes", **SHORT)
    batch.reset()
    for _ in range(3):
        step_batch(batch)
    marks = np.arange(len(batch)) % 2 == 1
    for call in [step_batch, lambda b: b.reset(), lambda b: b.reset(seed=1, where=marks)]:
        check_every_point(
            batch, call, future_of_batch, by_opcode=threads > 1 and call is step_batch
        )


def step_aec(env):
    seen, _, terminated, truncated, _ = env.last()
    env.step(None if terminated or truncated else last_legal(seen["action_mask"]))


def future_of_aec(env):
    seen = [env.agents, env.rewards, env.infos, env.game.moves]
    for _ in range(3):
        step_aec(env) if env.agents else env.reset()
        seen.append(env.agents and (env.agent_selection, env.last()))
    env.reset()
    return [*seen, env.last()]


def test_the_aec_env():
    env = rummy_env.raw_env("rummy", illegal="forfeit", episode="match", max_hands=2, **SHORT)
    env.reset(seed=0)
    check_every_point(env, lambda env: env.step(-1), future_of_aec)
    check_every_point(env, lambda env: env.reset(seed=5), future_of_aec)
    while env.agents:
        check_every_point(env, step_aec, future_of_aec)
        step_aec(env)


def step_env(env):
    masks = env.action_masks()
    return env.step(last_legal(masks)) if masks.any() or masks.ndim > 1 else env.reset()


def future_of_env(env):
    return [env.action_masks(), *(step_env(env) for _ in range(3))]


@pytest.mark.parametrize(
    "make",
    [
        lambda: RummyEnv("rummy", **SHORT),
        *(
            pytest.param(make, marks=pytest.mark.exhaustive)
            for make in (
                lambda: RummyVectorEnv("rummy", 3, **SHORT),
                lambda: RummyVectorEnv("rummy", 3, autoreset_mode="SameStep", **SHORT),
                lambda: agents.RummyVecEnv("rummy", 3, seed=0, **SHORT),
            )
        ),
    ],
    ids=["gymnasium", "next step", "same step", "sb3"],
)
def test_the_one_seat_envs(make):
    env = make()
    env.reset() if hasattr(env, "step_wait") else env.reset(seed=0)
    step_env(env)
    check_every_point(env, step_env, future_of_env)
    check_every_point(env, lambda env: env.reset(), future_of_env)


class FailsOnce(agents.Agent):
    def __init__(self):
        self.is_armed = False

    def choose(self, view):
        if self.is_armed and view.phase != "draw":
            self.is_armed = False
            raise RuntimeError("the model is busy")
        return view.legal_actions()[0]


@pytest.mark.parametrize("kind", [RummyEnv, RummyVectorEnv, agents.RummyVecEnv])
def test_an_opponent_that_raises_is_asked_again(kind):
    opponent = FailsOnce()
    env, twin = (kind("rummy", opponent=agent) for agent in (opponent, FailsOnce()))
    for each in (env, twin):
        (each.seed(0), each.reset()) if kind is agents.RummyVecEnv else each.reset(seed=0)
        step_env(each)
    opponent.is_armed, discard = True, np.argmax(env.action_masks(), axis=-1)
    with pytest.raises(RuntimeError, match="busy"):
        env.step(discard)
    assert plain(env.step(discard)) == plain(twin.step(discard))


def holds_true_games(batch):
    games = [batch.game(index) for index in range(len(batch))]
    masks = np.array([game.view().action_mask for game in games])
    sizes = {len(game.hand(0)) + len(game.hand(1)) for game in games}
    return (masks == batch.views().action_mask).all() and sizes <= {20, 21}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer signal")
def test_real_signals_in_a_threaded_batch():
    batch, rng = Batch("gin", 256, seed=0, threads=2), np.random.default_rng(0)
    batch.reset()
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in rng.uniform(1e-5, 1e-3, 300):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(10_000):
                    batch.step(batch.random_actions())
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
    assert holds_true_games(batch)


def test_threads_take_turns_at_a_batch():
    batch, steps = Batch("gin", 256, seed=0), []
    batch.reset()

    def play():
        for _ in range(200):
            try:
                steps.append(batch.step(batch.random_actions()) is not None)
            except IllegalMove:  # The other thread moved in between.
                steps.append(False)

    threads = [threading.Thread(target=play) for _ in range(2)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert len(steps) == 400 and sum(steps) >= 200 and holds_true_games(batch)


def test_a_shallow_copy_of_a_batch_has_games_of_its_own():
    batch = Batch("gin", 4, seed=0)
    batch.reset()
    twin = copy.copy(batch)
    assert plain(future_of_batch(batch)) == plain(future_of_batch(twin))
