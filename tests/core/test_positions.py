"""Positions, against the played games whose cards they have."""

import random

import numpy as np
import pytest

import agents
from rummy_env import Follower, Game, InvalidInput, load_records, save_records
from tests.support.games import BUILT_IN, short_match
from tests.support.hidden import hands_of, stock_of, view_bytes
from tests.support.options import random_game
from tests.support.players import choose, random_style

GIN = ["4h 5h 6h 9c 9d 9s 2c 3d 4s Kd", "7c 7d 7h 8s Js Qs 2d 2s Ac Ad"]
MEMORY = ("turn", "dealer", "known", "discarded", "passed", "discard_turns")


def facts_of(game):
    readers = game.setup._spec.position_facts
    return {name: read(game.view()._public) for name, read in readers.items()}


def rebuilt(game, **facts):
    view, on_the_table = game.view(), facts_of(game)
    return Game.from_position(
        game.setup.game,
        hands=hands_of(game),
        discard=view.discard_pile,
        stock=stock_of(game),
        table=getattr(view, "table", ()),
        to_move=game.to_move,
        **{name: on_the_table[name] for name in ("wild", "red_threes") if name in on_the_table}
        | facts,
        **game.setup.options,
    )


def assert_looks_the_same(position, game):
    for seat in range(game.setup.players):
        ours, real = position.view(seat), game.view(seat)
        layout = game.setup.layout.items()
        differ = ours.observation != real.observation
        assert not [name for name, part in layout if differ[part].any()]
        assert [getattr(ours, name) for name in MEMORY] == [getattr(real, name) for name in MEMORY]
    assert position.legal_actions() == game.legal_actions()


def plain_turns(game, turns):
    """Each seat draws from the stock and discards. Yields the game before each later draw."""
    rng = random.Random(0)
    while not game.is_over and game.view().turn <= turns:
        if game.view().phase == "draw" and game.view().turn:
            yield game
        plain = ("draw stock", "discard", "pass")
        legal = [a for a in game.legal_actions() if game.setup.actions[a].kind in plain]
        game.step(rng.choice(legal))


@pytest.mark.parametrize("variant", BUILT_IN)
def test_the_cards_alone_give_the_turn_and_the_memory_of_a_plain_game(variant):
    (name, preset), compared = BUILT_IN[variant], 0
    rules = {"kalooki": {"deals": [2]}, "three_thirteen": {"first_round": 7}}.get(variant, {})
    for players in {2 if name in ("gin", "canasta") else 3, Game(name).setup.players}:
        for game in plain_turns(Game(name, preset=preset, seed=4, players=players, **rules), 9):
            assert_looks_the_same(rebuilt(game), game)
            compared += 1
    assert compared >= 9


def test_ppo_judges_a_late_position_as_it_does_the_game_that_led_to_it():
    *_, game = (game.clone() for game in plain_turns(Game("gin", seed=0), 13))
    position, ppo = rebuilt(game), agents.load("ppo", "gin")
    assert (position.view().turn, len(position.view().discard_pile)) == (13, 14)
    for each in (game, position):
        each.play("draw stock")
    ours, real = (ppo.action_probabilities([each.view()]) for each in (position, game))
    assert np.array_equal(ours, real)


@pytest.mark.parametrize("variant", BUILT_IN)
@pytest.mark.exhaustive_beyond("gin", "kalooki51")
def test_all_that_was_remembered_can_be_given_saved_and_followed(variant, tmp_path):
    compared = 0
    for seed in range(4):
        rng = random.Random(seed)
        rules = {"allow_wrong_declare": False} if variant == "indian" else {}
        game = random_game(variant, rng, episode="hand", max_turns=60, **rules)
        style, position = random_style(rng), None
        while not game.is_over:
            view = game.view()
            if view.phase == "draw" and rng.random() < 0.3 and compared < 5 * (seed + 1):
                memory = {name: getattr(view, name) for name in MEMORY}
                position = rebuilt(game, **memory, **facts_of(game))
                assert_looks_the_same(position, game)
                compared += 1
            game.step(choose(view, style, rng))
        if position:
            save_records(tmp_path / "games.jsonl", position)
            assert '"start": {"position"' in (tmp_path / "games.jsonl").read_text()
            (record,) = load_records(tmp_path / "games.jsonl")
            follower = Follower(game.setup.game, 0, **game.setup.options)
            follower.see("\n".join(map(str, position.events(0))))
            for other in (record.replay().view(0), follower.view()):
                assert view_bytes(other) == view_bytes(position.view(0))
    assert compared > 5


def test_the_turn_cap_counts_the_turns_that_the_pile_shows():
    position = {"hands": GIN, "discard": "Th Tc Td", "stock": "Ks"}
    for max_turns, ending in [(4, None), (3, "max_turns"), (2, "max_turns")]:
        game = Game.from_position("gin", max_turns=max_turns, **position)
        game.play("draw stock"), game.play("discard Ks")
        assert game.end_reason == ending


