"""What a name means, and what the second versions of two experts mend."""

import json
import random
import shutil
import tomllib

import pytest

import agents
from agents.players.names import weights_folder
from agents.players.network import checkpoint
from agents.training.run.train import _Run
from rummy_env import Game, InvalidInput
from tests.oracles.wild_melds import pack
from tests.release.add_samples import SAMPLES, TINY
from tests.support.options import crowded_game
from tests.support.turns import ends_of_turn

OLD_CONFIG = """format = 1
game = "rummy"
opponent = "expert"
[versions]
rummy_env = "0.1.0"
"""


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
        ("ppo:version=0", "from 1 to 2"),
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
        ("both", None, [1, 2]),
        ("<lambda>", None, None),
    ]
    assert [document["results"][0][key] for key in ("version", "opponent_version")] == [2, 1]


def test_in_the_suite_a_bare_name_is_version_1():
    done = agents.tournament("rummy", ["expert:version=2", "expert"], suite="v1")
    versions = [(standing.name, standing.version) for standing in done.standings]
    assert versions == [("expert:version=2", 2), ("greedy", 1), ("expert", 1)]


@pytest.fixture
def opponents(monkeypatch):
    """The version of each run's opponent."""
    versions, finish = [], _Run.finish

    def noting(run, callback):
        versions.extend(entrant.version for entrant in run.learner.pool.entrants)
        finish(run, callback)

    monkeypatch.setattr(_Run, "finish", noting)
    return versions


def test_a_config_of_the_first_release_means_version_1(tmp_path, tiny, opponents):
    old, typed = tmp_path / "old.toml", tmp_path / "typed.toml"
    old.write_text(OLD_CONFIG)
    typed.write_text(OLD_CONFIG.partition("[versions]")[0])
    run = agents.train(config=old, out=tmp_path / "old", steps=256, **tiny)
    assert tomllib.loads((run / "config.toml").read_text())["opponent"] == "expert"
    agents.train(out=run, resume=True, steps=512, opponent="expert")
    agents.train(config=run / "config.toml", out=tmp_path / "again")
    assert opponents == [1, 1, 1]
    agents.train(config=old, out=tmp_path / "flag", opponent="expert", steps=256, **tiny)
    newest = agents.train(config=typed, out=tmp_path / "typed", steps=256, **tiny)
    agents.train(out=newest, resume=True, steps=512)
    assert opponents[3:] == [2, 2, 2]


def test_a_stored_bare_ppo_under_another_observation_is_still_version_1(tmp_path, tiny):
    settings = {"observation": "features", "evaluations": 1, **tiny}
    run = agents.train(out=tmp_path / "run", init="ppo:version=1", steps=256, **settings)
    config = run / "config.toml"
    config.write_text(config.read_text().replace('"ppo:version=1"', '"ppo"'))  # As 0.2.0 wrote it.
    again = agents.train(config=config, out=tmp_path / "again")
    first = checkpoint.load(weights_folder(1) / "gin-standard").digest
    assert checkpoint.load(again / "last").progress["init_sha256"] == first
    agents.train(out=run, resume=True, init="ppo", steps=512, **settings)
    assert checkpoint.load(run / "last").progress["steps"] == 512


def test_a_sweep_of_the_first_release_goes_on_with_its_own_defaults(tmp_path):
    folder = shutil.copytree(SAMPLES / "sweep", tmp_path / "sweep")
    (runs,) = agents.sweep(folder, [1, 2], {"gamma": [0.5]}, resume=True, **TINY).values()
    rates = {tomllib.loads((run / "config.toml").read_text())["learning_rate"] for run in runs}
    assert rates == {0.004}


@pytest.mark.parametrize(
    ("players", "shape", "version"),
    [
        (3, "--observation=any_table", 2),
        (2, "--observation=features --init=ppo:version=1", 1),
        (3, "--observation=features", None),
        (2, "--card-width=8", None),
    ],
)
def test_exploit_says_what_it_started_from(players, shape, version, rummy, tmp_path, tiny):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in tiny.items()]
    flags += ["--game=rummy", f"--players={players}", "--rule=max_hands=1", "--matches=2"]
    flags += shape.split()
    file = tmp_path / "answer.json"
    status, out, _ = rummy(
        "exploit", "expert", *flags, "--steps=256", "--out", tmp_path / "run", "--json", file
    )
    document = json.loads(file.read_text())
    assert (status, document["results"][0]["opponent_version"]) == (0, 2)
    if version is None:
        assert document["init"] is None and "from random weights" in out
    else:
        digest = checkpoint.load(weights_folder(version) / "rummy-classic").digest
        name = "ppo:version=1" if version == 1 else "ppo"
        assert document["init"] == {"name": name, "version": version, "sha256": digest}


def test_exploit_can_be_after_the_points_of_single_hands(rummy, tmp_path, tiny):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in tiny.items()]
    status, out, _ = rummy(
        "exploit", "greedy", *flags, "--steps=256", "--hands=6", "--out", tmp_path
    )
    config = tomllib.loads((tmp_path / "config.toml").read_text())
    assert (status, config["episode"], config["reward"]) == (0, "hand", "points")
    assert "points/hand" in out and "points a hand (" in out


def test_results_mark_the_opponents_that_a_network_or_its_forebears_met(tmp_path, tiny):
    settings = {"steps": 256, "evaluations": 1, **tiny}
    first = agents.train(
        "rummy", out=tmp_path / "a", init="ppo:version=1", opponent="random", **settings
    )
    second = agents.train("rummy", out=tmp_path / "b", init=str(first), opponent="ppo", **settings)
    shutil.rmtree(first)
    (second / "config.toml").unlink()  # The checkpoint alone knows.
    names = ["random", "greedy", "expert:version=1", "expert", "ppo:version=1", "ppo"]
    done = agents.tournament("rummy", [("mine", second), *names], hands=2)
    met = {name: [] for name in ["mine", *names]}
    for result in done.results:
        met[result.agent] += [result.opponent] * result.met_in_training
    assert {name: others for name, others in met.items() if others} == {
        "mine": ["random", "greedy", "expert:version=1", "ppo"],
        "ppo:version=1": ["greedy", "expert:version=1"],
        "ppo": ["greedy"],
    }
    assert "ppo:version=1 met greedy and expert:version=1 in training." in str(done)
