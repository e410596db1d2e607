import pickle

import numpy as np
import pytest

import agents
from agents.players.search import flat as search
from rummy_env import Batch, Game, IllegalMove, InvalidInput, Setup
from rummy_env.core.game import game_from_states
from rummy_env.core.states import States
from rummy_env.engine.rng import generators
from tests.support.games import GIN_AND_RUMMY, ONE_DECK, whole_pack
from tests.support.hidden import every_card

# Only gin and rummy have a model of their own. The pins search in every built-in game.
SEARCHED = [*GIN_AND_RUMMY, "canasta", "trio"]
SETUPS = [
    *((game, {"preset": preset}) for game in SEARCHED for preset in Setup(game).presets),
    ("rummy", {"players": 5, "episode": "match", "reward": "win"}),
    ("rummy", {"players": 4, "hand_size": 11, "stock_passes": 4, "recycle": "flip"}),
]


def midgame(game, count, **options):
    batch, expert = Batch(game, count, seed=0, **options), agents.load("expert", game, seed=0)
    batch.reset()
    for _ in range(61):
        batch.step(expert.act(batch.views()))
    return batch


def worlds_of(views, count):
    rngs = generators(0, 2 * len(views) * count).reshape(2, len(views), count)
    return search.inferred_states(views, rngs)


@pytest.mark.exhaustive_beyond("gin", "rummy")
@pytest.mark.parametrize(("name", "options"), SETUPS)
def test_its_worlds_agree_with_the_view_and_its_moves_are_legal(name, options):
    batch = midgame(name, 12, **options)
    views = batch.views()
    worlds = States(batch.setup, worlds_of(views, 1).ravel())
    assert (worlds.look(worlds.all_rows).observation == views.observation).all()
    for row in worlds.all_rows:
        assert every_card(game_from_states(worlds.take([row]))) == whole_pack(batch.setup)
    actions = agents.load("search:worlds=5", name, seed=0).act(views)
    assert views.action_mask[worlds.all_rows, actions].all()


@pytest.mark.exhaustive_beyond("gin")
@pytest.mark.parametrize("name", GIN_AND_RUMMY)
def test_its_worlds_are_nearer_the_truth_than_uniform_ones(name):
    batch = midgame(name, 1500)
    views, rows = batch.views(), np.arange(1500)

    def cards_right(worlds):
        hands = worlds["hands"] & batch._states.records["hands"]
        return np.bitwise_count(hands[rows, 1 - views.seat]).mean()

    uniform = States.determinized(views, seed=0).records
    assert cards_right(worlds_of(views, 1)[:, 0]) > cards_right(uniform) + 0.2


@pytest.mark.exhaustive_beyond("gin")
@pytest.mark.parametrize("name", SEARCHED)
def test_the_view_and_the_seed_decide_its_move_whatever_the_threads(name):
    views = midgame(name, 40 if name in ONE_DECK else 16).views()
    elsewhere = [view.sample_world(1).view() for view in views]
    expected = agents.load("search:worlds=20,threads=1", name, seed=3).act(views)
    twin = pickle.loads(pickle.dumps(agents.load("Search: worlds=20, threads=3, seed=3", name)))
    assert (twin.act(elsewhere) == expected).all()
    assert (agents.load("search:worlds=20", name, seed=4).act(views) != expected).any()


def test_it_knocks_where_expert_would_let_the_hand_be_drawn():
    """The next discard ends the hand for nothing, and any knock with 3 is worth more."""
    hands = ["4h 5h 6h 9c 9d 9h Js Qs Ks 3c", "Ac 2d 4s 6d 7c 8s Td Jc Qh Kd"]
    game = Game.from_position("gin", hands=hands, discard="2s", stock="Kc", max_turns=7)
    game._states.records["public"]["play"]["turn"] = 6
    game.play("draw stock")
    assert game.action_name(agents.load("expert", "gin").choose(game.view())).startswith("discard")
    assert game.action_name(agents.load("search", "gin", seed=0).choose(game.view())) == "knock Kc"


def test_it_refuses_another_game_and_a_seat_that_is_not_to_move():
    agent, game = agents.load("search", "gin"), Game("gin", seed=0)
    with pytest.raises(InvalidInput, match="cannot play rummy"):
        agent.choose(Game("rummy", seed=0).view())
    with pytest.raises(IllegalMove, match="not to move"):
        agent.choose(game.view(1 - game.to_move))
