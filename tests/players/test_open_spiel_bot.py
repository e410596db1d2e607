"""OpenSpiel's bot as an agent, and the duel in OpenSpiel's engine."""

import itertools
import json
import random
import sys
from collections import Counter

import pyspiel
import pytest

import agents
from agents.arena.openspiel_duel import SETUP, Hand, best_defence, duel
from agents.players.adapters.simple_gin_bot import CARDS, NUMBERS, SimpleGinBot, spiel_utils
from rummy_env import Game, IllegalMove, InvalidInput
from tests.oracles import gin as oracle
from tests.oracles.cards import DECK
from tests.support.hidden import hands_of, stock_of, view_bytes

KNOCKER = "4h 5h 6h 9c 9d 9h Js Qs Ks 3c"
GIN = "4h 5h 6h 7h 9c 9d 9h Js Qs Ks"


def dealt(first, second, upcard, seat):
    named = f"{first} {second} {upcard}".split()
    counts = Counter()
    return Hand(named + [card for card in DECK if card not in named], seat, counts), counts


def test_the_bot_lays_nothing_off():
    hand, counts = dealt(KNOCKER, "7h 8h 9s Ts 2c 2d 2s Kd 7c 4c", "Qd", seat=0)
    hand.play_agent("draw discard")
    hand.play_agent("knock Qd")
    assert hand.finish() == (7 + 8 + 9 + 10) + (10 + 7 + 4) - 3
    assert +counts == {"could_lay_off": 1}


def test_the_bot_lays_no_melds_against_gin():
    hand, counts = dealt(GIN, "8h 9s 2c 2d 2s 5c 5d 5s Ac 3d", "Qd", seat=0)
    hand.play_agent("draw discard")
    hand.play_agent("knock Qd")
    assert hand.finish() == 25 + (8 + 9 + 1 + 3) + 3 * 2 + 3 * 5
    assert +counts == {"could_meld_on_gin": 1}


def test_our_side_breaks_a_set_to_lay_off_and_undercuts():
    hand, _ = dealt(KNOCKER, "7c 7d 7h 7s 8h 2c 2d 2s Ac Ad", "Qd", seat=1)
    assert [hand.play_bot(), hand.play_bot()] == ["draw discard", "knock Qd"]
    assert hand.finish() == 25 + 3 - 2


def test_our_defence_is_the_oracles():
    rng, laid_off = random.Random(0), 0
    melds = [["4h", "5h", "6h"], ["7c", "7d", "7s"], ["4s", "5s", "6s"]]
    numbers = [spiel_utils().meld_to_int([NUMBERS[card] for card in meld]) for meld in melds]
    near = [card for card in DECK if card[0] in "A23789T" and not any(card in m for m in melds)]
    for _ in range(40):
        cards = rng.sample(near, 10)
        least, laid = best_defence([NUMBERS[card] for card in cards], numbers)
        assert least == oracle.best_defence(cards, [frozenset(meld) for meld in melds])[0]
        laid_off += len(laid)
    assert laid_off > 20


def test_a_knock_that_open_spiel_refuses_is_played_as_a_discard():
    # Fives and sixes leave 16, and 12 after a discard. The two runs leave 16 too, and then 10.
    mine, other = "3s 4s 5s 6s 6c 2d 5d 4h 5h 6h", "Ac Ad 4c 4d 8c 8d Tc Td Qc Qd"
    game = Game.from_position("gin", hands=[mine, other], discard="3c", preset="open_spiel")
    game.play("draw discard")
    game.play("knock 6c")
    hand, counts = dealt(mine, other, "3c", seat=0)
    hand.play_agent("draw discard")
    assert hand.play_agent("knock 6c") == "discard 6c"
    assert (CARDS[hand.state.upcard()], counts["refused_knocks"]) == ("6c", 1)


def test_the_agent_moves_as_the_bot_does_in_a_whole_game_of_its_own():
    agent, rng, seen = SimpleGinBot("gin"), random.Random(0), Counter()
    for seed in range(12):
        game = Game("gin", preset="open_spiel", seed=seed)
        first, second = hands_of(game)
        hand = Hand([*first, *second, game.view().upcard, *stock_of(game)], 0, Counter())
        while not game.is_over:
            if game.to_move == 1:
                move = hand.play_bot()
                assert game.action_name(agent.choose(game.view())) == move
                seen[move if move.startswith("draw") else move.split()[0]] += 1
            else:  # It never knocks, so that the bot plays on.
                move = hand.play_agent(game.action_name(rng.choice(game.legal_actions()[:2])))
            game.play(move)
            assert view_bytes(hand.follower.view()) == view_bytes(game.view(0))
    assert seen.keys() == {"draw stock", "draw discard", "pass", "discard", "knock"}


def test_the_bot_against_itself_scores_as_open_spiels_own_loop_does():
    game, compared = pyspiel.load_game("gin_rummy"), 0
    for seed in range(20):
        state = game.new_initial_state()
        bots = [pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), s) for s in range(2)]
        returns = pyspiel.evaluate_bots(state, bots, seed)
        deck = [CARDS[step.action] for step in state.full_history() if step.player < 0]
        hand = Hand(deck, 0, Counter())
        steps = [step for step in state.full_history() if step.player >= 0]
        if not state.knocked()[0]:  # As defender our side lays off, and the bot does not.
            continue
        for step, after in itertools.pairwise(steps):
            if step.player == 1:
                hand.play_bot()
            elif step.action == pyspiel.gin_rummy.KNOCK_ACTION:
                hand.play_agent(f"knock {CARDS[after.action]}")
                break
            else:
                plain = {52: "draw discard", 53: "draw stock", 54: "pass"}
                hand.play_agent(plain.get(step.action) or f"discard {CARDS[step.action]}")
        assert hand.finish() == returns[0]
        compared += 1
    assert compared > 4


