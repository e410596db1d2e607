"""This module formats results as text for a terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from agents.arena.results.model import (
    Column,
    Difference,
    Document,
    Result,
    Split,
    Standing,
    changed_rules,
    columns_of,
    counting_note,
)
from agents.columns import columns
from agents.players.names import without_options
from rummy_env import Setup
from rummy_env.display.words import join_words
from rummy_env.errors import printable
from rummy_env.lowlevel import spec_of

AMOUNTS = {"turns a hand": ".1f", "calls a hand": ".2f", "ms a move": ".2g"}
"""These labels of a style have their own formats. All the others are percentages."""


def heading(setup: Setup) -> str:
    """Name the game, the preset and any rules that differ from the preset."""
    return f"{setup.game} ({', '.join([setup.preset, *changed_rules(setup)])})"


def _lines(notes: Iterable[str]) -> str:
    return "\n".join(map(printable, notes))


def _interval(ends: tuple[float, float] | None, form: str) -> str:
    return f"{ends[0]:{form}} to {ends[1]:{form}}" if ends else "-"


def _figure_cells(shown: Sequence[Column], rows: Sequence[Any]) -> list[list[str]]:
    """Return the headings, and then each row's cells. An interval follows its figure."""
    cells: list[list[str]] = []
    for name, title, form in shown:
        values = (getattr(row, name) for row in rows)
        cells.append([title, *("-" if value is None else format(value, form) for value in values)])
        if any(intervals := [getattr(row, f"{name}_ci", None) for row in rows]):
            cells.append(["95% interval", *(_interval(ends, form) for ends in intervals)])
    return [[column[index] for column in cells] for index in range(len(rows) + 1)]


def rows_table(row_type: type, rows: Sequence[Any], setup: Setup, *names: str) -> str:
    """Tabulate the rows' `names` attributes, and then the columns of `row_type` that they have."""
    labels = [names, *([getattr(row, name) for name in names] for row in rows)]
    figures = _figure_cells(columns_of(row_type, rows, setup), rows)
    return columns([[*a, *b] for a, b in zip(labels, figures, strict=True)], len(names))


def pairs_table(setup: Setup, results: Sequence[Result], counting: str = "") -> str:
    """Tabulate results by pair, with notes below. `counting` replaces the note on wins."""
    notes = [counting or counting_note(setup), *training_notes(results)]
    notes += [
        f"{result.agent} against {result.opponent}: {_truncation_note(result.truncated_rate)}"
        for result in results
        if result.truncated_rate
    ]
    return f"{rows_table(Result, results, setup, 'agent', 'opponent')}\n{_lines(notes)}"


def _truncation_note(rate: float) -> str:
    return f"{rate:.1%} of matches were cut off at max_hands, and count as draws."


def training_notes(results: Sequence[Result]) -> list[str]:
    met: dict[str, list[str]] = {}
    for result in results:
        if result.met_in_training:
            met.setdefault(result.agent, []).append(result.opponent)
    return [f"{agent} met {join_words(others)} in training." for agent, others in met.items()]


def table_notes(document: Document) -> list[str]:
    """Return the notes on a mixed table's figures."""
    notes = [document.counting]
    if document.stall_rate is not None:
        notes.append(f"{document.stall_rate:.1%} of hands stalled.")
    if document.truncated_rate:
        notes.append(_truncation_note(document.truncated_rate))
    return notes


def _style_cell(label: str, value: float | None) -> str:
    if value is None:
        return "-"
    form = AMOUNTS.get(label, ".1%")
    return f"{value:,.0f}" if form == ".2g" and value >= 10 else format(value, form)  # Not 1e+02.


def _standings_table(document: Document, standings: Sequence[Standing], title: str) -> str:
    ranked = list(document.ranked(standings).values())
    if not (shown := document.standing_columns(ranked)):
        return ""
    captions = spec_of(document.setup).habits.captions
    if any(standing.search_version for standing in ranked):
        shown.insert(0, Column("search_version", "search", "d"))
    if any(standing.version for standing in ranked):
        shown.insert(0, Column("version", "version", "d"))
    headings, *figures = _figure_cells(shown, ranked)
    labels = list(ranked[0].style)
    rows = [[title, *headings, *(captions.get(label, label) for label in labels)]]
    for standing, cells in zip(ranked, figures, strict=True):
        size = f" (group of {len(standing.members)})" if standing.members else ""
        style = (_style_cell(label, standing.style.get(label)) for label in labels)
        rows.append([f"{standing.name}{size}", *cells, *style])
    return columns(rows, text_columns=1)


