"""Train a PPO agent, and report how it does against the baselines."""

import argparse
import contextlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agents import arena
from agents.arena.results.tables import heading, table
from agents.cli.arguments import add_game_arguments, require_extra, rules_given
from agents.files import parse_toml
from agents.players.importing import found
from agents.players.network import checkpoint
from agents.players.scripted.agent import baseline_names
from agents.training.config.code_settings import is_own
from agents.training.config.settings import SETTINGS, Config, overlay, read_settings
from rummy_env.errors import printable

_CLOSING_HANDS = 4
"""For each hand of an evaluation during the run."""
_CLOSING_SEED = 2**64 + 1
"""Far from the seeds that people train on, and not that of the evaluations during the run."""
_STEPS_A_CLOSING_MATCH = 1000
_MIN_CLOSING_MATCHES = 100
"""The longest match sets the time, and a barely trained network plays very long ones. So a few
matches cost nearly as much as many, and tell little."""


def number(text: str) -> float:
    """Reads 1e6 and 1_000_000 as well as 1000000."""
    return int(text) if text.strip().isdecimal() else float(text)


def _share(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition("=")
    try:
        return name, number(share)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write agent=share, not {text!r}") from None


def plain_value(text: str) -> Any:
    """As TOML reads it, as in 96, 1e-3, true or [64, 64]; or else the text."""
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
    """Flags win over the config file."""
    given = {n: value for n in SETTINGS if (value := getattr(arguments, n, None)) is not None}
    for name in ("mix", "policy_kwargs"):
        if pairs := getattr(arguments, name, None):
            given[name] = dict(pairs)
    settings = read_settings(arguments.config) if arguments.config else {}
    return overlay(settings, given | {"rules": rules_given(arguments)})


def agent_name(folder: Path, policy: str | None) -> str:
    """What `load` takes for a run."""
    return f"{policy}@{folder}" if is_own(policy) else str(folder)


def _callback(name: str) -> Any:
    from agents.players.network.modules import blamed

    callback = found("callback", name)
    with blamed(name):
        return callback() if callable(callback) else callback


def add_run_arguments(
    parser: argparse.ArgumentParser, defaults: Mapping[str, Any], without: Collection[str] = ()
) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the run folder (default: a new one in runs/)"
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run in --out, or the latest in runs/"
    )
    parser.add_argument(
        "--workers", type=int, metavar="N", help="processes that train together (default: 1)"
    )
    parser.add_argument(
        "--callback",
        action="append",
        default=[],
        metavar="NAME",
        help="your file.py:Callback, for stable-baselines3; may be repeated",
    )
    add_setting_arguments(parser, defaults, without)


def add_setting_arguments(
    parser: argparse.ArgumentParser, defaults: Mapping[str, Any], without: Collection[str]
) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a TOML file of settings, which flags override"
    )
    parser.add_argument(
        "--allow-changes",
        action="store_true",
        help="resume even though your code or an opponent's weights have changed",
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_game_arguments(parser)
    add_run_arguments(parser, {})
    parser.add_argument(
        "--mix",
        type=_share,
        action="append",
        metavar="AGENT=SHARE",
        help="an opponent's share of self-play: self, snapshots or any agent; may be repeated",
    )


class Trained(NamedTuple):
    folder: Path
    config: Config
    agent: str
    """Its name."""


def train_from(
    arguments: argparse.Namespace, defaults_for: Callable[[Config], Mapping[str, Any]]
) -> Trained | None:
    """Flags win over the config file, and that over the defaults. Under torchrun, only the
    process that writes the run folder gets a result."""
    settings = settings_given(arguments)  # Before torch is imported, so that an error is quick.
    from agents.training.process_group import is_chief
    from agents.training.run.run_folder import CONFIG
    from agents.training.run.train import train

    if not arguments.resume:
        names = settings.keys() & {"game", "preset", "rules", "policy"}
        settings = overlay(defaults_for(Config.of({n: settings[n] for n in names})), settings)
    folder = train(
        out=arguments.out,
        resume=arguments.resume,
        allow_changes=arguments.allow_changes,
        callback=list(map(_callback, arguments.callback)),
        workers=arguments.workers,
        **settings,
    )
    if not is_chief():
        return None
    config = Config.of(read_settings(folder / CONFIG))
    return Trained(folder, config, agent_name(folder, settings.get("policy")))


def run(arguments: argparse.Namespace) -> None:
    require_extra("train")
    if not (finished := train_from(arguments, lambda _: {})):
        return
    folder, config, agent = finished
    name = printable(str(folder))
    print(f"\nThe best checkpoint of {name} at {heading(config.setup)}, on new deals:")
    steps = checkpoint.load(folder / "last").progress["steps"]
    sizes = {"hand": _CLOSING_HANDS * config.eval_hands}
    if (matches := min(config.eval_hands, steps // _STEPS_A_CLOSING_MATCH)) >= _MIN_CLOSING_MATCHES:
        sizes["match"] = matches
    for episode, episodes in sizes.items():
        setup = config.judged_by(episode)
        names = [agent, *baseline_names(config.game)]
        trained, *rivals = arena.enter(setup, names, versions=config.agent_versions)
        results = [arena.duel(setup, trained, rival, episodes, _CLOSING_SEED) for rival in rivals]
        print(f"\n{table(setup, [vars(result) for result in results])}", flush=True)
