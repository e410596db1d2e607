"""Subsets and keys of views, and batches of sampled worlds."""

import numpy as np
import pytest

import agents
import rummy_env
from rummy_env import Batch, Event, Game, InvalidInput, Views
from tests.support.games import VARIANTS, rewards_for, whole_pack
from tests.support.hidden import every_card, hands_of, view_bytes
from tests.support.players import Keen, play_on


def midgame(name="gin", size=6, moves=9, **options):
    game, preset = VARIANTS[name]
    batch = Batch(game, size, seed=0, preset=preset, **options)
    batch.reset()
    for _ in range(moves):
        batch.step(batch.random_actions())
    return batch


@pytest.mark.parametrize(
    ("index", "rows"),
    [
        (slice(2, 5), [2, 3, 4]),
        (slice(None, None, -2), [5, 3, 1]),
        ([4, 4, -1], [4, 4, 5]),
        (np.array([1, 0], np.uint8), [1, 0]),
        (np.arange(6) % 3 == 0, [0, 3]),
        ([], []),
    ],
)
def test_a_subset_has_those_views(index, rows):
    views = midgame(history=5).views()
    some = views[index]
    assert isinstance(some, Views) and len(some) == len(rows)
    for name in ("observation", "action_mask", "seat", "key", "history"):
        assert np.array_equal(getattr(some, name), getattr(views, name)[rows])
    if rows:
        assert np.array_equal(Views.of(list(some)).history, some.history)


@pytest.mark.parametrize(
    "index", [[6], [-7], [0.5], [[0, 1], [2]], [[0]], [True] * 5, "0", None, range(10**9), 1.0]
)
def test_bad_indices_are_refused(index):
    batch = midgame()
    for take in (batch.views().__getitem__, batch.take):
        with pytest.raises(InvalidInput):
            take(index)


def test_a_key_is_fixed_for_a_seat_through_an_episode_and_is_never_used_again():
    batch = midgame("rummy", 5, 0, players=3, episode="match", max_turns=2, max_hands=2)
    episodes, owners = np.arange(5), {}
    for _ in range(60):
        views = batch.views()
        for key, *owner in zip(views.key, episodes, views.seat, strict=True):
            assert owners.setdefault(key, owner) == owner
        step = batch.step(batch.random_actions())
        episodes += 5 * (step.terminated | step.truncated)
    assert len({tuple(owner) for owner in owners.values()}) == len(owners) > 40
    game, again = Game("gin", seed=0), Game("gin", seed=0)
    first = [game.view(0).key, game.view(1).key]
    play_on(game, 0, moves=5)
    assert [game.view(0).key, game.clone().view(1).key] == first
    assert len({*first, again.view(0).key, again.view(1).key}) == 4


def test_an_agent_can_keep_state_by_key_in_a_tournament():
    class Counter(agents.Agent):
        def __init__(self):
            self.turns = {}

        def choose(self, view):
            self.turns.setdefault(view.key, []).append((view.seat, view.turn))
            return view.legal_actions()[0]

    counter = Counter()
    agents.evaluate("rummy", [("one", counter), ("two", counter)], hands=20, max_turns=6)
    assert len(counter.turns) == 2 * 20  # Ten deals, played twice, by two seats.
    assert all(turns == sorted(turns) and len(turns) == 6 for turns in counter.turns.values())


def test_best_melds_are_as_they_would_be_declared():
    hands = ["7c 7d 7h 7s 8h 9h 2c 3d Qs Ks", "Ac Ad Ah As 2d 2h 2s 3c 3h 3s"]
    view = Game.from_position("gin", hands=hands).view(0)
    assert view.best_melds() == [["7h", "8h", "9h"], ["7c", "7d", "7s"]]


