"""The manual and the examples are run, and the reference tables are held against the code."""

import dataclasses
import multiprocessing
import re
import runpy
import shlex
from contextlib import nullcontext
from pathlib import Path

import pytest
import torch

import agents
import rummy_env
from agents import parallel
from agents.cli import _COMMANDS
from agents.cli.arguments import Parser
from docs.generate import regenerated
from rummy_env import GAMES, Setup

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
each_preset = pytest.mark.parametrize(
    ("game", "preset"), [(game, preset) for game in GAMES for preset in Setup(game).presets]
)

ONE_DECK = [("spaces.md", "Gin and rummy")]
PACKS = [("spaces.md", f"{part} with several packs") for part in ("Numbers", "Planes", "Features")]
TABLED = [*PACKS, ("tables.md", "Observation")]
BLOCK_SECTIONS = {
    "gin": ONE_DECK,
    "rummy": ONE_DECK,
    "rummy500": [*TABLED, ("rummy500.md", "Observation")],
    "three_thirteen": [*PACKS, ("three_thirteen.md", "Observation")],
    "indian": [*PACKS, ("indian.md", "Observation")],
    "kalooki51": [*TABLED, ("kalooki51.md", "Observation")],
    "kalooki": [*TABLED, ("kalooki.md", "Observation")],
    "canasta": [PACKS[0], ("canasta.md", "Observation")],
}
"""Where a game's blocks are listed, the match's aside. Names repeat with other meanings."""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def table_rows(page, first_column, section=None):
    """The rows, by column name, of the tables that start with that column."""
    text = (ROOT / "docs" / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        head, _, *body = (
            [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        if head[0] == first_column:
            rows += [dict(zip(head, cells, strict=True)) for cells in body]
    return rows


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert capsys.readouterr().out


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_the_example_runs(example, capsys, monkeypatch):
    if example.stem.startswith("rllib"):
        pytest.importorskip("tree", reason="it needs the extra rllib")
    monkeypatch.setattr("sys.argv", [str(example)])
    threads, method = torch.get_num_threads(), multiprocessing.get_start_method(allow_none=True)
    torch.set_num_threads(1)  # The other test worker has the other core.
    try:
        # RLlib would start a Ray that looks beyond this machine.
        with parallel.connected(True, 1) if example.stem.startswith("rllib") else nullcontext():
            runpy.run_path(str(example), run_name="__main__")
    finally:
        torch.set_num_threads(threads)
        multiprocessing.set_start_method(method, force=True)  # Importing TorchRL changes it.
    out = capsys.readouterr().out
    assert "points" in out
    if example.stem == "batch_ppo":  # Its last interval lies above its first.
        (_, before), (after, _) = re.findall(r"\((\S+) to (\S+)\)", out)
        assert float(after) > float(before)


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
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        is_reference = path.name == "api.md" and f"::: {anchor}\n" in path.read_text()
        assert not anchor or is_reference or anchor in anchors(path), (target, anchor)


@each_page
def test_the_generated_tables_are_up_to_date(page):
    assert page.read_text() == regenerated(page.read_text()), "run: python docs/generate.py"


@each_preset
def test_every_rule_is_listed_for_every_preset(game, preset):
    page = "kalooki51" if preset == "european" else game
    listed = [row["rule"] for row in table_rows(f"{page}.md", "rule") if "meaning" in row]
    assert listed == list(dataclasses.asdict(Setup(game, preset=preset).rules))
    assert any(preset in row for row in table_rows(f"{game}.md", "rule"))


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text()
    for package in (rummy_env, agents):
        for name in package.__all__:
            assert re.search(rf"{package.__name__}\.{name}\b", text)
    for game in GAMES:
        (members,) = re.findall(rf"A View of {game}\n(?:.+\n)*? +members: \[(.*)\]", text)[:1]
        added = set(dir(Setup(game)._spec.view_class)) - set(dir(rummy_env.View))
        assert {name for name in added if name[0] != "_"} == set(members.split(", "))


@each_preset
def test_every_block_of_the_observation_is_listed(game, preset):
    sections = BLOCK_SECTIONS["kalooki51" if preset == "european" else game]
    listed = [
        (row["block"], row["meaning"])
        for page, section in [("spaces.md", "The match"), *sections]
        for row in table_rows(page, "block", section)
        if row.get("games", game) in ("both", game)
    ]
    layout = Setup(game, preset=preset)._layouts["features"]
    assert sorted(listed) == sorted((b.name, b.meaning.strip("`")) for b in layout.blocks)


def test_the_sizes_of_every_games_spaces_are_listed():
    rows = table_rows("spaces.md", "game")
    sized = {
        (row["game"].split("]")[0][1:], row["preset"]): list(row.values())[2:]
        for row in rows
        if "preset" in row
    }
    assert sized.keys() == {(game, Setup(game).preset) for game in GAMES} | {
        ("kalooki", "european")
    }
    for (game, preset), listed in sized.items():
        setup, planes = (Setup(game, preset=preset, observation=o) for o in ("features", "planes"))
        sizes = [setup.players, len(setup.actions), planes.observation_size, setup.observation_size]
        assert listed == [str(number) for number in (*sizes, setup._spec.typical_points)], game
