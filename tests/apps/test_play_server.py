"""The table's server, asked in this process as its page would ask, and as it would not."""

import json
import random
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from starlette.testclient import TestClient

import agents
from agents.apps.table import store
from agents.apps.table.config import TableConfig
from agents.apps.table.server import MAX_BYTES, application, listen
from agents.apps.table.store import SessionStore
from rummy_env import Event, Game, GameRecord, Setup, load_records, save_records
from tests.support.games import VARIANTS
from tests.support.guided import GIN_HANDS, each_variant
from tests.support.hidden import cards_in_sight, hands_of, rearranged, state_bytes, stock_of
from tests.support.pages import data_in

SUITS = str.maketrans("♣♦♥♠", "cdhs")


class Table:
    """A server with one open game. `start` is played in place of a deal."""

    def __init__(
        self, folder, game="gin", opponent="greedy", start=None, other_rules=False, **options
    ):
        setup = start.setup if start else Setup(game, **options)
        config = TableConfig(setup, [opponent], "greedy", folder, seed=5, other_rules=other_rules)
        if start:
            deal = config.deal
            config.deal = lambda: (start.clone(), deal()[1])
        self.store = SessionStore(config)
        self.client = TestClient(application(self.store), base_url="http://127.0.0.1:7869")
        self.screen = self.client.post("/api/open", json={}).json()
        self.key = self.screen["game"]

    @property
    def game(self):
        return self.store.find(self.key)._game

    def ask(self, call, **body):
        body = {"game": self.key, "revision": self.screen["revision"], **body}
        response = self.client.post(f"/api/{call}", json=body)
        if "revision" in response.json():
            self.screen = response.json()
        return response

    def advance(self):
        if self.screen["showdown"]:
            return self.ask("deal")
        return self.ask("move", moves=self.ask("hint").json()["moves"])


def position():
    hands = ["9c 9d 9h 2s 5d", "Kh Qs 4c"]
    return Game.from_position("rummy", hands=hands, discard="Jc", stock="3s 8d 7c")


def cards_named(answer):
    text = json.dumps(answer, ensure_ascii=False)
    signs = re.findall(r"(?:10|[2-9AJQK])[♣♦♥♠]", text)
    codes = re.findall(r"\b[2-9TJQKA][cdhs]\b(?! [a-z]{2,}\b)", text)
    return {*codes, *(sign.replace("10", "T").translate(SUITS) for sign in signs)}


@each_variant("gin")
def test_no_answer_names_a_card_that_the_seat_has_not_seen(name, tmp_path):
    game, preset = VARIANTS[name]
    table = Table(tmp_path, game, preset=preset)
    answers = [(len(table.game.moves), table.screen)]
    while not table.screen["is_over"] and len(answers) < 10:
        assert table.advance().status_code == 200
        answers.append((len(table.game.moves), table.screen))
    replay, seen, seen_by = Game(game, preset=preset, seed=5), set(), []
    for _, action in table.game.moves:
        seen_by.append(seen := seen | cards_in_sight(replay, 0))
        replay.step(action)
    seen_by.append(seen | cards_in_sight(replay, 0))
    for moves, answer in answers:
        # A wild card is said to stand for a card, which need not have been seen.
        told = {
            key: value for key, value in answer.items() if key not in ("game", "replay_command")
        }
        named = cards_named(json.loads(re.sub(r"(as|for) [^\"]*", "", json.dumps(told))))
        assert named
        assert named <= seen_by[moves]


@each_variant("gin")
def test_other_hidden_cards_give_the_same_answers(name, tmp_path, few_hint_worlds):
    game, preset = VARIANTS[name]
    deals = (Game(game, preset=preset, seed=seed) for seed in range(99))
    start = next(deal for deal in deals if deal.to_move == 0)
    own, *others = hands_of(start)
    hidden = [card for place in [*others, stock_of(start)] for card in place]
    random.Random(0).shuffle(hidden)
    twin = rearranged(start, [own, *([hidden.pop() for _ in hand] for hand in others)], hidden)

    def answers(start):
        table = Table(tmp_path, start=start)
        questions = [("look", {}), ("hint", {}), ("values", {}), ("offers", {"cards": own[:3]})]
        questions += [("move", {"moves": [f"discard {card}"]}) for card in others[0]]
        return [table.ask(call, **body).json() | {"game": ""} for call, body in questions]

    assert hands_of(twin) != hands_of(start)
    assert answers(twin) == answers(start)


