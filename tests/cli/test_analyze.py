"""`rummy analyze`, and `agents.analyze` on text."""

import io
import json

import pytest

import agents
from rummy_env import Game, InvalidInput, read_hands, save_records

HAND = "4h 5h 6h 9c 9d 9s Js Qs Ks 7c"
POSITION = f"My hand: {HAND} Kd\nPile: 2d Th 8s\n"
QUICK = ("--judge", "greedy", "--worlds", 4)


def analyze(position, **more):
    return agents.analyze(position, "greedy", worlds=4, **more)


@pytest.fixture
def typed(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "hand.txt").write_bytes(text.encode(encoding))
        return path

    return write


def test_text_a_follower_and_a_game_give_the_values_of_the_view():
    hands = [HAND, "7d 7h 7s 2c 2h 2s 8h Ac Ad Kc"]
    game = Game.from_position("gin", hands=hands, discard="2d Th 8s", stock="Kd", gin_bonus=40)
    game.play("draw stock")
    wanted, (follower,) = analyze(game.view()), read_hands(POSITION, gin_bonus=40)
    assert analyze(game) == analyze(follower) == wanted
    found = analyze(POSITION, game="gin", gin_bonus=40)
    assert (found.moves, found.values) == (wanted.moves, wanted.values)
    assert "Assumed: You have drawn from the stock" in found.position in str(found)
    with pytest.raises(InvalidInput, match="gin_bonus is only for a typed hand"):
        analyze(game, gin_bonus=40)


def test_cards_of_the_pile_that_are_not_named_are_averaged_over_and_never_shown():
    """The rival holds 3c, 4c or 5c, so a knock that keeps 2c wins 2 points on average. One of
    those cards is under the up-card, and any one choice of it but 4c would give 1.5 or 2.5."""
    rules = {"ranks": 6, "suits": 1, "hand_size": 1, "wall_size": 0}
    text = "hand: 2c 6c\ndrew 6c\nup-card: Ac\nstock: 1"
    found = agents.analyze(text, "greedy", worlds=64, **rules)
    at = found.moves.index("knock 6c")
    low, high = found.intervals[at]
    assert low < 2 < high < low + 0.6
    assert not any(card in found.position for card in ("3c", "4c", "5c"))


def test_every_way_to_give_a_position_gives_the_same_answer(rummy, typed, monkeypatch):
    wanted = rummy("analyze", typed(POSITION), *QUICK)
    assert wanted == (0, f"{analyze(POSITION)}\n", "")
    assert rummy("analyze", "--hand", f"{HAND} Kd", "--discard", "2d Th 8s", *QUICK) == wanted
    assert rummy("analyze", typed(f"hand: {HAND} Kd"), "--line", "pile: 2d Th 8s", *QUICK) == wanted
    saved = "\r\n" + POSITION.upper().replace("\n", " \r\n\r\n").replace("H ", "♥\t")
    for encoding in ("utf-8-sig", "utf-16"):
        assert rummy("analyze", typed(saved, encoding), *QUICK) == wanted
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(saved.encode(encoding))))
        assert rummy("analyze", "-", *QUICK) == wanted


def test_a_rule_is_shown_beside_the_usual_rules_by_one_judge(rummy, typed, tmp_path):
    rules, file = ["--rule", "knock_limit=5", "--rule", "gin_bonus=1"], tmp_path / "values.json"
    _, printed, _ = rummy("analyze", typed(POSITION), *rules, "--worlds", 4, "--json", file)
    without, changed = json.loads(file.read_text())["analyses"]
    assert without["judge"] == changed["judge"] == "expert" and "so expert judges" in printed
    assert without["values"] == agents.analyze(POSITION, "expert", worlds=4).values
    (knock,) = (line for line in printed.splitlines() if line.startswith("knock Kd"))
    assert "knock Kd" in set(without["moves"]) - set(changed["moves"]) and "not legal" in knock
    assert rummy("analyze", typed(POSITION), *QUICK, "--json", file)[0] == 0
    assert "exists and is not an analysis" in rummy("analyze", file, "--json", typed(POSITION))[2]


def test_a_history_that_only_one_set_of_rules_allows_is_answered_under_that(rummy, typed):
    path = typed(f"hand: {HAND}\nup-card: Qd\nthey take the Qd and discard the Qd")
    status, printed, _ = rummy("analyze", path, "--rule", "allow_discard_taken=true", *QUICK)
    assert status == 0 and "There is none without allow_discard_taken=true" in printed
    assert "line 3" in printed and "draw stock" in printed
    status, _, error = rummy("analyze", typed(POSITION), "--rule", "knock_limt=5", *QUICK)
    assert status == 2 and "knock_limt" in error


def test_a_step_of_a_record_is_analyzed_from_its_movers_view(rummy, tmp_path):
    game, greedy, views = Game("gin", seed=1), agents.load("greedy", "gin", seed=0), []
    while not game.is_over:
        views.append(game.view())
        game.step(greedy.choose(views[-1]))
    save_records(path := tmp_path / "games.jsonl", [Game("gin", seed=0), game])
    words = ("analyze", path, "--game-number", 2, *QUICK)
    assert str(analyze(views[5])) in rummy(*words, "--step", 6)[1]
    printed = rummy(*words, "--step", 6, "--rule", "knock_limit=0")[1]
    assert "knock limit 0" in printed and " ".join(views[5].hand) in printed
    assert "choose a move with --step" in rummy(*words)[2]
    assert "moves at that step" in rummy(*words, "--step", 6, "--seat", 1 - views[5].seat)[2]
    assert "has no game 3" in rummy("analyze", path, "--game-number", 3)[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"hand: {HAND}\nup-card: Qd\nI take it and discard 7c", "seat 1 is to move"),
        (f"hand: {HAND}\nup-card: Qd\nI pass\nthey pass\nI draw", "such as 'I draw 7h'"),
        (f"hand: {HAND}\nup-card: Qd\nthey fly", "hand.txt: line 3: unknown event"),
    ],
)
def test_it_says_what_it_lacks(rummy, typed, text, cause):
    status, _, error = rummy("analyze", typed(text), *QUICK)
    assert status == 2 and cause in error
