"""A run folder holds a run's config, checkpoints, evaluations and learning curve."""

import contextlib
import io
import itertools
import shlex
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import filelock
import msgspec
from matplotlib.figure import Figure

from agents.arena.results.model import Estimates, Number, Share, check_intervals
from agents.files import parse_toml, read_json, reading, write_atomically, write_json
from agents.players.names import parse
from agents.players.network.upgrade import upgrade_evaluation
from agents.training.config.code_settings import CODE, is_own, is_same_code
from agents.training.config.opponents import with_labels
from agents.training.config.settings import CONFIG, MAY_CHANGE, Config, overlay, read_config
from rummy_env import InvalidInput
from rummy_env.files import writing

FORMAT = 1
RUNS = Path("runs")
_PROGRESS = "progress.json"


class Evaluation(TypedDict):
    steps: Number
    seconds: Number
    against: dict[str, Estimates]
    par: Share
    """Equal players would have this win rate."""
    exploitability: NotRequired[Number]


class _Progress(TypedDict):
    evaluations: list[Evaluation]


def new_folder(out: Path | None, game: str) -> Path:
    """Choose a folder for a new run. Nothing that is already there is ever overwritten."""
    if out is not None:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            advice = "add --resume to go on with it, or " if (out / CONFIG).exists() else ""
            raise InvalidInput(f"{out} already exists; {advice}choose another --out")
        return out
    name = f"{game}-{time.strftime('%Y%m%d-%H%M%S')}"
    folders = (RUNS / (name if n == 1 else f"{name}-{n}") for n in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def folder_to_resume(out: Path | None) -> Path:
    """Return `out`, or by default the run in runs/ that was written to last."""
    if out is None:
        runs = [config.parent for config in RUNS.glob(f"*/{CONFIG}")]
        if not runs:
            raise InvalidInput(f"there is no run in {RUNS} to resume; name one with --out")
        return max(runs, key=lambda run: max(file.stat().st_mtime for file in run.iterdir()))
    if not (out / CONFIG).is_file():
        raise InvalidInput(f"there is no run to resume in {out}: it has no {CONFIG}")
    return out


def config_to_resume(folder: Path, given: Mapping[str, Any]) -> Config:
    """Return the run's own config, with the few changes that are allowed."""
    stored, given = read_config(folder), with_labels(given)
    _check_code_is_named(folder, stored, given)
    saved = stored.settings()
    changes = {
        name: value for name, value in given.items() if not _is_unchanged(stored, name, value)
    }
    config = Config.of(overlay(saved, changes) | {"agent_versions": saved["agent_versions"]})
    for name, value in config.settings().items():
        if name not in ("steps", "minutes", *MAY_CHANGE) and value != saved.get(name):
            was = "other rules" if name == "rules" else f"{name} {saved.get(name)}, not {value}"
            raise InvalidInput(
                f"{folder} has {was}; only steps, minutes, device or other_rules can change on "
                "--resume"
            )
    return config


def _is_unchanged(stored: Config, name: str, value: Any) -> bool:
    """Return whether a value repeats the run's own, perhaps in another spelling or only in part."""
    if name in CODE:
        return value is None or is_same_code(name, getattr(stored, name), value)
    if name == "mix" and isinstance(value, Mapping):
        shares = list((stored.mix or {}).items())
        return bool(value) and all(pair in shares for pair in value.items())
    return name == "init" and isinstance(value, str) and stored.starts_from(value)


def _check_code_is_named(folder: Path, stored: Config, given: Mapping[str, Any]) -> None:
    """Refuse code that only the folder names, since the folder may have come from anyone."""

    def is_code(agent: str) -> bool:
        return parse(stored.pinned(agent), stored.game).runs_code

    in_use = {name: getattr(stored, name) for name in CODE if name != "clone"}
    code = {name: label for name, label in in_use.items() if is_own(label)}
    agents = {"opponent": stored.opponent}
    if stored.clone is not None and not (folder / "last.safetensors").exists():
        agents["clone"] = stored.clone  # Cloning has not finished, so it begins again.
    code |= {name: agent for name, agent in agents.items() if is_code(agent)}
    missing = [f"--{name} {shlex.quote(code[name])}" for name in code if given.get(name) is None]
    mix = given.get("mix")
    missing += [
        f"--mix {shlex.quote(agent)}={share}"
        for agent, share in (stored.mix or {}).items()
        if is_code(agent) and not (isinstance(mix, Mapping) and agent in mix)
    ]
    if missing:
        raise InvalidInput(
            f"{folder} was trained with code, and a run folder never chooses what is run; if you "
            f"trust that code, name it again to resume, as in {' '.join(missing)}, or in Python "
            "by the arguments of those names"
        )


@contextlib.contextmanager
def lock_and_write_config(folder: Path, config: Config) -> Iterator[None]:
    """Lock the folder against other processes, and write the config into it."""
    text = config.toml()
    with reading("config", folder / CONFIG):  # A run that could not be resumed must not start.
        parse_toml(text)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InvalidInput(f"another process is training in {folder}") from None
    with lock:
        write_atomically(folder / CONFIG, text)
        yield


def clear(folder: Path, *, keep_folder: bool) -> None:
    """Remove a run that failed at once, so that the same command works after the fault is fixed."""
    shutil.rmtree(folder / "tensorboard", ignore_errors=True)
    with contextlib.suppress(OSError):
        for name in (CONFIG, ".lock"):
            (folder / name).unlink(missing_ok=True)
        if not keep_folder:
            folder.rmdir()


def read_evaluations(folder: Path) -> list[Evaluation]:
    if not (path := folder / _PROGRESS).exists():
        return []
    with reading("progress file", path):
        stored = read_json(path, dict[str, Any], FORMAT)
        entries = msgspec.convert(stored["evaluations"], list[dict[str, Any]])
        upgraded = {"evaluations": list(map(upgrade_evaluation, entries))}
        evaluations = msgspec.convert(upgraded, _Progress)["evaluations"]
        for index, evaluation in enumerate(evaluations):
            for opponent, result in evaluation["against"].items():
                check_intervals(f"evaluations[{index}].against.{opponent}", result)
    return evaluations


def write_progress(folder: Path, evaluations: list[dict[str, Any]], episode: str) -> None:
    write_json(folder / _PROGRESS, {"format": FORMAT, "evaluations": evaluations})
    if evaluations:
        write_atomically(folder / "curve.png", _plot_curve(evaluations, episode))


def _plot_curve(evaluations: list[dict[str, Any]], episode: str) -> bytes:
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    steps = [evaluation["steps"] / 1e6 for evaluation in evaluations]
    for opponent in evaluations[0]["against"]:
        results = [evaluation["against"][opponent] for evaluation in evaluations]
        low, high = zip(*(result["mean_points_ci"] for result in results), strict=True)
        points = [result["mean_points"] for result in results]
        axes.plot(steps, points, marker=".", label=f"against {opponent}".replace("$", r"\$"))
        axes.fill_between(steps, low, high, alpha=0.2)
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xlabel="decisions trained on (millions)", ylabel=f"points a {episode}, 95% interval")
    axes.grid(alpha=0.3)
    axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