@each_variant("gin", "trio")
def test_the_belief_is_the_seat_s_own_whatever_the_hidden_cards(name, tmp_path):
    game, preset = VARIANTS[name]
    start = Game(game, preset=preset, seed=1)
    player = agents.load("greedy", start.setup, seed=0)
    while start.view().turn < start.setup.players or start.to_move != 0:
        start.step(player.choose(start.view()))
    view = start.view()
    twin = view.sample_world(0)
    own, other = (Table(tmp_path, start=each).ask("belief").json() for each in (start, twin))
    assert hands_of(twin) != hands_of(start) and own == other
    assert ("even odds" in own["meaning"]) == (name == "trio")
    assert [hand["seat"] for hand in own["hands"]] == list(range(1, start.setup.players))
    for hand, expected in zip(own["hands"], agents.belief([view])[0], strict=True):
        shown = dict(zip(Event.CARDS, hand["hundredths"], strict=True))
        assert [each or 0 for each in shown.values()] == pytest.approx(100 * expected, abs=0.501)
        assert all(shown[card] is not None for card in start.hand(hand["seat"]))
        assert cards_named(hand["known"]) == set(view.known[hand["seat"]]) - {"Jk"}


def test_a_finished_hand_of_a_match_has_no_belief_until_the_next_is_dealt(tmp_path):
    start = Game.from_position("gin", hands=GIN_HANDS, discard="2h", episode="match")
    table = Table(tmp_path, start=start)
    table.ask("move", moves=["draw discard", "knock 4d"])
    assert table.ask("belief").json()["hands"] == []
    table.ask("deal")
    assert [hand["size"] for hand in table.ask("belief").json()["hands"]] == [10]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"moves": ["discard 9c"]}, 422, "draw stock or draw discard first"),
        ({"moves": ["dance"]}, 422, "unknown move"),
        ({"moves": ["discard \ud800"]}, 422, "card"),
        ({"moves": "draw stock"}, 400, "moves must be a list"),
        ({"moves": []}, 400, "moves must be a list"),
        ({"moves": [0]}, 400, "moves must be a list"),
        ({"moves": ["draw stock"], "revision": "0"}, 400, "revision must be"),
        ({"moves": ["draw stock"], "revision": 7}, 409, "repeated or late"),
        ({"moves": ["draw stock"], "shape": []}, 400, "unknown shape"),
        ({"moves": ["draw stock"], "game": "other"}, 404, "not open"),
        ({"moves": ["draw stock"], "game": {}}, 404, "not open"),
        ({"moves": ["draw discard", "discard Kh"]}, 422, "Kh is not in the hand"),
        # The same refusal whether or not the stock's top card is guessed.
        ({"moves": ["draw stock", "discard 3s"]}, 422, "must be the last"),
        ({"moves": ["draw stock", "discard 8d"]}, 422, "must be the last"),
    ],
)
def test_a_bad_move_is_explained_and_changes_nothing(body, status, words, tmp_path):
    table = Table(tmp_path, start=position())
    before = state_bytes(table.game), table.ask("look").json()
    response = table.client.post(
        "/api/move",
        content=json.dumps({"game": table.key, "revision": 0, **body}),
        headers={"content-type": "application/json"},
    )
    assert response.status_code == status
    assert words in response.json()["error"]
    assert (state_bytes(table.game), table.ask("look").json()) == before


def test_a_move_sent_twice_is_made_once(tmp_path):
    table = Table(tmp_path, start=position())
    assert table.ask("move", moves=["draw stock"], revision=0).status_code == 200
    assert table.ask("move", moves=["discard 2s"], revision=1).status_code == 200
    assert table.ask("move", moves=["draw stock"], revision=0).status_code == 409
    assert sorted(table.game.hand(0)) == ["3s", "5d", "9c", "9d", "9h"]
    assert table.ask("deal").json() == {"error": "this hand is not over"}