def split_rows(document: Document) -> list[tuple[list[str], list[Split]]]:
    """Return each row's names and splits. With two sides, a pair's other order adds nothing."""
    rows: list[tuple[list[str], Result | Standing]] = [([own.name], own) for own in document.agents]
    if document.kind != "table":
        rows = [
            ([own.agent, own.opponent], own)
            for pair, own in document.pairs.items()
            if document.setup.sides > 2 or pair[0] < pair[1] or pair[::-1] not in document.pairs
        ]
    return [(names, r.by_seat + r.by_dealer) for names, r in rows if r.by_seat and r.by_dealer]


def split_headings(document: Document) -> list[str]:
    setup = document.setup
    count = setup.players if document.kind == "table" else setup.sides
    unit = "seat" if count == setup.players else "side"
    others = ["non-dealer"] if count == 2 else [f"dealer+{after}" for after in range(1, count)]
    return [*(f"{unit} {seat}" for seat in range(count)), "dealer", *others]


def _splits_table(document: Document) -> str:
    if not (rows := split_rows(document)):
        return ""
    is_match = document.setup.episode == "match"

    def cell(split: Split) -> str:
        if is_match:
            low, high = split["win_rate_ci"]
            return f"{split['win_rate']:.1%} +-{(high - low) / 2:.1%}"
        low, high = split["mean_points_ci"]
        return f"{split['mean_points']:+z,.2f} +-{(high - low) / 2:,.2f}"

    labels = ["agent", "opponent"][: len(rows[0][0])]
    cells = [[*labels, *split_headings(document)]]
    cells += [[*names, *map(cell, splits)] for names, splits in rows]
    note = (
        "Matches won, by seat and by first dealer"
        if is_match
        else "Points a hand, by seat and by dealer"
    )
    return f"{columns(cells, len(labels))}\n{note}, with 95% intervals."


def sprt_notes(document: Document) -> list[str]:
    """Return a sequential test's verdict, what it means, and a warning about the intervals."""
    if not (test := document.sprt):
        return []
    first, second = (standing.name for standing in document.agents)
    margin = f"{test['margin']:g} {test['measure'].replace('_', ' ')} a {document.setup.episode}"
    if test["measure"] == "win_rate":
        margin = f"{100 * test['margin']:g}% of the wins"
    after, alpha, beta = f"after {test['deals']:,} deals", 100 * test["alpha"], 100 * test["beta"]
    verdict = {
        "better": f"{first} is better than {second}, {after}.",
        "not better": f"{first} is not better than {second} by {margin}, {after}. "
        "It may be worse, equal, or better by less.",
        "undecided": f"undecided {after}, which was the limit on play.",
    }[test["verdict"]]
    notes = [
        f"SPRT: {verdict}",
        f'Without a lead, "better" has a probability of at most {alpha:g}%. '
        f'With a lead of {margin}, "not better" has at most {beta:g}%.',
    ]
    if test["verdict"] != "undecided":
        notes.append(
            "Play stopped at the verdict, so the figures and intervals are a little optimistic."
        )
    return notes


def forfeit_notes(standings: Sequence[Standing]) -> list[str]:
    notes = []
    for standing in standings:
        if standing.forfeits:
            first = standing.first_forfeits[0]
            who = f" by {first['member']}" if first.get("member") else ""
            if "seating" in first:
                where = f"in the seating {', '.join(map(str, first['seating']))}"
            else:
                where = f"against {first['opponent']}"
            notes.append(
                f"{standing.name} forfeited {standing.forfeits:,} time(s), first{who} {where} "
                f"with seed {first['seed']}, deal {first['deal']}, "
                f"side {first['side']}: {first['error']}"
            )
    return list(map(printable, notes))


