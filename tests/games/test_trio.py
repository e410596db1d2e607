"""A game from outside the package goes through every door. The shared tests run on it too."""

import dataclasses
import re

import pytest

import agents
import tests.support.games  # noqa: F401  It registers trio.
from rummy_env import Game, IllegalMove, load_records, save_records
from rummy_env.engine.spec import GameSpec
from tests.trio.spec import SPEC


@pytest.fixture
def game():
    return Game.from_position("trio", hands=["7h 8h Kc", "Ac 5d Qs"], discard="9h", stock="2c")


def test_going_out_scores_the_other_hand(game):
    game.play("draw discard")
    with pytest.raises(IllegalMove, match="no meld"):
        game.play("out 7h")
    assert game.play("out Kc") == [1 + 5 + 10, -(1 + 5 + 10)]
    assert (game.end_reason, game.winners) == ("out", [0])


def test_its_record_is_read_again(game, tmp_path):
    game.play("draw stock")
    save_records(tmp_path / "trio.jsonl", [game])
    (record,) = load_records(tmp_path / "trio.jsonl")
    assert record.replay().hand(0) == ["2c", "Kc", "7h", "8h"]


def test_a_tournament_ranks_its_baselines(rummy, tmp_path):
    flags = ["--hands=400", "--html", tmp_path / "report.html"]
    status, printed, _ = rummy("evaluate", "--game=trio", "random", "greedy", "expert", *flags)
    assert status == 0 and "goes out" in printed
    assert re.findall(r"^(\w+) +1 ", printed, re.MULTILINE) == ["expert", "greedy", "random"]
    assert list((tmp_path / "report-replays").glob("*.html"))


def test_a_language_model_is_told_its_rules_and_plays_it(game):
    prompts = []
    agent = agents.TextAgent(lambda prompt: prompts.append(prompt) or "MOVE: out Kc")
    game.play("draw discard")
    game.step(agent.choose(game.view()))
    assert game.end_reason == "out" and "Trio. Each player holds 3 cards." in prompts[0]


def test_a_spec_without_one_of_its_parts_is_refused_when_it_is_made():
    parts = {field.name: getattr(SPEC, field.name) for field in dataclasses.fields(SPEC)}
    del parts["worst_points"]
    with pytest.raises(TypeError, match="worst_points"):
        GameSpec(**parts)
