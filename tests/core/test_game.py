"""Game: seeds, copies, text moves, illegal moves and the ends of episodes."""

import copy
import itertools
import pickle
import random

import numpy as np
import pytest

from rummy_env import Batch, Game, IllegalMove, Setup, Views
from tests.oracles.match import win_rewards
from tests.support.games import (
    GAMES,
    ONE_DECK,
    VARIANTS,
    rewards_for,
    short_match,
    whole_pack,
)
from tests.support.hidden import every_card, hands_of, state_bytes, stock_of
from tests.support.options import random_game, random_options
from tests.support.players import Style, choose, play_on, random_style

every_game = pytest.mark.parametrize("name", GAMES)
every_variant = pytest.mark.parametrize("name", VARIANTS)


@every_variant
def test_cards_are_conserved_rewards_sum_to_zero_and_names_are_text_moves(name):
    steps = 0
    for seed in itertools.count():
        rng = random.Random(seed)
        game, style = random_game(name, rng), random_style(rng)
        pack, earned = whole_pack(game.setup), 0
        while not game.is_over:
            action, twin = choose(game.view(), style, rng), game.clone()
            text, rewards = game.action_name(action), game.step(action)
            assert (twin.play(text), state_bytes(twin)) == (rewards, state_bytes(game)), text
            assert every_card(game) == pack
            earned, steps = earned + np.array(rewards), steps + 1
            assert sum(rewards) == pytest.approx(0, abs=1e-9)
            assert min(*earned, *rewards) >= game.setup.worst_reward
        if steps > 1000:
            break


@every_variant
def test_long_random_play_meets_no_dead_end_and_no_loop(name):
    """Within a turn no position may return, so a turn has fewer steps than twice the cards."""
    for seed in range(8):
        options = random_options(name, random.Random(seed)) | {"observation": "none"}
        batch = Batch(VARIANTS[name][0], 64, seed=seed, **options)
        batch.reset()
        pack = len(whole_pack(batch.setup))
        turns, steps = batch._states.records["public"]["play"]["turn"], np.zeros(len(batch))
        for _ in range(400):
            before, step = turns.copy(), batch.step(batch.random_actions())
            assert step.action_mask.any(axis=1).all(), batch.setup
            steps = np.where((turns == before) & (step.end_reason == 0), steps + 1, 0)
            assert steps.max() < 2 * pack


@every_game
def test_a_seed_decides_the_whole_match(name):
    def match(seed, noise):
        np.random.seed(noise), random.seed(noise)
        game = Game(name, seed=seed, **short_match(name))
        return play_on(game, 0), game.moves

    assert match(1, noise=0) == match(1, noise=1) != match(2, noise=0)
    assert stock_of(Game(name)) != stock_of(Game(name))


@every_game
def test_any_seat_may_deal_first(name):
    assert {Game(name, seed=seed).view().dealer for seed in range(40)} == set(
        range(Setup(name).players)
    )


