"""Test the text environment against the Gymnasium one, and against a `Game` with the same cards."""

import copy
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import agents
from agents import TextEnv
from rummy_env import Game, IllegalMove, InvalidInput, RummyEnv, Setup
from rummy_env.display.rulebook import rules_in_words
from rummy_env.envs.narration import KEPT_EVENTS
from rummy_env.lowlevel import States
from tests.oracles.cards import DECK
from tests.players.test_text import listed
from tests.support.games import BUILT_IN, short_match
from tests.support.hidden import cards_in_sight, hands_of, permuted
from tests.support.sweeps import quick_and_full

each_game = pytest.mark.parametrize(("name", "preset"), BUILT_IN.values(), ids=BUILT_IN)
GOOD_HAND, BAD_HAND = "4h 5h 6h 9c 9d 9h Js Qs Ks As", "7c 7d 2c 3s 5s 8h Td Jc Qd Kh"


def play_on(env, text, steps=1000):
    """Return each step's results, for replies that depend only on the text."""
    results = []
    while len(results) < steps and "LEGAL MOVES" in text:
        results.append(env.step(f"MOVE: {random.Random(text).choice(listed(text))}"))
        text = results[-1][0]
    return results


def episode(env, seed, steps=1000):
    text, _ = env.reset(seed=seed)
    return [text, *play_on(env, text, steps)]


def happened(text):
    """Return the events of a text, with a line for each card."""
    lines = []
    for line in text.partition("WHAT HAPPENED\n")[2].split("\n\n")[0].splitlines():
        hand = re.fullmatch(r"(seat \d (?:is dealt|shows)) (.*)", line)
        lines += [f"{hand[1]} {card}" for card in hand[2].split()] if hand else [line]
    return lines


@pytest.fixture
def deal(monkeypatch):
    """Return a function that makes every later reset start from a game's first position."""

    def fix(game):
        def start(states, _):
            states.records[:] = game._states.records
            log = game._game_history().events().rows
            states.logs.rows[0, :, : log.shape[-1]], states.logs.counts[0] = log, log.shape[-1]

        monkeypatch.setattr(States, "deal", start)

    return fix


@pytest.fixture
def actions(monkeypatch):
    """This list gets every action that any seat makes in an environment."""
    made, advance = [], States.advance

    def watch(states, rows, chosen):
        if states.history == KEPT_EVENTS:
            made.extend(chosen.tolist())
        return advance(states, rows, chosen)

    monkeypatch.setattr(States, "advance", watch)
    return made


@quick_and_full
@each_game
def test_it_tells_the_rules_once_and_then_every_event(name, preset, is_full, actions):
    options = {"preset": preset, "max_turns": 24 if is_full else 6, "max_hands": 2}
    options |= {"episode": "match"} if preset == "european" else short_match(name)
    env, expert = TextEnv(name, opponent="greedy", **options), agents.load("expert", name, seed=0)
    (text, info), texts, total = env.reset(seed=3), [], 0
    while info["legal_moves"]:
        view = env.view()
        assert listed(text) == info["legal_moves"] and str(view) in text
        assert len(info["legal_moves"]) == len(view.legal_actions()) > 1
        texts.append(text)
        text, reward, *ended, info = env.step(f"I'll {view.action_name(expert.choose(view))}.")
        assert not info["illegal"] and any(ended) == (not info["legal_moves"])
        total += reward
    texts.append(text)

    game = Game(name, seed=3, **options)
    rewards = np.sum([game.step(action) for action in list(actions)], axis=0)
    assert game.is_over and total == pytest.approx(rewards[info["seat"]])
    assert ended == [not game.view().is_truncated, game.view().is_truncated]
    assert info["end_reason"] == game.end_reason and "LEGAL MOVES" not in text
    told = [line for each in texts for line in happened(each)]
    assert told == [str(event) for event in game.events(info["seat"])]
    assert [each for each in texts if rules_in_words(env.setup) in each] == texts[:1]


def test_a_seed_gives_the_episodes_of_the_gymnasium_environment():
    env, other = TextEnv("gin", opponent="random", max_turns=8), RummyEnv("gin", max_turns=8)
    seats = set()
    for seed in (0, None, None, 1, 2, 0):
        (_, info), is_over = env.reset(seed=seed), False
        seats.add(other.reset(seed=seed)[1]["seat"])
        while not is_over:
            assert str(env.view()) == str(other.view())
            _, reward, is_over, _, info = env.step(info["legal_moves"][-1])
            _, expected, has_ended, _, _ = other.step(other.view().legal_actions()[-1])
            while len(legal := other.view().legal_actions()) == 1:
                _, expected, has_ended, _, _ = other.step(legal[0])
            assert (reward, is_over) == (expected, has_ended)
    assert seats == {0, 1}


