"""These functions fill the cache of compiled code ahead of time, as for an image or a cluster."""

import importlib.util
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from agents.analysis.exact.limits import SMALL_PRESET
from agents.analysis.exact.response import best_response, exploitability
from agents.analysis.exact.solver import solve
from agents.arena import enter, tournament
from agents.arena.run.judging import load_judge
from agents.parallel import Parallelism
from agents.players.loading import load, strongest_agent, usual_agent
from agents.players.search.worlds import plausible_worlds, world_weights
from rummy_env import Batch, Follower, Game, InvalidInput, RummyEnv, Setup
from rummy_env.display.guide import guide_for
from rummy_env.display.picture.table import draw_table
from rummy_env.display.scorer import scorer_for
from rummy_env.jit import keeps_compiled_code
from rummy_env.lowlevel import compile_views, first_views


def compile_games(games: Sequence[str], workers: int | None = None) -> Iterator[str]:
    """Compile the games in worker processes, and yield each game's name when it is done."""
    names = list(dict.fromkeys(Setup(game).game for game in games))
    count = Parallelism(workers).workers
    if not keeps_compiled_code():
        raise InvalidInput(
            "the compiled code would not be cached; set NUMBA_CACHE_DIR to a writable folder, "
            "unset NUMBA_DISABLE_JIT, and use a numba that gives no warning"
        )
    # Ctrl-C ends a worker at once, even in the middle of a compile.
    default_sigint = (signal.SIGINT, signal.SIG_DFL)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(
        min(count, len(names)), context, signal.signal, default_sigint
    ) as pool:
        yield from pool.map(compile_game, names)


def compile_game(game: str) -> str:
    """Compile a game by using each of its parts once, under each of its presets."""
    for preset in Setup(game).presets:
        setup = Setup(game, preset=preset)
        views = first_views(setup)
        compile_views(views)
        for observation in ("features", "cards"):
            Batch(game, 1, preset=preset, observation=observation).reset()
        env = RummyEnv(game, preset=preset)
        env.reset()
        env.step(env.action_space.sample())
        tournament(game, ["greedy", "random"], hands=1, workers=1, preset=preset)
        for name in ("search:worlds=2", usual_agent(setup)):
            load(name, setup, other_rules=True).act(views)
        enter(setup, [strongest_agent(setup)], other_rules=True)[0].warm_up(setup)
        load_judge(setup, True, enter(setup, [usual_agent(setup)]), other_rules=False)
        compile_display(setup)
        _compile_histories_and_worlds(setup)
    if SMALL_PRESET in Setup(game).presets:
        options: dict[str, Any] = {"preset": SMALL_PRESET, "max_turns": 1}
        exploitability(best_response("greedy", game, **options), game, **options)
        solve(game, **options)
    if importlib.util.find_spec("sb3_contrib"):
        from agents.training.ppo.learner import compile_learner

        compile_learner(Setup(game))
    return game


def _compile_histories_and_worlds(setup: Setup) -> None:
    batch = Batch(setup.game, 1, history=1, **setup.options)
    batch.reset()
    batch.step(batch.random_actions())
    views, player = batch.views(), load("greedy", setup)
    worlds = plausible_worlds(views, 1)
    world_weights(views, plausible_worlds(views, 1, rivals="expert"))
    worlds.hands()
    worlds.play_out(player)
    game = Game(setup.game, history=1, **setup.options)
    while not game.is_over:
        game.step(player.choose(game.view()))
    Follower(setup.game, **setup.options).see("\n".join(map(str, game.events(0))))
    assert game.view().history.any()


def compile_display(setup: Setup) -> None:
    """Compile a game's pictures, prompts and meld errors by showing one hand."""
    options: dict[str, Any] = setup.options | {"episode": "hand"}
    game = Game(setup.game, seed=0, **options)
    player = load("greedy", game.setup, seed=0)
    draw_table(game.view())
    while not game.is_over:
        guide = guide_for(view := game.view())
        guide.prompt()
        for meld in scorer_for(view).hand().melds[:1]:
            guide.why_not(meld)
        game.step(player.choose(view))
    draw_table(game.view())