def judge_note(document: Document) -> str:
    """Name the judge, and say what its two figures mean."""
    if not (judge := document.judge):
        return ""
    version = f", version {judge['version']}" if judge["version"] else ""
    return (
        f"The judge is {judge['name']}{version}. Adjusted points have less of the cards' luck, and "
        "no bias. Lost points are what a player's own moves cost, beside the judge's moves."
    )


def _closing_notes(document: Document) -> list[str]:
    notes = [judge_note(document)] if document.judge else []
    if document.move_seconds:
        notes.append(f"A move that took more than {document.move_seconds:g} s was a forfeit.")
        if any(standing.calls is not None for standing in document.agents):
            notes[-1] += " A language model's call that took so long was repeated instead."
    notes += [
        f"{standing.name} had {standing.failed_calls:,} failed call(s), which were repeated."
        for standing in document.agents
        if standing.failed_calls
    ]
    if document.in_order:
        notes.append(
            "Episodes were played in order, so an agent could adapt. The intervals cover the luck "
            "of these deals, but not how its learning varies between runs."
        )
    if precision := document.precision:
        measure, target, reached = precision["measure"], precision["target"], precision["reached"]
        verdict = "reached" if reached <= target else "NOT reached within the limit on play"
        notes.append(
            f"precision {target:g} of {measure} {verdict}: the widest half-width is {reached:.3g}"
        )
        if any(standing.members for standing in document.agents):
            notes[-1] += ", before the spread within groups"
    return notes + forfeit_notes(document.agents)


def difference_rows(differences: Sequence[Difference]) -> list[list[str]]:
    """Return the headings, and then each difference's cells."""
    rows = [["agent", "minus", "in", "difference", "95% interval", "p"]]
    for each in differences:
        form = "+z.1%" if each.measure == "win_rate" else "+z,.2f"
        names = [each.agent, each.other, each.measure.replace("_", " ")]
        p_value = f"{each.p_value:.4f}" if each.p_value >= 0.0001 else "<0.0001"
        rows.append([*names, format(each.mean, form), _interval(each.mean_ci, form), p_value])
    return rows


def differences_note(differences: Sequence[Difference]) -> str:
    against = differences[0].against
    play = "" if against is None else f" in play against {against}"
    return f"Differences{play} are paired by deal. No p is corrected for multiple comparisons."


def _with_short_names(document: Document) -> tuple[Document, list[str]]:
    """Move the options of each `llm:` to a note, unless they tell two agents apart."""
    short = {each.name: without_options(each.name) for each in document.agents}
    taken = list(short.values())
    short = {name: own for name, own in short.items() if own != name and taken.count(own) == 1}

    def renamed(rows: Sequence[Any], *fields: str) -> list[Any]:
        return [
            replace(row, **{key: short.get(getattr(row, key), getattr(row, key)) for key in fields})
            for row in rows
        ]

    if short:
        document = replace(
            document,
            results=renamed(document.results, "agent", "opponent"),
            agents=renamed(document.agents, "name"),
            differences=renamed(document.differences, "agent", "other", "against"),
            judged_differences=renamed(document.judged_differences, "agent", "other", "against"),
        )
    return document, [f"{own} is {name}" for name, own in short.items()]


def tables(document: Document) -> str:
    """Return what `rummy evaluate` and `rummy report` print."""
    document, full_names = _with_short_names(document)
    suite = f"suite {document.suite}: " if document.suite else ""
    title = printable(f"{suite}{heading(document.setup)}, seed {document.seed}")
    standings = _standings_table(document, document.agents, "agent")
    if document.kind == "table":
        size = f"{document.deals:,} deals, each in {len(document.seatings)} seating(s)"
        parts = [f"{title}: {size}\n{standings}\n{printable(' '.join(table_notes(document)))}"]
    else:
        pairs = pairs_table(document.setup, document.results, document.counting)
        parts = [f"{title}\n{pairs}", standings]
    parts.append(_standings_table(document, document.partnerships, "partners"))
    parts.append(_splits_table(document))
    if differences := document.differences + document.judged_differences:
        note = printable(differences_note(differences))
        parts.append(f"{columns(difference_rows(differences), text_columns=3)}\n{note}")
    parts.append(_lines(full_names + _closing_notes(document)))
    parts.append(_lines(sprt_notes(document)))
    return "\n\n".join(filter(None, parts))