def test_what_is_given_shapes_what_is_not():
    def view(**facts):
        return Game.from_position("gin", hands=GIN, discard="Th Tc Td", **facts).view()

    assert (view().turn, view().dealer, view().discarded) == (2, 1, [["Tc"], ["Td"]])
    assert view(dealer=0).turn == view(known=["", "7c"]).turn == 3
    assert view(turn=8).discard_turns == {"Tc": 7, "Td": 8}
    assert view(discard_turns={"10♦": 6}).turn == 6
    assert (view(turn=0).discarded, view(turn=0).passed) == ([[], []], [[], []])


def test_a_meld_shows_that_its_owner_has_had_a_turn():
    hands, table = ["2c 5d", "Jc 9s", "3h 8h"], [(1, "6s 7s 8s")]
    assert Game.from_position("rummy", hands=hands, table=table).view().turn == 2


def test_an_indian_drop_costs_what_it_would_at_that_turn():
    hands = hands_of(Game("indian", seed=0, players=2))
    cases = [({"turn": 0}, 20), ({"discard": "Jk Jk"}, 20), ({"discard": "Jk Jk Ks"}, 40), ({}, 40)]
    for facts, cost in cases:
        game = Game.from_position("indian", hands=hands, jokers_per_deck=2, **facts)
        game.play("drop")
        assert game.points[0] == -cost


def test_a_match_has_had_the_hands_that_its_score_needs():
    def position(name, hands, **more):
        return Game.from_position(name, hands=hands, episode="match", **more)

    assert position("gin", GIN, totals=[30, 12]).view().hands_played == 2
    late = position("gin", GIN, totals=[30, 0], hands_won=[3, 0]).view()
    assert (late.hands_played, late.end_reason) == (3, None)
    for block in ("past_reason", "past_turns", "past_points", "endings", "ending_turns"):
        assert not late.observation[late.setup.layout[block]].any()
    assert position("three_thirteen", ["2c 7d Kh 9s 9d", "4c 9h Qh 2s 3s"]).view().hands_played == 2
    assert position("kalooki", ["2c", "3c", "4c"], hands_played=3).view().deal == 4

    table = [(0, "4s 5s 6s")]
    last = position("rummy", ["7s", "Kh"], table=table, stock="2c", totals=[0, 5], num_deals=2)
    for move in ("draw stock", "layoff 7s 0", "discard 2c"):
        last.play(move)
    assert last.winners == [0]


@pytest.mark.parametrize(
    ("name", "facts", "cause"),
    [
        ("gin", {"known": ["7c", ""]}, "7c, which is not in seat 0's hand"),
        ("gin", {"passed": "7c"}, "passed must be a list"),
        ("gin", {"discarded": ["Jk", ""]}, "Jk, which this pack does not have"),
        ("gin", {"turn": 2, "discard_turns": {"7c": 3}}, "at most 2"),
        ("gin", {"turn": 9, "max_turns": 9}, "turn must be a whole number from 0 to 8"),
        ("gin", {"hands_played": 1}, "hands_played must be a whole number from 0 to 0"),
        ("rummy", {"rebuilds": 1}, "give recycled"),
        ("rummy", {"recycled": "Th"}, "which is not recycled"),
        ("three_thirteen", {"first_out": 1}, "seat 1 cannot be out"),
    ],
)
def test_memory_that_cannot_be_is_refused(name, facts, cause):
    with pytest.raises(InvalidInput, match=cause):
        Game.from_position(name, hands=GIN, **facts)


@pytest.mark.parametrize("variant", BUILT_IN)
@pytest.mark.exhaustive_beyond("gin", "kalooki51")
def test_a_late_position_of_a_match_is_followed_and_its_worlds_are_saved(variant, tmp_path):
    name, preset = BUILT_IN[variant]
    rules = short_match(variant) | {"preset": preset, "max_turns": 8}
    *_, game = (game.clone() for game in plain_turns(Game(name, seed=1, **rules), 5))
    position = rebuilt(game, totals=[10] * game.setup.players, hands_played=1)
    follower, seen = Follower(name, 0, **game.setup.options), 0
    for _ in range(2):
        follower.see("\n".join(map(str, position.events(0)[seen:])))
        assert view_bytes(follower.view()) == view_bytes(position.view(0))
        save_records(tmp_path / "games.jsonl", position.view(0).sample_world(0))
        (record,) = load_records(tmp_path / "games.jsonl")
        assert view_bytes(record.replay().view(0)) == view_bytes(position.view(0))
        seen = len(position.events(0))
        while position.view().hands_played == 1:
            position.step(position.legal_actions()[0])


def test_a_complete_hand_that_is_still_in_does_not_bias_three_thirteens_worlds():
    """No rival that has had a turn is complete, whatever the seat's own hand is."""
    game = Game.from_position("three_thirteen", hands=["7c 7d 7h", "4c 9d Qh"], discard="Kc Kd Ks")
    for seed in range(100):
        world = game.view(0).sample_world(seed)
        assert not world.view(1).best_melds()
