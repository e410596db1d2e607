"""One run can train at several tables."""

import dataclasses
import warnings

import numpy as np
import pytest

import agents
from agents.players.network.agent import PPOAgent
from agents.players.network.win_probability import WIN_SCALE
from agents.training.config.settings import Config, read_settings
from agents.training.envs.games import LEARNER
from agents.training.run.initial import adapt_weights
from rummy_env import Game, InvalidInput, Setup
from rummy_env.core.game import game_from_states
from rummy_env.lowlevel import with_options
from tests.support.games import BUILT_IN
from tests.support.ideas import Plain
from tests.support.runs import SHORT, last, learner_of, train, views_after
from tests.support.sweeps import quick_for

TABLES = [
    {"players": 5, "share": 0.25, "only_self": True},
    {"episode": "match", "reward": "win", "share": 0.25},
]
RUMMY = {"game": "rummy", "observation": "any_table", "tables": TABLES}


def test_each_table_has_its_share_its_rules_and_its_opponents():
    learner = learner_of(**RUMMY, n_envs=203, rules={"ace_value": 11})
    learner.begin()
    own, large, match = learner.vec_env.tables
    assert [len(games.views) for games in (own, large, match)] == [101, 51, 51]
    assert large.setup == Setup("rummy", players=5, ace_value=11, observation="any_table")
    assert large.setup.rules.hand_size == 6
    assert (match.setup.episode, match.setup.reward, match.setup.players) == ("match", "win", 2)
    assert (large.seating == LEARNER).all() and (match.seating != LEARNER).any()
    assert learner.vec_env.reward_scales == [1 / 25, 1 / 25, WIN_SCALE]


def test_each_game_is_shown_and_rewarded_as_its_own():
    tables = [{"players": 5, "share": 0.5}]
    learner = learner_of(**RUMMY | {"tables": tables}, n_envs=2, opponent="self", mix={"self": 1})
    learner.begin()
    env, greedy, ends = learner.vec_env, agents.load("greedy", "rummy", seed=0), set()
    for _ in range(300):
        twins = [game_from_states(games.states.take([0])) for games in env.tables]
        assert env.seats.tolist() == [twin.to_move for twin in twins]
        shown = [twin.view().observation for twin in twins]
        np.testing.assert_array_equal(env.inputs["observation"], shown)
        assert env.other_hands().any(axis=2).sum(axis=1).tolist() == [1, 4]
        actions = [greedy.choose(twin.view()) for twin in twins]
        env.step(actions)
        paid = [twin.step(action) for twin, action in zip(twins, actions, strict=True)]
        assert [row for (row,), _ in env.hand_ends] == [n for n in (0, 1) if twins[n].is_over]
        for (row,), (rewards,) in env.hand_ends:
            np.testing.assert_allclose(25 * rewards, [*paid[row], 0, 0, 0][:5])
            ends.add(row)
    assert ends == {0, 1}


@pytest.mark.parametrize("policy", quick_for(["cards"], ["cards", "mlp", Plain]))
def test_the_agent_plays_where_it_trained_and_elsewhere_only_if_allowed(policy, tmp_path):
    named = {"policy": policy} if policy is Plain else {}
    run = train(tmp_path, policy=policy, **RUMMY)
    agents.train(out=run, resume=True, steps=512, **named)
    assert Config.of(read_settings(run / "config.toml")).tables[0]["players"] == 5
    assert last(run).progress["steps"] == 512
    agent, small = (
        agents.load(run, "rummy", **named),
        views_after(9, "rummy", 32, **SHORT, players=3),
    )
    with warnings.catch_warnings(action="error"):
        assert agent.opinion(views_after(9, "rummy", 32, **SHORT, players=5)).value_unit == "points"
        assert (
            agent.opinion(views_after(9, "rummy", 32, **SHORT, episode="match")).value_unit
            == "% of a match"
        )
    with pytest.raises(InvalidInput, match=r"players=2 \(not 3\)"):
        agent.act(small)
    actions = agents.load(run, "rummy", other_rules=True, **named).act(small)
    assert small.action_mask[range(32), actions].all()


