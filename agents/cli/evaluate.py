"""Play agents against each other on duplicate deals."""

import argparse
from pathlib import Path
from typing import cast

from agents import arena
from agents.arena import cluster
from agents.arena.model import Document
from agents.arena.standings import networks_in
from agents.cli.arguments import (
    add_game_arguments,
    add_other_rules_argument,
    add_worker_arguments,
    game_given,
    rules_given,
)
from agents.cli.outputs import Outputs, add_output_arguments
from agents.training.settings import check_rule_names
from rummy_env import Setup


def _share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        metavar="AGENT",
        help="two or more of: a baseline, ppo, search, a run folder, a checkpoint, module:object, "
        "file.py:object, sb3:model.zip",
    )
    parser.add_argument(
        "--group",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "AGENT"),
        help="enter one method's training seeds under one name; may be repeated",
    )
    add_game_arguments(parser)
    parser.add_argument(
        "--suite", help="play under a published suite's rules, opponents and seeds: v1"
    )
    parser.add_argument(
        "--hands", type=int, metavar="N", help="hands for each pair (default: 10000)"
    )
    parser.add_argument(
        "--matches",
        type=int,
        metavar="N",
        help="play so many whole matches for each pair, in place of hands",
    )
    parser.add_argument(
        "--precision",
        type=_share,
        metavar="X",
        help="play until every interval is within X either way, such as 0.01 or 1%%; "
        "--hands or --matches is then a limit",
    )
    parser.add_argument(
        "--precision-of",
        default="win_rate",
        metavar="WHAT",
        help="what --precision applies to: win_rate (default) or points",
    )
    parser.add_argument("--seed", type=int, help="fixes the deals (default: 0)")
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="write all the results to this JSON file"
    )
    add_output_arguments(parser)
    parser.add_argument(
        "--resume", action="store_true", help="go on where the same command was stopped"
    )
    parser.add_argument(
        "--state",
        type=Path,
        default=Path("runs"),
        metavar="DIR",
        help="the folder that keeps an unfinished tournament (default: runs)",
    )
    add_worker_arguments(parser, "how many threads, or processes of a local Ray, to play in")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="stop at an agent's first error, which is otherwise a forfeit",
    )
    parser.add_argument(
        "--move-seconds",
        type=float,
        metavar="S",
        help="an agent forfeits if a move takes it more than S seconds",
    )
    add_other_rules_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    cluster.checked_address(arguments.ray)
    game = game_given(arguments)
    options = {"preset": arguments.preset, **check_rule_names(rules_given(arguments))}
    Setup(game, **options)  # So that no unknown rule passes for an argument below.
    outputs = Outputs(arguments)

    def finish(done: arena.Tournament) -> None:
        try:
            if outputs.paths:
                outputs.write(cast(Document, done.document()), networks_in(done))
        except OSError:
            print(done)
            raise

    done = arena.tournament(
        game,
        [*((name, members) for name, *members in arguments.group), *arguments.agents],
        hands=arguments.hands,
        matches=arguments.matches,
        seed=arguments.seed,
        suite=arguments.suite,
        precision=arguments.precision,
        precision_of=arguments.precision_of,
        workers=arguments.workers,
        ray=arguments.ray,
        state=arguments.state,
        resume=arguments.resume,
        strict=arguments.strict,
        progress=True,
        other_rules=arguments.other_rules,
        move_seconds=arguments.move_seconds,
        on_finish=finish,
        **options,
    )
    print(done)