@pytest.mark.exhaustive
def test_our_side_knocks_at_the_wall():
    class Hoarder(agents.Agent):
        """Plays as `patient` does, but knocks only at the wall."""

        def choose(self, view):
            phases[view.phase] += 1
            if view.phase in ("wall", "must_knock"):
                return view.legal_actions()[0]
            action = patient.choose(view)
            name = view.action_name(action).replace("knock", "discard")
            return next(a for a in view.legal_actions() if view.action_name(a) == name)

    phases, patient = Counter(), agents.load("patient", "gin", seed=0)
    duel("hoarder", Hoarder(), deals=8, seed=7)  # One of these deals reaches the wall.
    assert phases["must_knock"]


@pytest.mark.exhaustive
def test_open_spiels_score_flatters_an_agent_that_plays_for_gin():
    outcome = duel("patient", agents.load("patient", "gin"), deals=20, seed=3)
    assert outcome.n == 40
    assert outcome.counts["could_meld_on_gin"] > outcome.counts["melded_on_gin"] == 0
    assert outcome.as_played.mean_points > outcome.best_layouts.mean_points
    bot = SimpleGinBot("gin")
    itself = duel("openspiel", bot, deals=2, seed=3)
    assert itself.best_layouts.mean_points_ci == (0, 0)  # Duplicate deals cancel exactly.


def test_the_second_score_is_the_arenas():
    ppo = agents.load("ppo", SETUP, other_rules=True)  # It is deterministic.
    outcome = duel("ppo", ppo, deals=2, seed=3)
    result, _ = agents.evaluate("gin", [ppo, "openspiel"], hands=4, seed=3, preset="open_spiel")
    assert outcome.best_layouts.mean_points == pytest.approx(result.mean_points)
    assert outcome.best_layouts.mean_points_ci == pytest.approx(result.mean_points_ci)
    assert outcome.best_layouts.win_rate == pytest.approx(result.win_rate)


@pytest.mark.parametrize(
    "preset",
    [
        "oklahoma",
        *(
            pytest.param(preset, marks=pytest.mark.exhaustive)
            for preset in ("standard", "online", "straight")
        ),
    ],
)
def test_the_agent_plays_under_other_gin_rules(preset):
    result, _ = agents.evaluate("gin", ["openspiel", "random"], hands=4, preset=preset)
    assert result.mean_points > 0


def test_a_card_that_may_not_go_back_is_kept():
    hands = [KNOCKER, "7c 7d 7h 7s 8h 2c 2d 2s Ac Ad"]
    game, agent = Game.from_position("gin", hands=hands, discard="Td"), SimpleGinBot("gin")
    game.step(agent.choose(game.view()))
    assert game.action_name(agent.choose(game.view())) == "knock 3c"
    with pytest.raises(IllegalMove, match="not to move"):
        agent.choose(game.view(1))


def test_the_command_prints_and_writes_both_scores(rummy, tmp_path):
    out = tmp_path / "out.json"
    status, text, _ = rummy("openspiel", "expert", "random", "--hands", 7, "--json", out)
    document = json.loads(out.read_text())
    expert, beginner = document["duels"]
    assert (status, document["format"], expert["n"]) == (0, 1, 8)
    assert "open_spiel" in document["versions"]
    assert beginner["as_played"]["mean_points_ci"][1] < 0
    for score in ("as_played", "best_layouts"):
        assert f"{expert[score]['mean_points']:+.2f}" in text
    again = duel("expert", agents.load("expert", SETUP), deals=4, seed=0)
    assert again.as_played.mean_points == expert["as_played"]["mean_points"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["openspiel", "nobody"], "unknown gin agent"),
        (["openspiel", "greedy", "--hands", "0"], "hands must be"),
        (["evaluate", "--game", "rummy", "greedy", "openspiel"], "plays gin, not rummy"),
    ],
)
def test_bad_input_is_one_line(rummy, words, cause):
    status, _, errors = rummy(*words)
    assert status == 2 and cause in errors and errors.count("\n") == 1


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(InvalidInput, match=r"extra \[openspiel\]"):
        agents.load("openspiel", "gin")


def test_the_bot_knocks_at_the_wall_in_both_engines():
    # It is one point short, and only the last card to be drawn and thrown can help it.
    mine = ["3c", "3d", "3h", "3s", "4c", "4d", "4h", "4s", "5d", "5h"]
    bots, last = ["Ac", "Ad", "Ah", "As", "2c", "2d", "2h", "2s", "5c", "6d"], ["5s", "6c", "7c"]
    upcard, *stock = [card for card in DECK if card not in mine + bots + last] + last
    deck = [*mine, *bots, upcard, *stock]
    game, hand, moves = Game("gin", preset="open_spiel", decks=[deck]), Hand(deck, 0, Counter()), []
    while not game.is_over:
        view = game.view()
        if view.seat == 1:
            moves.append(hand.play_bot())
            assert view.action_name(SimpleGinBot("gin").choose(view)) == moves[-1]
        elif view.phase == "discard":
            moves.append(hand.play_agent(f"discard {(set(view.hand) - set(mine)).pop()}"))
        else:
            moves.append(hand.play_agent("pass" if view.phase == "offer" else "draw stock"))
        rewards = game.play(moves[-1])
    assert moves[-3:-1] == ["discard 5s", "draw discard"] and game.view().stock_size == 2
    assert hand.finish() == rewards[0] == 25 + 10 - 5  # Two sets and a run leave me a five.
