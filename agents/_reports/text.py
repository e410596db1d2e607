"""Results as tables for a terminal."""

from collections.abc import Sequence

from agents._reports.results import Document, changed_rules, setup_of
from rummy_env import Setup

AMOUNTS = {"turns a hand": ".1f", "calls a hand": ".2f", "ms a move": ".2g"}
"""The labels of a style that are not shares, with their formats."""


def columns(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Align cells: the first `text_columns` to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def heading(setup: Setup) -> str:
    """The game, the preset and any rules that differ from it."""
    return f"{setup.game} ({', '.join([setup.preset, *changed_rules(setup)])})"


def score_cells(result: Document) -> list[str]:
    return [
        f"{result['n']:,}",
        f"{result['win_rate']:.1%}",
        "{:.1%} to {:.1%}".format(*result["win_rate_ci"]),
        f"{result['mean_points']:+z.2f}",
        "{:+z.2f} to {:+z.2f}".format(*result["mean_points_ci"]),
        f"{result['stall_rate']:.1%}",
    ]


def table(setup: Setup, results: Sequence[Document]) -> str:
    is_match = setup.episode == "match"
    episodes, points = ("matches", "points/match") if is_match else ("hands", "points/hand")
    rows = [
        ["agent", "opponent", episodes, "won", "95% interval", points, "95% interval", "stalled"]
    ]
    rows += [[result["agent"], result["opponent"], *score_cells(result)] for result in results]
    notes = [
        f"{result['agent']} against {result['opponent']}: {result['truncated_rate']:.1%} of "
        "matches were cut off at max_hands, and count as draws"
        for result in results
        if result["truncated_rate"]
    ]
    return "\n".join([columns(rows, text_columns=2), *notes])


def _style_cell(label: str, value: float | None) -> str:
    if value is None:
        return "-"
    form = AMOUNTS.get(label, ".1%")
    return f"{value:,.0f}" if form == ".2g" and value >= 10 else format(value, form)  # Not 1e+02.


def _ratings(entrants: Sequence[Document]) -> str:
    if not entrants:
        return ""
    rows = [["agent", "rating", "95% interval", *entrants[0]["style"]]]
    for entrant in sorted(entrants, key=lambda entrant: -entrant["rating"]):
        size = f" (group of {len(entrant['members'])})" if entrant.get("members") else ""
        interval = "{:+z.0f} to {:+z.0f}".format(*entrant["rating_ci"])
        style = [_style_cell(label, value) for label, value in entrant["style"].items()]
        rows.append([entrant["name"] + size, f"{entrant['rating']:+z.0f}", interval, *style])
    return columns(rows, text_columns=1)


def forfeit_notes(entrants: Sequence[Document]) -> list[str]:
    notes = []
    for entrant in entrants:
        if entrant["forfeits"]:
            first = entrant["first_forfeits"][0]
            who = f" by {first['member']}" if first.get("member") else ""
            notes.append(
                f"{entrant['name']} forfeited {entrant['forfeits']:,} time(s), first{who} against "
                f"{first['opponent']} with seed {first['seed']}, deal {first['deal']}, "
                f"side {first['side']}: {first['error']}"
            )
    return notes


def _precision_notes(asked: Document | None, entrants: Sequence[Document]) -> list[str]:
    if asked is None:
        return []
    measure, target, reached = (asked[key] for key in ("measure", "target", "reached"))
    verdict = "reached" if reached <= target else "NOT reached within the limit on play"
    note = f"precision {target:g} of {measure} {verdict}: the widest half-width is {reached:.3g}"
    has_groups = any(entrant.get("members") for entrant in entrants)
    return [note + ", before the spread within groups" * has_groups]


def tables(document: Document) -> str:
    """What evaluate and report print."""
    setup, entrants = setup_of(document), document.get("agents") or []
    suite = f"suite {document['suite']}: " if document.get("suite") else ""
    title = f"{suite}{heading(setup)}, seed {document['seed']}"
    notes = _precision_notes(document.get("precision"), entrants) + forfeit_notes(entrants)
    parts = [f"{title}\n{table(setup, document['results'])}", _ratings(entrants), "\n".join(notes)]
    return "\n\n".join(filter(None, parts))
