"""A training run: updates, evaluations and checkpoints, until the budget is spent."""

import contextlib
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
from agents.players.network.lineage import agents_named_in, lineage_of
from agents.players.scripted.agent import baseline_names
from agents.training.config.settings import SELF, Config, overlay, read_settings
from agents.training.ppo.behavior_cloning import examples_from, imitate
from agents.training.ppo.components import Parts
from agents.training.ppo.learner import Learner
from agents.training.process_group import Crew, WorkerLost
from agents.training.run import run_folder, state
from agents.training.run.changes import Digests, check_unchanged, digests_in, digests_of
from agents.training.run.initial import first_weights, new_config
from agents.training.run.process import borrowed_globals, stop_requests
from agents.training.run.worker import assist
from rummy_env import InvalidInput
from rummy_env.errors import as_path, flag, printable, shown, whole_number
from rummy_env.files import writing

SAVE_SECONDS = 30
HANDS_A_MATCH = 8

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
        game: One of `rummy_env.GAMES`; gin by default.
        out: The run folder; by default a new one in runs/.
        resume: Go on with the run in `out`, or with the latest in runs/. Any code that it was
            trained with must be given again, an opponent's too.
        allow_changes: Resume even though that code or an opponent's weights have changed.
        config: A TOML file of settings, which the arguments override.
        callback: One of stable-baselines3's, or a list of them. It may end the run early.
        workers: How many processes train together on this machine; one by default.
        **settings: Any setting of docs/training.md, with rules as `rules={"name": value}` and
            the opponents of self-play as `mix={"name": share}`. `policy`, `optimizer`, `loss`,
            `critic`, `shaping` and `clone` take your own classes, functions and agents, and
            `policy_kwargs` a dict for the network.
    """
    if game is not None:
        settings["game"] = game
    if config is not None:
        settings = overlay(read_settings(as_path("config", config)), settings)
    named, resume = None if out is None else as_path("out", out), flag("resume", resume)
    allow_changes = flag("allow_changes", allow_changes)
    crew, callback = Crew.of(workers), _checked_callback(callback)
    with borrowed_globals():
        if crew.rank:
            with crew.assembled():
                return assist(crew, settings)
        first = None
        if resume:
            folder = run_folder.folder_to_resume(named)
            checked = run_folder.config_to_resume(folder, settings)
        else:
            checked, first = new_config(settings)
            folder = run_folder.fresh_folder(named, checked.game)
        run = _Run(checked, Parts(checked, settings), crew, folder, first)
        if not allow_changes:
            check_unchanged(folder, run.saved_digests, run.digests)
        was_there = folder.exists()
        with run_folder.occupied(folder, checked):
            try:
                run.finish(callback)
            except Exception:
                if not resume and not run.has_learnt:
                    run_folder.clear(folder, keep_folder=was_there)
                raise
    return folder


def _checked_callback(callback: Any) -> Any:
    parts = callback if isinstance(callback, list) else [callback]
    if callback is not None and not all(isinstance(part, BaseCallback) for part in parts):
        raise InvalidInput(
            f"callback must be a BaseCallback of stable-baselines3 or a list, not {shown(callback)}"
        )
    return callback


class _Run:
    def __init__(
        self, config: Config, parts: Parts, crew: Crew, folder: Path, first: Checkpoint | None
    ) -> None:
        """Loads all that could be wrong, and writes nothing. `first` is `init`, if it is loaded."""
        self._config, self._parts, self._crew, self._folder = config, parts, crew, folder
        self._setup = config.judged_by(config.episode)
        self._logger = Logger(str(folder / "tensorboard"), [])
        self._evaluations: list[dict[str, Any]] = []
        self._best: Checkpoint | None = None
        self._seconds, self._is_best_saved, self._is_called_off = 0.0, True, False
        self._first_digest: str | None = None
        self._examples = None
        self.saved_digests: Digests = {}
        last, best = folder / "last.safetensors", folder / "best.safetensors"
        saved = checkpoint.load(last) if last.exists() else None
        steps = 0
        if saved:
            with reading("checkpoint", last):
                steps, self._seconds = saved.progress["steps"], saved.progress["seconds"]
                self._evaluations = saved.progress["evaluations"]
                self._first_digest = saved.progress.get("init_sha256")
                self.saved_digests = digests_in(saved)
                whole_number("its steps", steps, 0)
        self._learner = learner = Learner(config, parts, self._logger, crew, steps)
        self.digests = digests_of(config, parts.given, learner.opposition.outsiders)
        if config.exploitability:
            checked_size(config.judged_by("hand"), config.policy * (learner.senses.history > 0))
        if saved:
            with reading("checkpoint", last):
                state.restore(learner, saved)
            learner.met_in_training = lineage_of(saved)
        else:
            if config.init is not None:
                first = first or first_weights(config)
                self._first_digest = first.digest
                state.start_from(learner, first)
                learner.met_in_training = lineage_of(first)
            if config.clone is not None:
                self._examples = examples_from(parts.given["clone"], config, learner.senses)
        learner.met_in_training |= agents_named_in(config.settings())
        if best.exists():
            self._best = checkpoint.load(best)
        names = baseline_names(config.game)
        self._rivals = enter(self._setup, names, versions=config.agent_versions)
        self._rivals += [e for e in learner.opposition.outsiders if e.name not in names]
        for rival in self._rivals:  # Compiling is no part of the budget.
            rival.warm_up(self._setup)

    @property
    def has_learnt(self) -> bool:
        return self._learner.steps > 0

    def _share_done(self) -> float:
        if self._config.minutes is not None:
            return min(self._seconds / (60 * self._config.minutes), 1.0)
        assert self._config.steps is not None
        return min(self._learner.steps / self._config.steps, 1.0)

    def finish(self, callback: Any) -> None:
        config, crew, folder = self._config, self._crew, self._folder
        code = {name: part for name, part in self._parts.given.items() if name != "clone"}
        try:
            with crew.assembled(code):
                if self._share_done() == 1:
                    crew.chiefs((folder, config, None))
                    spent = f"{folder} has spent its budget; give more steps or minutes"
                    print(printable(spent), file=sys.stderr)
                    return
                print(printable(f"Training at {heading(self._setup)} in {folder}"), file=sys.stderr)
                if self._examples is not None:
                    imitate(self._learner, self._examples, config, self._parts.optimizer)
                crew.chiefs((folder, config, state.whole_checkpoint(self._learner)))
                self._learn(callback)
        except WorkerLost as error:
            advice = f"; saved, go on with --resume --out {folder}" * self.has_learnt
            raise WorkerLost(f"{error}{advice}") from error
        if self._share_done() < 1 and not self._is_called_off:
            raise KeyboardInterrupt(f"saved; go on with --resume --out {folder}")

    def _learn(self, callbacks: Any) -> None:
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
                callback = self._learner.begin(callbacks, self._share_done())
                self._update_until(stop, bar, callback)
                callback.on_training_end()
            except Exception:  # Such as an opponent's. What was learnt is still good.
                if self.has_learnt and state.is_sound(self._learner):
                    with _going_on():
                        self._save()
                raise
            self._save()

    def _update_until(self, stop: threading.Event, bar: Any, callback: BaseCallback) -> None:
        self._crew.most(0)  # The clock starts when all are ready.
        started, saved_at = time.monotonic() - self._seconds, -math.inf

        def share_or_end() -> float:
            return 1 if stop.is_set() or self._is_called_off else self._share_done()

        while (before := self._crew.most(share_or_end())) < 1:
            self._is_called_off = not self._learner.update(before, callback)
            self._seconds = time.monotonic() - started
            after, parts = self._share_done(), self._config.evaluations
            bar.set_description_str(f"{self._learner.steps:,} steps", refresh=False)
            bar.update(after - bar.n)
            if int(after * parts) > int(before * parts) or self._is_called_off:
                news = self._evaluate()
                with contextlib.suppress(OSError):  # The terminal may be gone.
                    bar.write(news, file=sys.stderr)
            if time.monotonic() - saved_at > SAVE_SECONDS:
                with _going_on():
                    self._save()
                saved_at = time.monotonic()

    def _save(self) -> None:
        whole = state.whole_checkpoint(
            self._learner,
            seconds=self._seconds,
            evaluations=self._evaluations,
            init_sha256=self._first_digest,
            digests=self.digests,
        )
        checkpoint.save(self._folder / "last", whole)
        self._save_best()
        with _going_on():  # The checkpoint holds the evaluations too.
            run_folder.write_progress(self._folder, self._evaluations, self._setup.episode)

    def _save_best(self) -> None:
        if self._best is not None and not self._is_best_saved:
            checkpoint.save(self._folder / "best", self._best)
            self._is_best_saved = True

    def _evaluate(self) -> str:
        """Play the rivals, and keep the weights as the best unless they are clearly worse."""
        setup, newest = self._setup, self._learner.checkpoint(seconds=self._seconds)
        player, against = self._entrant(newest), {}
        for rival in self._rivals:
            result = self._duel(player, rival)
            keys = ("n", "win_rate", "win_rate_ci", "mean_points", "mean_points_ci")
            against[rival.name] = {key: getattr(result, key) for key in keys}
            self._logger.record(f"points/{rival.name}", result.mean_points)
            self._logger.record(f"win_rate/{rival.name}", result.win_rate)
        steps, exact = self._learner.steps, {}
        if self._config.exploitability:
            exact["exploitability"] = self._exploitability(newest)
            self._logger.record("exact/exploitability", exact["exploitability"])
        self._logger.dump(steps)
        moves = self._learner.moves
        self._evaluations.append(
            {"steps": steps, "seconds": self._seconds, "against": against}
            | {"par": 1 / setup.sides, "moves": moves, "losses": self._learner.losses}
            | exact
        )
        if is_best := self._could_be_best(player):
            self._best, self._is_best_saved = newest, False
            with _going_on():
                self._save_best()
        scores = ", ".join(
            f"{name} {result['mean_points']:+.1f}" for name, result in against.items()
        )
        news = f"{steps:>11,} steps, points a {setup.episode}: {scores}{' (best)' * is_best}"
        news += "".join(f"; {name} {value:.3f}" for name, value in exact.items())
        habits = ", ".join(f"{kind} {share:.0%}" for kind, share in moves.items())
        return f"{printable(news)}\n{'':>11} made when on offer: {habits}"

    def _exploitability(self, weights: Checkpoint) -> float:
        """Of the policy that is being trained, which samples its moves."""
        sampler = Entrant("ppo", self._parts.agent(weights, temperature=1.0))
        return statistics.mean(
            seat_values(self._config.judged_by("hand"), sampler, self._config.threads)
        )

    def _entrant(self, weights: Checkpoint) -> Entrant:
        return Entrant("ppo", self._parts.agent(weights))

    def _duel(self, player: Entrant, rival: Entrant) -> Result:
        hands = HANDS_A_MATCH if self._setup.episode == "match" else 1
        episodes = max(1, self._config.eval_hands // hands)
        return duel(self._setup, player, rival, episodes, _EVALUATION_SEED)

    def _could_be_best(self, newest: Entrant) -> bool:
        """Among scores that noise cannot tell apart, the longer training is the better bet."""
        if self._best is None:
            return True
        if self._config.opponent == SELF:
            _, high = self._duel(newest, self._entrant(self._best)).mean_points_ci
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
