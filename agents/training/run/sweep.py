"""Training once for each seed under each combination of settings."""

import itertools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from agents import parallel
from agents.arena import enter
from agents.files import reading, write_atomically
from agents.players.labels import short
from agents.players.network import checkpoint
from agents.players.versions import stored_init
from agents.training.config.code_settings import CODE, is_own, is_same_code, labelled
from agents.training.config.settings import (
    CONFIG,
    MAY_CHANGE,
    SETTINGS,
    Config,
    checked_setting,
    overlay,
    read_settings,
)
from agents.training.run.changes import check_unchanged, digests_in, digests_of
from rummy_env import InvalidInput
from rummy_env.errors import as_path, flag, length, of_kind, printable, shown, whole_number
from rummy_env.threads import cores

_MAX_RUNS = 10_000

Run = tuple[Path, dict[str, Any]]
_Case = tuple[str, bool]
"""What the defaults go by: the game, and whether the run starts from trained weights."""


def sweep(
    out: str | os.PathLike[str],
    seeds: Sequence[int],
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    ray: bool | str = False,
    workers: int | None = None,
    resume: bool = False,
    allow_changes: bool = False,
    **settings: Any,
) -> dict[str, list[Path]]:
    """Train a run for each seed and combination. Returns their folders by combination, whose items
    `tournament` takes as groups. A run has its final name only once it is finished.

    Args:
        out: The folder for all the runs.
        seeds: The training seeds.
        vary: The values to try for each of some settings. "policy_kwargs.width" is the
            argument `width` of your own network.
        ray: True for a local Ray, or a cluster's address. Without it, runs take turns.
        workers: A local Ray's cores; by default all.
        resume: Go on with the sweep in `out`.
        allow_changes: Go on even though your code or an opponent's weights have changed.
        **settings: Those of `train`, for every run.
    """
    out, ray, resume = as_path("out", out), parallel.checked_address(ray), flag("resume", resume)
    allow_changes = flag("allow_changes", allow_changes)
    count = cores() if workers is None else whole_number("workers", workers, 1, 1024)
    vary = {} if vary is None else of_kind("vary", vary, Mapping, "a dict of lists")  # type: ignore[type-abstract]
    plan = _plan(out, seeds, vary, settings, _recipes_in(out) if resume else {})
    if out.exists() and not (out.is_dir() and (resume or not any(out.iterdir()))):
        raise InvalidInput(f"{out} already exists; add --resume to go on, or choose another --out")
    all_runs = [run for runs in plan.values() for run in runs]
    for folder, wanted in all_runs:
        begun = folder if folder.exists() else _draft_of(folder)
        if folder.exists() or (begun / CONFIG).exists():
            _check_same_settings(begun, wanted)
            if not allow_changes:
                _check_same_code(begun, wanted)
    due = [(folder, wanted) for folder, wanted in all_runs if not folder.exists()]
    try:
        if ray and due:
            with parallel.connected(ray, count):
                _train_on_ray(due)
        else:
            _train_here(due, allow_changes)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("go on by adding --resume") from None
    return {label: [folder for folder, _ in runs] for label, runs in plan.items()}


def _recipes_in(out: Path) -> dict[_Case, dict[str, Any]]:
    """The defaults and agents that a sweep was begun with: a release may change both."""
    weights = [n for n, setting in SETTINGS.items() if setting.kind is float]
    kept = [*(name for name in weights if name != "minutes"), "agent_versions"]
    begun = (
        Config.of(read_settings(path))
        for path in out.glob(f"*/*/{CONFIG}")
        if not path.parent.name.endswith(".arriving")
    )
    return {_case(config): {name: getattr(config, name) for name in kept} for config in begun}


def _case(config: Config) -> _Case:
    return config.game, config.is_fine_tuning


def _plan(
    out: Path,
    seeds: Sequence[int],
    vary: Mapping[str, Sequence[Any]],
    base: Mapping[str, Any],
    recipes: Mapping[_Case, dict[str, Any]],
) -> dict[str, list[Run]]:
    """Checks every run's settings before any is trained."""
    if "seed" in vary:
        raise InvalidInput("give the seeds with --seeds")
    for name in SETTINGS.keys() & base.keys() & {"seed", *vary}:  # No run would look at these.
        checked_setting(name, base[name])
    size = 1
    for name, values in [("seeds", seeds), *vary.items()]:
        is_list = isinstance(values, Collection) and getattr(values, "ndim", 1) == 1
        if not is_list or isinstance(values, str | bytes) or not length(values):
            raise InvalidInput(f"{name} needs a list of different values, not {shown(values)}")
        size = whole_number("the number of runs", size * length(values), 1, _MAX_RUNS)
        if len(set(map(_spelt, values))) < len(values):
            raise InvalidInput(f"{name} needs a list of different values, not {shown(values)}")
    plan: dict[str, list[Run]] = {}
    for values in itertools.product(*vary.values()):
        changes = dict(zip(vary, values, strict=True))
        runs = [overlay(base, changes | {"seed": seed}) for seed in seeds]
        runs = [recipes.get(_case(Config.of(run)), {}) | run for run in runs]
        words = [f"{name}={_word(name, value)}" for name, value in changes.items()]
        label = re.sub(r"[^\w.,=+-]", "_", ",".join(words)) or "base"
        if label.lower() in map(str.lower, plan):
            raise InvalidInput(f"two combinations would share the folder {out / label}")
        plan[label] = [(out / label / f"seed-{run['seed']}", run) for run in runs]
    return plan


