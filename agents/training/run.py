"""A training run: updates, evaluations and checkpoints, until the budget is spent."""

import contextlib
import dataclasses
import math
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat
from tqdm import tqdm

from agents.arena import Entrant, Result, duel, enter
from agents.arena.tables import heading
from agents.files import reading
from agents.players.loading import load
from agents.players.network import checkpoint
from agents.players.network.agent import PPOAgent
from agents.players.network.checkpoint import Checkpoint, adapted
from agents.players.network.pretrained import PretrainedAgent
from agents.players.scripted.agent import baseline_names
from agents.training import run_folder
from agents.training.learner import Learner
from agents.training.process import borrowed_globals, stop_requests
from agents.training.settings import SELF, Config, overlay, read_settings
from rummy_env import InvalidInput
from rummy_env.errors import as_path, flag, printable
from rummy_env.files import writing
from rummy_env.jit import Array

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

    Ctrl-C or SIGTERM saves the run and then raises KeyboardInterrupt. The caller's
    generators and torch's threads are left as they were.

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
        settings = overlay(read_settings(as_path("config", config)), settings)
    named, first = None if out is None else as_path("out", out), None
    with borrowed_globals():
        if flag("resume", resume):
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
        with run_folder.occupied(folder, checked):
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
        self._seconds, self._is_best_saved = 0.0, True
        self._first_digest: str | None = None
        last, best = folder / "last.safetensors", folder / "best.safetensors"
        saved = checkpoint.load(last) if last.exists() else None
        with reading("checkpoint", last) if saved else contextlib.nullcontext():
            self._learner = Learner(config, self._logger, saved.progress["steps"] if saved else 0)
            if saved:
                self._seconds = saved.progress["seconds"]
                self._evaluations = saved.progress["evaluations"]
                self._first_digest = saved.progress.get("init_sha256")
                self._learner.restore(saved.arrays, self._share_done())
            elif config.init is not None:
                first = first or _first_weights(config, config.init)
                self._first_digest = first.digest
                self._learner.start_from(adapted(first, config.architecture))
        if best.exists():
            self._best = checkpoint.load(best)
        names = baseline_names(config.game)
        outsiders = self._learner.opposition.outsiders
        self._rivals = enter(self._setup, names, versions=config.agent_versions)
        self._rivals += [e for e in outsiders if e.name not in names]
        for rival in self._rivals:  # Compiling is no part of the budget.
            rival.warm_up(self._setup)

    def _share_done(self) -> float:
        if self._config.minutes is not None:
            return min(self._seconds / (60 * self._config.minutes), 1.0)
        assert self._config.steps is not None
        return min(self._learner.steps / self._config.steps, 1.0)

    def finish(self) -> None:
        if self._share_done() == 1:
            spent = f"{self._folder} has spent its budget; give more steps or minutes"
            print(printable(spent), file=sys.stderr)
            return
        print(printable(f"Training at {heading(self._setup)} in {self._folder}"), file=sys.stderr)
        self._logger.output_formats.append(_Board(self._folder / "tensorboard"))
        bar = tqdm(
            total=1,
            initial=self._share_done(),
            bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining} {desc}",
            mininterval=0.5 if sys.stderr.isatty() else 15,
            miniters=0,
        )
        with contextlib.closing(self._logger), bar, stop_requests() as stop:
            try:
                self._update_until(stop, bar)
            except Exception:  # Such as an opponent's. What was learnt is still good.
                if self._learner.steps and self._learner.is_sound():
                    with _going_on():
                        self._save()
                raise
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
                news = self._evaluate()
                with contextlib.suppress(OSError):  # The terminal may be gone.
                    bar.write(news, file=sys.stderr)
            if time.monotonic() - saved_at > SAVE_SECONDS:
                with _going_on():
                    self._save()
                saved_at = time.monotonic()

    def _checkpoint(self, arrays: dict[str, Array], **progress: Any) -> Checkpoint:
        progress = {"steps": self._learner.steps, "seconds": self._seconds, **progress}
        return Checkpoint(self._setup, self._config.architecture, arrays, progress)

    def _save(self) -> None:
        progress = {"evaluations": self._evaluations, "init_sha256": self._first_digest}
        checkpoint.save(self._folder / "last", self._checkpoint(self._learner.state(), **progress))
        self._save_best()
        with _going_on():  # The checkpoint holds the evaluations too.
            run_folder.write_progress(self._folder, self._evaluations, self._setup.episode)

    def _save_best(self) -> None:
        if self._best is not None and not self._is_best_saved:
            checkpoint.save(self._folder / "best", self._best)
            self._is_best_saved = True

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
        moves = self._learner.moves
        self._evaluations.append(
            {"steps": steps, "seconds": self._seconds, "against": against}
            | {"par": 1 / setup.sides, "moves": moves}
        )
        if is_best := self._could_be_best(newest):
            self._best, self._is_best_saved = newest, False
            with _going_on():
                self._save_best()
        scores = ", ".join(
            f"{name} {result['mean_points']:+.1f}" for name, result in against.items()
        )
        news = f"{steps:>11,} steps, points a {setup.episode}: {scores}{' (best)' * is_best}"
        habits = ", ".join(f"{kind} {share:.0%}" for kind, share in moves.items())
        return f"{printable(news)}\n{'':>11} made when on offer: {habits}"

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


@contextlib.contextmanager
def _going_on() -> Iterator[None]:
    """A file that cannot be written now, as while a viewer holds it, must not end the run."""
    try:
        yield
    except OSError as error:
        warnings.warn(f"{error}; training goes on", stacklevel=1)


class _Board(KVWriter):
    """TensorBoard's log, which is given up if it cannot be written."""

    def __init__(self, folder: Path) -> None:
        self._writer = None
        with _going_on(), writing(folder):
            self._writer = TensorBoardOutputFormat(str(folder))
        self._folder = folder

    def write(self, *entries: Any, **named: Any) -> None:
        writer, self._writer = self._writer, None
        with _going_on(), writing(self._folder):
            if writer is not None:
                writer.write(*entries, **named)
            self._writer = writer

    def close(self) -> None:
        with _going_on(), writing(self._folder):
            if self._writer is not None:
                self._writer.close()


def _entrant(weights: Checkpoint) -> Entrant:
    return Entrant("ppo", PPOAgent("ppo", weights))


def _first_weights(config: Config, name: str) -> Checkpoint:
    agent = load(config.pinned(name), config.setup, other_rules=config.other_rules)
    if isinstance(agent, PretrainedAgent):
        agent = agent.agent_for(config.setup)
    if not isinstance(agent, PPOAgent):
        raise InvalidInput(f"init cannot be {name!r}; choose from ppo, a run folder, a checkpoint")
    return agent.checkpoint