@every_game
@pytest.mark.parametrize(
    "duplicate", [Game.clone, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
@pytest.mark.exhaustive_beyond("gin", "canasta")
def test_a_copy_plays_on_as_the_original(name, duplicate):
    game = Game(name, seed=4, **short_match(name))
    play_on(game, 0, moves=7)
    twin = duplicate(game)
    rewards = play_on(game, 1)
    assert len(twin.moves) == 7
    assert play_on(twin, 1) == rewards
    assert (twin.moves, twin.totals, twin.winners) == (game.moves, game.totals, game.winners)


@every_variant
def test_an_illegal_move_says_why_and_changes_nothing(name):
    for seed in range(6 if name in ONE_DECK else 3):
        rng = random.Random(seed)
        game, style = random_game(name, rng, episode="hand"), random_style(rng)
        count = len(game.setup.actions)
        while not game.is_over:
            before, legal = (state_bytes(game), game.moves), game.legal_actions()
            for action in {*rng.sample(range(count), 8), 0, 1, -1, count} - set(legal):
                with pytest.raises(IllegalMove, match=r"\A(cannot .+: |there is no action).+\Z"):
                    game.step(action)
            assert (state_bytes(game), game.moves) == before
            game.step(choose(game.view(), style, rng))
        with pytest.raises(IllegalMove, match="the game is over"):
            game.step(0)


@every_game
@pytest.mark.parametrize("action", [None, 0.0, "0", True, [0], 2**70])
def test_an_action_is_a_number_in_range(name, action):
    with pytest.raises(IllegalMove, match=r"whole number|no action"):
        Game(name, seed=0).step(action)


def test_a_text_move_applies_whole_or_not_at_all():
    game = Game.from_position("rummy", hands=["4h 5h 6h Kd", "Jc"], stock="2c")
    game.play("draw stock")
    before = state_bytes(game), game.moves
    with pytest.raises(IllegalMove, match="7h is not in the hand"):
        game.play("meld 4h 5h 6h 7h")
    assert (state_bytes(game), game.moves) == before


@pytest.mark.parametrize("text", ["meld 9h Th Jh", "MELD JH, 10h, 9H", " meld 9♥ 10♥️  j♡"])
def test_spellings_of_cards(text):
    game = Game.from_position("rummy", hands=["9h Th Jh", "Jc"], stock="2c")
    game.play("draw stock"), game.play(text)
    assert game.view().table == [(0, ["9h", "Th", "Jh"])]


def test_a_position_is_laid_out_as_written():
    game = Game.from_position(
        "rummy",
        hands=["9c 9d 2s", ["4c", "Qh", "Kh"]],
        discard="5d Jc",
        stock="3s 8d",
        table=[(1, "9h 7h 6h 8h")],
        to_move=1,
    )
    view = game.view()
    assert hands_of(game) == [["9c", "9d", "2s"], ["4c", "Qh", "Kh"]]
    assert (view.seat, view.discard_pile, stock_of(game)[:2]) == (1, ["5d", "Jc"], ["3s", "8d"])
    assert (view.table, view.has_melded) == ([(1, ["6h", "7h", "8h", "9h"])], [False, True])
    assert every_card(game) == sorted(game.setup.cards)


@every_game
def test_the_reward_is_the_zero_sum_score(name):
    games = [Game(name, seed=seed) for seed in range(10)]
    for game in games:
        *earlier, last = play_on(game, 0)
        assert not np.any(earlier)
        assert last == pytest.approx(rewards_for(game.setup, game.points))
    assert any(max(game.points) > 1 for game in games)


@every_game
def test_the_win_reward_is_paid_once_at_the_end(name):
    game = Game(name, seed=0, reward="win", **short_match(name))
    *earlier, last = play_on(game, 0)
    assert game.view().hands_played > 1 and not np.any(earlier)
    assert last == win_rewards(game.winners, game.setup.players)


@every_game
def test_passing_discards_round_for_ever_is_stopped(name):
    for preset in Setup(name).presets:
        game = Game(name, seed=0, preset=preset)
        limit = game.setup.rules.max_turns or game.setup.rules.max_takes
        play_on(
            game, 0, Style(skill=0, eagerness=0, taking=1), moves=(2 + game.setup.players) * limit
        )
        assert game.is_over and not game.view().is_truncated
        assert name not in ONE_DECK or game.end_reason in ("max_turns", "max_takes", "repetition")


@pytest.mark.parametrize("name", ONE_DECK)
def test_a_match_that_nobody_finishes_is_truncated(name):
    game = Game(name, seed=0, episode="match", max_turns=1)
    play_on(game, 0, Style(eagerness=0))
    assert (game.view().is_truncated, game.view().hands_played, game.winners) == (True, 200, [])


@every_game
def test_a_state_is_small(name):
    assert len(state_bytes(Game(name))) <= (1024 if name in ONE_DECK else 4096)


@every_game
def test_the_action_space_is_small_and_its_names_differ(name):
    names = [action.name for action in Setup(name).actions]
    assert len(set(names)) == len(names) < 1000


@every_game
def test_views_gather_single_views(name):
    singles = [Game(name, seed=seed).view() for seed in range(3)]
    views = Views.of(singles)
    assert np.array_equal(views.observation, [view.observation for view in singles])
    assert np.array_equal(views.action_mask, [view.action_mask for view in singles])
    assert [view.hand for view in views] == [view.hand for view in singles]


def test_a_match_of_kalooki51_that_puts_everyone_out_can_still_be_observed():
    game = Game("kalooki51", seed=0, episode="match", max_turns=1, elimination_score=0)
    play_on(game, 0, Style(eagerness=0))
    assert (game.view().hands_played, game.view().eliminated) == (3, [True, True])
    assert game.winners == [game.totals.index(min(game.totals))]
    assert game.view().observation.any()