def first_legal(view):
    return view.legal_actions()[0]


@quick_and_full
@each_game
def test_no_text_or_info_depends_on_hidden_cards(name, preset, is_full, actions, deal):
    """The opponent repeats its moves on another deal. If the rules refuse, that proves nothing."""
    options, compared = {"preset": preset, "max_turns": 12}, 0
    starts = [Game(name, seed=seed, **options) for seed in range(12 if is_full else 3)]

    def shown(start, opponent, seed):
        deal(start)
        actions.clear()
        env, rng = TextEnv(name, opponent=opponent, attempts=4, **options), random.Random(seed)
        results = [env.reset(seed=seed)]
        while len(results) < 9 and (moves := results[-1][-1]["legal_moves"]):
            probes = [f"{verb} {rng.choice(DECK)}" for verb in ("draw", "meld", "discard")]
            results.append(env.step(rng.choice(probes if len(results) % 2 else moves)))
        return results

    for seed, start in enumerate(starts):
        results = shown(start, "random", seed)
        game, seat, theirs = start.clone(), results[0][-1]["seat"], []
        seen = cards_in_sight(game, seat) | ({"3d", "3h"} if name == "canasta" else set())
        for action in list(actions):
            theirs += [action] if game.to_move != seat else []
            game.step(action)
            seen |= cards_in_sight(game, seat)
        twin = permuted(start, set(DECK) - seen, random.Random(seed))
        try:
            again = shown(twin, lambda _, script=theirs: script.pop(0), seed)
        except IllegalMove:
            continue
        assert again == results
        has_refusals = any(result[-1]["illegal"] for result in results)
        compared += has_refusals and hands_of(twin) != hands_of(start)
    assert compared >= len(starts) // 2


def seated(seat, **options):
    """Return an environment whose learner has this seat, with its first text."""
    env = TextEnv(**options)
    resets = (env.reset(seed=seed) for seed in range(30))
    return env, next(text for text, info in resets if info["seat"] == seat)


def stacked_gin(deal, **options):
    """Seat 0 moves first, and has gin if it takes the up-card and knocks with the As."""
    options |= {"first_dealer": 1}
    deal(Game("gin", decks=[f"{GOOD_HAND} {BAD_HAND} 7h"], **options))
    return {"game": "gin", **options}


def test_a_bad_reply_gets_the_reason_and_another_try(deal):
    env, _ = seated(0, attempts=2, **stacked_gin(deal))
    for bad, reason, good in [
        (None, "does not plainly give one move", "I'll take it.\r\nMOVE: Draw Discard\r\n"),
        ("MOVE: discard 7c", "7c is not in the hand", "knock As"),
    ]:
        before = str(env.view())
        text, *outcome, info = env.step(bad)
        assert reason in text and "Tries left before you forfeit: 1" in text
        assert outcome == [0, False, False] and info["illegal"] and str(env.view()) == before
        assert listed(text) == info["legal_moves"]
        text, *outcome, info = env.step(good)
        assert not info["illegal"]
    deadwood = 7 + 7 + 2 + 3 + 5 + 8 + 10 + 10 + 10 + 10
    assert outcome == [deadwood + 25, True, False] and info["end_reason"] == "gin"
    assert text.endswith("Your total reward is 97.")


@pytest.mark.parametrize(
    ("options", "penalty"),
    # Ten cards of ten points lose to big gin. A match adds 99 points scored before that hand.
    [({}, -131), ({"reward": "win"}, -1), ({"episode": "match", "preset": "eaai"}, -224)],
)
def test_too_many_bad_replies_get_the_stated_penalty(options, penalty):
    env = TextEnv("gin", **options)
    text, _ = env.reset(seed=0)
    assert re.search(rf"After 3 refused replies in a row, .* reward of {penalty}\.", text)
    steps = [env.step("I resign.") for _ in range(3)]
    assert [step[1:4] for step in steps] == [(0, False, False)] * 2 + [(penalty, True, False)]
    text, *_, info = steps[-1]
    assert (info["end_reason"], info["illegal"], info["legal_moves"]) == ("forfeit", True, [])
    assert "You forfeit." in text and text.endswith(f"Your total reward is {penalty}.")
    with pytest.raises(IllegalMove, match="call reset"):
        env.step("pass")


