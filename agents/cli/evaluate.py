"""Play agents against each other on duplicate deals."""

import argparse
import itertools
import sys
import warnings
from pathlib import Path
from typing import Any

from agents import arena, parallel
from agents.arena.results.base import BaseResults, add_differences
from agents.arena.results.transcripts import write_transcripts
from agents.arena.run.stopping import fraction
from agents.arena.suites import SUITES, suite_config, with_opponents
from agents.cli.arguments import (
    Parser,
    add_game_arguments,
    add_other_rules_argument,
    add_worker_arguments,
    game_given,
    options_given,
)
from agents.cli.outputs import Outputs, add_output_arguments
from agents.players.adapters.text.redaction import redacted
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of, printable, shown

_PASSED_ON = (
    *("hands", "matches", "seed", "precision", "precision_of", "workers", "processes", "ray"),
    *("state", "resume", "strict", "other_rules", "move_seconds", "in_order", "records"),
    *("transcripts", "judge", "sprt", "sprt_alpha", "sprt_beta"),
)


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        metavar="AGENT",
        help="two or more of: a baseline, ppo, search, a run folder, a checkpoint, module:object, "
        "file.py:object, sb3:model.zip, llm:MODEL, exec:COMMAND",
    )
    parser.add_switch(
        "--table",
        "seat the agents at one table, one to a seat, and play each deal in every seating",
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
        "--suite", help="play under a published suite's rules, opponents and seeds: v1 or v2"
    )
    parser.add_count(
        "--hands",
        "hands for each pair, or in total for a --table (default: 10000, or 1000 with a --judge)",
    )
    parser.add_count("--matches", "play this many whole matches, instead of hands")
    parser.add_argument(
        "--precision",
        type=fraction,
        metavar="X",
        help="play until every interval is within X either way, such as 0.01 or 1%%; "
        "--hands or --matches is then a limit",
    )
    parser.add_argument(
        "--precision-of",
        default="win_rate",
        metavar="WHAT",
        help="what --precision applies to: win_rate (default) or points, "
        "or with a --judge adjusted_points or points_lost",
    )
    parser.add_argument(
        "--sprt",
        metavar="MARGIN",
        help="play until a sequential test says whether the first of two agents is better; "
        "MARGIN is the smallest lead that matters, in points (0.5) or in the win rate (2%%); "
        "--hands or --matches is then a limit",
    )
    for name, error in [
        ("alpha", "an agent without a lead is found better"),
        ("beta", "an agent that leads by MARGIN is found not better"),
    ]:
        about = f"the highest probability that {error} (default: 5%%)"
        parser.add_argument(f"--sprt-{name}", type=fraction, metavar="P", help=about)
    parser.add_argument(
        "--judge",
        nargs="?",
        const=True,
        metavar="AGENT",
        help="add the score with less luck, and the points that each agent's moves lose, by this "
        "agent's values (default: ppo, or expert under rules that ppo does not accept)",
    )
    parser.add_switch(
        "--in-order", "play the episodes one after another, so that an agent can adapt"
    )
    parser.add_argument("--seed", type=int, help="fixes the deals (default: a fresh one)")
    parser.add_file("--json", "write all the results to this JSON file")
    add_output_arguments(parser)
    parser.add_file("--outcomes", "write each deal's outcome to this CSV file")
    parser.add_file("--records", "save every game to this file of records")
    parser.add_file(
        "--transcripts",
        "save language models' prompts and replies to this file (default: a new one in --state)",
    )
    parser.add_switch(
        "--differences",
        "add the paired difference between each two agents, with its interval and p-value",
    )
    parser.add_argument(
        "--against",
        metavar="AGENT",
        help="as --differences, but comparing only their play against this one of the agents",
    )
    parser.add_switch("--resume", "continue where the same command was stopped")
    parser.add_folder(
        "--state",
        "the folder that keeps an unfinished tournament (default: runs)",
        default=Path("runs"),
    )
    add_worker_arguments(
        parser,
        "the number of threads or processes to play in",
        "play in processes instead of threads, which speeds up agents written in Python",
    )
    parser.add_switch("--strict", "stop at an agent's first error, which is otherwise a forfeit")
    parser.add_argument(
        "--move-seconds",
        type=float,
        metavar="S",
        help="an agent forfeits if a move takes it more than S seconds",
    )
    add_other_rules_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    parallel.checked_address(arguments.ray)  # It may have swallowed an agent's name.
    is_alone = len(arguments.agents + arguments.group) == 1 and arguments.suite is None
    if is_alone and isinstance(arguments.judge, str):
        raise InvalidInput("name two agents or more; the name after --judge is the judge's")
    game, options = game_given(arguments), options_given(arguments)
    if arguments.table:
        _check_table(arguments)
        options = {"players": len(arguments.agents)} | options
    Setup(game, **options)  # This keeps an unknown rule from passing for an argument below.
    _check_against(game, arguments, options)
    options |= {name: getattr(arguments, name) for name in _PASSED_ON} | {"progress": True}
    outputs = Outputs(arguments, is_table=arguments.table)

    def finish(result: BaseResults) -> None:
        if arguments.differences or arguments.against is not None:
            add_differences(result, arguments.against)
        outputs.save(result)
        if arguments.transcripts is None and next(result.transcripts(), None):
            _save_transcripts(result, arguments.state)

    if arguments.table:
        print(arena.evaluate_table(game, arguments.agents, on_finish=finish, **options))
    else:
        agents = [*((name, members) for name, *members in arguments.group), *arguments.agents]
        print(arena.tournament(game, agents, suite=arguments.suite, on_finish=finish, **options))


def _save_transcripts(result: BaseResults, folder: Path) -> None:
    """Keep what has been paid for, though the user named no file."""
    stem = f"transcripts-{result.setup.game}-{result.seed}"
    paths = (folder / f"{stem}-{number}.jsonl" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    try:
        write_transcripts(path, result.transcripts())
    except OSError as error:  # A file that nobody asked for must not cost the results.
        warnings.warn(f"the transcripts were not saved: {error}", stacklevel=1)
    else:
        print(printable(f"The transcripts are in {path}"), file=sys.stderr)


def _check_table(arguments: argparse.Namespace) -> None:
    for name in ("group", "suite", "against"):
        if getattr(arguments, name) not in (None, []):
            raise InvalidInput(f"--{name} is for a round robin; leave it out, or leave out --table")
    if len(arguments.agents) < 2:
        raise InvalidInput("name an agent for each seat of the --table: two or more")


def _check_against(game: str, arguments: argparse.Namespace, options: dict[str, Any]) -> None:
    if arguments.against is None:
        return
    entries = [*(name for name, *_ in arguments.group), *arguments.agents]
    if arguments.suite is not None:
        rules = {name: options.get(name) for name in ("preset", "players")}
        opponents = suite_config(one_of("suite", arguments.suite, SUITES), game, rules).opponents
        entries = with_opponents(entries, opponents)
    names = dict.fromkeys(name.strip() for name in entries)
    if arguments.against.strip() not in names:
        choices, given = redacted(", ".join(names)), shown(redacted(arguments.against))
        raise InvalidInput(f"--against takes one of the agents, {choices}; not {given}")
    if len(names) < 3:
        raise InvalidInput("--against needs two other agents to compare")
