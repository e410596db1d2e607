"""These loops play games to be timed. Each includes dealing and choosing its moves."""

import itertools
import random
from collections.abc import Iterator
from typing import Any

import rummy_env
from agents.arena import evaluate

GAME = "gin"  # The other libraries have only this game.
RULES = "open_spiel"
BATCH_SIZE = 1024
_ARENA_HANDS = 50_000

Loop = Iterator[int]
"""A loop runs forever, and yields how many decisions or hands it has just finished."""


def batch(game: str, preset: str, observation: str) -> Loop:
    games = rummy_env.Batch(
        game, BATCH_SIZE, seed=0, threads=1, preset=preset, observation=observation
    )
    step = games.reset()
    while True:
        step = games.step(games.random_actions())
        yield len(step.observation)


def aec() -> Loop:
    env, rng = rummy_env.raw_env(GAME, preset=RULES, observation="planes"), random.Random(0)
    env.reset(seed=0)
    while True:
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(observation["action_mask"].nonzero()[0]))
                decisions += 1
        env.reset()
        yield decisions


def gymnasium() -> Loop:
    """Count only the learner's decisions, although each step also plays the random opponent's."""
    env, rng = rummy_env.RummyEnv(GAME, preset=RULES, observation="planes"), random.Random(0)
    _, info = env.reset(seed=0)
    while True:
        decisions, terminated, truncated = 0, False, False
        while not (terminated or truncated):
            action = rng.choice(info["action_mask"].nonzero()[0])
            _, _, terminated, truncated, info = env.step(action)
            decisions += 1
        _, info = env.reset()
        yield decisions


def arena() -> Loop:
    for seed in itertools.count():
        options: dict[str, Any] = {"hands": _ARENA_HANDS, "seed": seed, "preset": RULES}
        yield evaluate(GAME, ["greedy"] * 2, workers=1, **options)[0].n


def open_spiel() -> Loop:
    import pyspiel

    game, rng = pyspiel.load_game("gin_rummy"), random.Random(0)
    while True:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            # Its chance outcomes are equally likely, and this is the quickest way to draw one.
            state.apply_action(rng.choice(state.legal_actions()))
        yield decisions


def open_spiel_bots() -> Loop:
    import pyspiel

    game = pyspiel.load_game("gin_rummy")
    bots = [pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), seat) for seat in range(2)]
    for seed in itertools.count():
        pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        yield 1


def rlcard() -> Loop:
    from rlcard import make

    env, rng = make("gin-rummy", config={"seed": 0}), random.Random(0)
    while True:
        (state, _), decisions = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            decisions += 1
        yield decisions
