"""A training run updates, evaluates and saves a network until its budget is spent."""

import contextlib
import dataclasses
import math
import os
import statistics
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat
from tqdm import tqdm

from agents.analysis.exact.limits import checked_size
from agents.analysis.exact.response import seat_values
from agents.arena import Entrant, Result, duel, enter
from agents.arena.results.tables import heading
from agents.files import reading
from agents.players.network import checkpoint
from agents.players.network.checkpoint import Checkpoint
from agents.players.scripted.agent import baseline_names
from agents.signals import defer_signals
from agents.training.config.settings import SELF, Config
from agents.training.config.user_file import overlay_on_file
from agents.training.ppo.behavior_cloning import imitate, teacher_batches
from agents.training.ppo.components import Components
from agents.training.ppo.learner import Learner
from agents.training.process_group import ProcessGroup, WorkerLost
from agents.training.run import run_folder, state
from agents.training.run.changes import check_unchanged, digests_of
from agents.training.run.initial import initial_weights, new_config, start_from
from agents.training.run.process import preserve_globals
from agents.training.run.worker import run_worker
from rummy_env import InvalidInput
from rummy_env.errors import as_path, flag, printable, shown
from rummy_env.files import writing

_SAVE_SECONDS = 30
_HANDS_PER_MATCH = 8

# Far from the seeds that people type, so that no checkpoint is picked on a reported result's deals.
_EVALUATION_SEED = 2**64


def train(
    game: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    allow_changes: bool = False,
    config: str | os.PathLike[str] | None = None,
    callback: Any = None,
    workers: int | None = None,
    **settings: Any,
) -> Path:
    """Train a PPO agent, and return its run folder, which `load` takes.

    Ctrl-C or SIGTERM saves the run and then raises KeyboardInterrupt. The caller's
    generators and torch's threads are left as they were.

    Args:
        game: Give one of `rummy_env.GAMES`. The default is gin.
        out: This is the run folder. The default is a new one in runs/.
        resume: If true, continue the run in `out`, or the latest in runs/. Any code that it was
            trained with must be given again, including an opponent's.
        allow_changes: If true, resume even though that code or an opponent's weights have changed.
        config: This TOML file holds settings, which the arguments override.
        callback: Give a callback of stable-baselines3, or a list. It may end the run early.
        workers: This many processes train together on this machine. The default is one.
        **settings: Give any setting of docs/training-reference.md. Give rules as
            `rules={"name": value}`, and the opponents of self-play as `mix={"name": share}`.
            `policy`, `optimizer`, `loss`, `critic`, `shaping` and `clone` take your own classes,
            functions and agents, and `policy_kwargs` takes a dict for the network. `opponent` and
            the keys of `mix` take anything that `load` does, such as a `mixture`.
    """
    if game is not None:
        settings["game"] = game
    if config is not None:
        settings = overlay_on_file(as_path("config", config), settings)
    out, resume = None if out is None else as_path("out", out), flag("resume", resume)
    allow_changes, group = flag("allow_changes", allow_changes), ProcessGroup.of(workers)
    callbacks = callback if isinstance(callback, list) else [callback]
    if callback is not None and not all(isinstance(each, BaseCallback) for each in callbacks):
        raise InvalidInput(
            f"callback must be a BaseCallback of stable-baselines3 or a list, not {shown(callback)}"
        )
    with preserve_globals():
        if group.rank:
            with group.connect():
                return run_worker(group, settings)
        if resume:
            folder = run_folder.folder_to_resume(out)
            checked = run_folder.config_to_resume(folder, settings)
        else:
            checked = new_config(settings)
            folder = run_folder.new_folder(out, checked.game)
        run = _Run(checked, Components(checked, settings), group, folder)
        run.check_code(allow_changes)
        existed = folder.exists()
        with (
            contextlib.closing(run.learner.vec_env),
            run_folder.lock_and_write_config(folder, checked),
        ):
            try:
                run.finish(callback)
            except Exception:
                if not resume and not run.learner.steps:
                    run_folder.clear(folder, keep_folder=existed)
                raise
    return folder


