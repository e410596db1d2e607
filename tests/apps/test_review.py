"""`rummy review`: what it reads, whose moves it reviews, and what it prints and writes."""

import dataclasses
import json
import re
import shlex
from pathlib import Path

import pytest

import agents
from agents.analysis.reference import Reference
from agents.apps.games import games_in
from agents.apps.replay.steps import replay_steps
from rummy_env import Follower, Game, GameRecord, save_records
from tests.release.add_samples import SAMPLES
from tests.support.pages import data_in
from tests.support.reviewed import HOSTILE, OWN, RIVAL, TYPED, missed_gin


@pytest.fixture
def review(rummy, tmp_path, monkeypatch):
    """Run the command in a folder with games.jsonl, and return its text and its JSON reviews."""
    monkeypatch.chdir(tmp_path)
    save_records("games.jsonl", missed_gin())

    def run(*words):
        status, out, errors = rummy("review", "--worlds=8", *words, "--json=out.json")
        assert status == 0, errors
        return out, json.loads(Path("out.json").read_text())["reviews"]

    return run


def two_hands():
    """Seat 0 goes gin, and then plays the second hand of the match at random."""
    options = {"discard": "5h", "stock": "4s", "episode": "match", "target_score": 500}
    game = Game.from_position("gin", hands=[OWN, RIVAL], seed=0, **options)
    game.play("draw stock")
    game.play("knock Kd")
    players = [agents.load(name, "gin", seed=0) for name in ("random", "greedy")]
    while game.view().hands_played < 2:
        game.step(players[game.to_move].choose(game.view()))
    return game


def test_players_are_grouped_by_name_and_rules_and_the_person_comes_first(review):
    Path("saved/old").mkdir(parents=True)
    save_records("saved/a.jsonl", [missed_gin(("Ann", "You")), missed_gin(("Bo", "Ann"))])
    save_records("saved/old/b.JSONL", [missed_gin(None, preset="eaai"), Game("gin", seed=0)])
    Path("saved/other.jsonl").write_text('{"loss": 1}\n')
    with pytest.warns(match="other.jsonl holds no games"):
        reviews = agents.review_players(["saved", "saved/a.jsonl"], judge="greedy", worlds=2)
    assert [(each.player, each.setup.preset, each.review.hands) for each in reviews.players] == [
        ("You", "standard", 1),
        ("Ann", "standard", 2),
        ("Bo", "standard", 1),
        ("seat 0", "eaai", 1),
        ("seat 1", "eaai", 1),
    ]
    assert "1 game with no move" in str(reviews) and "2 games that repeated" in str(reviews)
    out, (bo,) = review("saved/a.jsonl", "--player=bo", "--judge=greedy")
    assert (bo["player"], bo["judge"]) == ("Bo", "greedy")
    assert "1 game without player 'bo'" in out


def test_a_missed_gin_is_printed_with_its_cost_and_the_luck_needs_all_cards(review):
    game = Game.from_position("gin", hands=[OWN, RIVAL], discard="5h", stock="4s")
    game.play("draw stock")
    game.play("knock Kd")
    save_records("games.jsonl", GameRecord(game, ["Ann", HOSTILE]), append=True)
    out, (ann, _, hostile) = review("games.jsonl", "--html")
    worst = ann["worst"][0]
    assert (worst["move"], worst["judge_move"], worst["kind"]) == (
        "discard 2s",
        "knock Kd",
        "knock",
    )
    assert worst["points_lost_ci"][0] > 10
    assert re.search(rf"discard 2s +knock Kd +{worst['points_lost']:.1f} ", out)
    assert re.search(rf"lost per hand +{ann['points_lost']:.1f} ", out)
    assert (ann["points"], hostile["points"]) == (25 + 77, -25 - 77)
    assert re.search(rf"luck in that score +\+{ann['luck']:.1f}", out) and "\x1b" not in out
    assert len(data_in(Path("review.html"), "replay-1")["viewpoints"]) == 2
    out, (seat,) = review("games.jsonl", "--seat=0")
    assert (seat["player"], seat["luck"], seat["worst"]) == ("seat 0 (Ann)", None, ann["worst"])
    assert "Give no seat to get it" in out


