"""Play gin agents against OpenSpiel's SimpleGinRummyBot, in OpenSpiel's own engine."""

import argparse
import dataclasses
from collections.abc import Sequence
from types import SimpleNamespace

from tqdm import tqdm

from agents.arena import Result, enter
from agents.arena.openspiel_duel import SETUP, DuelResult, Score, duel
from agents.arena.results.tables import rows_table
from agents.arena.run.schedule import count_deals, given_or_fresh
from agents.cli.arguments import Parser, add_other_rules_argument
from agents.files import versions, write_json
from agents.outputs import DUELS, check_writable
from agents.players.adapters.simple_gin_bot import import_pyspiel

FORMAT = 1


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "agents", nargs="+", metavar="AGENT", help="gin agents: any names that evaluate takes"
    )
    parser.add_count("--hands", "hands for each agent (default: 2000)", default=2000)
    parser.add_argument("--seed", type=int, help="fixes the deals (default: a fresh one)")
    parser.add_file("--json", "write the results to this JSON file")
    add_other_rules_argument(parser)


def _table(results: Sequence[DuelResult], scores: Sequence[Score]) -> str:
    pairs = zip(results, scores, strict=True)
    rows = [SimpleNamespace(**vars(result) | vars(score)) for result, score in pairs]
    return rows_table(Result, rows, SETUP, "agent")


def _notes(results: Sequence[DuelResult]) -> str:
    total = {name: sum(each.counts[name] for each in results) for name in results[0].counts}
    return (
        "The bot laid off in {laid_off:,} hands, and would have gained by it in "
        "{could_lay_off:,}.\n"
        "Against gin it laid melds in {melded_on_gin:,} hands, and held some in "
        "{could_meld_on_gin:,}.\n"
        "Legal knocks that OpenSpiel refused, played as a discard or a pass: {refused_knocks:,}."
    ).format(**total)


def run(arguments: argparse.Namespace) -> None:
    import_pyspiel()
    deals, seed = count_deals(SETUP, arguments.hands), given_or_fresh(arguments.seed)
    agents = enter(SETUP, arguments.agents, other_rules=arguments.other_rules)
    if arguments.json:
        check_writable(arguments.json, DUELS)
    with tqdm(total=2 * deals * len(agents), unit="hand", leave=False, disable=None) as bar:
        results = [duel(each.name, each.agent, deals, seed, bar.update) for each in agents]
    if arguments.json:
        document = {
            "format": FORMAT,
            "opponent": "SimpleGinRummyBot",
            "seed": seed,
            "versions": versions("open_spiel"),
            "duels": [
                dataclasses.asdict(result) | {"version": entrant.version}
                for result, entrant in zip(results, agents, strict=True)
            ],
        }
        write_json(arguments.json, document)
    print(f"Against SimpleGinRummyBot in OpenSpiel's gin_rummy, seed {seed}")
    print("\nAs OpenSpiel scored it:")
    print(_table(results, [result.as_played for result in results]))
    print("\nThe same play, with the bot's cards laid out at their best:")
    print(_table(results, [result.best_layouts for result in results]))
    print(f"\n{_notes(results)}")
