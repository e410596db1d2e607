"""A mixture draws one member for each episode, in every place where agents play."""

import copy
import pickle
import time
from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.stats import binomtest, chi2_contingency

import agents
import rummy_env
from rummy_env import GAMES, Batch, CannotPlay, Game, InvalidInput, Setup
from tests.support.sweeps import quick_for

SHORT = {"preset": "mini", "max_turns": 2}


class Member:
    """It plays its first legal move, and notes the keys of its views in a shared set."""

    def __init__(self):
        self.keys = set()

    def act(self, views):
        self.keys.update(views.key.tolist())
        return views.action_mask.argmax(axis=1)


class Remembering:
    history = 5

    def __init__(self):
        self.asked, self.ended = set(), Counter()

    def choose(self, view):
        assert view.history.shape[0] == 5 and view.key not in self.ended
        self.asked.add(view.key)
        return view.legal_actions()[-1]

    def episode_ended(self, view):
        assert view.history.shape[0] == 5 and view.is_over
        self.ended[view.key] += 1


def dealt(count, seed=0, game="gin", **options):
    batch = Batch(game, count, seed=seed, **options)
    batch.reset()
    return batch


def plays_first(views, seed, parts=(slice(None),)):
    """Return whether each view is given to the member whose weight is 0.7."""
    first = Member()
    mixed = agents.mixture({first: 7, Member(): 3}, "gin", seed=seed)
    for part in parts:
        mixed.act(views[part])
    return np.isin(views.key, list(first.keys))


def test_the_draws_follow_the_weights_and_the_seed_but_not_the_order():
    def views(seed=0):
        return dealt(2000, seed, first_dealer=0).views()

    drawn = plays_first(views(), 0)
    assert binomtest(int(drawn.sum()), 2000, 0.7).pvalue > 1e-3
    parts = np.array_split(np.random.default_rng(0).permutation(2000), 7)
    assert (plays_first(views(), 0, parts) == drawn).all()
    assert (plays_first(views(seed=1), 0) == drawn).all()  # The cards play no part.
    other = plays_first(views(), 1)
    assert binomtest(int((other & drawn).sum()), 2000, 0.49).pvalue > 1e-3


def test_the_draws_are_independent_of_deals_with_the_same_seed():
    views = dealt(4000, **SHORT).views()
    lowest_cards = [view.hand[0] for view in views]
    counts = Counter(zip(lowest_cards, plays_first(views, 0), strict=True))
    common = [card for card, count in Counter(lowest_cards).items() if count > 50]
    assert chi2_contingency([[counts[c, x] for x in (0, 1)] for c in common]).pvalue > 1e-3


def test_one_deal_played_again_and_again_gets_new_draws():
    first = Member()
    mixed = agents.mixture({first: 7, Member(): 3}, "gin", seed=0)
    for _ in range(200):
        mixed.choose(Game("gin", seed=0).view())
    assert binomtest(len(first.keys), 200, 0.7).pvalue > 1e-3


@pytest.mark.parametrize("game", quick_for(["canasta"], GAMES))
def test_a_side_keeps_its_member_and_the_sides_draw_independently(game):
    members, batch = (Member(), Member()), dealt(128, game=game)
    mixed, setup = agents.mixture(dict.fromkeys(members, 1), game, seed=0), Setup(game)
    first_keys, keys = {}, defaultdict(set)
    for _ in range(40):
        views = batch.views()
        for row, (seat, key) in enumerate(zip(views.seat, views.key.tolist(), strict=True)):
            if first_keys.setdefault((row, seat), key) == key:  # It is still the first episode.
                keys[row, seat % setup.sides].add(key)
        mixed.act(views)
        batch.step(batch.random_actions())
    assert not members[0].keys & members[1].keys
    if setup.sides < setup.players:
        assert sum(len(own) == 2 for own in keys.values()) > 128
    is_first = {side: {key in members[0].keys for key in own} for side, own in keys.items()}
    agree = [is_first[row, 0] == is_first[row, 1] for row in range(128) if (row, 1) in is_first]
    assert all(len(own) == 1 for own in is_first.values())
    assert len(agree) > 100 and binomtest(sum(agree), len(agree)).pvalue > 1e-3


def test_a_tournament_gives_the_weighted_payoffs_whatever_the_workers():
    mixed = agents.mixture({"random": 0.25, "greedy": 0.75}, "gin")
    terms = {"hands": 4000, "seed": 0, "strict": True, **SHORT}
    parts = agents.tournament("gin", ["expert", "random", "greedy"], **terms).payoffs()[1:, 0]
    results = [agents.evaluate("gin", [mixed, "expert"], workers=n, **terms)[0] for n in (1, 2)]
    low, high = results[0].mean_points_ci
    assert results[0].mean_points == results[1].mean_points
    assert abs(results[0].mean_points - parts @ [0.25, 0.75]) < high - low < np.ptp(parts) / 4
    assert results[0].agent == "mixture of random (25%), greedy (75%)"


