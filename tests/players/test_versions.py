"""What a name means, and what the second versions of two experts mend."""

import random
import shutil
import tomllib

import pytest

import agents
from agents.arena.suites import SUITES
from rummy_env import Game, InvalidInput
from tests.oracles.wild_melds import pack
from tests.release.add_samples import SAMPLES, TINY
from tests.support.options import crowded_game
from tests.support.turns import ends_of_turn


def after_the_turn(game, agent):
    game, seat = game.clone(), game.to_move
    while game.to_move == seat and not game.is_over:
        game.step(agent.choose(game.view()))
    return game


def test_the_rummy_expert_goes_rummy_where_version_1_did_not():
    hands = ["Ad 2d 3d 4d Ah 2h 3h 2s 3s 4s", "5h 7d 9h Jh Kh 6s Ts 8c Qc Kc"]
    game = Game.from_position("rummy", hands=hands, discard="Qs", stock="4c")
    assert after_the_turn(game, agents.load("expert", "rummy")).end_reason == "rummy"
    old = after_the_turn(game, agents.load("expert:version=1", "rummy"))
    assert old.view().upcard == "Ad"


@pytest.mark.exhaustive
def test_the_rummy_expert_goes_out_whenever_the_rules_let_it():
    expert, first = (agents.load(name, "rummy") for name in ("expert", "expert:version=1"))
    possible = missed_before = 0
    for seed in range(400):
        game = crowded_game("rummy", random.Random(seed))
        seat = game.to_move
        if len(game.hand(seat)) > 5:  # Trying every turn takes too long.
            continue
        game.play("draw stock")
        can_go_out = any(not end.hand(seat) for end in ends_of_turn(game))
        assert (not after_the_turn(game, expert).hand(seat)) == can_go_out, seed
        possible += can_go_out
        missed_before += can_go_out and bool(after_the_turn(game, first).hand(seat))
    assert possible > 30 and missed_before


def test_two_three_thirteen_experts_do_not_loop():
    def ending(name):
        game, expert = Game("three_thirteen", seed=24), agents.load(name, "three_thirteen", seed=0)
        while not game.is_over:
            game.step(expert.choose(game.view()))
        return game.end_reason

    assert (ending("expert:version=1"), ending("expert")) == ("max_turns", "out")
    for rules in [{}, {"players": 4}, {"allow_discard_taken": False}]:
        result, _ = agents.evaluate("three_thirteen", ["expert"] * 2, hands=2000, **rules)
        assert result.stall_rate == 0


def test_the_three_thirteen_expert_goes_out_with_its_one_loose_card():
    """Sets of twos and threes would strand two aces, which cost less than the four."""
    held = ["Ad", "2d", "3d", "4d", "Ah", "2h", "3h", "2s", "3s", "4s"]
    other = [card for card in pack(1, 0) if card[0] in "6789"][:10]
    game = Game.from_position("three_thirteen", hands=[held, other], discard="Qs", stock="4c")
    after = after_the_turn(game, agents.load("expert", "three_thirteen"))
    assert after.view().upcard == "4c"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("expert:version=2", "gin's expert must be a whole number from 1 to 1, not 2"),
        ("ppo:version=0", "from 1 to 3"),
        ("search:worlds=4,version=x", "from 1 to 1, not 'x'"),
        ("greedy:worlds=4", "unknown greedy setting 'worlds'; choose from version"),
    ],
)
def test_a_version_that_does_not_exist(name, message):
    with pytest.raises(InvalidInput, match=message):
        agents.load(name, "gin")


def test_results_keep_names_as_typed_and_say_the_versions():
    names = ["Expert", "expert: Version=1", ("both", ["greedy", "ppo"]), lambda view: 0]
    document = agents.tournament("rummy", names, hands=4).document()
    found = [
        (each["name"], each["version"], each["member_versions"]) for each in document["agents"]
    ]
    assert found == [
        ("Expert", 2, None),
        ("expert: Version=1", 1, None),
        ("both", None, [1, 3]),
        ("<lambda>", None, None),
    ]
    assert [document["results"][0][key] for key in ("version", "opponent_version")] == [2, 1]


def test_in_the_suite_a_bare_name_is_version_1(monkeypatch):
    monkeypatch.setitem(SUITES["v1"], "rummy", SUITES["v1"]["rummy"]._replace(hands=4))
    done = agents.tournament("rummy", ["expert:version=2", "expert"], suite="v1")
    versions = [(standing.name, standing.version) for standing in done.standings]
    assert versions == [("expert:version=2", 2), ("greedy", 1), ("expert", 1)]


def test_a_sweep_in_self_play_goes_on_with_its_own_observation_and_mix(tmp_path):
    first = shutil.copytree(SAMPLES / "run", tmp_path / "base" / "seed-0")
    (runs,) = agents.sweep(tmp_path, [0, 1], resume=True, opponent="self", **TINY).values()
    old, new = (tomllib.loads((run / "config.toml").read_text()) for run in (first, runs[1]))
    assert (new["observation"], new["mix"]) == ("features", old["mix"])


def test_a_sweep_of_the_first_release_goes_on_with_its_own_defaults(tmp_path):
    folder = shutil.copytree(SAMPLES / "sweep", tmp_path / "sweep")
    (runs,) = agents.sweep(folder, [1, 2], {"gamma": [0.5]}, resume=True, **TINY).values()
    rates = {tomllib.loads((run / "config.toml").read_text())["learning_rate"] for run in runs}
    assert rates == {0.004}
