"""A results document as one web page, with no script and nothing to fetch."""

import os
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from agents.apps.reports import figures
from agents.apps.reports.losses import Loss
from agents.apps.reports.stylesheet import CSS
from agents.arena.document import (
    Document,
    counting_note,
    ranking_key,
    seating,
    setup_of,
    standings,
)
from agents.arena.tables import AMOUNTS, heading, share_cell

FORMAT = 1
_NOTHING = "&ndash;"
_STANDINGS = {
    "rating": (
        *("Ratings", "rating", "+z.0f"),
        "Bradley-Terry ratings on the Elo scale, from matches won and not from points. Their mean "
        "is 0, so they compare only within this table.",
    ),
    "mean_points": (
        *("Standings", "points a hand", "+z.2f"),
        "Each agent's zero-sum points a hand, as a mean over its opponents. They compare only "
        "within this table.",
    ),
}
"""By what ranks the agents: the title, the column, its format and a note."""


def report_page(path: Path, document: Document, losses: Sequence[Loss] = ()) -> str:
    """For the file `path`. It links to the files that `replay_files` makes of the `losses`."""
    return _Page(document, losses, path).html()


def _section(title: str, note: str, body: str) -> str:
    anchor = title.lower().replace(" ", "-")
    return f'<section id="{anchor}">\n<h2>{title}</h2>\n<p>{note}</p>\n{body}\n</section>'