def _spelt(value: Any) -> str:
    return shown(value) if isinstance(value, int | list) else str(value)


def _word(name: str, value: Any) -> Any:
    """A user's code goes by its name."""
    label = labelled(name, value) if name in CODE else value
    return short(label) if name in CODE and name != "clone" and is_own(label) else label


def _check_same_settings(folder: Path, settings: Mapping[str, Any]) -> None:
    saved = Config.of(read_settings(folder / CONFIG)).settings()
    wanted = Config.of(settings).settings()
    if "init" in wanted:
        wanted["init"] = stored_init(wanted["init"], saved["observation"])
    # A run takes its shape from its first weights.
    shape = {"policy", "observation", "card_width", "trunk_width"} if "init" in wanted else set()
    shape |= {"policy_kwargs"} if shape else set()
    for name in [*SETTINGS, "mix", "tables", "policy_kwargs", "rules"]:
        if name in MAY_CHANGE:
            continue
        if name in CODE and is_same_code(name, saved.get(name), wanted.get(name)):
            continue
        if name == "observation" and is_own(saved["policy"]) and name not in settings:
            continue  # The network's class may have chosen it.
        if saved.get(name) != wanted.get(name) and (name in settings or name not in shape):
            raise InvalidInput(
                f"{folder} was trained with a different {name}; choose another --out"
            )


def _check_same_code(folder: Path, settings: Mapping[str, Any]) -> None:
    if not (last := folder / "last.safetensors").exists():
        return
    saved, config = checkpoint.load(last), Config.of(settings)
    with reading("checkpoint", last):
        digests = digests_in(saved)
    names = config.outside_opponents
    opponents = enter(config.setup, names, other_rules=True, versions=config.agent_versions)
    check_unchanged(folder, digests, digests_of(config, settings, opponents))


def _draft_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.unfinished")


def _train_here(runs: Sequence[Run], allow_changes: bool) -> None:
    from agents.training.run.train import train

    for folder, settings in runs:
        draft = _draft_of(folder)
        is_begun = (draft / CONFIG).exists()
        train(out=draft, resume=is_begun, allow_changes=allow_changes, **settings).rename(folder)


def _train_on_ray(runs: Sequence[Run]) -> None:
    configs, max_cores = [Config.of(settings) for _, settings in runs], parallel.most_of("CPU")
    has_gpu = parallel.most_of("GPU") > 0
    is_auto_a_gpu = has_gpu and any(c.device == "auto" for c in configs) and _can_ray_use_a_gpu()

    def needs(index: int) -> dict[str, int]:
        config = configs[index]
        wants_gpu = is_auto_a_gpu if config.device == "auto" else has_gpu and config.device != "cpu"
        return {"num_cpus": min(config.threads, max(max_cores, 1)), "num_gpus": int(wants_gpu)}

    def deliver(index: int, files: dict[str, bytes]) -> None:
        folder = runs[index][0]
        draft = folder.with_name(f".{folder.name}.arriving")
        shutil.rmtree(draft, ignore_errors=True)
        for name, content in files.items():
            write_atomically(draft / name, content)
        draft.rename(folder)
        print(printable(f"Finished {folder}"), file=sys.stderr)

    print(f"Training {len(runs)} run(s) on Ray", file=sys.stderr)
    parallel.run_each(
        _trained_files, [(settings, Path.cwd()) for _, settings in runs], deliver, needs
    )


def _can_ray_use_a_gpu() -> bool:
    """Ray also counts GPUs that torch cannot use. A worker is asked, since its machine and its
    torch may differ from these."""
    answers: list[bool] = []
    needs = {"num_cpus": 0, "num_gpus": 1}
    parallel.run_each(_is_auto_a_gpu, [()], lambda _, a: answers.append(a), lambda _: needs)
    return answers[0]


def _is_auto_a_gpu() -> bool:
    from agents.training.config.devices import chosen_device

    return chosen_device("auto").type != "cpu"


def _trained_files(settings: dict[str, Any], here: Path) -> dict[str, bytes]:
    """Each attempt starts afresh, so a lost worker changes no result, and no disk is shared."""
    from agents.training.run.train import train

    if here.is_dir():  # Settings may name files.
        os.chdir(here)
    with tempfile.TemporaryDirectory() as scratch:
        folder = train(out=scratch, **settings)
        files = [path for path in folder.rglob("*") if path.is_file()]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
