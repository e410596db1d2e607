import csv
import json
import runpy
import shutil
import subprocess
import sys
import warnings
from dataclasses import asdict, astuple

import numpy as np
import pytest
import torch

import agents
from agents.players.loading import strongest_agent, usual_agent
from agents.players.names import WEIGHTS, weights_folder
from agents.players.network import checkpoint
from agents.players.network.catalog import plays_well
from agents.training.config.settings import Config, read_config, read_settings
from rummy_env import GAMES, Batch, Game, InvalidInput, Setup
from tests.support.games import BUILT_IN, ONE_DECK
from tests.support.sweeps import quick_for

SHIPPED = BUILT_IN | {"online": ("rummy", "online")}
each_agent = pytest.mark.parametrize(("game", "preset"), SHIPPED.values())
each_variant = pytest.mark.parametrize("variant", quick_for(["gin"], SHIPPED))
each_version = pytest.mark.parametrize("version", [1, 2, 3])


def folder_of(game, preset, version):
    return weights_folder(version) / f"{game}-{preset}"


def stages_in(folder):
    paths = [*sorted(folder.glob("stage-*.toml")), folder / "config.toml"]
    return [Config.of(read_settings(path)) for path in paths]


@each_agent
@each_version
def test_it_is_small_and_says_what_the_config_that_trained_it_says(game, preset, version):
    folder = folder_of(game, preset, version)
    saved, config = checkpoint.load(folder), read_config(folder)
    is_wide = config.trunk_width > Config.trunk_width
    assert sum(file.stat().st_size for file in folder.iterdir()) < (10**6 if is_wide else 700_000)
    assert json.loads((folder / "best.json").read_text())["format"] >= 3
    assert (config.game, config.preset, config.network_setup) == (game, preset, saved.setup)
    assert config.architecture == saved.architecture
    tables = [(each.players, each.episode, each.reward) for each in config.setups]
    assert [astuple(table)[:3] for table in saved.tables] == (tables if config.tables else [])
    assert asdict(saved.returns).items() <= vars(config).items()
    assert {name for name, _ in saved.met_in_training} >= set(config.outside_opponents)
    assert 0 <= saved.progress["steps"] - config.steps < config.rollout_size
    if version == 1:
        assert game != "gin" or "expert" not in config.mix
        assert game in ONE_DECK or config.opponent == "greedy"
        assert set(config.agent_versions.values()) == {1}


@each_agent
def test_the_second_version_comes_from_self_play_and_never_met_its_judges(game, preset):
    first, *later = stages = stages_in(folder_of(game, preset, 2))
    assert all(set(stage.mix) <= {"self", "snapshots", "greedy", "patient"} for stage in stages)
    assert not any(stage.clone for stage in stages)
    assert first.init == (None if game == "rummy" else "ppo:version=1")
    assert all(stage.init.startswith("runs/") for stage in later)


@each_agent
def test_the_third_version_plays_for_the_match_under_many_rules_and_never_met_expert(game, preset):
    folder = folder_of(game, preset, 3)
    saved, (first, *later) = checkpoint.load(folder), stages_in(folder)
    assert first.init == "ppo:version=2" and all(stage.init.startswith("runs/") for stage in later)
    for stage in (first, *later):
        assert set(stage.mix) <= {"self", "greedy", "patient"} and not stage.clone
    assert {name for name, _ in saved.met_in_training} <= {"greedy", "patient"}
    assert saved.setup.episode == "match"
    assert any((table.episode, table.reward) == ("match", "win") for table in saved.tables)
    assert any(table.rules for table in saved.tables)


def test_canastas_critic_starts_with_the_values_of_the_stage_before(tmp_path, monkeypatch):
    folder = folder_of("canasta", "classic", 3)
    config, saved = read_config(folder), checkpoint.load(folder)
    file, name = config.critic.split(":")
    assert (folder / "critic.py").match(file)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(folder, config.init)
    critic = runpy.run_path(str(folder / "critic.py"))[name](saved.setup)
    network = agents.CardNetwork(saved.setup, config.card_width, config.trunk_width)
    network.load_state_dict({name: torch.tensor(array) for name, array in saved.weights.items()})
    batch = Batch("canasta", 8, seed=0, **saved.setup.options)
    step = batch.reset()
    observation, hidden = torch.tensor(step.observation), torch.tensor(batch.hands()[:, 1:])
    values = critic(observation, hidden.float())
    torch.testing.assert_close(values, network(observation, torch.tensor(step.action_mask))[1])
    values.sum().backward()
    assert critic.held_in.weight.grad.any() and critic.held_context.weight.grad.any()


@each_variant
@each_version
@torch.no_grad()
def test_it_chooses_as_the_torch_policy_does(variant, version):
    game, preset = SHIPPED[variant]
    saved = checkpoint.load(folder_of(game, preset, version))
    batch, shape = Batch(game, 8, seed=0, preset=preset, episode="match"), saved.architecture
    agent, network = (
        agents.load(f"ppo:version={version}", game),
        agents.CardNetwork(saved.setup, shape.card_width, shape.trunk_width),
    )
    network.load_state_dict({name: torch.tensor(array) for name, array in saved.weights.items()})
    step = batch.reset()
    for _ in range(60):
        mask = torch.tensor(step.action_mask).bool()
        logits, *_ = network(torch.tensor(batch.views().encode(saved.setup.observation)), mask)
        log_policy = logits.masked_fill(~mask, -torch.inf).log_softmax(1)
        actions = agent.act(batch.views())
        # Cards that differ only in suit can tie, so compare how likely the choices are.
        np.testing.assert_allclose(log_policy[range(8), actions], log_policy.amax(1), atol=1e-4)
        step = batch.step(actions)


