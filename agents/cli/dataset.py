"""Write agents' decisions as Parquet, for imitation and offline learning."""

import argparse

from tqdm import tqdm

from agents.apps.dataset import DEFAULT_HANDS, write_dataset
from agents.arena.run.schedule import given_or_fresh
from agents.cli.arguments import (
    Parser,
    add_game_arguments,
    add_other_rules_argument,
    game_given,
    rules_given,
)
from rummy_env import InvalidInput, Setup


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="one agent for all seats, or several that take the seats in rotation",
    )
    add_game_arguments(parser)
    parser.add_file("--out", "the Parquet file to write", required=True)
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--hands", type=int, metavar="N", help=f"hands to play (default: {DEFAULT_HANDS})"
    )
    length.add_argument(
        "--matches", type=int, metavar="N", help="play this many whole matches, instead of hands"
    )
    parser.add_argument("--seed", type=int, help="fixes the games (default: a fresh one)")
    parser.add_argument(
        "--reward", default="points", help="the reward to store: points (default) or win"
    )
    parser.add_argument(
        "--observation",
        default="features",
        help="the observation to store: features (default), planes, cards, any_table or any_rules",
    )
    parser.add_switch("--hidden", "add a column with the other seats' cards, as a target")
    parser.add_count("--history", "add a column with the seat's last N events", default=0)
    parser.add_file("--records", "also save the games to this file of records")
    parser.add_switch("--overwrite", "replace files that exist")
    add_other_rules_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    game, rules = game_given(arguments), rules_given(arguments)
    known = vars(Setup(game, preset=arguments.preset).rules)
    for name in rules.keys() - known:  # It could be mistaken for one of the arguments below.
        raise InvalidInput(f"unknown {game} rule {name!r}; choose from {', '.join(known)}")
    seed = given_or_fresh(arguments.seed)
    count = arguments.matches or arguments.hands or DEFAULT_HANDS
    with tqdm(total=count, unit="episode", leave=False, disable=None, delay=1) as bar:
        rows = write_dataset(
            arguments.out,
            game,
            arguments.agents,
            hands=arguments.hands,
            matches=arguments.matches,
            seed=seed,
            records=arguments.records,
            hidden=arguments.hidden,
            history=arguments.history,
            overwrite=arguments.overwrite,
            other_rules=arguments.other_rules,
            progress=bar.update,
            preset=arguments.preset,
            reward=arguments.reward,
            observation=arguments.observation,
            **rules,
        )
    print(f"wrote {rows:,} rows from {count:,} episodes to {arguments.out}, with seed {seed}")
    if arguments.records:
        print(f"wrote their records to {arguments.records}")
