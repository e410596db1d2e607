"""Let another referee use an agent, by JSON lines on standard input and output."""

import argparse
import contextlib
import sys

from agents.apps.serving import Server
from agents.cli.arguments import (
    Parser,
    add_game_arguments,
    add_other_rules_argument,
    game_given,
    options_given,
)
from rummy_env import Setup
from rummy_env.errors import optional_seed


def add_arguments(parser: Parser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="the agent that chooses the moves")
    add_game_arguments(parser)
    parser.add_argument(
        "--episode",
        type=str.lower,
        choices=("hand", "match"),
        default="hand",
        help="what one id stands for, unless the referee's hello gives options (default: hand)",
    )
    parser.add_argument("--seed", type=int, help="fixes the agent's own random choices")
    add_other_rules_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    setup = Setup(game_given(arguments), episode=arguments.episode, **options_given(arguments))
    is_game_fixed, seed = arguments.game is not None, optional_seed(arguments.seed)
    server = Server(arguments.agent, setup, is_game_fixed, seed, arguments.other_rules)
    replies = sys.stdout.buffer
    with contextlib.redirect_stdout(sys.stderr):  # An agent's own prints are no replies.
        if is_game_fixed or sys.stdin.isatty():
            server.agent_for(setup)  # A wrong name is reported before any input is needed.
        server.run(sys.stdin.buffer, replies)
