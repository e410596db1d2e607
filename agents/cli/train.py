"""Train a PPO agent, and report how it does against the baselines."""

import argparse
import contextlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from agents import arena
from agents.arena.results.tables import heading, pairs_table
from agents.cli.arguments import Parser, add_game_arguments, require_extra, rules_given
from agents.files import parse_toml
from agents.players.importing import resolve
from agents.players.network import checkpoint
from agents.players.scripted.agent import baseline_names
from agents.training.config.code_settings import is_own
from agents.training.config.settings import (
    SETTINGS,
    checked_settings,
    overlay,
    read_config,
    setup_in,
)
from agents.training.config.user_file import overlay_on_file
from rummy_env.errors import printable

_FINAL_HANDS_FACTOR = 4
"""The final evaluation plays this many times `eval_hands`."""
_FINAL_SEED = 2**64 + 1
"""It is far from the seeds that people train on, and differs from that of earlier evaluations."""
_STEPS_PER_FINAL_MATCH = 1000
_MIN_FINAL_MATCHES = 100
"""The longest match sets the time, and a barely trained network plays very long ones. So a few
matches cost nearly as much as many, and tell little."""


def number(text: str) -> float:
    """Parse 1e6 and 1_000_000 as well as 1000000."""
    return int(text) if text.strip().isdecimal() else float(text)


def _share(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition("=")
    try:
        return name, number(share)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write agent=share, not {text!r}") from None


def plain_value(text: str) -> Any:
    """Parse a TOML value, such as 96, 1e-3, true or [64, 64]. Return other text unchanged."""
    for spelling in (text, text.lower()):
        with contextlib.suppress(ValueError):
            return parse_toml(f"value = {spelling}")["value"]
    return text


def _keyword(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip().isidentifier():
        raise argparse.ArgumentTypeError(f"write name=value, not {text!r}")
    return name.strip(), plain_value(value)


def settings_given(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the settings of the config file, overridden by the flags."""
    given = {n: value for n in SETTINGS if (value := getattr(arguments, n, None)) is not None}
    for name in ("mix", "policy_kwargs"):
        if pairs := getattr(arguments, name, None):
            given[name] = dict(pairs)
    given["rules"] = rules_given(arguments)
    return overlay_on_file(arguments.config, given) if arguments.config else overlay({}, given)


def agent_name(folder: Path, policy: str | None) -> str:
    """Return the name by which `load` finds a run."""
    return f"{policy}@{folder}" if is_own(policy) else str(folder)


def _callback(name: str) -> Any:
    from agents.players.network.modules import wrap_errors

    callback = resolve("callback", name)
    with wrap_errors(name):
        return callback() if callable(callback) else callback


def add_run_arguments(
    parser: Parser, defaults: Mapping[str, Any], without: Collection[str] = ()
) -> None:
    parser.add_folder("--out", "the run folder (default: a new one in runs/)")
    parser.add_switch("--resume", "continue the run in --out, or the latest in runs/")
    parser.add_count("--workers", "processes that train together (default: 1)")
    parser.add_argument(
        "--callback",
        action="append",
        default=[],
        metavar="NAME",
        help="your file.py:Callback, for stable-baselines3; may be repeated",
    )
    add_setting_arguments(parser, defaults, without)


def add_setting_arguments(
    parser: Parser, defaults: Mapping[str, Any], without: Collection[str]
) -> None:
    parser.add_file("--config", "a TOML file of settings, which flags override")
    parser.add_switch(
        "--allow-changes", "resume even though your code or an opponent's weights have changed"
    )
    parser.add_argument(
        "--policy-kwargs",
        type=_keyword,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an argument of your own network, such as width=96; may be repeated",
    )
    for name, setting in SETTINGS.items():
        if name in ("game", "preset", *without):
            continue
        flag, kind = f"--{name.replace('_', '-')}", setting.kind
        meaning, default = setting.meaning, defaults.get(name, setting.default)
        if kind is bool:
            parser.add_argument(flag, action="store_const", const=True, help=meaning)
        else:
            parser.add_argument(
                flag,
                type=str if kind is str else number,
                metavar="NAME" if kind is str else "N",
                help=meaning if default is None else f"{meaning} (default: {default})",
            )


def add_arguments(parser: Parser) -> None:
    add_game_arguments(parser)
    add_run_arguments(parser, {})
    parser.add_argument(
        "--mix",
        type=_share,
        action="append",
        metavar="AGENT=SHARE",
        help="an opponent's share of self-play: self, snapshots or any agent; may be repeated",
    )


def train_from(arguments: argparse.Namespace, settings: Mapping[str, Any]) -> Path | None:
    """Train, and return the run folder. Under torchrun, all processes but rank 0 return None."""
    from agents.training.process_group import is_rank_zero
    from agents.training.run.train import train

    folder = train(
        out=arguments.out,
        resume=arguments.resume,
        allow_changes=arguments.allow_changes,
        callback=list(map(_callback, arguments.callback)),
        workers=arguments.workers,
        **settings,
    )
    return folder if is_rank_zero() else None


def run(arguments: argparse.Namespace) -> None:
    require_extra("train")
    settings = checked_settings(settings_given(arguments))
    if not arguments.resume:
        setup_in(settings)  # A wrong rule is reported before the slow import of torch.
    if not (folder := train_from(arguments, settings)):
        return
    config, name = read_config(folder), printable(str(folder))
    print(f"\nThe best checkpoint of {name} at {heading(config.setup)}, on new deals:")
    steps = checkpoint.load(folder / "last").progress["steps"]
    sizes = {"hand": _FINAL_HANDS_FACTOR * config.eval_hands}
    if (matches := min(config.eval_hands, steps // _STEPS_PER_FINAL_MATCH)) >= _MIN_FINAL_MATCHES:
        sizes["match"] = matches
    for episode, episodes in sizes.items():
        setup = config.evaluation_setup(episode)
        names = [agent_name(folder, settings.get("policy")), *baseline_names(config.game)]
        trained, *opponents = arena.enter(setup, names, versions=config.agent_versions)
        results = [arena.duel(setup, trained, each, episodes, _FINAL_SEED) for each in opponents]
        print(f"\n{pairs_table(setup, results)}", flush=True)