@pytest.mark.parametrize(
    ("headers", "content", "status"),
    [
        ({}, "{}", 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, "{}", 200),
        ({"host": "cards.example:7869"}, "{}", 400),
        ({"host": "127.0.0.1.cards.example"}, "{}", 400),
        ({"origin": "http://cards.example"}, "{}", 403),
        ({"origin": "http://127.0.0.1:7870"}, "{}", 403),
        ({"origin": "null"}, "{}", 403),
        ({"content-type": "text/plain"}, "{}", 415),
        ({}, "{", 400),
        ({}, "[]", 400),
        ({}, b"\xff", 400),
        ({}, "[" * 4000, 400),
        ({}, "{}" + " " * MAX_BYTES, 413),
        ({}, [b"{}", b" " * MAX_BYTES], 413),  # In chunks, with no length.
    ],
    ids=lambda value: str(value)[:40],
)
def test_only_the_page_s_own_requests_are_answered(headers, content, status, tmp_path):
    table = Table(tmp_path)
    response = table.client.post(
        "/api/open",
        content=iter(content) if isinstance(content, list) else content,
        headers={"content-type": "application/json", **headers},
    )
    assert response.status_code == status
    assert len(table.store._sessions) == 1 + (status == 200)


def test_the_page_may_load_nothing_from_outside_and_no_other_file_is_served(tmp_path):
    client = Table(tmp_path).client
    page = client.get("/")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    for path in re.findall(r'(?:src|href)="(/[^"]*)"', page.text):
        assert client.get(path).status_code == 200
    rules = " ".join(client.post("/api/table", json={}).json()["rules"])
    assert "On a turn" in rules and not re.search(r"[<>]|\b[2-9TJQK][cdhs]\b", rules)
    assert client.get("/server.py").status_code == 404
    assert client.get("/api/open").status_code == 405


def test_a_request_cannot_choose_an_agent(tmp_path):
    table = Table(tmp_path)
    opened = table.client.post("/api/open", json={"opponent": "expert", "game": "rummy"}).json()
    assert opened["sheet"]["names"] == ["You", "greedy"]


