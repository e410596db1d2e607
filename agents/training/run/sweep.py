"""A sweep trains once for each seed under each combination of settings."""

import contextlib
import io
import itertools
import os
import pickle
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from agents.files import reading, write_atomically
from agents.parallel import Parallelism, Task, pickled
from agents.players.names import short_label
from agents.players.network import checkpoint
from agents.training.config.code_settings import CODE, is_own, is_same_code, stored_label
from agents.training.config.opponents import objects_in, with_labels
from agents.training.config.settings import (
    CONFIG,
    MAY_CHANGE,
    SETTINGS,
    Config,
    checked_setting,
    overlay,
    read_config,
)
from agents.training.envs.opponents import enter_opponents
from agents.training.run.changes import Digests, check_unchanged, digests_of
from rummy_env import InvalidInput
from rummy_env.errors import as_path, flag, length, of_kind, printable, shown, whole_number

_MAX_RUNS = 10_000

Run = tuple[Path, dict[str, Any]]
_DefaultsKey = tuple[str, bool, bool, bool]
"""The defaults depend on the game, and on what kind of run it is."""


def sweep(
    out: str | os.PathLike[str],
    seeds: Sequence[int],
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    processes: bool = False,
    ray: bool | str = False,
    workers: int | None = None,
    resume: bool = False,
    allow_changes: bool = False,
    **settings: Any,
) -> dict[str, list[Path]]:
    """Train a run for each seed and each combination of settings.

    Return the runs' folders by combination. `tournament` takes the items of that dict as groups.
    A run's folder gets its final name only when the run is finished.

    Args:
        out: This folder holds all the runs.
        seeds: Each combination is trained with each of these seeds.
        vary: This maps some settings to the values to try. "policy_kwargs.width" is the argument
            `width` of your own network.
        processes: If true, the runs train side by side on this machine. By default they take turns.
        ray: The runs train on the Ray cluster at this address.
        workers: The processes share this many cores, by default all. A run takes `threads` of them.
        resume: If true, the sweep in `out` continues.
        allow_changes: If true, it continues even if your code or an opponent's weights changed.
        **settings: These are passed to `train` for every run.
    """
    out, how = as_path("out", out), Parallelism(workers, processes, ray)
    resume, allow_changes = flag("resume", resume), flag("allow_changes", allow_changes)
    vary = {} if vary is None else of_kind("vary", vary, Mapping, "a dict of lists")  # type: ignore[type-abstract]
    plan = _plan(out, seeds, vary, settings, _saved_defaults(out) if resume else {})
    if out.exists() and not (out.is_dir() and (resume or not any(out.iterdir()))):
        raise InvalidInput(f"{out} already exists; add --resume, or choose another --out")
    all_runs = [run for runs in plan.values() for run in runs]
    for folder, wanted in all_runs:
        started = folder if folder.exists() else _draft_of(folder)
        if folder.exists() or (started / CONFIG).exists():
            _check_same_settings(started, wanted)
            if not allow_changes:
                _check_same_code(started, wanted)
    pending = [(folder, wanted) for folder, wanted in all_runs if not folder.exists()]
    try:
        if how.needs_pool and pending:
            _train_in_pool(pending, how)
        else:
            _train_in_turn(pending, allow_changes)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("continue by adding --resume") from None
    return {label: [folder for folder, _ in runs] for label, runs in plan.items()}


def _saved_defaults(out: Path) -> dict[_DefaultsKey, dict[str, Any]]:
    """Return the defaults and agents that a sweep started with, as a release may change both."""
    floats = [n for n, setting in SETTINGS.items() if setting.kind is float]
    kept = [*(name for name in floats if name != "minutes"), "agent_versions"]
    started = (
        read_config(path.parent)
        for path in out.glob(f"*/*/{CONFIG}")
        if not path.parent.name.endswith(".arriving")
    )
    defaults = {}
    for config in started:
        names = [*kept, "mix", *(["observation"] if config.defaults_to_any_table else [])]
        defaults[_defaults_key(config)] = {name: getattr(config, name) for name in names}
    return defaults


def _defaults_key(config: Config) -> _DefaultsKey:
    return config.game, config.is_fine_tuning, config.is_self_play, config.defaults_to_any_table


def _plan(
    out: Path,
    seeds: Sequence[int],
    vary: Mapping[str, Sequence[Any]],
    base: Mapping[str, Any],
    defaults: Mapping[_DefaultsKey, dict[str, Any]],
) -> dict[str, list[Run]]:
    """List each combination's runs, and check all their settings before any is trained."""
    if "seed" in vary:
        raise InvalidInput("give the seeds with --seeds")
    for name in SETTINGS.keys() & base.keys() & {"seed", *vary}:  # No run would look at these.
        checked_setting(name, with_labels(base)[name])
    size = 1
    for name, values in [("seeds", seeds), *vary.items()]:
        is_list = isinstance(values, Collection) and getattr(values, "ndim", 1) == 1
        if not is_list or isinstance(values, str | bytes) or not length(values):
            raise InvalidInput(f"{name} needs a list of different values, not {shown(values)}")
        size = whole_number("the number of runs", size * length(values), 1, _MAX_RUNS)
        if len(set(map(_as_text, values))) < len(values):
            raise InvalidInput(f"{name} needs a list of different values, not {shown(values)}")
    plan: dict[str, list[Run]] = {}
    for values in itertools.product(*vary.values()):
        changes = dict(zip(vary, values, strict=True))
        runs = [overlay(base, changes | {"seed": seed}) for seed in seeds]
        runs = [defaults.get(_defaults_key(Config.of(run)), {}) | run for run in runs]
        words = [f"{name}={_folder_word(name, value)}" for name, value in changes.items()]
        label = re.sub(r"[^\w.,=+-]", "_", ",".join(words)) or "base"
        if label.lower() in map(str.lower, plan):
            raise InvalidInput(f"two combinations would share the folder {out / label}")
        plan[label] = [(out / label / f"seed-{run['seed']}", run) for run in runs]
    return plan


