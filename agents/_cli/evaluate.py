"""Play agents against each other on duplicate deals."""

import argparse
from pathlib import Path

from tqdm import tqdm

from agents import _arena, _report
from agents._cli.arguments import add_game_arguments, rules_given
from agents._files import check_writable, write_json
from agents._ppo.config import check_rule_names
from rummy_env._errors import whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="two or more of: a baseline, ppo, search, a run folder, a checkpoint, module:object",
    )
    add_game_arguments(parser)
    parser.add_argument("--hands", type=int, metavar="N", help="hands a pair (default: 10000)")
    parser.add_argument("--matches", type=int, metavar="N", help="or whole matches a pair")
    parser.add_argument("--seed", type=int, default=0, help="fixes the deals (default: 0)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument(
        "--other-rules",
        action="store_true",
        help="let checkpoints play under rules that they were not trained on",
    )


def run(arguments: argparse.Namespace) -> None:
    options = {"preset": arguments.preset, **check_rule_names(rules_given(arguments))}
    game = "gin" if arguments.game is None else arguments.game
    setup, episodes = _arena.setup_for(game, arguments.hands, arguments.matches, options)
    seed = whole_number("seed", arguments.seed, 0)
    entrants = _arena.enter(setup, arguments.agents, other_rules=arguments.other_rules)
    pairs = len(_arena.pairings(setup, len(entrants)))
    total = pairs * setup.sides * _arena.count_deals(setup, episodes)
    if arguments.json:
        check_writable(arguments.json)
    with tqdm(total=total, unit=setup.episode, leave=False, disable=None, delay=1) as bar:
        results = _arena.round_robin(setup, entrants, episodes, seed, bar.update)
    print(f"{_report.heading(setup)}, seed {seed}")
    print(_report.table(setup, results))
    if arguments.json:
        write_json(arguments.json, _report.document(setup, seed, results))