class _Run:
    """The constructor loads all that could be wrong, and writes nothing."""

    def __init__(
        self, config: Config, components: Components, group: ProcessGroup, folder: Path
    ) -> None:
        self._config, self._components = config, components
        self._group, self._folder = group, folder
        self._setup = config.evaluation_setup(config.episode)
        self._logger = Logger(str(folder / "tensorboard"), [])
        self._is_best_saved, self._stopped_by_callback = True, False
        self._teacher_batches: Iterator[Any] | None = None
        self._evaluations_written: int | None = None
        last, best = folder / "last.safetensors", folder / "best.safetensors"
        saved = checkpoint.load(last) if last.exists() else None
        progress = saved.progress if saved else {"steps": 0, "seconds": 0, "evaluations": []}
        with reading("checkpoint", last):
            self._state = msgspec.convert(progress, state.Progress)
        self.learner = learner = Learner(config, components, self._logger, group, self._state.steps)
        if config.exploitability:
            history_reader = config.policy if learner.preprocessor.history else ""
            checked_size(config.evaluation_setup("hand"), history_reader)
        if saved:
            with reading("checkpoint", last):
                state.restore(learner, saved)
        else:
            self._initialize()
        self._best = checkpoint.load(best) if best.exists() else None
        names = baseline_names(config.game)
        self._opponents = enter(self._setup, names, versions=config.agent_versions)
        self._opponents += [each for each in learner.pool.entrants if each.name not in names]
        for opponent in self._opponents:  # Compiling does not count against the budget.
            opponent.warm_up(self._setup)

    def _initialize(self) -> None:
        config = self._config
        if config.init is not None:
            initial = initial_weights(config.pinned(config.init), config.setup, config.other_rules)
            self._state.init_sha256 = initial.digest
            start_from(self.learner, initial)
        if config.clone is not None:
            teacher = self._components.code["clone"]
            self._teacher_batches = teacher_batches(teacher, config, self.learner.preprocessor)

    def check_code(self, allow_changes: bool) -> None:
        digests = digests_of(self._config, self._components.code, self.learner.pool.entrants)
        if not allow_changes:
            check_unchanged(self._folder, self._state.digests, digests)
        self._state.digests = digests

    def _budget_spent(self) -> float:
        if self._config.minutes is not None:
            return min(self._state.seconds / (60 * self._config.minutes), 1.0)
        assert self._config.steps is not None
        return min(self.learner.steps / self._config.steps, 1.0)

    def finish(self, callback: Any) -> None:
        config, group, folder = self._config, self._group, self._folder
        code = {name: each for name, each in self._components.code.items() if name != "clone"}
        advice = f"go on with --resume --out {folder}"
        try:
            with group.connect(code):
                if self._budget_spent() == 1:
                    group.broadcast((folder, config, None))
                    spent = f"{folder} has spent its budget; give more steps or minutes"
                    print(printable(spent), file=sys.stderr)
                    return
                print(printable(f"Training at {heading(self._setup)} in {folder}"), file=sys.stderr)
                if self._teacher_batches is not None:
                    imitate(self.learner, self._teacher_batches, config, self._components.optimizer)
                group.broadcast((folder, config, state.full_checkpoint(self.learner)))
                self._learn(callback)
        except WorkerLost as error:
            if not self.learner.steps:
                raise
            raise WorkerLost(f"{error}; saved, {advice}") from error
        if self._budget_spent() < 1 and not self._stopped_by_callback:
            raise KeyboardInterrupt(f"saved; {advice}")

    def _learn(self, callbacks: Any) -> None:
        self._logger.output_formats.append(_TensorBoard(self._folder / "tensorboard"))
        bar = tqdm(
            total=1,
            initial=self._budget_spent(),
            bar_format="{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining} {desc}",
            mininterval=0.5 if sys.stderr.isatty() else 15,
            miniters=0,
        )
        with contextlib.closing(self._logger), bar, defer_signals() as stop:
            try:
                callback = self.learner.begin(callbacks, self._budget_spent())
                self._update_until(stop, bar, callback)
                callback.on_training_end()
            except Exception:  # An opponent may have failed, and then the weights are still good.
                parameters = self.learner.policy.parameters()
                if self.learner.steps and all(each.isfinite().all() for each in parameters):
                    with _warn_if_unwritable():
                        self._save()
                raise
            self._save()

    def _update_until(self, stop: threading.Event, bar: Any, callback: BaseCallback) -> None:
        self._group.all_reduce_max(0)  # The clock starts when all workers are ready.
        started, saved_at = time.monotonic() - self._state.seconds, -math.inf

        def progress() -> float:
            return 1 if stop.is_set() or self._stopped_by_callback else self._budget_spent()

        while (before := self._group.all_reduce_max(progress())) < 1:
            self._stopped_by_callback = not self.learner.update(before, callback)
            self._state.seconds = time.monotonic() - started
            after, count = self._budget_spent(), self._config.evaluations
            bar.set_description_str(f"{self.learner.steps:,} steps", refresh=False)
            bar.update(after - bar.n)
            if int(after * count) > int(before * count) or self._stopped_by_callback:
                report = self._evaluate()
                with contextlib.suppress(OSError):  # The terminal may be gone.
                    bar.write(report, file=sys.stderr)
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                with _warn_if_unwritable():
                    self._save()
                saved_at = time.monotonic()

    def _save(self) -> None:
        progress = dataclasses.asdict(self._state) | {"steps": self.learner.steps}
        checkpoint.save(self._folder / "last", state.full_checkpoint(self.learner, **progress))
        self._save_best()
        if len(evaluations := self._state.evaluations) != self._evaluations_written:
            with _warn_if_unwritable():  # The checkpoint holds the evaluations too.
                run_folder.write_progress(self._folder, evaluations, self._setup.episode)
                self._evaluations_written = len(evaluations)

    def _save_best(self) -> None:
        if self._best is not None and not self._is_best_saved:
            checkpoint.save(self._folder / "best", self._best)
            self._is_best_saved = True

    def _evaluate(self) -> str:
        """Play the opponents, and keep the weights as the best unless they are clearly worse."""
        learner, setup, seconds = self.learner, self._setup, self._state.seconds
        newest = learner.checkpoint(seconds=seconds)
        player, against, exact = self._entrant(newest), {}, {}
        for opponent in self._opponents:
            result = self._duel(player, opponent)
            keys = ("n", "win_rate", "win_rate_ci", "mean_points", "mean_points_ci")
            against[opponent.name] = {key: getattr(result, key) for key in keys}
            self._logger.record(f"points/{opponent.name}", result.mean_points)
            self._logger.record(f"win_rate/{opponent.name}", result.win_rate)
        if self._config.exploitability:  # The policy in training samples its moves.
            hands, sampler = self._config.evaluation_setup("hand"), self._entrant(newest, 1.0)
            values = seat_values(hands, sampler, self._config.threads)
            exact["exploitability"] = statistics.mean(values)
            self._logger.record("exact/exploitability", exact["exploitability"])
        self._logger.dump(learner.steps)
        self._state.evaluations.append(
            {"steps": learner.steps, "seconds": seconds, "against": against}
            | {"par": 1 / setup.sides, "moves": learner.moves, "losses": learner.losses}
            | exact
        )
        scores = ", ".join(f"{name} {each['mean_points']:+.1f}" for name, each in against.items())
        report = f"{learner.steps:>11,} steps, points a {setup.episode}: {scores}"
        if self._could_be_best(player):
            self._best, self._is_best_saved = newest, False
            report += " (best)"
            with _warn_if_unwritable():
                self._save_best()
        report += "".join(f"; {name} {value:.3f}" for name, value in exact.items())
        moves = ", ".join(f"{kind} {share:.0%}" for kind, share in learner.moves.items())
        return f"{printable(report)}\n{'':>11} chosen when legal: {moves}"

    def _entrant(self, saved: Checkpoint, temperature: float = 0.0) -> Entrant:
        return Entrant("ppo", self._components.build_agent(saved, temperature))

    def _duel(self, player: Entrant, opponent: Entrant) -> Result:
        hands = _HANDS_PER_MATCH if self._setup.episode == "match" else 1
        episodes = max(1, self._config.eval_hands // hands)
        return duel(self._setup, player, opponent, episodes, _EVALUATION_SEED)

    def _could_be_best(self, newest: Entrant) -> bool:
        """Prefer the longer training, among scores that differ only by noise."""
        if self._best is None:
            return True
        if self._config.opponent == SELF:
            _, high = self._duel(newest, self._entrant(self._best)).mean_points_ci
            return high >= 0
        results = [each["against"][self._config.opponent] for each in self._state.evaluations]
        _, high = results[-1]["mean_points_ci"]
        return high >= max(result["mean_points"] for result in results)


@contextlib.contextmanager
def _warn_if_unwritable() -> Iterator[None]:
    """Keep the run going if a file cannot be written, as when a viewer holds it open."""
    try:
        yield
    except OSError as error:
        warnings.warn(f"{error}; training goes on", stacklevel=1)


class _TensorBoard(KVWriter):
    """This writer gives up after the first failure."""

    def __init__(self, folder: Path) -> None:
        self._writer, self._folder = None, folder
        with _warn_if_unwritable(), writing(folder):
            self._writer = TensorBoardOutputFormat(str(folder))

    def write(self, *args: Any, **kwargs: Any) -> None:
        writer, self._writer = self._writer, None
        with _warn_if_unwritable(), writing(self._folder):
            if writer is not None:
                writer.write(*args, **kwargs)
            self._writer = writer

    def close(self) -> None:
        with _warn_if_unwritable(), writing(self._folder):
            if self._writer is not None:
                self._writer.close()