def test_a_seat_s_review_is_the_same_whatever_the_cards_that_it_cannot_see(review):
    def everything(seat, **hidden):
        save_records("games.jsonl", missed_gin(**hidden))
        out, _ = review("games.jsonl", f"--seat={seat}", "--html")
        return out, Path("out.json").read_bytes(), Path("review.html").read_bytes()

    other = {"rival": "Ah 2c 3c 4c 5d 6d 8d Jh Ks Kc", "stock": "9s Qd"}
    usual = everything(0)
    assert b'id="replay-1"' in usual[2] and everything(0, **other) == usual
    assert everything(1, **other) != everything(1)


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.usefixtures("few_cost_worlds")
def test_each_printed_command_opens_the_replay_at_that_move(review, rummy, is_typed):
    game, flags = two_hands(), []
    if is_typed:
        game, flags = Game("gin", seed=3, episode="match"), ["--game=gin"]
        players = [agents.load(name, "gin", seed=0) for name in ("random", "greedy")]
        while game.view().hands_played < 1 or len(game.moves) % 16:
            game.step(players[game.to_move].choose(game.view()))
        Path("my game").write_text("\n".join(["episode: match", *map(str, game.events(0))]))
    else:
        save_records("my game", [missed_gin(), game])
    out, reviews = review("my game", "--seat=0", "--html", "--judge=expert", "--worlds=64", *flags)
    worst = [each for own in reviews for each in own["worst"]]
    commands = re.findall(r"rummy (replay .*)", out)
    links = re.findall(r'"#replay=(\d+)&amp;step=(\d+)', Path("review.html").read_text())
    assert (
        len(worst) == len(commands) == len(links) > 1 and worst[-1]["game_number"] == 2 - is_typed
    )
    assert rummy(*shlex.split(commands[-1]), "--agent=greedy", "--out=replay.html")[0] == 0
    whole, (number, step) = data_in(Path("replay.html")), links[-1]
    played = game.moves[worst[-1]["step"]][1]
    for data, at in [
        (whole, whole["opens_at"]),
        (data_in(Path("review.html"), f"replay-{number}"), int(step) - 1),
    ]:
        shown = data["steps"][at]
        assert (shown["hand"], shown["played"]["action"]) == (worst[-1]["hand"] + 1, played)


def test_a_typed_hand_is_reviewed_as_its_record_is_from_that_seat(review):
    game = Game("gin", seed=1)
    while not game.is_over:
        game.step(agents.load("greedy", "gin", seed=0).choose(game.view()))
    save_records("games.jsonl", game)
    Path("hand.txt").write_text("\n".join(map(str, game.events(1))))
    out, (typed,) = review("hand.txt", "--game=gin", "--judge=expert")
    _, (recorded,) = review("games.jsonl", "--seat=1", "--judge=expert")
    assert typed["by_kind"] == recorded["by_kind"] and typed["points_lost"] != 0
    assert typed["player"] == "You" and "only a record has" in out
    follower = Follower("gin", seat=1)
    follower.see(Path("hand.txt").read_text())
    for name, source in [("seen.html", follower), ("recorded.html", game)]:
        agents.write_replay(name, source, [], seat=1)
    seen, whole = (data_in(Path(name)) for name in ("seen.html", "recorded.html"))
    assert (
        seen["steps"] == whole["steps"]
        and seen["sheets"]["1"]["rows"] == whole["sheets"]["1"]["rows"]
    )


def test_a_typed_match_may_stop_anywhere(tmp_path):
    """Its replay has a step for each move, and the scoring of a last hand that is all told."""
    game, follower = Game("gin", seed=1, episode="match"), Follower("gin", episode="match")
    while not game.view().hands_played:
        game.step(agents.load("greedy", "gin", seed=0).choose(game.view()))
    events, endings = game.events(0), set()
    for count, event in enumerate(events):
        follower.see(event)
        if count > len(events) - 40:
            last = replay_steps(follower)[-1]
            endings.add((last.hand, last.action is None, last.scored is not None))
        if follower.awaits == "the deal" and count:
            agents.write_replay(tmp_path / "page.html", follower, [])
    assert {(1, False, False), (1, True, True), (2, True, False)} <= endings
    data = data_in(tmp_path / "page.html")
    assert (
        len(data["steps"]) == len(game.moves) + 1 and data["sheets"]["1"]["totals"] == game.totals
    )


