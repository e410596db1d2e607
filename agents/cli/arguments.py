"""This module holds the arguments that several commands share."""

import argparse
import importlib.util
from pathlib import Path
from typing import Any, NoReturn

from agents.analysis.judge import POINTS, UNITS
from agents.training.config.mappings import checked_rules
from rummy_env import InvalidInput
from rummy_env.lowlevel import DEFAULT_GAME, REGISTRY

_EXTRAS = {
    "train": ("torch", "sb3_contrib", "tensorboard", "matplotlib"),
    "play": ("starlette", "uvicorn"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **arguments: Any) -> None:
        # A script that shortened a flag would break as soon as a later flag began the same way.
        super().__init__(allow_abbrev=False, **arguments)

    def error(self, message: str) -> NoReturn:
        raise InvalidInput(f"{message}; see {self.prog} --help")

    def add_file(self, flag: str, help: str, **more: Any) -> None:
        self.add_argument(flag, type=Path, metavar="FILE", help=help, **more)

    def add_folder(self, flag: str, help: str, **more: Any) -> None:
        self.add_argument(flag, type=Path, metavar="DIR", help=help, **more)

    def add_count(self, flag: str, help: str, **more: Any) -> None:
        self.add_argument(flag, type=int, metavar="N", help=help, **more)

    def add_switch(self, flag: str, help: str) -> None:
        self.add_argument(flag, action="store_true", help=help)


def _rule(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write name=value, not {text!r}")
    return name.strip().lower().replace("-", "_"), value


def add_game_arguments(parser: Parser) -> None:
    parser.add_argument("--game", help=f"the game: {', '.join(REGISTRY)} (default: {DEFAULT_GAME})")
    parser.add_argument("--preset", help="a named set of the game's rules, such as gin's oklahoma")
    parser.add_count("--players", "the number of players")
    parser.add_argument(
        "--rule",
        type=_rule,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change one of the game's rules; may be repeated",
    )


def add_worker_arguments(parser: Parser, workers: str, processes: str) -> None:
    parser.add_count("--workers", f"{workers} (default: all cores)")
    parser.add_switch("--processes", processes)
    parser.add_argument(
        "--ray",
        nargs="?",  # Without an address, it gets an error that points to --processes.
        const=True,
        default=False,
        metavar="ADDRESS",
        help="run on the Ray cluster at this address, which is required",
    )


def add_other_rules_argument(parser: Parser) -> None:
    parser.add_switch(
        "--other-rules", "let checkpoints play under rules that they were not trained on"
    )


def add_judge_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--judge",
        metavar="AGENT",
        help="the agent that values moves (default: ppo, or expert where ppo refuses the rules)",
    )
    parser.add_argument(
        "--unit",
        type=str.lower,
        choices=UNITS,
        default=POINTS,
        help="value moves in points, or in the probability of winning the match (default: points)",
    )
    parser.add_argument("--seed", type=int, default=0, help="fixes the worlds (default: 0)")


def game_given(arguments: argparse.Namespace) -> str:
    return DEFAULT_GAME if arguments.game is None else arguments.game


def rules_given(arguments: argparse.Namespace) -> dict[str, Any]:
    players = {} if arguments.players is None else {"players": arguments.players}
    return dict(arguments.rule) | players


def options_given(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the preset and the rules, as `Setup` takes them."""
    return {"preset": arguments.preset, **checked_rules(rules_given(arguments))}


def require_extra(extra: str) -> None:
    if missing := [module for module in _EXTRAS[extra] if importlib.util.find_spec(module) is None]:
        raise InvalidInput(
            f"{', '.join(missing)} not installed; install rummy-env with the extra [{extra}]"
        )
