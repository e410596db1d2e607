"""The manual and the examples are run, and the reference tables are held against the code."""

import dataclasses
import re
import runpy
import shlex
from pathlib import Path

import pytest

from agents._cli import _COMMANDS
from agents._cli.arguments import Parser
from agents._ppo.config import SETTINGS
from rummy_env import GAMES, Setup

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def table_rows(name):
    lines = (ROOT / "docs" / name).read_text().splitlines()
    rows = [
        [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line[:1] == "|"
    ]
    return {first: rest for first, *rest in rows}


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert capsys.readouterr().out


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_the_example_runs(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert "points" in capsys.readouterr().out


def test_the_commands_parse():
    pattern = re.compile(r"(?:rummy |python (?:bootstrap\.py )?)(\w+)(?:\.py)? ?(.*)")
    text = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    found = [pattern.fullmatch(line) for line in text.splitlines()]
    commands = [match.groups() for match in found if match and match[1] in _COMMANDS]
    assert len(commands) > 8
    for name, flags in commands:
        parser = Parser()
        _COMMANDS[name].add_arguments(parser)
        parser.parse_intermixed_args(shlex.split(flags, comments=True))


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("game", GAMES)
def test_every_rule_is_listed_with_its_presets_values(game):
    rows, presets = table_rows(f"{game}.md"), Setup(game).presets
    for place, preset in enumerate(presets, start=1):
        for rule, value in dataclasses.asdict(Setup(game, preset=preset).rules).items():
            assert (rows[rule][place] or rows[rule][1]) == str(value).lower(), (preset, rule)


@pytest.mark.parametrize("game", GAMES)
def test_every_block_of_the_observation_is_listed(game):
    rows = table_rows("spaces.md")
    for block in Setup(game)._layouts["features"].blocks:
        assert rows[block.name][-1].strip("`") == block.meaning.strip("`")
    sizes = [Setup(game, observation=kind).observation_size for kind in ("planes", "features")]
    assert rows[game] == [str(number) for number in (len(Setup(game).actions), *sizes)]


def test_every_setting_is_listed_with_its_default():
    rows = table_rows("training.md")
    for name, setting in SETTINGS.items():
        assert rows[name][0] == ("" if setting.default is None else str(setting.default).lower())
