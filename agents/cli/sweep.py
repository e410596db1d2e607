"""Train once for each seed under each combination of settings."""

import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from agents.cli import train
from agents.cli.arguments import Parser, add_game_arguments, add_worker_arguments, require_extra
from agents.training.config.code_settings import KWARG, is_same_code
from agents.training.config.settings import CONFIG, SETTINGS, read_settings
from agents.training.run.sweep import sweep
from rummy_env import InvalidInput
from rummy_env.errors import one_of, printable


def add_arguments(parser: Parser) -> None:
    parser.add_folder("--out", "the folder that holds all the runs", required=True)
    parser.add_argument(
        "--seeds",
        type=int,
        nargs="+",
        required=True,
        metavar="S",
        help="the seeds to train each combination with",
    )
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="SETTING=A,B",
        help="a setting and its values to try; repeat it to try every combination",
    )
    parser.add_switch("--resume", "continue the sweep in --out")
    add_game_arguments(parser)
    add_worker_arguments(
        parser,
        "the number of cores that --processes may use",
        "train the runs side by side, each in a process of its own",
    )
    train.add_setting_arguments(parser, {}, without=("seed",))


def _varied(texts: list[str]) -> dict[str, list[Any]]:
    varied: dict[str, list[Any]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        name = name.strip().replace("-", "_")
        is_kwarg = name.startswith(KWARG)
        name = name if is_kwarg else one_of("setting", name, [*SETTINGS, f"{KWARG}NAME"])
        if name in varied:
            raise InvalidInput(f"{name} is varied twice")
        words = [word.strip() for word in re.split(r",(?![^\[]*\])", values)]  # Lists stay whole.
        if not all(words):
            raise InvalidInput(f"write --vary {name}=A,B, not {text!r}")
        if is_kwarg:
            varied[name] = list(map(train.plain_value, words))
            continue
        if (kind := SETTINGS[name].kind) is bool:
            varied[name] = [one_of(name, word, ("true", "false")) == "true" for word in words]
            continue
        try:
            varied[name] = list(map(str if kind is str else train.number, words))
        except ValueError:
            raise InvalidInput(f"{name} takes numbers, not {values!r}") from None
    return varied


def _command(words: list[str]) -> str:
    """Quote a command for this system's shell. On Windows, a comma is also a separator."""
    if sys.platform == "win32":
        return " ".join(w if re.fullmatch(r"[\w.:/\\=+-]+", w) else f'"{w}"' for w in words)
    return printable(shlex.join(words))


def _agent_name(folder: Path, policies: list[str | None]) -> str:
    """Name a run with its class as the user wrote it, since a run folder never chooses code."""
    stored = read_settings(folder / CONFIG).get("policy")
    alike = [policy for policy in policies if is_same_code("policy", stored, policy)]
    return train.agent_name(folder, stored if stored in alike else next(iter(alike), None))


def run(arguments: argparse.Namespace) -> None:
    require_extra("train")
    settings, varied = train.settings_given(arguments), _varied(arguments.vary)
    runs = sweep(
        arguments.out,
        arguments.seeds,
        varied,
        processes=arguments.processes,
        ray=arguments.ray,
        workers=arguments.workers,
        resume=arguments.resume,
        allow_changes=arguments.allow_changes,
        **settings,
    )
    words = ["rummy", "evaluate", "greedy", "expert"]
    words += [f"--{name}={settings[name]}" for name in ("game", "preset") if name in settings]
    words += [f"--rule={name}={value}" for name, value in settings["rules"].items()]
    policies = varied.get("policy", [settings.get("policy")])
    names = {label: [_agent_name(at, policies) for at in group] for label, group in runs.items()}
    for label, group in names.items():
        words += ["--group", label, *group] if len(group) > 1 else group
    print(f"The runs are in {printable(str(arguments.out))}. To compare them:\n{_command(words)}")