def _as_text(value: Any) -> str:
    return shown(value) if isinstance(value, int | list) else str(value)


def _folder_word(name: str, value: Any) -> Any:
    """Return a value as a folder's name shows it. A user's code appears by its name."""
    if name == "opponent":
        return str(with_labels({name: value})[name]).strip("<>")
    label = stored_label(name, value) if name in CODE else with_labels({name: value})[name]
    return short_label(label) if name in CODE and name != "clone" and is_own(label) else label


def _check_same_settings(folder: Path, settings: Mapping[str, Any]) -> None:
    stored = read_config(folder)
    saved, wanted = stored.settings(), Config.of(settings).settings()
    if "init" in wanted and stored.starts_from(wanted["init"]):
        wanted["init"] = stored.init
    # A run takes its shape from its first weights.
    shape = ("policy", "policy_kwargs", "observation", "card_width", "trunk_width")
    inherited = shape if "init" in wanted else ()
    for name in [*SETTINGS, "mix", "tables", "policy_kwargs", "rules"]:
        if name in MAY_CHANGE:
            continue
        if name in CODE and is_same_code(name, saved.get(name), wanted.get(name)):
            continue
        if name == "observation" and is_own(saved["policy"]) and name not in settings:
            continue  # The network's class may have chosen it.
        if saved.get(name) != wanted.get(name) and (name in settings or name not in inherited):
            raise InvalidInput(
                f"{folder} was trained with a different {name}; choose another --out"
            )


def _check_same_code(folder: Path, settings: Mapping[str, Any]) -> None:
    if not (last := folder / "last.safetensors").exists():
        return
    saved, config = checkpoint.load(last), Config.of(settings)
    with reading("checkpoint", last):
        digests = msgspec.convert(saved.progress.get("digests", {}), Digests)
    opponents = enter_opponents(config, objects_in(settings), other_rules=True)
    check_unchanged(folder, digests, digests_of(config, settings, opponents))


def _draft_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.unfinished")


def _train_in_turn(runs: Sequence[Run], allow_changes: bool) -> None:
    from agents.training.run.train import train

    for folder, settings in runs:
        draft = _draft_of(folder)
        is_started = (draft / CONFIG).exists()
        train(out=draft, resume=is_started, allow_changes=allow_changes, **settings).rename(folder)


def _train_in_pool(runs: Sequence[Run], how: Parallelism) -> None:
    configs = [Config.of(settings) for _, settings in runs]
    devices = {config.device for config in configs}
    with how.open_pool([] if how.address or devices == {"cpu"} else _local_gpus()) as pool:
        gpu_devices = devices - {"cpu"} if pool.max_gpus else set()
        # A GPU may be too old or too full. A worker is asked, since its torch may differ from ours.
        if "auto" in gpu_devices and not dict(pool.run([Task(_is_auto_a_gpu, (), 0, 1)]))[0]:
            gpu_devices.remove("auto")
        tasks = [
            Task(
                _train_in_worker,
                (pickled(settings, "the settings"), Path.cwd()),
                cpus=min(config.threads, max(pool.max_cpus, 1)),
                gpus=int(config.device in gpu_devices),
            )
            for (_, settings), config in zip(runs, configs, strict=True)
        ]
        print(f"Training {len(runs)} run(s) in parallel", file=sys.stderr)
        for index, files in pool.run(tasks):
            folder = runs[index][0]
            draft = folder.with_name(f".{folder.name}.arriving")
            shutil.rmtree(draft, ignore_errors=True)
            for name, content in files.items():
                write_atomically(draft / name, content)
            draft.rename(folder)
            print(printable(f"Finished {folder}"), file=sys.stderr)


def _local_gpus() -> list[str]:
    """Return this process's GPUs, under the names that CUDA_VISIBLE_DEVICES takes."""
    import torch

    count, visible = torch.cuda.device_count(), os.getenv("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else list(map(str, range(count)))


def _is_auto_a_gpu() -> bool:
    from agents.training.config.devices import chosen_device

    return chosen_device("auto").type != "cpu"


def _train_in_worker(settings: bytes, cwd: Path) -> dict[str, bytes]:
    """Train one run silently, and return its files, so that no shared disk is needed.

    Each attempt starts from the beginning, so a lost worker changes no result.
    """
    from agents.training.run.train import train

    if cwd.is_dir():  # Settings may name files.
        os.chdir(cwd)
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        folder = train(out=scratch, **pickle.loads(settings))
        files = [path for path in folder.rglob("*") if path.is_file()]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
