"""Rewrite the manual's tables of rules, settings and observations from the code.

Run it as `python docs/generate.py`. Each table stands between the comments
`<!-- generated: KIND ARGUMENTS -->` and `<!-- end -->`.
"""

import ast
import dataclasses
import inspect
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from agents.players.scripted.agent import usual_settings
from agents.training.config.settings import SETTINGS
from rummy_env import GAMES, Setup
from rummy_env.lowlevel import layout_of, spec_of

PAGES = sorted(Path(__file__).parent.glob("*.md"))
_PLACEHOLDER = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_VARIANTS = [*((game, None) for game in GAMES), ("kalooki", "european")]


def _table(head: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _cell(value: Any) -> str:
    return str(value).lower()


def _rule_docstrings(rules_class: type) -> dict[str, str]:
    return {
        ast.unparse(rule.target): " ".join(ast.literal_eval(below.value).split())
        for base in reversed(rules_class.__mro__[:-1])
        for declared in ast.parse(inspect.getsource(base)).body
        for rule, below in itertools.pairwise(getattr(declared, "body", ()))
        if isinstance(rule, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def rules_table(game: str, *presets: str) -> str:
    """List a game's rules. A cell is empty where a preset has the first preset's value."""
    first, *others = (Setup(game, preset=preset).rules for preset in presets)
    meanings, rows = _rule_docstrings(type(first)), []
    for rule in dataclasses.fields(first):
        default, *values = (getattr(rules, rule.name) for rules in (first, *others))
        changes = ["" if value == default else _cell(value) for value in values]
        about = [f"`{rule.name}`", meanings[rule.name], rule.metadata["values"]]
        rows.append([*about, _cell(default), *changes])
    return _table(["rule", "meaning", "values", *(f"`{preset}`" for preset in presets)], rows)


def differences_table(game: str, preset: str, other_game: str) -> str:
    """List the rules in which a preset differs from another game's default."""
    own, other = (
        dataclasses.asdict(s.rules) for s in (Setup(game, preset=preset), Setup(other_game))
    )
    rows = [
        [f"`{rule}`", _cell(other[rule]), _cell(own[rule])]
        for rule in own
        if own[rule] != other[rule]
    ]
    return _table(["rule", f"`{other_game}`", f"`{preset}`"], rows)


def settings_table() -> str:
    rows = [
        [f"`{name}`", "" if each.default is None else _cell(each.default), each.meaning]
        for name, each in SETTINGS.items()
    ]
    return _table(["setting", "default", "meaning"], rows)


def game_settings_table() -> str:
    by_game = {game: own for game in GAMES if (own := usual_settings(Setup(game)))}
    names = list(dict.fromkeys(itertools.chain(*by_game.values())))
    rows = [[f"`{game}`", *(own.get(name, "") for name in names)] for game, own in by_game.items()]
    return _table(["game", *(f"`{name}`" for name in names)], rows)


def _shared_blocks(games: Sequence[str]) -> list[tuple[str, ...]]:
    """Return a table row for each block of `features` that all these games have."""

    def rows_of(game: str) -> list[tuple[str, ...]]:
        setup = Setup(game)
        facts = layout_of(setup, "planes").slices
        return [
            (
                f"`{block.name}`",
                "plane" if block.per_card else "number",
                "" if block.name in facts else "yes",
                block.meaning,
            )
            for block in layout_of(setup, "features").blocks
        ]

    first, *others = map(rows_of, games)
    return [row for row in first if all(row in rows for rows in others)]


def blocks_table(games: str, *listed_elsewhere: str) -> str:
    """List the blocks that some games share, without those that each further group shares.

    A group is `all`, or names with commas between them.
    """
    own, *elsewhere = (
        _shared_blocks(GAMES if group == "all" else group.split(","))
        for group in (games, *listed_elsewhere)
    )
    rows = [row for row in own if not any(row in rows for rows in elsewhere)]
    return _table(["block", "type", "derived", "meaning"], rows)


def insights_table(game: str, *others: str) -> str:
    """List the blocks that `any_table` adds in a game, without those of the other games."""
    own, *elsewhere = (spec_of(Setup(name)).insight_blocks for name in (game, *others))
    return _columns_and_numbers(b for b in own if not any(b in blocks for blocks in elsewhere))


def any_rules_table(game: str) -> str:
    """List the blocks of its own that a game adds to `any_rules`."""
    return _columns_and_numbers(spec_of(Setup(game)).any_rules_blocks)


def _columns_and_numbers(blocks: Iterable[Any]) -> str:
    rows = [
        [f"`{block.name}`", "column" if block.per_card else "number", block.count, block.meaning]
        for block in blocks
    ]
    return _table(["block", "type", "count", "meaning"], rows)


def sizes_table() -> str:
    rows = []
    for game, preset in _VARIANTS:
        setup, planes = (Setup(game, preset=preset, observation=o) for o in ("features", "planes"))
        sizes = [setup.players, len(setup.actions), planes.observation_size, setup.observation_size]
        typical_score = spec_of(setup).typical_points
        rows.append([f"[`{game}`]({game}.md)", f"`{setup.preset}`", *sizes, typical_score])
    head = ["game", "preset", "players", "actions", "`planes`", "`features`", "typical score"]
    return _table(head, rows)


def card_rows_table(observation: str = "cards") -> str:
    rows = []
    for game, preset in _VARIANTS:
        setup = Setup(game, preset=preset, observation=observation)
        size, table = setup.observation_size, setup.layout["cards"]
        sizes = [*setup.card_shape, size - table.stop, size, setup.action_cards.shape[1]]
        rows.append([f"`{game}`", f"`{setup.preset}`", *sizes])
    head = ["game", "preset", "rows", "columns", "other numbers", "total size", "cards per action"]
    return _table(head, rows)


_TABLES: dict[str, Callable[..., str]] = {
    "rules": rules_table,
    "differences": differences_table,
    "settings": settings_table,
    "game-settings": game_settings_table,
    "blocks": blocks_table,
    "insights": insights_table,
    "any-rules": any_rules_table,
    "sizes": sizes_table,
    "card-rows": card_rows_table,
}


def regenerate(text: str) -> str:
    """Return a page with all its generated tables up to date."""

    def fill(placeholder: re.Match[str]) -> str:
        kind, *arguments = placeholder[2].split()
        return f"{placeholder[1]}\n{_TABLES[kind](*arguments)}\n\n{placeholder[3]}"

    return _PLACEHOLDER.sub(fill, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerate(page.read_text(encoding="utf-8")), encoding="utf-8")
