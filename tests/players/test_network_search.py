"""These tests cover the search that a network guides."""

import json
import pickle
import random
import re
import shutil

import numpy as np
import pytest

import agents
from agents.arena.results.reading import read_results
from agents.arena.run.fingerprints import fingerprint
from agents.arena.suites import agent_versions
from agents.players.entrants import enter
from agents.players.names import parse, pinned
from agents.players.network.opinions import NetworkAgent, ValueUnit, points_earned
from agents.players.search.guided import NetworkSearchAgent
from agents.players.search.stocks import Stocks
from agents.players.search.values import Rollouts, move_values
from agents.training.config.settings import Config, read_settings
from rummy_env import Batch, Game, IllegalMove, InvalidInput, Setup, Views
from rummy_env.lowlevel import States, generators, random_actions, states_of
from tests.release.add_samples import SAMPLES
from tests.support.games import BUILT_IN
from tests.support.sweeps import quick_for


def midgame(game, count, **options):
    batch = Batch(game, count, seed=0, **options)
    player = agents.load("expert", game, seed=0)
    batch.reset()
    for _ in range(15):
        batch.step(player.act(batch.views()))
    return batch.views()


class Opinionated(NetworkAgent):
    """Logits by the names of actions, and a value of its choosing, in points."""

    name = "opinionated"

    def __init__(self, logits, value=lambda view: 0, are_returns=True):
        super().__init__()
        self.by_name, self.value, self.are_returns = logits, value, are_returns

    def _logits_and_values(self, views):
        logits = np.array([self.by_name.get(a.name, -50.0) for a in views.setup.actions])
        values = np.array([self.value(view) for view in views], np.float32)
        return np.where(views.action_mask, logits, -np.inf), values

    def _unit_for(self, setup):
        return ValueUnit("points", "", 1.0, points_earned if self.are_returns else None)


def searched(policy, game, version=2):
    agent = NetworkSearchAgent("search", policy, worlds=24, own_seed=0, search_version=version)
    return game.action_name(agent.choose(game.view()))


def about_to_knock(**rules):
    hands = ["4h 5h 6h 9c 9d 9h Js Qs Ks Ac", "2c 2d 4s 6d 7c 8s Td Jc Qh Kd"]
    game = Game.from_position("gin", hands=hands, discard="2s", stock="Kc", **rules)
    game.play("draw stock")
    return game


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("are_returns", [True, False])
def test_it_overrules_a_policy_that_would_throw_a_win_away(are_returns, version):
    """A discard ends the hand for nothing, and a knock with 1 wins against nearly any hand."""
    game = about_to_knock(max_turns=1)
    policy = Opinionated({"discard Kc": 0, "knock Kc": -4}, are_returns=are_returns)
    assert game.action_name(policy.choose(game.view())) == "discard Kc"
    assert searched(policy, game, version) == "knock Kc"


def test_it_does_not_try_a_move_that_the_policy_rules_out():
    game = about_to_knock(max_turns=1)
    assert searched(Opinionated({"discard Kc": 0, "knock Kc": -12}), game) == "discard Kc"


@pytest.mark.parametrize(("worth", "move"), [(0.1, "discard Kc"), (5, "discard Ac")])
def test_the_anchor_holds_against_a_small_gain_in_value_but_not_a_large_one(worth, move):
    """Values vary by several points between worlds, so 4 nats are worth some tenths of one."""

    def value(view):
        luck = random.Random(view.upcard if view.turn == 2 and view.upcard else "").gauss(0, 40)
        return luck + worth * ("Ac" in view.discard_pile)

    moves = {"discard Kc": 0, "discard Ac": -4, "draw stock": 0}
    assert searched(Opinionated(moves, value), about_to_knock(), version=1) == move


def test_version_1_avoids_a_move_that_only_the_rival_knows_to_be_a_gift():
    game = about_to_knock()

    def value(view):
        return 20 * (view.seat != game.to_move and "Kc" in view.discard_pile)

    moves = {"discard Kc": 0, "discard Ac": -4, "draw stock": 0}
    assert searched(Opinionated(moves, value), game, version=1) == "discard Ac"


@pytest.mark.parametrize(("turn", "move"), [(2, "discard Kc"), (4, "discard Ac")])
def test_version_2_asks_for_the_value_at_the_start_of_its_second_next_turn(turn, move):
    def value(view):
        return 5 * (view.turn == turn and len(view.hand) == 10 and view.discard_pile[1] == "Ac")

    moves = {"discard Kc": 0, "discard Ac": -4, "draw stock": 0}
    assert searched(Opinionated(moves, value), about_to_knock()) == move


def drawn_next_by_the_rival(game, first_moves, in_step):
    """Return the rival's hand after its next draw, for each first move and each world."""
    hands = []

    class Watcher(Opinionated):
        def _logits_and_values(self, views):
            hands.extend(v.hand for v in views if v.seat != game.to_move and len(v.hand) == 11)
            return super()._logits_and_values(views)

    worlds = states_of(Views.of([game.view()]).sample_worlds(20, seed=0))
    moves = np.array([[a for a in game.legal_actions() if game.action_name(a) in first_moves]])
    move_values(Rollouts(Watcher({"draw stock": 0}), turns=1, in_step=in_step), worlds, moves)
    return hands[:20], hands[20:]


