"""The manual and the examples are run, and what the manual shows is compared with the code."""

import dataclasses
import doctest
import functools
import itertools
import multiprocessing
import re
import runpy
import shlex
from pathlib import Path

import pytest
import torch

import agents
import rummy_env
from agents.cli import _COMMANDS
from agents.cli.arguments import Parser
from docs.generate import regenerate
from rummy_env import GAMES, Setup
from rummy_env.lowlevel import layout_of, spec_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
PRESETS = [(game, preset) for game in GAMES for preset in Setup(game).presets]

# RLlib needs a Ray, so its example runs in tests/arena/test_parallel.py. TRL and verifiers are not
# installed, so tests/training/test_text_env_examples.py has stand-ins for them.
TESTED_ELSEWHERE = {"rllib_ppo", "trl_grpo", "verifiers_env"}
EXAMPLES = [p for p in sorted(ROOT.glob("examples/*.py")) if p.stem not in TESTED_ELSEWHERE]
QUICK_EXAMPLES = {"adaptive_agent", "flat_monte_carlo", "language_model", "own_agent", "real_cards"}
PAGES_THAT_TRAIN = {"ecosystem", "own-training", "tutorial"}


def case(path, is_quick):
    return pytest.param(path, id=path.name, marks=() if is_quick else pytest.mark.exhaustive)


def code_blocks(page):
    """Return the language and the text of each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands_in(text):
    lines = text.replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def runnable_blocks(page):
    """Return each block of Python, and each block of commands whose output the page shows.

    A block of the language `output` is what the block before it prints, with `...` for any text.
    Output that depends on the machine, as in training, is shown as `text` and is not compared.
    """
    pairs = itertools.pairwise([*code_blocks(page), ("", "")])
    return [
        (language, code, shown if next_language == "output" else None)
        for (language, code), (next_language, shown) in pairs
        if language == "python" or next_language == "output"
    ]


@pytest.mark.parametrize(
    "page", [case(p, p.stem not in PAGES_THAT_TRAIN) for p in PAGES if runnable_blocks(p)]
)
def test_the_code_prints_what_the_page_shows(page, tmp_path, monkeypatch, capsys, rummy):
    monkeypatch.chdir(tmp_path)
    names, flags = {}, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for language, code, shown in runnable_blocks(page):
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        else:
            for _, *words in commands_in(code):  # The page shows the last command's output.
                status, printed, errors = rummy(*words)
                assert status == 0, errors
        assert shown is None or doctest.OutputChecker().check_output(shown, printed, flags), printed


@pytest.mark.parametrize("example", [case(p, p.stem in QUICK_EXAMPLES) for p in EXAMPLES])
def test_the_example_runs(example, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [str(example)])
    # Without `strict`, an agent that crashes would only forfeit, and the example would still print.
    monkeypatch.setattr(agents, "evaluate", functools.partial(agents.evaluate, strict=True))
    threads, method = torch.get_num_threads(), multiprocessing.get_start_method(allow_none=True)
    torch.set_num_threads(1)  # The other test worker has the other core.
    try:
        runpy.run_path(str(example), run_name="__main__")
    finally:
        torch.set_num_threads(threads)
        multiprocessing.set_start_method(method, force=True)  # Importing TorchRL changes it.
    out = capsys.readouterr().out
    assert "points" in out
    if example.stem == "batch_ppo":  # Its last interval lies above its first.
        (_, before), (after, _) = re.findall(r"\((\S+) to (\S+)\)", out)
        assert float(after) > float(before)
    if example.stem == "psro":
        figures = map(float, re.findall(r"exploitability (\S+)", out))
        assert all(after < before for before, after in itertools.pairwise(figures))


def test_the_commands_parse():
    text = "".join(code for page in PAGES for kind, code in code_blocks(page) if kind == "sh")
    text = re.sub(r"^python (?:bootstrap\.py (\w+)|(\w+)\.py)", r"rummy \1\2", text, flags=re.M)
    commands = [words[1:] for words in commands_in(text) if words[:1] == ["rummy"]]
    assert len(commands) > 8
    for name, *flags in commands:
        if name not in ("test", "update"):  # Only bootstrap.py has these.
            parser = Parser()
            _COMMANDS[name].add_arguments(parser)
            parser.parse_intermixed_args(flags)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            is_reference = path.name == "api.md" and f"::: {anchor}\n" in path.read_text()
            if not path.exists() or (anchor and not is_reference and anchor not in anchors(path)):
                broken.append((page.name, target, anchor))
    assert not broken


def test_the_generated_tables_are_up_to_date():
    stale = [page.name for page in PAGES if page.read_text() != regenerate(page.read_text())]
    assert not stale, "run: python docs/generate.py"


def page_of(game, preset):
    return (ROOT / "docs" / f"{'kalooki51' if preset == 'european' else game}.md").read_text()


def test_every_rule_and_preset_is_listed():
    for game, preset in PRESETS:
        for rule in dataclasses.fields(Setup(game, preset=preset).rules):
            assert f"\n| `{rule.name}` |" in page_of(game, preset), (game, rule.name)
        assert re.search(rf"\n\| rule \|.* `{preset}` \|", page_of(game, None)), (game, preset)


def test_every_block_of_the_observation_is_listed():
    shared = "".join((ROOT / "docs" / name).read_text() for name in ("spaces.md", "tables.md"))
    for game, preset in PRESETS:
        listed = re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", shared + page_of(game, preset), re.M)
        blocks = layout_of(Setup(game, preset=preset), "features").blocks
        assert {(block.name, block.meaning) for block in blocks} <= set(listed), (game, preset)


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text()
    for package in (rummy_env, agents):
        for name in package.__all__:
            assert re.search(rf"{package.__name__}\.{name}\b", text)
    for game in GAMES:
        (members,) = re.findall(rf"A View of {game}\n(?:.+\n)*? +members: \[(.*)\]", text)[:1]
        added = set(dir(spec_of(Setup(game)).view_class)) - set(dir(rummy_env.View))
        assert {name for name in added if name[0] != "_"} == set(members.split(", "))