HOUSE_RULES = {
    "observation": "any_rules",
    "opponent": "self",
    "rules": {"gin_bonus": 30},
    "tables": [
        {"share": 0.2, "rules": {"Knock-Limit": 5, "big_gin_bonus": None}},
        {"share": 0.2, "preset": "oklahoma", "episode": "match", "reward": "win"},
        {"share": 0.2, "preset": "open_spiel", "episode": "match"},
    ],
}


def test_a_table_s_rules_change_the_run_s_and_its_preset_replaces_them():
    learner = learner_of(**HOUSE_RULES)
    assert [games.setup.rules for games in learner.vec_env.tables] == [
        Setup("gin", gin_bonus=30).rules,
        Setup("gin", gin_bonus=30, knock_limit=5, big_gin_bonus=None).rules,
        Setup("gin", preset="oklahoma").rules,
        Setup("gin", preset="open_spiel").rules,
    ]


def test_the_agent_accepts_the_rules_of_each_table_and_knows_its_reward(tmp_path):
    run = agents.train(
        out=tmp_path, steps=256, n_envs=16, evaluations=1, eval_hands=2, **HOUSE_RULES
    )
    agents.train(out=run, resume=True, steps=512)
    agent = agents.load(run, "gin")

    def opinion(**options):
        return agent.opinion([Game("gin", seed=0, **options).view()])

    assert opinion(preset="oklahoma", episode="match").value_unit == "% of a match"
    assert opinion(preset="open_spiel", episode="match").value_unit == "points"
    trained = opinion(gin_bonus=30, knock_limit=5, big_gin_bonus=None)
    assert trained.value_unit == "points" and "other rules" not in trained.value_meaning
    with pytest.raises(InvalidInput, match="--other-rules"):
        opinion(gin_bonus=30, knock_limit=6, big_gin_bonus=None)

    # No table changed this rule, and the observation shows it nowhere else.
    agent = agents.load(run, "gin", other_rules=True)
    usual, changed = (opinion(gin_bonus=30, box_bonus=bonus).values for bonus in (0, 25))
    np.testing.assert_allclose(changed, usual, atol=1e-3)


def test_one_that_knows_only_matches_plays_a_hand_as_a_first_hand(tmp_path):
    run = train(tmp_path, observation="any_table", episode="match")
    one, other = (
        agents.load(run, "gin").opinion([Game("gin", seed=0, episode=episode, **SHORT).view()])
        for episode in ("hand", "match")
    )
    assert one.values == other.values


@pytest.mark.parametrize(
    ("version", "kind"), [(1, "any_table"), (1, "any_rules"), (2, "any_rules")]
)
@pytest.mark.parametrize("variant", quick_for(["rummy"], BUILT_IN))
def test_weights_play_the_same_on_an_observation_that_shows_more(variant, version, kind):
    game, preset = BUILT_IN[variant]
    setup = Setup(game, preset=preset)
    first = agents.load(f"ppo:version={version}", setup).agent_for(setup)
    saved, setup = first.checkpoint, with_options(first.checkpoint.setup, observation=kind)
    arrays = adapt_weights(saved, saved.architecture, setup)
    moved = PPOAgent("moved", dataclasses.replace(saved, setup=setup, arrays=arrays))
    views = views_after(9, game, preset=preset)
    np.testing.assert_allclose(
        moved.opinion(views).probabilities, first.opinion(views).probabilities, atol=1e-4
    )


