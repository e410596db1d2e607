"""Train a PPO agent, and report how it does against the baselines."""

import argparse
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from agents import arena
from agents.arena.tables import heading, table
from agents.cli.arguments import add_game_arguments, require_extra, rules_given
from agents.players.scripted.agent import baseline_names
from agents.training.settings import SETTINGS, Config, overlay, read_settings
from rummy_env import Setup
from rummy_env.errors import printable

# A closing report's size, for each hand of an evaluation during the run.
_REPORT_SIZES = {"hand": 4, "match": 1}


def number(text: str) -> float:
    """Reads 1e6 and 1_000_000 as well as 1000000."""
    return int(text) if text.strip().isdecimal() else float(text)


def _share(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition("=")
    try:
        return name, number(share)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write agent=share, not {text!r}") from None


def add_run_arguments(
    parser: argparse.ArgumentParser, defaults: Mapping[str, Any], without: Collection[str] = ()
) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the run folder (default: a new one in runs/)"
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run in --out, or the latest in runs/"
    )
    add_setting_arguments(parser, defaults, without)


def add_setting_arguments(
    parser: argparse.ArgumentParser, defaults: Mapping[str, Any], without: Collection[str]
) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a TOML file of settings, which flags override"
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


def train_from(
    arguments: argparse.Namespace, defaults_for: Callable[[Setup], Mapping[str, Any]]
) -> tuple[Path, Config]:
    """Flags win over the config file, and that over the defaults."""
    from agents.training.run import train
    from agents.training.run_folder import CONFIG

    given = {name: value for name in SETTINGS if (value := getattr(arguments, name)) is not None}
    if mix := getattr(arguments, "mix", None):
        given["mix"] = dict(mix)
    settings = read_settings(arguments.config) if arguments.config else {}
    settings = overlay(settings, given | {"rules": rules_given(arguments)})
    if not arguments.resume:
        game = {name: settings[name] for name in settings.keys() & {"game", "preset", "rules"}}
        settings = overlay(defaults_for(Config.of(game).setup), settings)
    folder = train(out=arguments.out, resume=arguments.resume, **settings)
    return folder, Config.of(read_settings(folder / CONFIG))


def run(arguments: argparse.Namespace) -> None:
    require_extra("train")
    folder, config = train_from(arguments, lambda _: {})
    name = printable(str(folder))
    print(f"\nThe best checkpoint of {name} at {heading(config.setup)}, on new deals:")
    for episode, size in _REPORT_SIZES.items():
        setup = config.judged_by(episode)
        names = [folder, *baseline_names(config.game)]
        trained, *rivals = arena.enter(setup, names, versions=config.agent_versions)
        episodes = max(1, int(size * config.eval_hands))
        results = [arena.duel(setup, trained, rival, episodes, seed=0) for rival in rivals]
        print(f"\n{table(setup, [vars(result) for result in results])}", flush=True)
