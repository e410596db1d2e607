"""The belief must agree with the rules exactly, and with the real hands on average."""

import random

import numpy as np
import pytest
import safetensors.numpy
import torch

import agents
from agents.players.belief import inputs, network, unseen
from agents.training.belief import model
from agents.training.belief.__main__ import main as train
from rummy_env import Batch, Event, Game, InvalidInput, Views
from tests.support.games import BUILT_IN, VARIANTS
from tests.support.guided import each_variant
from tests.support.hidden import every_card, view_bytes
from tests.support.options import random_options

CARDS = list(Event.CARDS)


def played(name, player, size, steps, **options):
    game, preset = VARIANTS[name]
    batch = Batch(game, size, seed=0, observation="none", **{"preset": preset} | options)
    agent = agents.load(player, batch.setup, seed=0, other_rules=True)
    batch.reset()
    for _ in range(steps):
        batch.step(agent.act(batch.views()))
    return batch


def rivals_in(worlds):
    """Return the other seats' cards, from the mover's left."""
    players = worlds.setup.players
    seats = (worlds.views().seat[:, None] + np.arange(1, players)) % players
    return worlds.hands()[np.arange(len(worlds))[:, None], seats]


def mean_of(worlds, views):
    hands = rivals_in(worlds)
    return hands.reshape(len(views), -1, *hands.shape[1:]).mean(axis=1)


def wild_guess(views):
    shape = (len(views), views.setup.players - 1, len(CARDS))
    return np.random.default_rng(0).integers(3, size=shape)