@pytest.mark.parametrize("variant", quick_for(["rummy"], SHIPPED))
def test_it_plays_at_every_table_size_without_a_word(variant):
    game, preset = SHIPPED[variant]
    agent = agents.load("ppo", game)
    for players in Setup(game, preset=preset).table_sizes:
        batch = Batch(game, 4, seed=0, preset=preset, players=players, episode="match")
        batch.reset()
        with warnings.catch_warnings(action="error"):
            assert batch.play_out(agent).any()


def test_in_gin_it_takes_big_gin():
    hands = ["4h 5h 6h 9c 9d 9h Js Qs Ks Ts", "2c 2d 4s 6d 7c 8s Td Jc Qh Kd"]
    for episode in ("hand", "match"):
        game = Game.from_position("gin", hands=hands, discard="2s", stock="7h", episode=episode)
        game.play("draw stock")
        game.step(agents.load("ppo", "gin").choose(game.view()))
        assert game.end_reason == "big_gin"


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("indian", {"allow_wrong_declare": True}),
        ("indian", {"match_format": "pool", "episode": "match"}),
        ("three_thirteen", {"auto_go_out": False}),
        ("rummy", {"max_melds_per_turn": 1}),
    ],
)
def test_the_third_version_plays_where_the_earlier_ones_are_refused(game, rules):
    setup = Setup(game, **rules)
    for name in ("ppo:version=1", "ppo:version=2", "search:policy=ppo:version=2"):
        with pytest.raises(InvalidInput, match=r"no benchmark.*--other-rules"):
            agents.load(name, setup)
    assert (usual_agent(setup), strongest_agent(setup)) == ("ppo", "search:policy=ppo")


@pytest.mark.parametrize("name", ["ppo", "ppo:temperature=1", "search:policy=ppo", "ppo:version=1"])
@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("three_thirteen", {"auto_go_out": False, "ace_value": 15}),
        (
            "canasta",
            {
                "canastas_to_go_out": 2,
                "wild_limit": "three_and_minority",
                "take_onto_canasta": False,
            },
        ),
        ("gin", {"knock_limit": 7, "gin_bonus": 20}),  # Only single changes were measured.
        ("gin", {"gin_bonus": 1000}),
    ],
)
def test_it_is_refused_where_it_is_not_known_to_play_well(name, game, rules):
    setup = Setup(game, **rules)
    with pytest.raises(InvalidInput, match=r"no benchmark.*--other-rules"):
        agents.load(name, setup)
    if game == "gin":  # The check is the same in every game.
        with pytest.raises(InvalidInput, match="no benchmark"):
            agents.load(name, game).choose(Game(game, seed=0, **rules).view())
    assert agents.load(name, setup, other_rules=True).name == name
    assert (usual_agent(setup), strongest_agent(setup)) == ("expert", "search")


@pytest.mark.exhaustive
def test_it_accepts_exactly_the_rules_that_passed_the_benchmark():
    with (WEIGHTS / "house-rules.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["game"] for row in rows} == set(GAMES)
    for row in rows:
        rules = dict(change.split("=") for change in row["rules"].split())
        table = {name: row[name] for name in ("preset", "players", "episode")}
        setup = Setup(row["game"], **table, **rules)
        beats_both = min(float(row["expert_low"]), float(row["greedy_low"])) > 0
        is_sound = float(row["extra_stalls"]) <= 0.05 and row["resignations"] == "0"
        has_passed = beats_both and is_sound
        assert plays_well(int(row["version"]), row["preset"], setup) == has_passed, row


def test_a_refusal_inside_a_users_agent_is_no_forfeit():
    ppo = agents.load("ppo", "gin")
    with pytest.raises(InvalidInput, match="no benchmark"):
        agents.evaluate("gin", [lambda view: ppo.choose(view), "greedy"], hands=4, gin_bonus=1000)


def test_it_refuses_another_game():
    view = Game("gin", seed=0).view()
    with pytest.raises(InvalidInput, match="cannot play gin"):
        agents.load("ppo", "rummy").choose(view)


def test_it_plays_and_collects_rollouts_without_torch():
    program = (
        "import sys; sys.modules['torch'] = None; import agents; agents.SelfPlay('gin', 2);"
        "env = agents.TextEnv('gin', opponent='ppo'); env.reset(seed=0); env.step('pass');"
        "print(agents.evaluate('gin', ['ppo', 'greedy'], matches=4, workers=1)[0].n)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "4\n"


@pytest.mark.parametrize(
    "rules", [{"preset": "oklahoma"}, {"knock_limit": 7}, {"gin_bonus": 20}, {"first_dealer": 0}]
)
def test_it_plays_where_the_benchmark_shows_it_beating_expert(rules):
    view = Game("gin", seed=0, **rules).view()
    with warnings.catch_warnings(action="error"):
        assert agents.load("ppo", "gin").choose(view) in view.legal_actions()
    assert usual_agent(view.setup) == "ppo"