def _table(head: Iterable[str], rows: Iterable[Iterable[str]], kind: str) -> str:
    body = "\n".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return (
        f'<div class="scroll"><table class="{kind}">\n<thead><tr>{"".join(head)}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )


def _heads(*labels: str) -> list[str]:
    return [f"<th>{escape(label)}</th>" for label in labels]


def _breakable(name: str) -> str:
    """A long path wraps between its parts, and not within a word."""
    return "<wbr>".join(map(escape, re.split(r"(?<=[/:_,])(?=\w)", name)))


def _name(text: str, tag: str = "th") -> str:
    return f'<{tag} class="name">{_breakable(text)}</{tag}>'


def _span(ends: Sequence[float], form: str) -> str:
    return f"{ends[0]:{form}} to {ends[1]:{form}}"


def _estimate(result: Document, key: str, form: str) -> str:
    return f"{result[key]:{form}}<small>{_span(result[f'{key}_ci'], form)}</small>"


def _style_cell(label: str, value: float | None, largest: float) -> str:
    if value is None:
        return f"<td>{_NOTHING}</td>"
    if label not in AMOUNTS:
        return f"<td>{value:.1%}{figures.meter(value)}</td>"
    text = f"{value:,.1f}" if value >= 1 else f"{value:.2g}" if value >= 1e-3 else "&lt; 0.001"
    return f"<td>{text}{figures.meter(value / largest if largest else 0)}</td>"


def _error(forfeit: Document) -> str:
    member = f"<small>by {escape(forfeit['member'])}</small>" if forfeit.get("member") else ""
    return f"<code>{escape(forfeit['error'])}</code>{member}"


class _Page:
    def __init__(self, document: Document, losses: Sequence[Loss], path: Path) -> None:
        self._document, self._losses, self._path = document, losses, path
        _, self._results = seating(document)
        ranked = dict(standings(document))
        self._ranked, self._entrants = list(ranked), [ranked[place] for place in sorted(ranked)]
        self._names = [str(entrant["name"]) for entrant in self._entrants]
        self._episode = "match" if document["episode"] == "match" else "hand"
        self._episodes = "matches" if self._episode == "match" else "hands"

    def _results_of(self, place: int) -> list[Document]:
        pairs = ((place, other) for other in self._ranked)
        return [self._results[pair] for pair in pairs if pair in self._results]

    def html(self) -> str:
        title = escape(heading(setup_of(self._document)))
        parts = [
            self._summary(),
            self._standings(),
            self._matrix(),
            self._distributions(),
            self._styles(),
            self._worst_losses(),
            self._forfeits(),
            self._pairs(),
            self._footer(),
        ]
        body = "\n".join(filter(None, parts))
        return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="generator" content="rummy-env report, format {FORMAT}">
<title>Results at {title}</title>
<style>{CSS}</style>
</head>
<body>
<h1>Results at {title}</h1>
{body}
</body>
</html>
"""

    def _summary(self) -> str:
        document = self._document
        sizes = sorted(result["n"] for result in self._results.values())
        size = f"{sizes[0]:,}" if sizes[0] == sizes[-1] else _span((sizes[0], sizes[-1]), ",")
        facts = [
            *([f"Suite {document['suite']}"] if document.get("suite") else []),
            f"{len(self._entrants)} agents",
            f"{size} {self._episodes} a pair, on duplicate deals",
            f"seed {document['seed']}",
            "95% intervals",
        ]
        if asked := document.get("precision"):
            verdict = "reached" if asked["reached"] <= asked["target"] else "not reached"
            facts.append(f"precision {asked['target']:g} of {asked['measure']} {verdict}")
        if seconds := document.get("move_seconds"):
            facts.append(f"{seconds:g} s a move")
        summary = f"<p>{' &middot; '.join(map(escape, facts))}</p>"
        if culprits := [entrant for entrant in self._entrants if entrant.get("forfeits")]:
            counts = ", ".join(f"{escape(e['name'])} ({e['forfeits']:,})" for e in culprits)
            summary += (
                '\n<p class="alert">These figures include <a href="#forfeits">forfeits</a> '
                f"by {counts}.</p>"
            )
        return summary

    def _standings(self) -> str:
        key, entrants = ranking_key(self._document), map(self._entrants.__getitem__, self._ranked)
        rated = [entrant for entrant in entrants if entrant.get(key) is not None]
        if not rated:
            return ""
        title, label, form, note = _STANDINGS[key]
        scale = figures.Scale.around(
            [x for entrant in rated for x in (entrant[key], *(entrant.get(f"{key}_ci") or ()))]
        )
        rows = []
        for entrant in rated:
            score, ends = entrant[key], entrant.get(f"{key}_ci")
            members, version = entrant.get("members"), entrant.get("version")
            about = f"<small>group of {_breakable(', '.join(members))}</small>" if members else ""
            about += f"<small>version {version:d}</small>" if version else ""
            rows.append(
                [
                    f'<th class="name">{_breakable(entrant["name"])}{about}</th>',
                    f"<td><b>{score:{form}}</b></td>",
                    f"<td>{_span(ends, form) if ends else _NOTHING}</td>",
                    f'<td class="wide">{figures.interval(scale, score, ends)}</td>',
                ]
            )
        head = [_name("agent"), *_heads(label, "interval")]
        head.append(f'<th class="wide">{figures.axis(scale)}</th>')
        return _section(title, note, _table(head, rows, "ratings"))

    def _matrix(self) -> str:
        sides = setup_of(self._document).sides

        def cell(result: Document | None) -> str:
            if result is None:
                return "<td></td>"
            colour = figures.heat(result["win_rate"], par=1 / sides)
            return (
                f'<td style="background:{colour}">{_estimate(result, "win_rate", ".1%")}'
                f"<small>{result['mean_points']:+z.1f} points</small></td>"
            )

        rows = [
            [_name(self._names[place])]
            + [cell(self._results.get((place, other))) for other in self._ranked]
            for place in self._ranked
            if self._results_of(place)
        ]
        rivals = f"{sides - 1} copies of the column's" if sides > 2 else "the column's"
        note = (
            f"The share of {self._episodes} that the row's agent won against {rivals}: blue above "
            f"1 in {sides}, orange below. {escape(counting_note(self._document))}"
        )
        head = ["<th></th>", *(_name(self._names[place]) for place in self._ranked)]
        return _section("Win matrix", note, _table(head, rows, "matrix"))

    def _distributions(self) -> str:
        def bars(result: Document) -> list[figures.Bar]:
            histogram = result.get("histogram")
            return figures.bars_of(histogram["edges"], histogram["counts"]) if histogram else []

        def extent(results: Iterable[Document]) -> list[float]:
            return [end for result in results for bar in bars(result) for end in bar[:2]]

        # A forfeit's score lies so far out that a shared axis would flatten every other chart.
        usual = extent(
            result
            for pair, result in self._results.items()
            if not any(self._entrants[place].get("forfeits") for place in pair)
        )
        usual = [min(usual, default=0), max(usual, default=0)]
        parts = []
        for place in self._ranked:
            charts = [
                f"<figure><figcaption>against {_breakable(result['opponent'])}"
                f"<small>mean {result['mean_points']:+z.2f}</small></figcaption>"
                + figures.histogram(
                    figures.Scale.around([*usual, *extent([result]), result["mean_points"]]),
                    bars(result),
                    result["mean_points"],
                )
                + "</figure>"
                for result in self._results_of(place)
                if bars(result)
            ]
            if charts:
                name = escape(self._names[place])
                parts.append(f'<h3>{name}</h3>\n<div class="charts">{"".join(charts)}</div>')
        note = (
            f"Each agent's zero-sum points a {self._episode}. The dashed line is the mean, and a "
            "grey bar includes zero."
        )
        return _section("Score distributions", note, "\n".join(parts)) if parts else ""

    def _styles(self) -> str:
        styles = {place: self._entrants[place].get("style") or {} for place in self._ranked}
        largest = {
            label: max(other.get(label) or 0 for other in styles.values())
            for style in styles.values()
            for label in style
        }
        if not largest:
            return ""
        rows = [
            [_name(self._names[place])]
            + [_style_cell(label, style.get(label), most) for label, most in largest.items()]
            for place, style in styles.items()
        ]
        return _section(
            "Style",
            "Over all of an agent's games. Percentages are of its hands, or for taking the "
            "discard, of its draws. Times depend on the machine.",
            _table([_name("agent"), *_heads(*largest)], rows, "style"),
        )

    def _link(self, loss: Loss, suffix: str, words: str) -> str:
        file = loss.file(self._path, suffix).relative_to(self._path.parent)
        return f'<a href="{quote(os.fsencode(file.as_posix()))}">{words}</a>'

    def _worst_losses(self) -> str:
        if not self._losses:
            return ""
        rows = []
        for loss in sorted(self._losses, key=lambda loss: self._ranked.index(loss.place)):
            name, episode = self._names[loss.place], loss.episode
            member = f"<small>{_breakable(loss.player)}</small>" * (loss.player != name)
            forfeit = "<small>forfeited</small>" * loss.is_forfeit
            rows.append(
                [
                    f'<th class="name">{_breakable(name) * (loss.rank == 1)}{member}</th>',
                    f'<td class="watch">{self._link(loss, ".html", "replay")}</td>',
                    _name(loss.opponent, "td"),
                    f"<td>{episode['points']:+z,g}{forfeit}</td>",
                    *(f"<td>{episode[key]:d}</td>" for key in ("deal", "side")),
                    f"<td>{self._link(loss, '.jsonl', 'record')}</td>",
                ]
            )
        head = [_name("agent"), "<th></th>", _name("opponent")]
        return _section(
            "Worst losses",
            f"Each agent's worst {self._episodes}, against any opponent. The files are in a "
            "folder beside this page, and <code>rummy replay</code> shows a record through any "
            "agent's eyes.",
            _table([*head, *_heads("points", "deal", "side", "")], rows, "losses"),
        )

    def _forfeits(self) -> str:
        if all(entrant.get("forfeits") is None for entrant in self._entrants):
            return ""
        head = [_name("opponent"), *_heads("seed", "deal", "side"), '<th class="prose">error</th>']
        parts = []
        for entrant in self._entrants:
            if count := entrant.get("forfeits"):
                rows = [
                    [
                        _name(forfeit["opponent"], "td"),
                        *(f"<td>{forfeit[key]:d}</td>" for key in ("seed", "deal", "side")),
                        f'<td class="prose">{_error(forfeit)}</td>',
                    ]
                    for forfeit in entrant.get("first_forfeits") or ()
                ]
                shown = f", of which the first {len(rows)}" if 0 < len(rows) < count else ""
                parts.append(f"<h3>{escape(entrant['name'])}: {count:,}{shown}</h3>")
                parts.append(_table(head, rows, "forfeits") if rows else "")
        note = (
            "An agent that raises an error or plays an illegal move gets the game's worst score."
            if parts
            else "None: no agent raised an error or played an illegal move."
        )
        return _section("Forfeits", note, "\n".join(parts))

    def _pairs(self) -> str:
        results = [result for place in self._ranked for result in self._results_of(place)]
        rates = {"stall_rate": "stalled", "no_winner_rate": "hands nobody won"}
        if self._episode == "match":
            rates["truncated_rate"] = "cut off"
        has_worst = any(result.get("worst") for result in results)
        rows = []
        for result in results:
            worst = "".join(
                "<small>{points:+z,g} in deal {deal:d}, side {side:d}</small>".format(**episode)
                for episode in result.get("worst") or ()
            )
            cells = [
                f"{result['n']:,}",
                _estimate(result, "win_rate", ".1%"),
                _estimate(result, "mean_points", "+z.2f"),
                *(share_cell(result.get(key)) for key in rates),
                *([worst] if has_worst else []),
            ]
            names = [_name(result["agent"]), _name(result["opponent"], "td")]
            rows.append(names + [f"<td>{cell}</td>" for cell in cells])
        labels = [self._episodes, "won", f"points a {self._episode}", *rates.values()]
        labels += [f"worst {self._episodes}"] if has_worst else []
        return _section(
            "Every pair",
            "Each deal is played with the agent on every side, against the opponent on the others.",
            _table([_name("agent"), _name("opponent"), *_heads(*labels)], rows, "pairs"),
        )

    def _footer(self) -> str:
        rules = (f"{rule}={str(value).lower()}" for rule, value in self._document["rules"].items())
        versions = (" ".join(item) for item in (self._document.get("versions") or {}).items())
        return (
            f"<footer>\n<h2>Setup</h2>\n<p><b>Rules:</b> {escape(', '.join(rules))}</p>\n"
            f"<p><b>Versions:</b> {escape(', '.join(versions)) or _NOTHING}</p>\n</footer>"
        )
