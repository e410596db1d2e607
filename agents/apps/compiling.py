"""Filling the cache of compiled code ahead of time, as for an image or a cluster."""

import importlib.util
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from agents.analysis.exact.limits import SMALL_PRESET
from agents.analysis.exact.response import best_response, exploitability
from agents.apps.pages.warming import show_a_hand
from agents.arena import enter, tournament
from agents.players.loading import load, strongest_agent, usual_agent
from agents.players.search.worlds import plausible_worlds, world_weights
from rummy_env import Batch, Follower, Game, Setup
from rummy_env.errors import InvalidInput, whole_number
from rummy_env.jit import keeps_compiled_code
from rummy_env.lowlevel import compile_views, first_views
from rummy_env.threads import cores


def compile_games(games: Sequence[str], workers: int | None = None) -> Iterator[str]:
    """Gives each game's name when it is done."""
    names = list(dict.fromkeys(Setup(game).game for game in games))
    count = cores() if workers is None else whole_number("workers", workers, 1, 1024)
    if not keeps_compiled_code():
        raise InvalidInput(
            "nothing compiled would be kept; set NUMBA_CACHE_DIR to a folder that can be written, "
            "unset NUMBA_DISABLE_JIT, and use a numba that gives no warning"
        )
    # Ctrl-C ends a worker at once, even in the middle of a compile.
    mortal = (signal.SIGINT, signal.SIG_DFL)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(count, len(names)), context, signal.signal, mortal) as pool:
        yield from pool.map(compile_game, names)


def compile_game(game: str) -> str:
    """By using each part once, under each of its presets."""
    for preset in Setup(game).presets:
        setup = Setup(game, preset=preset)
        views = first_views(setup)
        compile_views(views)
        for observation in ("features", "cards"):
            Batch(game, 1, preset=preset, observation=observation).reset()
        tournament(game, ["greedy", "random"], hands=1, workers=1, preset=preset)
        for name in ("search:worlds=2", usual_agent(setup)):
            load(name, setup, other_rules=True).act(views)
        enter(setup, [strongest_agent(setup)], other_rules=True)[0].warm_up(setup)
        show_a_hand(setup)
        _use_histories_and_worlds(setup)
    _answer_exactly(game)
    if importlib.util.find_spec("sb3_contrib"):
        from agents.training.ppo.learner import compile_learner

        compile_learner(Setup(game))
    return game


def _answer_exactly(game: str) -> None:
    if SMALL_PRESET in Setup(game).presets:
        terms: dict[str, Any] = {"preset": SMALL_PRESET, "max_turns": 1}
        exploitability(best_response("greedy", game, **terms), game, **terms)


def _use_histories_and_worlds(setup: Setup) -> None:
    batch = Batch(setup.game, 1, history=1, **setup.options)
    batch.reset()
    batch.step(batch.random_actions())
    views, player = batch.views(), load("greedy", setup)
    worlds = plausible_worlds(views, 1)
    world_weights(views, worlds)
    worlds.play_out(player)
    game = Game(setup.game, history=1, **setup.options)
    while not game.is_over:
        game.step(player.choose(game.view()))
    Follower(setup.game, **setup.options).see("\n".join(map(str, game.events(0))))
    assert game.view().history.any()