def test_a_hand_that_ends_before_any_choice_is_still_rewarded(deal):
    moves = iter(["draw discard", "knock As"] * 30)
    env, text = seated(1, opponent=lambda _: next(moves), **stacked_gin(deal))
    assert "seat 0: knock As" in text and listed(text) == ["pass"]
    _, *outcome, info = env.step("Well played.")
    assert outcome == [-97, True, False] and (info["end_reason"], info["illegal"]) == ("gin", False)


def test_a_move_of_several_actions_is_one_step(deal):
    options = {"first_dealer": 1}
    deck = "7h 8h 9h Th Jh 2c 4d 6s 8c Qd Ks Qs 2d 3c 4s 5h 6d 7c 9d Tc 5c Kd"
    deal(Game("rummy", decks=[deck], **options))
    env, _ = seated(0, game="rummy", **options)
    env.step("draw stock")
    assert "Qh is not in the hand" in env.step("meld 7h 8h 9h Th Jh Qh")[0]
    assert env.view().table == []
    env.step("meld 7h 8h 9h Th Jh")
    assert env.view().table == [(0, ["7h", "8h", "9h", "Th", "Jh"])]


def test_a_seat_that_is_out_of_play_is_told_the_latest_events():
    def drawing(view):
        moves = map(view.action_name, view.legal_actions())
        return next(move for move in moves if move.startswith(("draw stock", "discard")))

    env = TextEnv("indian", opponent=drawing, players=3, max_turns=150)
    env.reset(seed=0)
    text, _, terminated, _, _ = env.step("drop")
    note, *events = happened(text)
    assert terminated and re.fullmatch(r"\(\d+ earlier events are left out\)", note)
    assert len(events) == KEPT_EVENTS and events[-1].startswith("seat 2 scores")


class Counting:
    """Its moves depend on its memory and on the global generator."""

    def __init__(self):
        self.count = 0

    def choose(self, view):
        self.count += random.randrange(5)
        return view.legal_actions()[self.count % len(view.legal_actions())]


def pickled(env):
    return pickle.loads(pickle.dumps(env))


@pytest.mark.parametrize("opponent", ["random", "ppo:temperature=5", "search:worlds=2", Counting])
def test_a_copy_plays_on_as_the_original_does(opponent):
    env = TextEnv("gin", opponent=opponent, attempts=2)
    episode(env, 0, steps=2)
    text, *_ = env.step("no idea")
    twins = [duplicate(env) for duplicate in (copy.copy, copy.deepcopy, pickled)]
    assert all(copy.copy(twin).step("still none")[2] for twin in twins)
    first, *others = ([*play_on(each, text, 6), each.reset()] for each in [env, *twins])
    assert others == [first] * 3


@pytest.mark.parametrize("opponent", ["expert", "ppo:temperature=1"])
def test_environments_on_threads_play_as_they_do_alone(opponent):
    shared = agents.load(opponent, "gin")

    def run(seed):
        return episode(TextEnv("gin", opponent=shared), seed, steps=6)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(8))) == list(map(run, range(8)))


def test_a_step_that_the_opponent_interrupts_can_be_made_again():
    errors = []

    def opponent(view):
        if errors:
            raise errors.pop()
        return first_legal(view)

    env = TextEnv("gin", opponent=opponent)
    expected = episode(env, 0, steps=4)
    text, _ = env.reset(seed=0)
    for result in expected[1:]:
        errors[:] = [KeyboardInterrupt()] if f"seat {1 - env.view().seat}:" in result[0] else []
        if errors:
            with pytest.raises(KeyboardInterrupt):
                play_on(env, text, 1)
        assert play_on(env, text, 1) == [result]
        text = result[0]


def test_an_opponent_is_told_once_of_each_episode_however_it_ends():
    ended = []

    class Remembering:
        choose = staticmethod(first_legal)

        def episode_ended(self, view):
            ended.append((view.key, view.is_truncated))

    env = TextEnv("gin", opponent=Remembering, attempts=1, max_turns=4)
    episode(env, 0)
    env.reset()
    env.step("I resign.")
    env.reset()
    env.reset(seed=1)
    assert [is_truncated for _, is_truncated in ended] == [False, True, True]
    assert len(dict(ended)) == 3


def test_misuse_is_refused():
    env = TextEnv(Setup("gin", preset="eaai"))
    with pytest.raises(InvalidInput, match=r"call reset\(\)"):
        env.step("pass")
    env.reset()
    with pytest.raises(InvalidInput, match="a reply is text"):
        env.step([{"role": "assistant", "content": "pass"}])
    with pytest.raises(InvalidInput, match="not both"):
        TextEnv(env.setup, episode="match")
    with pytest.raises(InvalidInput, match="unknown gin agent"):
        TextEnv("gin", opponent="exprt")
