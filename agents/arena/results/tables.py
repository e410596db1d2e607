"""Results as tables for a terminal."""

from collections.abc import Sequence

from agents.arena.results.document import (
    Row,
    changed_rules,
    counting_in,
    counting_note,
    ranking_key,
    setup_of,
    standings,
)
from agents.arena.results.model import Document, Precision
from rummy_env import Setup
from rummy_env.display.words import joined
from rummy_env.errors import printable
from rummy_env.lowlevel import spec_of

AMOUNTS = {"turns a hand": ".1f", "calls a hand": ".2f", "ms a move": ".2g"}
"""The labels of a style that are not shares, with their formats."""


def columns(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Align cells: the first `text_columns` to the left, and the rest to the right."""
    rows = [[printable(str(cell)) for cell in row] for row in rows]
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


def score_cells(result: Row) -> list[str]:
    return [*_estimate_cells(result), f"{result['stall_rate']:.1%}"]


def _estimate_heads(setup: Setup) -> list[str]:
    is_match = setup.episode == "match"
    episodes, points = ("matches", "points/match") if is_match else ("hands", "points/hand")
    return [episodes, "won", "95% interval", points, "95% interval"]


def _estimate_cells(result: Row) -> list[str]:
    return [
        f"{result['n']:,}",
        f"{result['win_rate']:.1%}",
        "{:.1%} to {:.1%}".format(*result["win_rate_ci"]),
        f"{result['mean_points']:+z.2f}",
        "{:+z.2f} to {:+z.2f}".format(*result["mean_points_ci"]),
    ]


def share_cell(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _lines(notes: Sequence[str]) -> str:
    return "\n".join(map(printable, notes))


def table(setup: Setup, results: Sequence[Row], counting: str | None = None) -> str:
    """`counting` says how wins were counted, if not as they are now."""
    is_match = setup.episode == "match"
    head = ["agent", "opponent", *_estimate_heads(setup)]
    rows = [[*head, "stalled", "hands nobody won" if is_match else "no winner"]]
    rows += [
        [
            *(result["agent"], result["opponent"], *score_cells(result)),
            share_cell(result.get("no_winner_rate")),
        ]
        for result in results
    ]
    notes = [
        f"{result['agent']} against {result['opponent']}: {result['truncated_rate']:.1%} of "
        "matches were cut off at max_hands, and count as draws"
        for result in results
        if result["truncated_rate"]
    ]
    notes = [counting or counting_in(setup.sides), *training_notes(results), *notes]
    return f"{columns(rows, text_columns=2)}\n{_lines(notes)}"


def training_notes(results: Sequence[Row]) -> list[str]:
    met: dict[str, list[str]] = {}
    for result in results:
        if result.get("met_in_training"):
            met.setdefault(result["agent"], []).append(result["opponent"])
    return [f"{agent} met {joined(others)} in training." for agent, others in met.items()]


def _style_cell(label: str, value: float | None) -> str:
    if value is None:
        return "-"
    form = AMOUNTS.get(label, ".1%")
    return f"{value:,.0f}" if form == ".2g" and value >= 10 else format(value, form)  # Not 1e+02.


def _standings(document: Document) -> str:
    if not document.get("agents"):
        return ""
    key, entrants = ranking_key(document), [entrant for _, entrant in standings(document)]
    label, form = ("rating", "+z.0f") if key == "rating" else ("points/hand", "+z.2f")
    captions = spec_of(setup_of(document)).habits.captions
    habits = [captions.get(habit, habit) for habit in entrants[0]["style"]]
    rows = [["agent", "version", label, "95% interval", *habits]]
    for entrant in entrants:
        size = f" (group of {len(entrant['members'])})" if entrant.get("members") else ""
        score, ends = entrant.get(key), entrant.get(f"{key}_ci")
        rows.append(
            [
                f"{entrant['name']}{size}",
                str(entrant.get("version") or "-"),
                "-" if score is None else format(score, form),
                f"{ends[0]:{form}} to {ends[1]:{form}}" if ends else "-",
                *(_style_cell(label, value) for label, value in entrant["style"].items()),
            ]
        )
    return columns(rows, text_columns=1)


def forfeit_notes(entrants: Sequence[Row]) -> list[str]:
    notes = []
    for entrant in entrants:
        if entrant["forfeits"]:
            first = entrant["first_forfeits"][0]
            who = f" by {first['member']}" if first.get("member") else ""
            seated = ", ".join(map(str, first.get("seating", ())))
            where = f"in the seating {seated}" if seated else f"against {first['opponent']}"
            notes.append(
                f"{entrant['name']} forfeited {entrant['forfeits']:,} time(s), first{who} {where} "
                f"with seed {first['seed']}, deal {first['deal']}, "
                f"side {first['side']}: {first['error']}"
            )
    return list(map(printable, notes))


def _precision_notes(asked: Precision | None, entrants: Sequence[Row]) -> list[str]:
    if asked is None:
        return []
    measure, target, reached = asked["measure"], asked["target"], asked["reached"]
    verdict = "reached" if reached <= target else "NOT reached within the limit on play"
    note = f"precision {target:g} of {measure} {verdict}: the widest half-width is {reached:.3g}"
    has_groups = any(entrant.get("members") for entrant in entrants)
    return [note + ", before the spread within groups" * has_groups]


def _closing_notes(document: Row) -> list[str]:
    entrants = document.get("agents") or []
    notes = _precision_notes(document.get("precision"), entrants) + forfeit_notes(entrants)
    if seconds := document.get("move_seconds"):
        notes.insert(0, f"A move that took more than {seconds:g} s was a forfeit.")
    return notes


def differences_table(differences: Sequence[Row]) -> str:
    if not differences:
        return ""
    rows = [["agent", "minus", "in", "difference", "95% interval", "p"]]
    for each in differences:
        form = "+z.2f" if each["measure"] == "points" else "+z.1%"
        (low, high), p_value = each["mean_ci"], each["p_value"]
        rows.append(
            [
                *(each["agent"], each["other"], each["measure"].replace("_", " ")),
                *(format(each["mean"], form), f"{low:{form}} to {high:{form}}"),
                f"{p_value:.4f}" if p_value >= 0.0001 else "<0.0001",
            ]
        )
    against = differences[0]["against"]
    play = "" if against is None else f" in play against {against}"
    note = f"Differences{play} are paired by deal. No p allows for the other comparisons."
    return f"{columns(rows, text_columns=3)}\n{printable(note)}"


def tables(document: Document) -> str:
    """What evaluate and report print."""
    setup = setup_of(document)
    suite = f"suite {document['suite']}: " if document.get("suite") else ""
    title = f"{suite}{heading(setup)}, seed {document['seed']}"
    pairs = table(setup, document["results"], counting_note(document))
    parts = [f"{printable(title)}\n{pairs}", _standings(document), _lines(_closing_notes(document))]
    parts.append(differences_table(document.get("differences") or ()))
    return "\n\n".join(filter(None, parts))


def mixed_tables(setup: Setup, document: Row) -> str:
    """What evaluate prints for one table of different agents."""
    key = "win_rate" if setup.episode == "match" else "mean_points"
    agents, partnerships = (
        sorted(document[part], key=lambda score: -score[key]) for part in ("agents", "partnerships")
    )
    rows = [["agent", "version", "seats", *_estimate_heads(setup)]]
    rows += [
        [score["name"], score["version"] or "-", score["seats"], *_estimate_cells(score)]
        for score in agents
    ]
    together = [["partners", *_estimate_heads(setup)]]
    together += [[score["name"], *_estimate_cells(score)] for score in partnerships]
    played = f"{document['deals']:,} deals, each in {len(document['seatings'])} seating(s)"
    notes = [counting_in(setup.sides), f"{document['stall_rate']:.1%} of hands stalled."]
    if cut_off := document["truncated_rate"]:
        notes.append(f"{cut_off:.1%} of matches were cut off at max_hands, and count as draws.")
    title = printable(f"{heading(setup)}, seed {document['seed']}: {played}")
    parts = [
        f"{title}\n{columns(rows, text_columns=1)}\n{' '.join(notes)}",
        columns(together, text_columns=1) if partnerships else "",
        differences_table(document["differences"]),
        _lines(_closing_notes(document)),
    ]
    return "\n\n".join(filter(None, parts))