def test_a_member_is_told_once_of_the_end_of_its_own_episodes():
    one, other = Remembering(), Remembering()
    mixed = agents.mixture({one: 1, agents.mixture({other: 1, "greedy": 1}, "gin"): 2}, "gin")
    agents.evaluate("gin", [mixed, "random"], hands=120, strict=True, **SHORT)
    assert not one.ended.keys() & other.ended.keys()
    for member in (one, other):
        assert member.asked and member.asked <= member.ended.keys()
        assert set(member.ended.values()) == {1}
        assert binomtest(len(member.ended), 120, 1 / 3).pvalue > 1e-3
    assert not hasattr(agents.mixture({"greedy": 1}, "gin"), "episode_ended")


def test_a_class_has_an_instance_for_each_seating_which_is_then_closed():
    closed = []

    class Closing(Member):
        def close(self):
            closed.append(self)

    mixed = agents.mixture({Closing: 1, "greedy": 1}, "gin")
    agents.evaluate("gin", [mixed, "random"], hands=80, strict=True, **SHORT)
    assert len(closed) == 2 and all(each.keys for each in closed)
    assert not closed[0].keys & closed[1].keys


@pytest.mark.parametrize("move_seconds", [None, 5])
def test_a_member_that_fails_forfeits_only_its_own_games(move_seconds):
    failed, sound = set(), Remembering()

    def broken(view):
        failed.add(view.key)
        raise RuntimeError("broken")

    mixed = agents.mixture({broken: 1, sound: 1, "greedy": 1}, "gin")
    terms = {"hands": 60, "move_seconds": move_seconds, **SHORT}
    with pytest.warns(UserWarning, match="RuntimeError: broken"):
        result, _ = agents.evaluate("gin", [mixed, "random"], **terms)
    assert 0 < result.forfeits == len(failed) < 30 and sound.asked
    with pytest.raises(RuntimeError, match="broken"):
        agents.evaluate("gin", [mixed, "random"], strict=True, **terms)


def test_a_slow_member_is_timed():
    mixed = agents.mixture({lambda view: time.sleep(0.05): 1, "greedy": 1}, "gin")
    done = agents.tournament("gin", [mixed, "random"], hands=8, move_seconds=0.01, **SHORT)
    assert "no move within 0.01 s" in str(done) and done.results[0].forfeits < 8


def test_an_environment_repeats_by_its_seed_and_its_copies_play_on_alike():
    def play(env, steps):
        seen = []
        for _ in range(steps):
            observation, reward, is_over, *_ = env.step(int(env.action_masks().argmax()))
            seen.append((observation.tobytes(), reward))
            if is_over:
                env.reset()
        return seen

    mixed = agents.mixture({"random": 1, "expert": 1}, "gin")
    env = rummy_env.RummyEnv("gin", opponent=mixed, preset="mini")
    env.reset(seed=3)
    start = play(env, 21)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    rest = play(env, 40)
    assert all(play(twin, 40) == rest for twin in twins)
    env.reset(seed=3)
    assert play(env, 61) == start + rest


def test_a_tournament_is_not_resumed_with_other_weights(tmp_path):
    def stop(_):
        raise KeyboardInterrupt

    def play(weight, **terms):
        mixed = ("mine", agents.mixture({"random": weight, "greedy": 1}, "gin"))
        agents.tournament("gin", [mixed, "expert"], hands=8, state=tmp_path, **SHORT, **terms)

    with pytest.raises(KeyboardInterrupt):
        play(1, on_finish=stop)
    with pytest.raises(InvalidInput, match=r"mine.* changed"):
        play(2, resume=True)
    play(1, resume=True)


@pytest.mark.parametrize(
    ("members", "fault"),
    [
        ({}, "more than 0"),
        ({"greedy": 0}, "more than 0"),
        ({"greedy": -1, "expert": 2}, "the weight of 'greedy'"),
        ({"greedy": float("nan")}, "the weight of 'greedy'"),
        ({"greedy": 1, "gredy": 0}, "unknown gin agent 'gredy'"),
        (["greedy", "expert"], r"\(agent, weight\) pairs"),
        ([("greedy", 1)] * 1001, "at most 1,000"),
    ],
)
def test_wrong_members_are_refused(members, fault):
    with pytest.raises(InvalidInput, match=fault):
        agents.mixture(members, "gin")


def test_it_plays_only_its_own_game():
    with pytest.raises(CannotPlay, match="is for rummy, not gin"):
        agents.evaluate("gin", [agents.mixture({Member: 1}, "rummy"), "random"], hands=2)


def test_a_member_that_keeps_events_is_offered_its_own_through_any_wrapper():
    class Keeping(Member, agents.Agent):
        def keep_events(self, views):
            offered.update(views.key.tolist())

    offered, keeping, views = set(), Keeping(), dealt(40).views()
    mixed = agents.load(agents.mixture({keeping: 1, "greedy": 1}, "gin"), "gin", seed=0)
    mixed.keep_events(views)
    mixed.act(views)
    assert offered == keeping.keys and 0 < len(offered) < 40
