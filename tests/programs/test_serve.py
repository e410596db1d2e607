"""`rummy serve`: what another referee gets."""

import io
import json
import sys
from pathlib import Path

import pytest

import agents
from rummy_env import Game
from tests.support.games import BUILT_IN
from tests.support.sweeps import quick_for

DECLARING = ("gin", "indian", "three_thirteen")
DEAL = ["seat 1 deals", "seat 0 is dealt 4h 5h 6h 9c 9d 9s Ac 2d 3s Kd", "7h is turned up"]
DEFENSE = [
    *("seat 1 deals", "seat 1 is dealt 2h 3h 8h 9h Th Kc Kh Ks 5c 5d", "7h is turned up"),
    *("seat 0: draw discard", "seat 0: knock Kd"),
]


@pytest.fixture
def serve(rummy, monkeypatch):
    def call(messages, *words):
        lines = [
            each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages
        ]
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\r\n".join(lines))))
        status, out, errors = rummy("serve", *words)
        return status, list(map(json.loads, out.splitlines())), errors

    return call


def turn(events, id=1, seat=0, **more):
    return {"type": "turn", "id": id, "seat": seat, "events": events, **more}


@pytest.mark.parametrize("variant", quick_for(["gin"], BUILT_IN))
def test_it_plays_as_ppo_does_and_gives_melds_with_each_move_that_shows_them(variant, serve):
    name, preset = BUILT_IN[variant]
    game = Game(name, seed=0, preset=preset, max_hands=2, episode="match")
    ppo, told = agents.load("ppo", game.setup, other_rules=True), [0] * game.setup.players
    messages = [{"type": "hello", "protocol": 1, "game": name, "options": game.setup.options}]
    expected = []
    while not game.is_over and len(expected) < 120:
        view = game.view()
        seat, action, events = view.seat, ppo.choose(view), game.events(view.seat)
        messages.append(turn(list(map(str, events[told[seat] :])), f"seat {seat}", seat))
        told[seat] = len(events)
        expected.append({"id": f"seat {seat}", "move": view.action_name(action)})
        game.step(action)
        shows = any((e.kind, e.seat) == ("show", seat) for e in game.events(seat)[told[seat] :])
        if shows and name in DECLARING:
            lay_offs = list(map(list, view.lay_offs(action)))
            expected[-1] |= {"melds": view.best_melds(action), "lay_offs": lay_offs}
    assert serve(messages, "ppo", "--other-rules")[:2] == (0, expected)
    assert any("melds" in reply for reply in expected) == (name in DECLARING)


def test_a_knock_comes_with_its_melds(serve):
    _, replies, _ = serve([turn(DEAL), turn(["seat 0: draw discard"])], "greedy", "--game=gin")
    melds = [["4h", "5h", "6h", "7h"], ["9c", "9d", "9s"]]
    knock = {"id": 1, "move": "knock Kd", "melds": melds, "lay_offs": []}
    assert replies == [{"id": 1, "move": "draw discard"}, knock]


def test_the_defender_lays_off_on_the_melds_that_the_referee_names(serve):
    def layout(events, **more):
        return turn(events, seat=1, type="layout", **more)

    shown = ["seat 0 shows 4h 5h 6h 7h 9c 9d 9s Ac 2d 3s"]
    messages = [layout(DEFENSE), layout(DEFENSE, against=["9c 9d 9s"]), layout(shown)]
    _, (early, named, best), _ = serve(messages, "greedy")
    assert "the cards that seat 0 shows" in early["error"]
    assert (named["melds"], named["lay_offs"]) == ([["8h", "9h", "Th"], ["Kc", "Kh", "Ks"]], [])
    assert {card for card, _ in best["lay_offs"]} >= {"2h", "3h"}


@pytest.mark.parametrize(
    ("message", "error"),
    [
        (b"draw stock", "one JSON object a line"),
        (b"[" * 100_000, "one JSON object a line"),
        ({"type": "turn", "events": DEAL}, "missing required field `id`"),
        ({"type": "turn", "id": 1, "events": DEAL}, 'needs its "seat"'),
        (turn(DEAL, seat=9), "seat must be"),
        (turn("seat 1 deals"), "Expected `array`"),
        (turn(DEAL[:2]), "the card that is turned up"),
        (turn([*DEAL, "seat 0: pass"]), "seat 0 is not to move"),
        (turn([*DEAL, "seat 0: discard 2c"]), "is impossible"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_gets_an_error_and_changes_nothing(message, error, serve):
    ignored = [b"", {"type": "weather", "id": 1}, turn(["nonsense"], id=2, type="end")]
    good = b"\xef\xbb\xbf" + json.dumps(turn(DEAL, view=None, other=1)).encode()
    status, (refusal, reply), _ = serve([message, *ignored, good], "greedy")
    assert status == 0 and error in refusal["error"]
    assert reply == {"id": 1, "move": "draw discard"}


@pytest.mark.parametrize(
    ("hello", "error"),
    [
        ({"protocol": 2}, "protocol 2"),
        ({"game": "canasta"}, "the referee plays canasta"),
        ({"options": {"knock": 1}}, "unknown gin rule"),
        ({"options": {"game": "gin"}}, "only the options"),
        ({"options": []}, "cannot read the hello"),
    ],
)
def test_rules_that_it_cannot_play_end_it(hello, error, serve):
    status, replies, errors = serve([{"type": "hello"} | hello, turn(DEAL)], "greedy", "--game=gin")
    assert (status, replies) == (2, []) and error in errors


def test_an_agent_is_told_of_the_end_and_its_prints_are_no_replies(serve, tmp_path):
    (tmp_path / "talker.py").write_text(
        "class Talker:\n"
        "    def choose(self, view): print('thinking'); return view.legal_actions()[0]\n"
        "    def episode_ended(self, view): print('over', view.is_truncated)\n"
    )
    messages = [turn(DEAL), turn([], type="end"), turn(DEAL)]
    _, replies, errors = serve(messages, f"{tmp_path / 'talker.py'}:Talker")
    assert replies == [{"id": 1, "move": "draw discard"}] * 2
    assert "thinking\nover True\nthinking\n" in errors


@pytest.mark.exhaustive
def test_as_a_program_it_plays_a_tournament_as_the_agent_does():
    name = f"exec:'{sys.executable}' -c 'import agents.cli as c; c.main()' serve ppo"
    served, _ = agents.evaluate("gin", [name, "ppo"], hands=8, strict=True)
    assert served.mean_points == 0 and served.worst[0]["points"] < 0


def test_the_manual_shows_what_it_answers(serve):
    lines = (Path(__file__).parents[2] / "docs" / "programs.md").read_text().splitlines()
    sent, shown = ([json.loads(line[2:]) for line in lines if line[:2] == s] for s in ("> ", "< "))
    assert len(shown) == 3 and serve(sent, "greedy", "--game=gin")[1] == shown
