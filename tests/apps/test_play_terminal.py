"""`rummy play --terminal`, and the command's flags."""

import io
import re

import pytest

from rummy_env import Game, load_records
from tests.support.games import VARIANTS
from tests.support.guided import each_variant


@pytest.fixture
def play(rummy, tmp_path, monkeypatch, few_hint_worlds):
    def call(*flags, typed=None):
        if typed is not None:
            monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return rummy("play", "--terminal", "--seed=2", f"--records={tmp_path}", *flags)

    return call


@each_variant("gin", among=["gin", "rummy500", "kalooki", "canasta"])
def test_a_hand_is_played_to_its_end_by_typing_the_hints(name, play, tmp_path, monkeypatch):
    printed = []

    def follow_the_hint(prompt):
        hint = re.fullmatch(r"Hint from greedy: .* Type: (.*)", printed[-2])
        return hint[1].upper() if hint else "hint"

    monkeypatch.setattr("builtins.input", follow_the_hint)
    monkeypatch.setattr("builtins.print", lambda words="", **_: printed.append(str(words)))
    game, preset = VARIANTS[name]
    status, _, _ = play(
        f"--game={game}", f"--preset={preset}", "--one-hand", "--opponent=greedy", "--hint=greedy"
    )
    (record,) = load_records(*tmp_path.iterdir())
    assert status == 0
    assert record.replay().is_over
    *_, showdown, verdict, saved = printed
    assert re.search(
        rf"\nYou( and greedy 2)? {re.escape(f'{record.replay().points[0]:+}')}", showdown
    )
    assert verdict.endswith("won the hand.")
    assert saved.startswith(f"Saved {tmp_path}")


def test_mistakes_are_explained_and_quitting_saves_the_game(play, tmp_path):
    typed = "\ufeffdance\r\ndiscard 1z\n\nMoves\nrules\nscore\ndraw discard\nquit\n"
    status, out, _ = play("--game=rummy", "--opponent=greedy", "--rule=first_dealer=1", typed=typed)
    assert status == 0
    for words in ["unknown move 'dance'", "1z", "draw stock, draw discard", "The first to get rid"]:
        assert words in out
    (record,) = load_records(*tmp_path.iterdir())
    assert record.moves == [(0, "draw discard")]
    dealt = Game("rummy", seed=2, first_dealer=1)
    assert next(record.steps()).hand(0) == dealt.hand(0)
    for card in dealt.hand(1):
        sign = card[0].replace("T", "10") + "♣♦♥♠"["cdhs".index(card[1])]
        assert sign not in out


def test_belief_gives_a_rummy_hand_that_has_not_moved_even_odds(play):
    """The hand has 10 of the 41 cards that are neither yours nor face up."""
    _, out, _ = play("--game=rummy", "--opponent=greedy", "--rule=first_dealer=1", typed="Belief\n")
    view = Game("rummy", seed=2, first_dealer=1).view(0)
    for suit, sign in zip("cdhs", "♣♦♥♠", strict=True):
        are_seen = [rank + suit in view.hand + view.discard_pile for rank in "A23456789TJQK"]
        cells = re.search(f"^{sign} (.*)", out, re.MULTILINE)[1].split()
        assert cells == ["-" if is_seen else "0.24" for is_seen in are_seen]


def test_an_unfinished_game_is_on_offer_and_goes_on_in_its_record(play, tmp_path):
    flags = ["--game=rummy", "--opponent=greedy", "--hint=greedy", "--rule=first_dealer=1"]
    play(*flags, typed="draw stock\n")
    card = Game("rummy", seed=2, first_dealer=1).hand(0)[0]
    _, out, _ = play(*flags, "--seed=3", typed=f"resume 2\nResume\ndiscard {card}\n")
    assert "resume 1  Hand 1" in out and "unknown game '2'" in out
    (record,) = load_records(*tmp_path.iterdir())
    assert record.moves[:2] == [(0, "draw stock"), (0, f"discard {card}")]


@pytest.mark.parametrize(
    ("flags", "opponent", "hint_agent"),
    [
        ([], "expert", "expert"),
        (["--level=hardest"], "search", "expert"),
        (["--other-rules"], "ppo", "search:policy=ppo"),
    ],
)
def test_expert_stands_in_where_ppo_refuses_the_rules(flags, opponent, hint_agent, play):
    rules = ["--game=rummy", "--rule=rummy_multiplier=4", "--rule=first_dealer=1"]
    _, out, _ = play(*rules, *flags, typed="hint\n")
    assert f"\n{opponent}: 10 cards" in out and f"Hint from {hint_agent}:" in out
    note = f"so you play against {opponent} and hints come from {hint_agent}. --other-rules"
    assert (note in out) == (opponent != "ppo")


def test_a_terminal_without_suit_signs_gets_letters(play, monkeypatch):
    out = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", out)
    assert play("--game=rummy", "--opponent=greedy", "--rule=first_dealer=1", typed="")[0] == 0
    for card in Game("rummy", seed=2, first_dealer=1).hand(0):
        assert card.replace("T", "10") in out.buffer.getvalue().decode()


def test_a_game_in_which_nothing_was_played_is_not_saved(play, tmp_path):
    assert play("--opponent=greedy", typed="")[0] == 0
    assert not list(tmp_path.iterdir())


def test_each_seat_may_have_its_own_opponent_and_search_gives_the_hints(play):
    flags = ["--game=rummy", "--players=3"]
    _, out, _ = play(*flags, "--opponent=greedy", "--opponent=random", typed="hint\n")
    assert re.search(r"greedy: 7 cards.*\nrandom: 7 cards", out)
    assert "Hint from search:policy=ppo" in out


@pytest.mark.parametrize(
    ("flags", "name"),
    [([], "ppo"), (["--level=Easy"], "greedy"), (["--level=hardest"], "search:policy=ppo")],
)
def test_a_level_chooses_the_opponents_and_a_hint_stays_the_same(play, flags, name):
    _, out, _ = play(*flags, typed="hint\n" * 5)
    assert f"\n{name}: 10 cards" in out
    hints = re.findall("Hint from .*", out)
    assert hints == hints[:1] * 5 != []
    assert len(re.findall(r"% to .*%\n.*\nValues are the probability of winning", out)) == 5


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--opponent=nobody"], "unknown gin agent 'nobody'"),
        (["--opponent=greedy", "--opponent=expert"], "2 players need one --opponent"),
        (["--game=rummy", "--players=3", "--opponent=ppo:version=1"], "2 players, not 3"),
        (["--level=easy", "--opponent=ppo"], "not allowed with argument --level"),
        (["--rule=episode=hand"], "episode is not a rule"),
        (["--seed=-1"], "seed must be a whole number"),
        ([f"--records={__file__}"], "test_play_terminal.py"),
    ],
)
def test_a_bad_flag_is_named(flags, words, play):
    status, _, errors = play(*flags)
    assert status == 2
    assert words in errors