def test_in_step_the_rival_draws_the_same_card_whichever_pile_the_mover_takes():
    hands = ["4h 5h 6h 9c 9d 9h Js Qs Ks Ac", "2c 2d 4s 6d 7c 8s Td Jc Qh Kd"]
    game = Game.from_position("gin", hands=hands, discard="2s")
    for in_step, same in [(True, 20), (False, 0)]:
        one, other = drawn_next_by_the_rival(game, ["draw stock", "draw discard"], in_step)
        assert len(one) == 20 and sum(a == b for a, b in zip(one, other, strict=True)) == same


@pytest.mark.parametrize("rules", [{"recycle": "flip"}, {"recycle": "shuffle"}])
def test_keeping_stocks_in_step_loses_no_card_and_leaves_a_known_order_alone(rules):
    games, rng = States.undealt(Setup("rummy", **rules), 16, seed=0), generators(0, 1)
    games.deal(rows := games.all_rows)
    stocks, cuts, rebuilt = Stocks(games, np.ones(16, bool)), 0, 0
    for _ in range(250):
        reasons = games.advance(rows, random_actions(rng, games.look(rows).action_mask)).reasons
        rows, before = rows[reasons == 0], games.records["stock"].copy()
        stocks.keep_in_step(rows)
        is_cut, is_old = (
            (games.records["stock"] != before).any(1),
            games.all_locations()["rebuilds"],
        )
        sizes = games.records["public"]["play"]["stock_size"]
        for old, new, size in zip(before, games.records["stock"], sizes, strict=True):
            assert sorted(old[:size]) == sorted(new[:size])
        assert not is_cut[is_old > 0].any()
        cuts, rebuilt = cuts + is_cut.sum(), rebuilt + (is_old[rows] > 0).sum()
    assert cuts and rebuilt


BELIEFS = """
import numpy as np
import rummy_env

def holding(hand):
    return lambda views: np.tile(np.isin(rummy_env.Event.CARDS, hand.split()), (len(views), 1, 1))

def poor(views):
    return holding("2c 2d 4s 6d 7c 8s Td Jc Qh Kd")(views)

def melded(views):
    return holding("2d 3d 4d 5d 7c 7d 7s Tc Td Th")(views)

text = "no function"
"""


def test_it_plays_by_a_users_belief_and_a_tournament_notices_a_change(tmp_path):
    """It is the last turn. A knock wins against a poor hand, and a melded hand undercuts it."""
    (file := tmp_path / "my beliefs.py").write_text(BELIEFS)
    policy, game = Opinionated({"discard Kc": 0, "knock Kc": 0}), about_to_knock(max_turns=1)
    for name, move in [("poor", "knock Kc"), ("melded", "discard Kc")]:
        agent = agents.load(f"search:policy=ppo,belief={file}:{name},worlds=4", "gin")
        agent.policy = policy
        assert game.action_name(agent.choose(game.view())) == move
    name = f"search:belief={file}:poor,worlds=2,policy=ppo"
    ours = agents.tournament("gin", [name, "random"], hands=2).standings[0]
    assert (ours.version, ours.search_version, ours.forfeits) == (3, 2, 0)
    (entrant,) = enter(Setup("gin"), [name])
    before = fingerprint(entrant)
    file.write_text(BELIEFS + "# Changed.")
    assert fingerprint(entrant) != before and parse(name, "gin").runs_code
    with pytest.raises(InvalidInput, match="must be a function of views"):
        agents.load(f"search:policy=ppo,belief={file}:text", "gin")
    assert parse(pinned(name, "gin", agent_versions("v2", "gin")), "gin").search_version == 2
    with pytest.raises(InvalidInput, match="takes no belief; write version=2"):
        agents.load(f"search:version=1,policy=ppo,belief={file}:poor", "gin")


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("variant", quick_for(["rummy"], BUILT_IN))
def test_it_plays_legally_and_by_its_seed_at_the_largest_table(variant, episode):
    game, preset = BUILT_IN[variant]
    players = Setup(game, preset=preset).table_sizes[-1]
    views = midgame(game, 12, preset=preset, players=players, episode=episode, reward="win")
    agent = agents.load("search:policy=ppo,worlds=4", views.setup, seed=1)
    actions = pickle.loads(pickle.dumps(agent)).act(views)
    assert views.action_mask[range(12), actions].all()
    assert (agent.act(views) == actions).all()


def test_its_move_does_not_depend_on_hidden_cards():
    views = midgame("gin", 24)
    elsewhere = views.sample_worlds(1, seed=5).views()
    one, other = (agents.load("search:policy=ppo,worlds=4,seed=2", "gin") for _ in range(2))
    actions = one.act(views)
    assert (other.act(elsewhere) == actions).all()
    assert (actions != agents.load("ppo", "gin").act(views)).any()