def test_open_games_are_limited_and_an_idle_one_makes_room(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_GAMES", 2)
    table = Table(tmp_path)
    table.advance()
    statuses = [table.client.post("/api/open", json={}).status_code for _ in range(2)]
    assert statuses == [200, 429]
    moves = table.game.moves
    monkeypatch.setattr(store, "IDLE_SECONDS", -1)
    table.store.find(list(table.store._sessions)[1])  # So that the first is the longest idle.
    assert table.client.post("/api/open", json={}).status_code == 200
    assert table.key not in table.store._sessions
    (record,) = load_records(*tmp_path.iterdir())
    assert record.replay().moves == moves
    assert table.ask("look").status_code == 200
    assert table.game.moves == moves


@each_variant("gin", among=["gin", "rummy500", "kalooki", "canasta"])
def test_a_new_server_shows_a_saved_game_as_it_was_and_goes_on_in_its_record(name, tmp_path):
    game, preset = VARIANTS[name]
    table = Table(tmp_path, game, preset=preset, episode="match")
    for _ in range(4):
        table.advance()
    later = Table(tmp_path, game, preset=preset, episode="match")
    later.key = table.key
    assert later.ask("look").json() == table.ask("look").json()
    later.advance()
    (record,) = load_records(*tmp_path.iterdir())
    assert record.replay().moves == later.game.moves


def test_a_saved_game_is_not_opened_under_other_rules(tmp_path):
    table, other = Table(tmp_path), Table(tmp_path, knock_limit=5)
    table.advance()
    assert "other rules or players" in other.ask("look", game=table.key).json()["error"]
    assert other.screen["unfinished"] == []


def test_only_whole_unfinished_games_that_fit_the_table_are_on_offer(tmp_path):
    unfinished, finished, names = Game("gin", seed=1), Game("gin", seed=1), ["You", "greedy"]
    while not finished.is_over:
        finished.step(finished.legal_actions()[-1])
    fitting = GameRecord(unfinished, names)
    save_records(tmp_path / "fits.jsonl", fitting)
    save_records(tmp_path / "several.jsonl", [fitting, fitting])
    save_records(tmp_path / "finished.jsonl", GameRecord(finished, names))
    save_records(tmp_path / "others.jsonl", GameRecord(unfinished, ["You", "expert"]))
    for number, text in enumerate(["", "[]", "{", '{"names": ["You", "greedy"], "game": 3}']):
        (tmp_path / f"{number}.jsonl").write_text(text)
    table = Table(tmp_path)
    (offer,) = table.screen["unfinished"]
    table.key = table.ask("look", game=offer["game"]).json()["game"]
    assert table.game.hand(0) == unfinished.hand(0)
    several = table.ask("look", game=store.key_of(tmp_path / "several.jsonl"))
    assert "several games" in several.json()["error"]


def test_two_tables_that_go_on_with_one_game_keep_both_records(tmp_path):
    first = Table(tmp_path, start=position())
    first.ask("move", moves=["draw stock"])
    second = Table(tmp_path, "rummy")
    second.key = first.key
    second.ask("look")
    first.ask("move", moves=["discard 2s"])
    second.ask("move", moves=["discard 5d"])
    records = [next(load_records(path)) for path in tmp_path.iterdir()]
    assert sorted(record.moves[1][1] for record in records) == ["discard 2s", "discard 5d"]


def test_a_game_that_cannot_be_saved_is_not_closed_for_room(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_GAMES", 1)
    (tmp_path / "records").write_text("in the way")
    table = Table(tmp_path / "records", start=position())
    table.ask("move", moves=["draw stock"])
    assert table.ask("open").status_code == 429
    assert table.ask("move", moves=["discard 2s"]).status_code == 200


def test_a_replay_opens_after_a_new_game_or_says_where_its_record_is(tmp_path):
    table = Table(tmp_path, start=Game.from_position("gin", hands=GIN_HANDS, discard="2h"))
    table.ask("move", moves=["draw discard", "knock 4d"])
    table.ask("open")
    assert data_in(table.client.get(f"/replay/{table.key}").text)["result"] == "You won the hand."
    answer = Table(tmp_path, "rummy").client.get(f"/replay/{table.key}")
    assert "It is kept in" in answer.text and "text/plain" in answer.headers["content-type"]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("other_rules", "words"), [(False, "expert counts winnings"), (True, "ppo counts winnings")]
)
def test_a_drop_in_a_pool_is_given_no_cost_in_winnings(other_rules, words, tmp_path):
    pool = {"episode": "match", "match_format": "pool", "pool_limit": 20, "first_dealer": 1}
    table = Table(tmp_path, "indian", other_rules=other_rules, **pool)
    assert table.ask("values").json()["rows"] == []
    table.ask("move", moves=["drop"])
    data = data_in(table.client.get(f"/replay/{table.key}").text)
    assert words in data["costs"]["meaning"] and not data["costs"]["moves"]
    assert ("--other-rules brings ppo back" in data["caption"]) != other_rules


def test_a_hint_s_values_say_which_move_is_best_or_that_it_is_too_close(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.apps.table.advice._MAX_WORLDS", 32)

    def values(hand, **rules):
        hands = [hand, "2h 4d 6c 8s 8h 9d Ts Qh Qs Kc"]
        start = Game.from_position("gin", hands=hands, discard="5h", stock="4s", **rules)
        table = Table(tmp_path, start=start)
        table.ask("move", moves=["draw stock"])
        return table.ask("values").json()

    # In the last turn, only one move goes gin, for 25 and more. Any other scores nothing.
    one_gin = values("As 2s 3s 7h 7d 7c 9c Tc Jc Kd", max_turns=1, knock_limit=0)
    best, *others = one_gin["rows"]
    assert "K♦" in best["label"] and float(best["value"]) > 25
    assert {float(row["value"]) for row in others} == {0}
    assert "clearly the best" in one_gin["verdict"] and not best["is_close"]
    no_knock = values("As 2c 3d 7h 8d 9c Jh Qd Kd Ks", max_turns=1)
    assert "11 moves are too close to call" in no_knock["verdict"]
    assert all(row["is_close"] for row in no_knock["rows"])


def test_a_game_in_play_has_no_replay(tmp_path):
    table = Table(tmp_path)
    table.advance()
    assert "once it is over" in table.client.get(f"/replay/{table.key}").text
    assert table.client.get("/replay/nonsense").status_code == 404


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("gin", {"preset": "mini", "target_score": 12, "box_bonus": 7, "game_bonus": 90}),
        pytest.param("three_thirteen", {"last_round": 2}, marks=pytest.mark.exhaustive),
    ],
)
def test_a_whole_match_is_scored_and_is_on_disk_after_each_move(name, rules, tmp_path):
    table = Table(tmp_path, name, episode="match", **rules)
    while not table.screen["is_over"]:
        assert table.advance().status_code == 200
        if any(seat == 0 for seat, _ in table.game.moves):
            (record,) = load_records(*tmp_path.iterdir())
            assert record.replay().moves == table.game.moves
    (record,) = load_records(*tmp_path.iterdir())
    game, sheet = record.replay(), table.screen["sheet"]
    assert game.is_over and game.view().hands_played > 1
    assert record.names == sheet["names"]
    columns = zip(*(row["points"] for row in sheet["rows"]), strict=True)
    assert list(map(sum, columns)) == sheet["totals"] == game.totals
    assert table.screen["result"] == f"{record.names[game.winners[0]]} won the match."
    assert table.ask("move", moves=["draw stock"]).json() == {"error": "the game is over"}


