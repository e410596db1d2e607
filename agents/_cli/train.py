"""Train a PPO agent, and report how it does against the baselines."""

import argparse
from pathlib import Path

from agents import _arena, _report
from agents._cli.arguments import add_game_arguments, require_extra, rules_given
from agents._ppo.config import SETTINGS, Config, read_settings
from agents.scripted._agent import baseline_names
from rummy_env import Setup

# A closing report's size, for each hand of an evaluation during the run.
_REPORT_SIZES = {"hand": 2, "match": 0.5}


def number(text: str) -> float:
    """Reads 1e6 and 1_000_000 as well as 1000000."""
    return int(text) if text.strip().isdecimal() else float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_game_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in runs/")
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run in --out, or the latest in runs/"
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings in TOML; flags win")
    for name, setting in SETTINGS.items():
        if name not in ("game", "preset"):
            is_text = setting.metadata["kind"] is str
            default = "" if setting.default is None else f" (default: {setting.default})"
            parser.add_argument(
                f"--{name.replace('_', '-')}",
                type=str if is_text else number,
                metavar="NAME" if is_text else "N",
                help=setting.metadata["meaning"] + default,
            )


def run(arguments: argparse.Namespace) -> None:
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "matplotlib")
    from agents._ppo.run_folder import CONFIG
    from agents._ppo.training import train

    given = {name: value for name in SETTINGS if (value := getattr(arguments, name)) is not None}
    folder = train(
        out=arguments.out,
        resume=arguments.resume,
        config=arguments.config,
        rules=rules_given(arguments),
        **given,
    )
    _report_on(folder, Config.of(read_settings(folder / CONFIG)))


def _report_on(folder: Path, config: Config) -> None:
    print(f"\nThe best checkpoint of {folder} at {_report.heading(config.setup)}, on new deals:")
    for episode, size in _REPORT_SIZES.items():
        setup = Setup(config.game, **config.setup.options | {"episode": episode})
        trained, *rivals = _arena.enter(setup, [folder, *baseline_names(config.game)])
        episodes = max(1, int(size * config.eval_hands))
        results = [_arena.duel(setup, trained, rival, episodes, seed=0) for rival in rivals]
        print(f"\n{_report.table(setup, results)}", flush=True)
