"""`rummy bench` times these loops. Each includes dealing and choosing its moves."""

import functools
import importlib.util
import itertools
import random
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

import rummy_env
from agents.arena import evaluate
from rummy_env.lowlevel import GameSpec, spec_of

_GAME = "gin"  # The other libraries have only this game.
_RULES = "open_spiel"
_BATCH_SIZE = 1024
_ARENA_HANDS = 50_000
_TENSOR, _BOTS = "OpenSpiel with its tensor", "OpenSpiel's simple bots"

Loop = Iterator[int]
"""A loop runs forever, and yields how many decisions or hands it has just finished."""


def _batch(observation: str, game: str, preset: str) -> Loop:
    batch = rummy_env.Batch(
        game, _BATCH_SIZE, seed=0, threads=1, preset=preset, observation=observation
    )
    step = batch.reset()
    while True:
        step = batch.step(batch.random_actions())
        yield len(step.observation)


def _aec() -> Loop:
    env, rng = rummy_env.raw_env(_GAME, preset=_RULES, observation="planes"), random.Random(0)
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


def _arena() -> Loop:
    for seed in itertools.count():
        options: dict[str, Any] = {"hands": _ARENA_HANDS, "seed": seed, "preset": _RULES}
        yield evaluate(_GAME, ["greedy"] * 2, workers=1, **options)[0].n


def _open_spiel() -> Loop:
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


def _open_spiel_bots() -> Loop:
    import pyspiel

    game = pyspiel.load_game("gin_rummy")
    bots = [pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), seat) for seat in range(2)]
    for seed in itertools.count():
        pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        yield 1


def _rlcard() -> Loop:
    import rlcard

    env, rng = rlcard.make("gin-rummy", config={"seed": 0}), random.Random(0)
    while True:
        (state, _), decisions = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            decisions += 1
        yield decisions


class _Benchmark(NamedTuple):
    name: str
    unit: str
    start: Callable[[], Loop]
    module: str = "rummy_env"
    against: str = ""
    target: float | None = None


def _batch_benchmark(
    observation: str, target: float, game: str = _GAME, preset: str = _RULES
) -> _Benchmark:
    prefix = "" if game == _GAME else f"{game} ({preset}): "
    name = f"{prefix}Batch of {_BATCH_SIZE:,}, {observation}"
    start = functools.partial(_batch, observation, game, preset)
    return _Benchmark(name, "decisions", start, against=_TENSOR, target=target)


_BENCHMARKS = [
    _batch_benchmark("planes", target=100),
    _batch_benchmark("features", target=20),
    _batch_benchmark("cards", target=40),
    _Benchmark("raw AEC loop, planes", "decisions", _aec, against=_TENSOR, target=1.5),
    _Benchmark("arena, greedy against greedy", "hands", _arena, against=_BOTS, target=800),
    _Benchmark(_TENSOR, "decisions", _open_spiel, "pyspiel"),
    _Benchmark(_BOTS, "hands", _open_spiel_bots, "pyspiel"),
    _Benchmark("RLCard", "decisions", _rlcard, "rlcard"),
]


def _other_games(games: Collection[str]) -> Iterator[_Benchmark]:
    """Yield each game with its default rules, and both games where two share a name."""
    for game in games:
        first_presets: dict[GameSpec, str] = {}
        for preset in rummy_env.Setup(game).presets:
            first_presets.setdefault(spec_of(rummy_env.Setup(game, preset=preset)), preset)
        if game != _GAME:
            yield from (_batch_benchmark("planes", 20, game, p) for p in first_presets.values())


class Timing(NamedTuple):
    name: str
    unit: str
    per_second: float
    against: str
    ratio: float | None
    target: float | None


def missing_libraries() -> list[str]:
    modules = sorted({benchmark.module for benchmark in _BENCHMARKS})
    return [module for module in modules if not importlib.util.find_spec(module)]


def _rate(loop: Loop, seconds: float) -> float:
    next(loop)  # Start-up and compiling are not timed.
    done, started = 0, time.perf_counter()
    while True:
        done += next(loop)
        if (elapsed := time.perf_counter() - started) >= seconds:
            return done / elapsed


def measure(seconds: float, rounds: int, games: Collection[str]) -> list[Timing]:
    """Time the loops in turn, round after round, so that a busy machine slows all of them alike."""
    benchmarks = [each for each in _BENCHMARKS if each.module not in missing_libraries()]
    benchmarks += _other_games(games)
    loops = [benchmark.start() for benchmark in benchmarks]
    rates = np.median([[_rate(loop, seconds) for loop in loops] for _ in range(rounds)], axis=0)
    medians = {each.name: float(rate) for each, rate in zip(benchmarks, rates, strict=True)}
    timings = []
    for name, unit, _, _, against, target in benchmarks:
        ratio = medians[name] / medians[against] if against in medians else None
        timings.append(Timing(name, unit, medians[name], against, ratio, target))
    return timings
