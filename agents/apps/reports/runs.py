"""This module reads training runs from their folders, and groups them across seeds."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.players.names import short_label
from agents.training.config.code_settings import CODE, KWARG, is_own
from agents.training.config.settings import CONFIG, Config, read_config
from agents.training.run.run_folder import Evaluation, read_evaluations
from rummy_env import InvalidInput, Setup


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    evaluations: list[Evaluation]

    @property
    def method(self) -> dict[str, Any]:
        """Return every setting and rule except the seed."""
        settings = self.config.settings()
        del settings["seed"]
        settings["observation"] = self.config.network_setup.observation  # It is what is read.
        mix = {f"mix.{name}": share for name, share in settings.pop("mix", {}).items()}
        pins = settings.pop("agent_versions").items()
        versions = {f"{name}'s version": version for name, version in pins}
        kwargs = {KWARG + n: str(value) for n, value in settings.pop("policy_kwargs").items()}
        code = {name: short_label(settings[name]) for name in CODE if is_own(settings.get(name))}
        tables = {
            f"table {number}.{key}": value
            for number, table in enumerate(settings.pop("tables"), 1)
            for key, value in (table | table.get("rules", {})).items()
            if key != "rules"
        }
        return settings.pop("rules") | settings | code | kwargs | mix | tables | versions


@dataclass(frozen=True)
class Group:
    """The runs of a group differ only in their seed."""

    label: str
    runs: list[Run]


def against_best_response(run: Run) -> Run:
    """Make exploitability the run's only result. It is exact, so its interval has no width."""
    evaluations: list[Any] = []
    for evaluation in run.evaluations:
        if (value := evaluation.get("exploitability")) is None:
            raise InvalidInput(
                f"{run.folder} logged no exploitability; train with --exploitability"
            )
        result = {"exploitability": value, "exploitability_ci": (value, value)}
        evaluations.append({**evaluation, "against": {"its best response": result}})
    return Run(run.folder, run.config, evaluations)


def _folders_in(path: Path) -> list[Path]:
    if (path / CONFIG).is_file():
        return [path]
    if not path.is_dir():
        raise InvalidInput(f"there is no run folder {path}")
    found = sorted(config.parent for config in path.rglob(CONFIG))
    # A sweep keeps its unfinished runs in hidden folders.
    if folders := [folder for folder in found if not folder.name.startswith(".")]:
        return folders
    raise InvalidInput(f"there is no run in {path}: it has no {CONFIG}")


def _read_run(folder: Path) -> Run:
    config, evaluations = read_config(folder), read_evaluations(folder)
    evaluations = [evaluation for evaluation in evaluations if evaluation["against"]]
    return Run(folder, config, sorted(evaluations, key=lambda evaluation: evaluation["steps"]))


def read_runs(paths: Iterable[Path]) -> list[Run]:
    """Read runs, and folders of runs. A run that is named twice counts once."""
    folders = {folder.resolve(): folder for path in paths for folder in _folders_in(path)}
    runs = [_read_run(folder) for folder in folders.values()]
    waiting = ", ".join(str(run.folder) for run in runs if not run.evaluations)
    if not any(run.evaluations for run in runs):
        raise InvalidInput(f"no evaluation has been made yet in {waiting}")
    if waiting:
        warnings.warn(f"left out, with no evaluation yet: {waiting}", stacklevel=1)
    return [run for run in runs if run.evaluations]


def group_by_method(runs: Sequence[Run]) -> list[Group]:
    groups: dict[frozenset[tuple[str, Any]], list[Run]] = {}
    for run in runs:
        group = groups.setdefault(frozenset(run.method.items()), [])
        for other in group:
            if other.config.seed == run.config.seed:  # It would make the band look narrow.
                raise InvalidInput(
                    f"{other.folder} and {run.folder} have the same settings and the same seed, "
                    "so they are not two samples; leave one out"
                )
        group.append(run)
    firsts = [group[0] for group in groups.values()]
    return [Group(_label(group, firsts), group) for group in groups.values()]


def _label(group: list[Run], firsts: list[Run]) -> str:
    """Name the settings in which a group differs from the other groups of its game."""
    first, game = group[0], group[0].config.game
    peers = [other for other in firsts if other.config.game == game]
    implied = _implied(first, peers)
    differences = [
        f"{name}={value}"
        for name, value in first.method.items()
        if name not in implied and any(peer.method.get(name) != value for peer in peers)
    ]
    name = ", ".join(differences) or game
    if differences and len(peers) < len(firsts):
        name = f"{game}: {name}"
    return f"{name} ({len(group)} seeds)" if group[1:] else f"{name} (seed {first.config.seed})"


def _implied(run: Run, peers: list[Run]) -> set[str]:
    """Return the settings that a label can omit: a preset's rules, and a shared mix."""
    config, implied = run.config, set()
    if any(peer.config.preset != config.preset for peer in peers):
        defaults = Setup(config.game, preset=config.preset).options
        implied |= {rule for rule, value in config.rules.items() if value == defaults[rule]}
    if all(peer.config.mix in (None, config.mix) for peer in peers):
        implied |= {name for name in run.method if name.startswith("mix.")}
    return implied
