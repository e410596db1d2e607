"""A training run: updates, evaluations and checkpoints, until the budget is spent."""

import contextlib
import dataclasses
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

from agents._arena import Entrant, Result, duel, enter
from agents._files import reading
from agents._loading import load
from agents._ppo import checkpoint, run_folder
from agents._ppo.agent import PPOAgent
from agents._ppo.checkpoint import Checkpoint, adapted
from agents._ppo.config import SELF, Config, overlay, read_settings
from agents._ppo.learner import Learner
from agents._ppo.pretrained import PretrainedAgent
from agents._reports.text import heading
from agents.scripted._agent import baseline_names, load_baselines
from rummy_env import InvalidInput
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
        **settings: Any setting of docs/training.md, with rules as `rules={"name": value}` and
            the opponents of self-play as `mix={"name": share}`.
    """
    if game is not None:
        settings["game"] = game
    if config is not None:
        settings = overlay(read_settings(Path(config)), settings)
    named, first = None if out is None else Path(out), None
    if resume:
        folder = run_folder.folder_to_resume(named)
        checked = run_folder.config_to_resume(folder, settings)
    else:
        checked = Config.of(settings)
        if checked.init is not None:  # Its shape goes without saying.
            first = _first_weights(checked, checked.init)
            shape = dataclasses.asdict(first.architecture)
            del shape["sees_match"]
            checked = Config.of(shape | settings)
        folder = run_folder.fresh_folder(named, checked.game)
    run = _Run(checked, folder, first)
    with contextlib.closing(run), run_folder.occupied(folder, checked):
        run.finish()
    return folder


class _Run:
    def __init__(self, config: Config, folder: Path, first: Checkpoint | None = None) -> None:
        """Loads all that could be wrong, and writes nothing. `first` is `init`, if it is loaded."""
        self._config, self._folder = config, folder
        self._setup = config.judged_by(config.episode)
        self._logger = Logger(None, [])
        self._evaluations: list[dict[str, Any]] = []
        self._best: Checkpoint | None = None
        self._seconds = 0.0
        last, best = folder / "last.safetensors", folder / "best.safetensors"
        saved = checkpoint.load(last) if last.exists() else None
        with reading("checkpoint", last) if saved else contextlib.nullcontext():
            self._learner = Learner(config, self._logger, saved.progress["steps"] if saved else 0)
            if saved:
                self._seconds = saved.progress["seconds"]
                self._evaluations = saved.progress["evaluations"]
                self._learner.restore(saved.arrays, self._share_done())
            elif config.init is not None:
                first = first or _first_weights(config, config.init)
                self._learner.start_from(adapted(first, config.architecture))
        if best.exists():
            self._best = checkpoint.load(best)
        names = baseline_names(config.game)
        outsiders = self._learner.opposition.outsiders
        self._rivals = enter(self._setup, names) + [e for e in outsiders if e.name not in names]
        load_baselines(self._setup)  # Compiling is no part of the budget.

    def close(self) -> None:
        self._learner.close()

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
        """Play the rivals, and keep the weights as the best unless they are clearly worse."""
        setup, newest = self._setup, self._checkpoint(self._learner.knowledge())
        against = {}
        for rival in self._rivals:
            result = self._duel(newest, rival)
            keys = ("n", "win_rate", "win_rate_ci", "mean_points", "mean_points_ci")
            against[rival.name] = {key: getattr(result, key) for key in keys}
            self._logger.record(f"points/{rival.name}", result.mean_points)
            self._logger.record(f"win_rate/{rival.name}", result.win_rate)
        steps = self._learner.steps
        self._logger.dump(steps)
        self._evaluations.append({"steps": steps, "seconds": self._seconds, "against": against})
        if is_best := self._could_be_best(newest):
            self._best = newest
            checkpoint.save(self._folder / "best", newest)
        scores = ", ".join(
            f"{name} {result['mean_points']:+.1f}" for name, result in against.items()
        )
        return f"{steps:>11,} steps, points a {setup.episode}: {scores}{' (best)' * is_best}"

    def _duel(self, weights: Checkpoint, rival: Entrant) -> Result:
        hands = HANDS_A_MATCH if self._setup.episode == "match" else 1
        episodes = max(1, self._config.eval_hands // hands)
        return duel(self._setup, _entrant(weights), rival, episodes, _EVALUATION_SEED)

    def _could_be_best(self, newest: Checkpoint) -> bool:
        """Among scores that noise cannot tell apart, the longer training is the better bet."""
        if self._best is None:
            return True
        if self._config.opponent == SELF:
            _, high = self._duel(newest, _entrant(self._best)).mean_points_ci
            return high >= 0
        results = [evaluation["against"][self._config.opponent] for evaluation in self._evaluations]
        _, high = results[-1]["mean_points_ci"]
        return high >= max(result["mean_points"] for result in results)


def _entrant(weights: Checkpoint) -> Entrant:
    return Entrant("ppo", PPOAgent("ppo", weights))


def _first_weights(config: Config, name: str) -> Checkpoint:
    agent = load(name, config.setup, other_rules=config.other_rules)
    if isinstance(agent, PretrainedAgent):
        agent = agent._agent_for(config.setup)
    if not isinstance(agent, PPOAgent):
        raise InvalidInput(f"init cannot be {name!r}; choose from ppo, a run folder, a checkpoint")
    return agent._checkpoint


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
