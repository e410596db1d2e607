"""A training run: updates, evaluations and checkpoints, until the budget is spent."""

import contextlib
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from tqdm import tqdm

from agents._arena import Entrant, duel, enter
from agents._files import reading
from agents._ppo import checkpoint, run_folder
from agents._ppo.agent import PPOAgent
from agents._ppo.checkpoint import Checkpoint
from agents._ppo.config import Config, overlay, read_settings
from agents._ppo.learner import Learner
from agents._report import heading
from agents.scripted._agent import baseline_names, load_baselines
from rummy_env._engine.jit import Array

SAVE_SECONDS = 30
HANDS_A_MATCH = 8

# Far from the seeds that people type, so that no checkpoint is picked on a reported result's deals.
_EVALUATION_SEED = 2**64


def train(
    game: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    config: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Path:
    """Train a PPO agent, and return its run folder, which `load` takes.

    Ctrl-C or SIGTERM saves the run and then raises KeyboardInterrupt.

    Args:
        game: One of `rummy_env.GAMES`; gin by default.
        out: The run folder; by default a new one in runs/.
        resume: Go on with the run in `out`, or with the latest in runs/.
        config: A TOML file of settings, which the arguments override.
        **settings: Any setting of docs/training.md, with rules as `rules={"name": value}`.
    """
    if game is not None:
        settings["game"] = game
    if config is not None:
        settings = overlay(read_settings(Path(config)), settings)
    named = None if out is None else Path(out)
    if resume:
        folder = run_folder.folder_to_resume(named)
        checked = run_folder.config_to_resume(folder, settings)
    else:
        checked = Config.of(settings)
        folder = run_folder.fresh_folder(named, checked.game)
    run = _Run(checked, folder)
    with run_folder.occupied(folder, checked):
        run.finish()
    return folder


class _Run:
    def __init__(self, config: Config, folder: Path) -> None:
        """Loads all that could be wrong, and writes nothing."""
        self._config, self._folder, self._setup = config, folder, config.setup
        (self._opponent,) = enter(self._setup, [config.opponent])
        self._rivals = enter(self._setup, baseline_names(config.game))
        if config.opponent not in baseline_names(config.game):
            self._rivals.append(self._opponent)
        load_baselines(config.game)  # Compiling is no part of the budget.
        self._logger = Logger(None, [])
        self._evaluations: list[dict[str, Any]] = []
        self._best_points, self._seconds = -math.inf, 0.0
        last, best = folder / "last.safetensors", folder / "best.safetensors"
        if not last.exists():
            self._learner = Learner(config, self._opponent.agent, self._logger, steps_done=0)
        else:
            saved = checkpoint.load(last)
            with reading("checkpoint", last):
                self._seconds, self._evaluations = (
                    saved.progress["seconds"],
                    saved.progress["evaluations"],
                )
                self._learner = Learner(
                    config, self._opponent.agent, self._logger, saved.progress["steps"]
                )
                self._learner.restore(saved.arrays)
        if best.exists():
            self._best_points = checkpoint.load(best).progress.get("mean_points", -math.inf)

    def _share_done(self) -> float:
        if self._config.minutes is not None:
            return min(self._seconds / (60 * self._config.minutes), 1.0)
        assert self._config.steps is not None
        return min(self._learner.steps / self._config.steps, 1.0)

    def finish(self) -> None:
        if self._share_done() == 1:
            print(
                f"{self._folder} has spent its budget; give more steps or minutes", file=sys.stderr
            )
            return
        print(f"Training at {heading(self._setup)} in {self._folder}", file=sys.stderr)
        self._logger.output_formats.append(
            TensorBoardOutputFormat(str(self._folder / "tensorboard"))
        )
        bar = tqdm(
            total=1,
            initial=self._share_done(),
            bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining} {desc}",
            mininterval=0.5 if sys.stderr.isatty() else 15,
            miniters=0,
        )
        with contextlib.closing(self._logger), bar, _stop_requests() as stop:
            self._update_until(stop, bar)
            self._save()
        if self._share_done() < 1:
            raise KeyboardInterrupt(f"saved; go on with --resume --out {self._folder}")

    def _update_until(self, stop: threading.Event, bar: Any) -> None:
        started, saved_at = time.monotonic() - self._seconds, -math.inf
        while (before := self._share_done()) < 1 and not stop.is_set():
            self._learner.update(before)
            self._seconds = time.monotonic() - started
            after, parts = self._share_done(), self._config.evaluations
            bar.set_description_str(f"{self._learner.steps:,} steps", refresh=False)
            bar.update(after - bar.n)
            if int(after * parts) > int(before * parts):
                bar.write(self._evaluate(), file=sys.stderr)
            if time.monotonic() - saved_at > SAVE_SECONDS:
                self._save()
                saved_at = time.monotonic()

    def _checkpoint(self, arrays: dict[str, Array], **progress: Any) -> Checkpoint:
        progress = {"steps": self._learner.steps, "seconds": self._seconds, **progress}
        return Checkpoint(self._setup, self._config.architecture, arrays, progress)

    def _save(self) -> None:
        last = self._checkpoint(self._learner.state(), evaluations=self._evaluations)
        checkpoint.save(self._folder / "last", last)
        run_folder.write_progress(self._folder, self._evaluations, self._setup.episode)

    def _evaluate(self) -> str:
        """Play the rivals, and keep the weights if they do best yet against the run's opponent."""
        setup, weights = self._setup, self._learner.weights()
        entrant = Entrant("ppo", PPOAgent("ppo", self._checkpoint(weights)))
        episodes = max(
            1, self._config.eval_hands // (HANDS_A_MATCH if setup.episode == "match" else 1)
        )
        against = {}
        for rival in self._rivals:
            result = duel(setup, entrant, rival, episodes, _EVALUATION_SEED)
            keys = ("n", "win_rate", "win_rate_ci", "mean_points", "mean_points_ci")
            against[rival.name] = {key: getattr(result, key) for key in keys}
            self._logger.record(f"points/{rival.name}", result.mean_points)
            self._logger.record(f"win_rate/{rival.name}", result.win_rate)
        steps = self._learner.steps
        self._logger.dump(steps)
        self._evaluations.append({"steps": steps, "seconds": self._seconds, "against": against})
        points = against[self._opponent.name]["mean_points"]
        if is_best := points >= self._best_points:
            self._best_points = points
            checkpoint.save(self._folder / "best", self._checkpoint(weights, mean_points=points))
        scores = ", ".join(
            f"{name} {result['mean_points']:+.1f}" for name, result in against.items()
        )
        return f"{steps:>11,} steps, points a {setup.episode}: {scores}{' (best)' * is_best}"


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Let the first Ctrl-C or SIGTERM wait for the update in progress; a second stops at once."""
    stop = threading.Event()

    def request(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    is_main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    earlier = {number: signal.signal(number, request) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
