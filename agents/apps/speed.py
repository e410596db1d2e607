"""The loops that `rummy bench` times. Each includes dealing and choosing its moves."""

import functools
import importlib.util
import itertools
import random
import statistics
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import rummy_env
from agents.arena import evaluate
from rummy_env.lowlevel import spec_of

_GAME = "gin"  # The one game that the other libraries have.
_RULES = "open_spiel"
_BATCH_SIZE = 1024
_ARENA_HANDS = 50_000

Loop = Iterator[int]
"""Works for ever, and yields how many decisions or hands it has just made."""


def _batch(observation: str, game: str = _GAME, preset: str = _RULES) -> Loop:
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
        terms: dict[str, Any] = {"hands": _ARENA_HANDS, "seed": seed, "preset": _RULES}
        yield evaluate(_GAME, ["greedy"] * 2, workers=1, **terms)[0].n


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


class _Entry(NamedTuple):
    name: str
    unit: str
    start: Callable[[], Loop]
    module: str = "rummy_env"
    against: str = ""
    target: float | None = None


_TENSOR, _BOTS = "OpenSpiel with its tensor", "OpenSpiel's simple bots"
_ENTRIES = [
    _Entry(
        "Batch of 1,024, planes", "decisions", lambda: _batch("planes"), against=_TENSOR, target=100
    ),
    _Entry(
        "Batch of 1,024, features",
        "decisions",
        lambda: _batch("features"),
        against=_TENSOR,
        target=20,
    ),
    _Entry(
        "Batch of 1,024, cards", "decisions", lambda: _batch("cards"), against=_TENSOR, target=40
    ),
    _Entry("raw AEC loop, planes", "decisions", _aec, against=_TENSOR, target=1.5),
    _Entry("arena, greedy against greedy", "hands", _arena, against=_BOTS, target=800),
    _Entry(_TENSOR, "decisions", _open_spiel, "pyspiel"),
    _Entry(_BOTS, "hands", _open_spiel_bots, "pyspiel"),
    _Entry("RLCard", "decisions", _rlcard, "rlcard"),
]


def _other_games(games: Collection[str]) -> Iterator[_Entry]:
    """Each with its usual rules, and both where two games share a name."""
    for game in games:
        presets = rummy_env.Setup(game).presets
        engines = {
            spec_of(rummy_env.Setup(game, preset=preset)): preset for preset in presets[::-1]
        }
        for preset in sorted(engines.values(), key=presets.index) if game != _GAME else []:
            name = f"{game} ({preset}): Batch of 1,024, planes"
            start = functools.partial(_batch, "planes", game, preset)
            yield _Entry(name, "decisions", start, against=_TENSOR, target=20)


class Timing(NamedTuple):
    name: str
    unit: str
    per_second: float
    against: str
    ratio: float | None
    target: float | None


def missing_rivals() -> list[str]:
    return sorted(
        {entry.module for entry in _ENTRIES if not importlib.util.find_spec(entry.module)}
    )


def _rate(loop: Loop, seconds: float) -> float:
    next(loop)  # Start-up and compiling are not timed.
    done, started = 0, time.perf_counter()
    while True:
        done += next(loop)
        if (elapsed := time.perf_counter() - started) >= seconds:
            return done / elapsed


def measure(seconds: float, rounds: int, games: Collection[str]) -> list[Timing]:
    """Time the loops in turn, round after round, so that a busy spell slows all of them alike."""
    entries = [entry for entry in _ENTRIES if entry.module not in missing_rivals()]
    entries += _other_games(games)
    loops = {entry.name: entry.start() for entry in entries}
    rates: dict[str, list[float]] = {name: [] for name in loops}
    for _ in range(rounds):
        for name, loop in loops.items():
            rates[name].append(_rate(loop, seconds))
    medians = {name: statistics.median(values) for name, values in rates.items()}
    return [
        Timing(
            entry.name,
            entry.unit,
            medians[entry.name],
            entry.against,
            medians[entry.name] / medians[entry.against] if entry.against in medians else None,
            entry.target,
        )
        for entry in entries
    ]
