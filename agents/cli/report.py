"""Show a results file as tables, and write it as a web page or as CSV."""

import argparse
from pathlib import Path

from agents.arena.results.reading import read_results
from agents.arena.results.tables import tables
from agents.cli.arguments import Parser, add_other_rules_argument
from agents.cli.outputs import Outputs, add_output_arguments
from rummy_env import InvalidInput


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a results file, as evaluate --json writes it"
    )
    add_output_arguments(parser)
    add_other_rules_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    document = read_results(arguments.results)
    outputs = Outputs(arguments, document.kind == "table", source=arguments.results)
    try:
        outputs.write(document, networks={})
    except OSError:  # A failure to write is also an InvalidInput, and names its own file.
        raise
    except InvalidInput as error:
        raise InvalidInput(f"{arguments.results}: {error}") from None
    print(tables(document))
