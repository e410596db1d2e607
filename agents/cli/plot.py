"""Draw the learning curves of training runs, with bands across seeds."""

import argparse
import warnings
from pathlib import Path

from agents.cli.arguments import Parser, require_extra
from agents.columns import columns
from agents.outputs import check_writable
from rummy_env import InvalidInput

_SUFFIXES = (".png", ".svg", ".pdf")
_SCORES = {
    "points": ("mean_points", "+z.2f"),
    "wins": ("win_rate", ".1%"),
    "exploitability": ("exploitability", "z.3f"),
}


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        type=Path,
        metavar="RUN",
        help="a run folder, or a folder of runs; those that differ only in seed form a group",
    )
    parser.add_file(
        "--out",
        f"the picture to write: {', '.join(_SUFFIXES)} (default: curves.png)",
        default=Path("curves.png"),
    )
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="AGENT",
        help="draw only the results against this opponent; may be repeated",
    )
    parser.add_argument(
        "--x",
        choices=("steps", "minutes"),
        default="steps",
        help="what the horizontal axis shows (default: steps)",
    )
    parser.add_argument(
        "--y",
        choices=tuple(_SCORES),
        default="points",
        help="what the vertical axis shows (default: points)",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.out.suffix.lower() not in _SUFFIXES:
        raise InvalidInput(f"--out must end in one of {', '.join(_SUFFIXES)}, not {arguments.out}")
    require_extra("train")
    from agents.apps.reports import curves, runs

    score, form = _SCORES[arguments.y]
    measure = curves.Measure(arguments.x, score)
    found_runs = runs.read_runs(arguments.runs)
    if score == "exploitability":
        found_runs = list(map(runs.against_best_response, found_runs))
    groups = runs.group_by_method(found_runs)
    for run in found_runs if arguments.y == "wins" else ():
        # The lines of runs that counted wins in different ways cannot be compared.
        if pars := {each["par"] for each in run.evaluations} - {1 / run.config.setup.sides}:
            how = f"a draw as {pars.pop():.0%} of a win for every seat"
            warnings.warn(f"{run.folder} counted {how}", stacklevel=1)
    panels = curves.panels_of(groups, arguments.against)
    rows = [["runs", "opponent", arguments.x, arguments.y, "95% interval"]]
    for panel, found in panels.items():
        for group in found:
            x, mean, low, high = (v[-1] for v in curves.curve_of(group, panel.opponent, measure))
            reached = f"{x:,.0f}" if arguments.x == "steps" else f"{x:,.1f}"
            span = f"{low:{form}} to {high:{form}}"
            rows.append([group.label, panel.opponent, reached, f"{mean:{form}}", span])
    check_writable(arguments.out)
    curves.write_curves(arguments.out, panels, measure)
    print(columns(rows, text_columns=2))
    print(f"Wrote {arguments.out}")