@pytest.mark.parametrize("name", ["gin", "canasta"])
@pytest.mark.exhaustive_beyond("gin")
def test_worlds_agree_with_their_views_and_play_out_to_the_hands_score(name):
    views = midgame(name, 3, max_turns=30).views()
    worlds = views.sample_worlds(4, seed=1, observation="none")
    assert len(worlds) == 12 and len(set(worlds.views().key)) == 12
    for index, view in enumerate(worlds.views()):
        assert view_bytes(view) == view_bytes(views[index // 4])
        assert every_card(worlds.game(index)) == whole_pack(views.setup)
    assert len({str(hands_of(worlds.game(index))) for index in range(12)}) > 9
    assert hands_of(views.sample_worlds(4, seed=1).game(7)) == hands_of(worlds.game(7))
    step = worlds.step(worlds.random_actions())
    assert step.observation.shape == (12, 0)
    paid = step.reward + worlds.play_out(agents.load("greedy", views.setup, seed=0))
    for index, rewards in enumerate(paid):
        game = worlds.game(index)
        assert game.is_over and rewards == pytest.approx(rewards_for(game.setup, game.points))
    assert not worlds.play_out(agents.load("greedy", views.setup)).any()


def test_copies_play_on_as_their_games_do_and_leave_them_alone():
    games = [Game("gin", seed=seed, episode="match") for seed in range(3)]
    batch = Batch.of(games)
    copies = batch.take([2, 0, 2, 1])
    paid = copies.play_out(Keen(), where=[True, True, True, False])
    assert view_bytes(batch.views()[2]) == view_bytes(games[2].view())
    assert view_bytes(copies.views()[3]) == view_bytes(games[1].view()) and not paid[3].any()
    for index, game in enumerate([games[2], games[0]]):
        while not game.view().hands_played:
            rewards = game.step(Keen().choose(game.view()))
        assert paid[index].tolist() == rewards
        assert view_bytes(copies.views()[index]) == view_bytes(game.view())
    assert np.array_equal(paid[0], paid[2])


def test_a_baseline_plays_out_the_same_on_any_threads_and_each_copy_by_its_own_chance():
    paid = [
        Batch.of([Game("gin", seed=0)], threads=threads)
        .take([0] * 600)
        .play_out(agents.load("random", "gin", seed=1))
        for threads in (1, 2)
    ]
    assert np.array_equal(*paid) and len(np.unique(paid[0])) > 2


def test_no_game_moves_if_the_agent_fails_to_play_out():
    class Quitter(rummy_env.Agent):
        def choose(self, view):
            return view.legal_actions()[0] if view.turn < 8 else -1

    batch = midgame()
    before = batch.views().observation
    with pytest.raises(rummy_env.IllegalMove):
        batch.play_out(Quitter())
    assert np.array_equal(Views.of([batch.game(i).view() for i in range(6)]).observation, before)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: midgame().views().sample_worlds(10**9), "count must be"),
        (lambda: midgame().views().sample_worlds(10**7), "number of worlds"),
        (lambda: midgame().views()[[]].sample_worlds(2), "number of worlds"),
        (lambda: Batch("gin", 10**6, history=10_000), "memory"),
        (lambda: Batch.of([]), "one Game or more"),
        (lambda: Batch.of([Game("gin"), Game("gin", knock_limit=3)]), "game 1 has"),
        (lambda: Batch.of([Game("gin", episode="match", decks=["2c", "3c"])]), "stacked decks"),
        (lambda: midgame().play_out(agents.load("greedy", "rummy")), "cannot play gin"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(InvalidInput, match=cause):
        call()


def played_by(agent, name, size):
    batch, agent = Batch(name, size, seed=0), agents.load(agent, name, seed=0)
    batch.reset()
    for _ in range(17):
        batch.step(agent.act(batch.views()))
    return batch


def test_ppos_real_hand_is_likelier_by_its_own_model_than_by_experts():
    batch, count = played_by("ppo", "gin", 300), 12
    views = batch.views()
    worlds = agents.plausible_worlds(views, count, seed=0, rivals="expert")
    games = [worlds.game(i) if i % count else batch.game(i // count) for i in range(len(worlds))]
    ppos, experts = (
        agents.world_weights(views, Batch.of(games), rivals=rivals) for rivals in ("ppo", "expert")
    )
    odds = ppos / experts  # The worlds are already drawn by expert's.
    assert np.log(odds[:, 0] / odds.mean(axis=1)).mean() > 0.1


@pytest.mark.parametrize("rivals", ["expert", "ppo"])
@pytest.mark.parametrize("name", ["gin", "rummy"])
def test_searchs_weights_favour_worlds_that_are_nearer_the_truth(name, rivals):
    batch = played_by(rivals, name, 60)
    views, count = batch.views(), 20
    truths = [set(batch.game(row).hand(1 - seat)) for row, seat in enumerate(views.seat)]

    def cards_right(worlds):
        hands = [worlds.game(i).hand(1 - views.seat[i // count]) for i in range(len(worlds))]
        right = [len(truths[i // count] & set(hand)) for i, hand in enumerate(hands)]
        return np.reshape(right, (-1, count))

    uniform = views.sample_worlds(count, seed=0)
    weights, right = agents.world_weights(views, uniform, rivals=rivals), cards_right(uniform)
    assert weights.sum(axis=1) == pytest.approx(1)
    assert (weights * right).sum(axis=1).mean() > right.mean() + 0.1
    plausible = agents.plausible_worlds(views, count, seed=0, rivals=rivals)
    assert cards_right(plausible).mean() > right.mean() + 0.1


@pytest.mark.parametrize("name", ["gin", "indian"])
def test_hands_counts_every_seats_cards(name):
    batch = played_by("greedy", name, 5)
    for row, hands in enumerate(batch.hands().tolist()):
        named = [batch.game(row).hand(seat) for seat in range(batch.setup.players)]
        assert hands == [[hand.count(card) for card in Event.CARDS] for hand in named]