@pytest.mark.exhaustive
def test_an_indian_pool_s_sheet_adds_up(tmp_path):
    table = Table(tmp_path, "indian", episode="match", match_format="pool")
    while len(table.screen["sheet"]["rows"]) < 2:
        table.advance()
    columns = zip(*(row["points"] for row in table.screen["sheet"]["rows"]), strict=True)
    assert list(map(sum, columns)) == table.game.totals


def test_a_canasta_hint_is_a_whole_meld_and_partners_share_a_column(tmp_path):
    hands = ["Ac Ad Ah As 4c 9d", "5c 6c", "7d 8d", "Tc Jc"]
    table = Table(tmp_path, start=Game.from_position("canasta", hands=hands, stock="6h"))
    table.ask("move", moves=["draw stock"])
    assert sorted(table.ask("hint").json()["cards"]) == ["Ac", "Ad", "Ah", "As"]
    assert table.screen["sheet"]["names"] == ["You and greedy 2", "greedy 1 and greedy 3"]


def test_a_failing_agent_s_words_stay_off_the_page(tmp_path, capsys):
    bot = tmp_path / "bot.py"
    bot.write_text("def play(view):\n    raise ValueError(view.hand)\n")
    table = Table(tmp_path, opponent=f"{bot}:play", start=position())
    table.ask("move", moves=["draw stock"])
    assert "failed to move" in table.ask("move", moves=["discard 2s"]).json()["error"]
    assert "Kh" in capsys.readouterr().err
    assert "Kh" not in cards_named(table.screen)
    assert table.ask("move", moves=["draw stock"]).json() == {"error": "it is not your turn"}


@pytest.mark.parametrize("stop", ["SIGTERM", pytest.param("SIGHUP", marks=pytest.mark.exhaustive)])
def test_the_command_serves_on_loopback_and_saves_when_stopped(stop, tmp_path):
    program = (  # A test run may have been started with these signals ignored.
        "import signal as s, sys; from agents.cli import main; "
        "s.signal(s.SIGINT, s.default_int_handler); s.signal(s.SIGHUP, s.SIG_DFL); sys.exit(main())"
    )
    flags = ["--opponent=greedy", "--hint=greedy", "--no-browser", "--port=0"]
    words = [sys.executable, "-c", program, "play", *flags, f"--records={tmp_path}"]
    root = Path(__file__).parents[2]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, cwd=root) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
                screen = client.post("/api/open", json={}).json()
                body = {key: screen[key] for key in ("game", "revision")}
                client.post("/api/move", json=body | {"moves": screen["offers"][0]["moves"]})
        finally:
            server.send_signal(signal.Signals[stop])
        assert server.wait(timeout=30) == 0
    (record,) = load_records(*tmp_path.iterdir())
    assert (0, screen["offers"][0]["moves"][0]) in record.moves


def test_the_socket_is_bound_to_loopback_and_a_taken_port_is_named(rummy, tmp_path):
    with listen(0) as taken:
        address, port = taken.getsockname()
        assert (taken.family, address) == (socket.AF_INET, "127.0.0.1")
        status, _, errors = rummy("play", "--port", port, "--records", tmp_path)
    assert status == 2
    assert f"cannot listen on port {port}" in errors
