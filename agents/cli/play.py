"""Play against agents at a table in the browser, or in the terminal."""

import argparse
import contextlib
import signal
from collections.abc import Iterator
from pathlib import Path

from agents.analysis.judge import default_agent
from agents.apps.replay.opinions import fallback_note
from agents.apps.table.config import TableConfig
from agents.apps.table.terminal import play_in_terminal
from agents.cli.arguments import (
    Parser,
    add_game_arguments,
    add_other_rules_argument,
    game_given,
    options_given,
    require_extra,
)
from agents.outputs import check_writable
from agents.players.names import PRETRAINED, SEARCH
from rummy_env import Setup
from rummy_env.display.words import join_words

_LEVELS = ("easy", "medium", "hard", "hardest")


def add_arguments(parser: Parser) -> None:
    add_game_arguments(parser)
    opponents = parser.add_mutually_exclusive_group()
    opponents.add_argument(
        "--level",
        type=str.lower,
        choices=_LEVELS,
        help="your opponents: greedy, expert, ppo, or search:policy=ppo (default: hard)",
    )
    opponents.add_argument(
        "--opponent",
        action="append",
        metavar="AGENT",
        help="any agent as your opponent: once for all seats, or once for each from your left",
    )
    parser.add_argument(
        "--hint",
        metavar="AGENT",
        help="the agent that gives hints (default: search:policy=ppo, or else expert)",
    )
    parser.add_switch("--one-hand", "play a single hand, and not a whole match")
    parser.add_argument("--seed", type=int, help="fixes the first game's deals (default: random)")
    parser.add_folder(
        "--records", "the folder to save games in (default: records)", default=Path("records")
    )
    parser.add_switch("--terminal", "type moves in the terminal, with no browser")
    parser.add_argument(
        "--port",
        type=int,
        help="the port to serve the table on (default: 7869, or any if that is taken)",
    )
    parser.add_switch("--no-browser", "print the table's address, and open no browser")
    add_other_rules_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    episode = "hand" if arguments.one_hand else "match"
    setup = Setup(game_given(arguments), episode=episode, **options_given(arguments))
    if arguments.terminal:
        with _signals_as_ctrl_c():
            play_in_terminal(_table_config(setup, arguments))
        return
    require_extra("play")
    from agents.apps.table.server import listen, serve

    with listen(arguments.port) as listener, _signals_as_ctrl_c():
        serve(_table_config(setup, arguments), listener, opens_browser=not arguments.no_browser)


def _table_config(setup: Setup, arguments: argparse.Namespace) -> TableConfig:
    check_writable(arguments.records / "game.jsonl")
    level, other_rules = arguments.level or "hard", arguments.other_rules
    default = default_agent(setup, other_rules)
    strongest = f"{SEARCH}:policy={PRETRAINED}" if default == PRETRAINED else SEARCH
    opponent = dict(zip(_LEVELS, ["greedy", "expert", default, strongest], strict=True))[level]
    hint_agent = strongest if default == PRETRAINED else default  # A plain search is slow.
    replaced = []
    if not arguments.opponent and level in ("hard", "hardest"):
        replaced.append(f"you play against {opponent}")
    if not arguments.hint:
        replaced.append(f"hints come from {hint_agent}")
    config = TableConfig(
        setup,
        arguments.opponent or [opponent],
        arguments.hint or hint_agent,
        arguments.records,
        seed=arguments.seed,
        other_rules=other_rules,
        note=fallback_note(setup, other_rules, join_words(replaced)) if replaced else "",
    )
    config.warm_up()
    return config


@contextlib.contextmanager
def _signals_as_ctrl_c() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, so that games are saved when the terminal closes."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
