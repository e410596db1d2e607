"""This module lists what `rummy bench` times, and times each in turn."""

import functools
import importlib.util
import statistics
import time
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import rummy_env
from agents.apps.speed import playing
from agents.apps.speed.playing import BATCH_SIZE, GAME, RULES, Loop
from rummy_env.lowlevel import ANY_RULES, ANY_TABLE, GameSpec, spec_of

_TENSOR, _BOTS = "OpenSpiel with its tensor", "OpenSpiel's simple bots"
_STOCK_PPO = "stock MaskablePPO on OpenSpiel"
_EXTRAS = {"bench": ("pyspiel", "rlcard"), "train": ("torch", "sb3_contrib", "tensorboard")}
_TRAINING_ROUNDS = 3
"""Training is timed less often and for longer, since one update can take seconds."""

Timer = Callable[[float], float]
"""A timer works for about the given seconds, and returns how much it finished per second."""


class Timing(NamedTuple):
    name: str
    unit: str
    per_second: float
    against: str
    ratio: float | None


class _Benchmark(NamedTuple):
    name: str
    unit: str
    timer: Timer
    against: str = ""
    modules: tuple[str, ...] = ()
    length: float = 1.0
    """One timing takes this multiple of the seconds that the user gave."""
    max_rounds: int | None = None


def _timer(loop: Loop) -> Timer:
    def rate(seconds: float) -> float:
        next(loop)  # Start-up and compiling are not timed.
        done, started = 0, time.perf_counter()
        while True:
            done += next(loop)
            if (elapsed := time.perf_counter() - started) >= seconds:
                return done / elapsed

    return rate


def _batches(game: str, preset: str, *observations: str) -> Iterator[_Benchmark]:
    prefix = "" if game == GAME else f"{game} ({preset}): "
    for observation in observations:
        name = f"{prefix}Batch of {BATCH_SIZE:,}, {observation}"
        timer = _timer(playing.batch(game, preset, observation))
        yield _Benchmark(name, "decisions", timer, _TENSOR, length=0.5)


def _playing() -> Iterator[_Benchmark]:
    yield from _batches(GAME, RULES, "planes", "features", "cards", ANY_TABLE, ANY_RULES)
    yield _Benchmark("raw AEC loop, planes", "decisions", _timer(playing.aec()), _TENSOR)
    yield _Benchmark("Gymnasium env, planes", "decisions", _timer(playing.gymnasium()), _TENSOR)
    yield _Benchmark(_TENSOR, "decisions", _timer(playing.open_spiel()), modules=("pyspiel",))
    yield _Benchmark("RLCard", "decisions", _timer(playing.rlcard()), modules=("rlcard",))
    yield _Benchmark("arena, greedy against greedy", "hands", _timer(playing.arena()), _BOTS)
    yield _Benchmark(_BOTS, "hands", _timer(playing.open_spiel_bots()), modules=("pyspiel",))


def _other_games(games: Collection[str]) -> Iterator[_Benchmark]:
    """Yield each game with its default rules, and both games where two share a name."""
    for game in games:
        first_presets: dict[GameSpec, str] = {}
        for preset in rummy_env.Setup(game).presets:
            first_presets.setdefault(spec_of(rummy_env.Setup(game, preset=preset)), preset)
        if game != GAME:
            for preset in first_presets.values():
                yield from _batches(game, preset, "planes", ANY_TABLE, ANY_RULES)


def _training() -> Iterator[_Benchmark]:
    from agents.apps.speed import training  # It imports torch.

    benchmark = functools.partial(_Benchmark, length=4, max_rounds=_TRAINING_ROUNDS)
    yield benchmark("training by self-play", "steps", training.self_play_rate, _STOCK_PPO)
    yield benchmark(_STOCK_PPO, "steps", training.stock_ppo_rate, modules=("pyspiel",))


def missing_libraries() -> dict[str, list[str]]:
    """Return the modules that are not installed, under the name of the extra that adds them."""
    return {
        extra: missing
        for extra, modules in _EXTRAS.items()
        if (missing := [module for module in modules if not importlib.util.find_spec(module)])
    }


def measure(seconds: float, rounds: int, games: Collection[str]) -> list[Timing]:
    """Time the loops in turn, round after round, so that a busy machine slows all of them alike."""
    benchmarks = [*_playing(), *_other_games(games)]
    if "train" not in missing_libraries():
        benchmarks += _training()
    benchmarks = [each for each in benchmarks if all(map(importlib.util.find_spec, each.modules))]
    rates: dict[str, list[float]] = {each.name: [] for each in benchmarks}
    for _ in range(rounds):
        for each in benchmarks:
            if len(rates[each.name]) < (each.max_rounds or rounds):
                rates[each.name].append(each.timer(each.length * seconds))
    medians = {name: statistics.median(each) for name, each in rates.items()}
    timings = []
    for name, unit, _, against, *_ in benchmarks:
        ratio = medians[name] / medians[against] if against in medians else None
        timings.append(Timing(name, unit, medians[name], against, ratio))
    return timings
