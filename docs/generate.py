"""Rewrite the manual's tables of rules, settings and sizes from the code: python docs/generate.py

A table stands between the comments `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import ast
import dataclasses
import inspect
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from agents.players.scripted.agent import usual_settings
from agents.training.config.settings import SETTINGS
from rummy_env import GAMES, Setup
from rummy_env.lowlevel import spec_of

PAGES = sorted(Path(__file__).parent.glob("*.md"))
_PLACE = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(head: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _spelt(value: Any) -> str:
    return str(value).lower()


def _meanings(rules_class: type) -> dict[str, str]:
    """The docstring below each rule's declaration."""
    return {
        ast.unparse(rule.target): " ".join(ast.literal_eval(below.value).split())
        for base in reversed(rules_class.__mro__[:-1])
        for declared in ast.parse(inspect.getsource(base)).body
        for rule, below in itertools.pairwise(getattr(declared, "body", ()))
        if isinstance(rule, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def rules_table(game: str, *presets: str) -> str:
    """After the first preset, a cell is empty where the value is the same."""
    first, *others = (Setup(game, preset=preset).rules for preset in presets)
    meanings, rows = _meanings(type(first)), []
    for rule in dataclasses.fields(first):
        usual, values = getattr(first, rule.name), (getattr(other, rule.name) for other in others)
        changes = ["" if value == usual else _spelt(value) for value in values]
        about = [f"`{rule.name}`", meanings[rule.name], rule.metadata["values"]]
        rows.append([*about, _spelt(usual), *changes])
    return _table(["rule", "meaning", "values", *(f"`{preset}`" for preset in presets)], rows)


def differences_table(game: str, preset: str, other_game: str) -> str:
    own, other = (
        dataclasses.asdict(s.rules) for s in (Setup(game, preset=preset), Setup(other_game))
    )
    rows = [
        [f"`{rule}`", _spelt(other[rule]), _spelt(own[rule])]
        for rule in own
        if own[rule] != other[rule]
    ]
    return _table(["rule", f"`{other_game}`", f"`{preset}`"], rows)


def settings_table() -> str:
    rows = [
        [f"`{name}`", "" if each.default is None else _spelt(each.default), each.meaning]
        for name, each in SETTINGS.items()
    ]
    return _table(["setting", "default", "meaning"], rows)


def game_settings_table() -> str:
    by_game = {game: own for game in GAMES if (own := usual_settings(Setup(game)))}
    names = list(dict.fromkeys(itertools.chain(*by_game.values())))
    rows = [[f"`{game}`", *(own.get(name, "") for name in names)] for game, own in by_game.items()]
    return _table(["game", *(f"`{name}`" for name in names)], rows)


def insights_table(game: str, *others: str) -> str:
    """The blocks that `any_table` adds in a game, less those that it adds in the others."""
    own, *elsewhere = (spec_of(Setup(name)).insight_blocks for name in (game, *others))
    rows = [
        [
            f"`{block.name}`",
            f"{block.count} {'column' if block.per_card else 'number'}{'s' * (block.count > 1)}",
            block.meaning,
        ]
        for block in own
        if not any(block in blocks for blocks in elsewhere)
    ]
    return _table(["block", "size", "meaning"], rows)


def card_rows_table(observation: str = "cards") -> str:
    rows = []
    for game, preset in [*((game, None) for game in GAMES), ("kalooki", "european")]:
        setup = Setup(game, preset=preset, observation=observation)
        size, table = setup.observation_size, setup.layout["cards"]
        sizes = [*setup.card_shape, size - table.stop, size, setup.action_cards.shape[1]]
        rows.append([f"`{game}`", f"`{setup.preset}`", *sizes])
    return _table(["game", "rules", "rows", "columns", "numbers", "size", "cards an action"], rows)


_TABLES: dict[str, Any] = {
    "rules": rules_table,
    "differences": differences_table,
    "settings": settings_table,
    "game-settings": game_settings_table,
    "insights": insights_table,
    "card-rows": card_rows_table,
}


def regenerated(text: str) -> str:
    def fill(place: re.Match[str]) -> str:
        kind, *arguments = place[2].split()
        return f"{place[1]}\n{_TABLES[kind](*arguments)}\n\n{place[3]}"

    return _PLACE.sub(fill, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")