@pytest.mark.parametrize(
    ("settings", "version", "observation"),
    [
        ({"init": "ppo:version=2"}, 2, "any_table"),
        ({"init": "ppo:version=1"}, 1, "features"),
        ({"init": "ppo:version=1", "policy": agents.CardNetwork}, 1, "cards"),
    ],
)
def test_a_run_starts_from_the_ppo_that_it_names(settings, version, observation, tmp_path):
    run = train(tmp_path, other_rules=True, **settings)
    first = agents.load(f"ppo:version={version}", "gin").agent_for(Setup("gin")).checkpoint
    assert last(run).progress["init_sha256"] == first.digest
    assert read_settings(run / "config.toml")["observation"] == observation


@pytest.mark.parametrize(
    ("given", "version", "observation"),
    [({}, 3, "any_rules"), ({"observation": "any_table"}, 2, "any_table")],
)
def test_a_bare_ppo_is_the_newest_that_the_runs_observation_serves(
    given, version, observation, tmp_path, capsys
):
    run = train(tmp_path, game="rummy", init="ppo", other_rules=True, **given)
    first = agents.load(f"ppo:version={version}", "rummy").agent_for(Setup("rummy")).checkpoint
    assert last(run).progress["init_sha256"] == first.digest
    assert last(run).setup.observation == observation
    assert ("starts from ppo:version=2" in capsys.readouterr().err) == (version == 2)
    assert last(train(run, resume=True, init="ppo", steps=512)).progress["steps"] == 512


def test_a_named_version_that_reads_more_than_the_run_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match=r"reads the observation any_rules.*ppo:version=2"):
        train(tmp_path, game="rummy", init="ppo:version=3", observation="any_table")


@pytest.mark.parametrize(
    "words",
    [
        "train --init ppo --observation features",
        "train --init PPO --policy agents:CardNetwork",
        "exploit greedy --observation cards",
        "sweep --workers 1 --seeds 1 --init ppo --observation cards",
    ],
)
def test_a_bare_ppo_never_means_the_first_version(words, rummy, tmp_path):
    status, _, errors = rummy(*words.split(), "--steps=1", "--out", tmp_path / "run")
    assert status == 2 and "--init ppo:version=1" in errors and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observation": "cards"}, "tables need the observation any_table"),
        ({"tables": {"players": 3}}, "tables must be a list"),
        ({"tables": [{"players": 3}]}, "share must be"),
        ({"tables": [{"seats": 3, "share": 0.1}]}, "unknown key of a table 'seats'"),
        ({"tables": [{"players": 9, "share": 0.1}]}, "players cannot be 9"),
        ({"tables": [{"share": 0.5}, {"share": 0.5}]}, "must leave some of 1"),
        ({"tables": [{"reward": "win", "share": 0.1}]}, "need the same reward"),
        ({"tables": [{"share": 0.001}] * 65}, "at most 64"),
        ({"tables": [{"share": 0.1, "preset": "online"}]}, "need the observation any_rules"),
        ({"tables": [{"share": 0.1, "preset": "house"}]}, "unknown rummy preset 'house'"),
        ({"tables": [{"share": 0.1, "rules": {"reward": "win"}}]}, "reward is not a rule"),
        ({"tables": [{"share": 0.1, "rules": {"knock_limit": 5}}]}, "unknown rummy rule"),
        ({"tables": [{"share": 0.1, "rules": "ace_value=11"}]}, "rules must be a table"),
        (
            {"observation": "any_rules", "tables": [{"share": 0.1, "rules": {"hand_size": 13}}]},
            "an observation of another size",
        ),
        (
            {"game": "kalooki", "tables": [{"share": 0.1, "preset": "european"}]},
            "cannot play jamaican and european",
        ),
        ({"n_steps": 5}, "n_steps must exceed the players"),
        ({"n_envs": 2}, "a game for each of the 3 tables"),
    ],
)
def test_bad_tables_are_refused(changes, message, tmp_path):
    with pytest.raises(InvalidInput, match=message):
        agents.train(out=tmp_path / "run", steps=1, **RUMMY | changes)
    assert not (tmp_path / "run").exists()