def test_what_a_hand_earned_is_in_the_unit_of_the_values():
    def after_a_knock(name, **options):
        game = about_to_knock(**options)
        before = game.view(0)
        game.play("knock Kc")
        while not game.view().hands_played:
            game.step(agents.load("expert", "gin").choose(game.view()))
        return agents.load(name, "gin").earned([before], [game.view(0)])[0].tolist()

    # The rival's cards count 69, and none melds or can be laid off.
    assert after_a_knock("ppo", reward="win") == [68, -68]
    # From level scores, the probability of winning goes from a half to certainty.
    assert after_a_knock("ppo", episode="match", totals=[40, 40]) == pytest.approx([50, -50])
    gain, loss = after_a_knock("ppo:version=1")
    assert 10 < gain == pytest.approx(-loss) and gain < 50
    view = Game("gin", seed=0).view()
    with pytest.raises(InvalidInput, match="exactly one hand must end"):
        agents.load("ppo", "gin").earned([view], [view])


def test_it_takes_any_checkpoint_by_its_name_as_written(tmp_path):
    folder, views = tmp_path / "My Run, A=1", midgame("gin", 2)
    shutil.copytree(SAMPLES / "run", folder, ignore=lambda *_: ["config.toml"])
    assert not agents.load(folder, "gin").opinion(views).values_are_returns
    own = f"tests.release.add_samples:Sampled@{SAMPLES / 'own-run'}"
    for name in (folder, own, "ppo:version=1"):
        agent = agents.load(f"Search: worlds=2, Policy={name} ,seed=1", "gin")
        assert agent.name == f"search:policy={name}"
        game = about_to_knock()
        assert agent.choose(game.view()) in game.legal_actions()


@pytest.mark.parametrize(
    ("options", "search", "network"),
    [
        ("policy=ppo", 2, 3),
        ("policy=ppo:version=2", 1, 2),
        ("policy=ppo:temperature=1,version=1", 1, 1),
        ("policy=ppo,version=1", 1, 3),
        ("version=2,policy=ppo:version=1", 2, 1),
        ("policy=ppo:version=1,version=2", 2, 1),
    ],
)
def test_a_name_gives_the_versions_of_the_search_and_of_its_network(options, search, network):
    agent = agents.load(f"search:{options}", "gin")
    for each in (agent, agents.load(agent.name, "gin")):
        assert (each.search_version, each.version) == (search, network)


@pytest.mark.parametrize("policy", ["ppo", SAMPLES / "run"])
def test_a_stored_run_and_a_suite_keep_the_search_that_they_had(policy):
    name = f"search:policy={policy}"
    old, new = Config.of(read_settings(SAMPLES / "tables-run" / "config.toml")), Config.of({})
    names = [old.pinned(name), pinned(name, "gin", agent_versions("v2", "gin")), new.pinned(name)]
    assert [parse(each, "gin").search_version for each in names] == [1, 1, 2]


def test_results_have_both_versions_and_older_ones_mean_the_first_search(tmp_path):
    names = ["search:policy=ppo,worlds=2", "search:worlds=2,policy=ppo:version=1"]
    tournament, file = agents.tournament("gin", names, hands=2), tmp_path / "results.json"
    assert [(each.version, each.search_version) for each in tournament.standings] == [
        (3, 2),
        (1, 1),
    ]
    file.write_text(json.dumps(tournament.document()))
    assert [each.search_version for each in read_results(file).agents] == [2, 1]
    file.write_text(re.sub(r'"search_version": \d,', "", file.read_text()))
    assert [each.search_version for each in read_results(file).agents] == [1, 1]
    for name in names:
        assert agents.load(pinned(name, "gin", {"ppo": 1, "search": 1}), "gin").version == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("search:policy=expert", "cannot have the policy 'expert'; give ppo"),
        ("search:policy=", "unknown gin agent ''"),
        ("search:policy=ppo,threads=2", "'threads'; choose from policy, worlds, seed"),
        ("search:policy=ppo,version=3", "version of a search on a network must be"),
        ("search:policy=ppo,belief=missing.py:mine", "there is no file"),
        ("search:belief=mine.py:mine", "only a search on a network takes a belief"),
        ("search:policy=ppo,worlds=1", "worlds must be a whole number from 2"),
        ("search:policy=search:policy=ppo", "cannot have the policy"),
    ],
)
def test_a_bad_name_is_refused(name, message):
    with pytest.raises(InvalidInput, match=message):
        agents.load(name, "gin")


def test_it_refuses_another_game_and_a_seat_that_is_not_to_move():
    agent, game = agents.load("search:policy=ppo", "gin"), Game("gin", seed=0)
    with pytest.raises(InvalidInput, match="cannot play rummy"):
        agent.choose(Game("rummy", seed=0).view())
    with pytest.raises(IllegalMove, match="not to move"):
        agent.choose(game.view(1 - game.to_move))
