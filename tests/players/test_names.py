"""An agent's name is parsed once, and prints back."""

from pathlib import Path

import pytest

from agents.players.names import AgentSpec, parse, pinned

WARM = {"temperature": "1"}


@pytest.mark.parametrize(
    ("name", "parts", "runs_code"),
    [
        (" Expert: Version = 1", ("builtin", "expert", {"version": "1"}), False),
        ("expert:Bot", ("python", "expert:Bot"), True),
        (Path("expert"), ("checkpoint", "expert"), False),
        ("OpenSpiel", ("openspiel", "openspiel"), False),
        ("SB3: Model.zip:temperature=1", ("sb3", "Model.zip", WARM), True),
        (r"C:\Runs\a:temperature=1", ("checkpoint", r"C:\Runs\a", WARM), False),
        ("net.py:Net@runs/a:temperature=1", ("checkpoint", "runs/a", WARM, "net.py:Net"), True),
        ("bots/my bot.py:Bots.first", ("python", "bots/my bot.py:Bots.first"), True),
        (
            "search:policy=Runs/a:temperature=1,worlds=4",
            ("builtin", "search", {"policy": "Runs/a:temperature=1", "worlds": "4"}),
            False,
        ),
        (" Exec: node a.js x=1,y:z=2 ", ("exec", "node a.js x=1,y:z=2"), True),
        ("search:policy=sb3:a.zip", ("builtin", "search", {"policy": "sb3:a.zip"}), True),
    ],
)
def test_a_name_has_these_parts_and_prints_back(name, parts, runs_code):
    spec = parse(name, "gin")
    assert (spec, spec.runs_code) == (AgentSpec("gin", *parts), runs_code)
    assert parse(type(name)(str(spec)), "gin") == spec


@pytest.mark.parametrize("name", ["bot:First", "a:temperature=1", "net.py:Net@a"])
def test_a_folder_with_that_exact_name_comes_first(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    assert parse(name, "gin") == AgentSpec("gin", "checkpoint", name)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("PPO:temperature=1", "ppo:temperature=1,version=1"),
        ("ppo:version=2", "ppo:version=2"),
        ("search:policy=ppo,worlds=2", "search:worlds=2,policy=ppo:version=1"),
        ("search:policy=runs/a", "search:version=1,policy=runs/a"),
        ("ppo:Bot", "ppo:Bot"),
        ("greedy", "greedy"),
    ],
)
def test_pinning_fills_in_only_a_missing_version(name, expected):
    assert pinned(name, "gin", {"ppo": 1, "search": 1}) == expected


def test_a_path_is_never_a_program():
    assert not parse(Path("exec:node bot.js"), "gin").runs_code