def first_move(prompt):
    """It forfeits if it holds the ace of spades."""
    moves = prompt.split("LEGAL MOVES\n")[1].splitlines()
    return "MOVE: " + ("no idea" if "discard As" in moves else moves[0])


@pytest.mark.parametrize("concurrency", [None, 2])
def test_transcripts_give_the_games_that_were_played(review, concurrency):
    model = ("model", agents.TextAgent(first_move, concurrency=concurrency))
    files = {"transcripts": "said.jsonl", "records": "played.jsonl"}
    result = agents.tournament("gin", [model, "random"], hands=8, seed=0, max_turns=6, **files)
    forfeits = [each["forfeiting_seat"] is not None for each in result.transcripts()]
    assert any(forfeits) and not all(forfeits)
    said, played = (
        [(each.names, each.moves, each.replay().hand(0)) for each in games_in(Path(name))]
        for name in files.values()
    )
    assert said == played and len(said) == 8
    _, (own,) = review(*files.values(), "--player=model", "--judge=greedy")
    assert own["hands"] == sum(bool(moves) for _, moves, _ in played)
    edited = json.loads(Path("said.jsonl").read_text().splitlines()[forfeits.index(False)])
    Path("said.jsonl").write_text("\n" + json.dumps(edited | {"seed": 1}))
    with pytest.raises(ValueError, match=r"said.jsonl: line 2: "):
        list(games_in(Path("said.jsonl")))


@pytest.fixture(scope="module")
def of_two_hands():
    return agents.review(
        [missed_gin(), missed_gin(stock="5c 3d")], 0, "greedy", worlds=2, luck=False
    )


@pytest.mark.parametrize(
    ("changes", "preset", "words"),
    [
        ({}, "standard", "better than weak (9.0); too close to call against near (6.0) and "),
        ({}, "standard", "and vague (9.0); worse than strong (1.0).\n"),
        ({}, "oklahoma", "under other rules, those of the preset oklahoma."),
        ({"points_lost_ci": (-5, 15)}, "standard", "that is too close to call against strong"),
        ({"hands": 1}, "standard", "too little play to rate"),
        ({"decisions": []}, "standard", "too little play to rate"),
        ({"our_agents": []}, "standard", "have not been measured"),
    ],
)
def test_the_standing_claims_only_what_the_intervals_show(of_two_hands, changes, preset, words):
    rows = [("strong", 1, 0.5), ("near", 6, 0.5), ("vague", 9, 5), ("weak", 9, 0.5)]
    ours = [Reference(name, lost, (lost - by, lost + by), preset) for name, lost, by in rows]
    fields = {"points_lost": 5, "points_lost_ci": (3, 7), "our_agents": ours}
    fields |= {"decisions": of_two_hands.decisions * 20} | changes
    assert words in str(dataclasses.replace(of_two_hands, **fields))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.jsonl", "cannot read"),
        ("empty", "has no .jsonl or .txt file"),
        ("notes.txt", "notes.txt: line 1"),
        (f"games.jsonl {SAMPLES / 'transcripts.jsonl'}", "line 1: this transcript was written by"),
        ("games.jsonl --player Cy", "the players are Ann and Bo"),
        ("games.jsonl --seat 2", "no game has the cards of seat 2"),
        ("games.jsonl --seat 0 --player Ann", "not both"),
        ("games.jsonl --game rummy", "only for files of typed hands"),
        ("hand.txt --rule seed=1", "seed is not a rule"),
        ("games.jsonl --unit match", "no match to win"),
        ("games.jsonl --worlds 1", "worlds must be"),
        ("games.jsonl --judge ppo:temperature=1", "no temperature"),
        ("games.jsonl --html games.jsonl", "is a file of records, not a review's page"),
        ("games.jsonl --json notes.txt", "notes.txt exists and is not a review's JSON file"),
        ("games.jsonl --json out --html out", "a file of their own"),
        ("hand.txt --game gin --player Ann", "the players are You"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(review, rummy, tmp_path, words, message):
    Path("empty").mkdir()
    Path("notes.txt").write_text("mine")
    Path("hand.txt").write_text(TYPED)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    status, _, errors = rummy("review", *words.split())
    assert (status, errors.count("\n")) == (2, 1) and message in errors
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