def check_worlds(batch, count=2):
    views, expected = batch.views(), agents.belief(batch.views())
    assert expected.sum(axis=2) == pytest.approx(rivals_in(batch).sum(axis=2), abs=0.01)
    assert (expected[rivals_in(batch) > 0] > 0).all()
    for belief in (None, wild_guess):
        worlds = agents.plausible_worlds(views, count, seed=0, belief=belief)
        assert (expected.repeat(count, axis=0)[rivals_in(worlds) > 0] > 0).all()
        for row in range(len(worlds)):
            world, real = worlds.game(row), batch.game(row // count)
            view = real.view()
            assert view_bytes(world.view()) == view_bytes(view)
            assert every_card(world) == every_card(real)
            for seat, known in enumerate(view.known):
                hand = world.hand(seat)
                assert len(hand) == view.hand_sizes[seat]
                assert all(hand.count(card) >= known.count(card) for card in known)


@each_variant("gin", "rummy", "indian", "canasta", among=BUILT_IN)
def test_worlds_are_whole_and_agree_with_the_view_under_any_rules(name):
    rng = random.Random(0)
    for player, steps in [("expert", 9), ("expert", 70), ("random", 30), ("random", 260)]:
        check_worlds(played(name, player, 6, steps, **random_options(name, rng)))


@pytest.mark.parametrize(
    ("name", "options"),
    [("trio", {}), ("gin", {"hand_size": 5}), ("gin", {"preset": "mini", "ranks": 5})],
)
def test_a_game_that_no_belief_was_trained_on_gets_even_odds(name, options):
    batch = Batch(name, 1, seed=0, **options)
    batch.reset()
    for _ in range(5):
        batch.step(batch.random_actions())
    check_worlds(batch)
    view = batch.views()[0]
    assert view.turn > 0
    odds = agents.belief([view])[0][:, [CARDS.index(card) for card in view.unseen]]
    assert odds.std(axis=1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("recycle", ["shuffle", "flip"])
def test_a_rebuilt_stock_holds_what_the_engine_allows_in_rummy(recycle):
    batch = played("rummy", "random", 40, 130, players=3, hand_size=10, recycle=recycle)
    views = batch.views()
    rebuilt = views._records["public"]["play"]["stocks_used"] > 0
    assert rebuilt.sum() > 5
    views = views[rebuilt]
    allowed = mean_of(views.sample_worlds(600, seed=0), views)
    for belief in (None, wild_guess):
        worlds = agents.plausible_worlds(views, 30, seed=0, belief=belief)
        assert not mean_of(worlds, views)[allowed == 0].any()
        records = worlds._states.records
        play = records["public"]["play"]
        recycled = (records["hands"] & play["recycled"][:, None]).view(np.uint8)
        counts = np.unpackbits(recycled, axis=1).reshape(len(records), -1, 64).sum(axis=2)
        assert (counts == play["recycled_held"]).all()
        if recycle == "flip":
            in_stock = np.arange(52) < play["stock_size"][:, None]
            assert (records["stock"] == play["flipped_stock"])[in_stock].all()


def test_seats_that_are_out_of_the_match_get_no_cards_in_indian():
    pool = {"match_format": "pool", "pool_limit": 30, "episode": "match"}
    batch = played("indian", "random", 60, 12, players=4, **pool)
    has_fewer = [any(view.eliminated) for view in batch.views()]
    assert sum(has_fewer) > 2
    check_worlds(batch.take(has_fewer))


def test_no_hand_holds_a_red_three_in_canasta():
    views = played("canasta", "greedy", 8, 20).views()
    red_threes = [CARDS.index("3d"), CARDS.index("3h")]
    assert any({"3d", "3h"} & set(view.unseen) for view in views)
    assert not agents.belief(views)[..., red_threes].any()
    for belief in (None, wild_guess):
        assert (
            not agents.plausible_worlds(views, 50, 0, belief=belief).hands()[..., red_threes].any()
        )


@pytest.mark.exhaustive
def test_no_rival_kept_a_hand_that_goes_out_by_itself_in_three_thirteen():
    batch = played("three_thirteen", "random", 40, 3, auto_go_out=True, last_round=1)
    views = batch.views()[[view.first_out is None and view.turn > 0 for view in batch.views()]]

    def three_wilds(views):
        return np.tile([card[0] == "3" for card in CARDS], (len(views), 1, 1))

    for belief in (None, three_wilds):
        worlds = agents.plausible_worlds(views, 10, seed=0, belief=belief)
        for row, seat in enumerate(worlds.views().seat):
            assert not worlds.game(row).view(1 - seat).best_melds()


@each_variant("gin", "indian", among=BUILT_IN)
def test_it_reads_ppos_hands_and_samples_as_many_melds_as_they_hold(name):
    batch = played(name, "ppo", 400, 45)
    views, real = batch.views(), rivals_in(batch)
    uniform, expected = mean_of(views.sample_worlds(100, seed=0), views), agents.belief(views)
    assert ((expected - real) ** 2).sum() < 0.99 * ((uniform - real) ** 2).sum()
    sampled = mean_of(agents.plausible_worlds(views[:20], 400, seed=0), views[:20])
    assert abs(sampled - expected[:20]).mean() < 0.03

    def melded(worlds):
        before = (worlds.views().seat - 1) % worlds.setup.players
        hands = [worlds.game(row).view(seat) for row, seat in enumerate(before.tolist())]
        return np.array([sum(map(len, hand.best_melds())) for hand in hands])

    gap = melded(agents.plausible_worlds(views, 1, seed=0)) - melded(batch)
    assert abs(gap.mean()) < 3.5 * gap.std() / len(gap) ** 0.5


def test_a_rival_that_has_not_moved_has_a_uniform_hand():
    view = Game("gin", seed=0).view()
    is_unseen = np.isin(CARDS, view.unseen)
    assert agents.belief([view])[0, 0] == pytest.approx(is_unseen * 10 / 41)
    hands = rivals_in(agents.plausible_worlds([view], 20_000, seed=0))[:, 0, is_unseen].astype(int)
    together = np.where(np.eye(41), 10 / 41, 10 * 9 / (41 * 40))
    assert hands.T @ hands / len(hands) == pytest.approx(together, abs=0.012)


def test_only_the_view_counts():
    views = played("gin", "expert", 70, 15).views()
    twins = views.sample_worlds(1, seed=5).views()  # Their hidden cards are others.
    assert (agents.belief(views) == agents.belief(twins)).all()
    assert (agents.belief(views)[69] == agents.belief([views[69]])[0]).all()
    one, other = (agents.plausible_worlds(each, 3, seed=1) for each in (views, twins))
    assert one._states.records.tobytes() == other._states.records.tobytes()
    assert (one.hands() != agents.plausible_worlds(views, 3, seed=2).hands()).any()
    assert (one.hands() == agents.plausible_worlds(views, 3, 1, belief=agents.belief).hands()).all()


@pytest.mark.parametrize("name", ["rummy", "indian"])
def test_the_worlds_follow_a_users_belief(name):
    batch = played(name, "expert", 4, 14, players=3)
    views, real = batch.views(), rivals_in(batch)
    oracle = agents.plausible_worlds(views, 20, seed=0, belief=lambda _: torch.tensor(real))
    assert (mean_of(oracle, views) == real).all()
    blend = 0.4 * real + 0.6 * agents.belief(views)
    worlds = agents.plausible_worlds(views, 3000, seed=0, belief=lambda _: blend)
    assert mean_of(worlds, views) == pytest.approx(blend, abs=0.06)


def test_a_belief_can_be_named_in_a_file(tmp_path):
    (file := tmp_path / "mine.py").write_text("def aces(views):\n    return [[[1] + [0] * 52]]\n")
    view = next(v for seed in range(9) if "Ac" in (v := Game("gin", seed=seed).view()).unseen)
    assert rivals_in(agents.plausible_worlds([view], 50, belief=f"{file}:aces"))[:, 0, 0].all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"belief": lambda _: np.ones((1, 52))}, r"shape \(1, 1, 53\)"),
        ({"belief": lambda _: None}, "not object"),
        ({"belief": lambda _: [[1], [1, 2]]}, "no array"),
        ({"belief": lambda _: np.full((1, 1, 53), np.nan)}, "returned nan"),
        ({"belief": lambda _: np.full((1, 1, 53), -2.0)}, "returned -2"),
        ({"belief": np.ones((1, 1, 53))}, "must be a function"),
        ({"belief": wild_guess, "rivals": "ppo"}, "only one of"),
        ({"version": 99}, "version"),
    ],
)
def test_a_bad_belief_is_refused(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        agents.plausible_worlds(Views.of([Game("gin", seed=0).view()]), 4, **options)


def test_numpy_computes_what_torch_does():
    views = played("gin", "expert", 40, 15).views()
    encoded = inputs.encode(views, unseen.unseen_by(views))
    torch.manual_seed(0)
    trained = model.BeliefModel(encoded.planes.shape[1], encoded.numbers.shape[1])
    for layer in (trained.cards, trained.stages):
        layer.reset_parameters()
    cards, stages = trained(torch.from_numpy(encoded.planes), torch.from_numpy(encoded.numbers))
    found = network.BeliefNetwork(trained.arrays())(encoded)
    for ours, theirs in zip(found, (cards[:, 0], cards[:, 1:], stages), strict=True):
        assert abs(ours - theirs.detach().numpy()).mean() < 0.1 * ours.std()


@pytest.mark.exhaustive
def test_the_command_trains_a_belief_and_replaces_no_file(tmp_path, capsys, monkeypatch):
    train(["gin", "--examples", "20000", "--out", str(out := tmp_path / "new.safetensors")])
    trained = network.BeliefNetwork(safetensors.numpy.load_file(out))
    batch, errors = played("gin", "ppo", 300, 45), []
    for each in (None, trained):
        monkeypatch.setattr("agents.players.search.worlds.network_for", lambda *_, n=each: n)
        errors.append(((agents.belief(batch.views()) - rivals_in(batch)) ** 2).sum())
    assert errors[1] < 0.95 * errors[0]
    with pytest.raises(SystemExit):
        train(["gin", "--out", str(out)])
    assert "exists" in capsys.readouterr().err
