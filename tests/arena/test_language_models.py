"""Language models in tournaments: `llm:` against a mock server, and `TextAgent`."""

import csv
import itertools
import json
import os
import pickle
import random
import threading
import time

import numpy as np
import pytest

import agents
from agents import TextAgent
from agents.apps.table.config import TableConfig
from agents.apps.table.store import SessionStore
from agents.players.names import parse
from rummy_env import GAMES, Batch, CannotPlay, Game, IllegalMove, InvalidInput, Setup, load_records
from tests.support.hidden import cards_in_sight, every_card, permuted
from tests.support.model_server import ModelServer, completion, first_move, listed

pytestmark = pytest.mark.filterwarnings("ignore:a call failed")
KEY = "hunter2-0123456789"
MINI = {"preset": "mini", "hands": 8, "seed": 3}


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("agents.players.adapters.text.calls.FIRST_DELAY", 0.001)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


def play(player, opponent="random", **arguments):
    return agents.tournament("gin", [player, opponent], **MINI | arguments)


def points(result):
    return result.outcomes()["points"].tolist()


def replies(result):
    return [call["reply"] for each in result.transcripts() for call in each["calls"]]


def everything_in(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


class Sampler:
    """Every reply is unique, and its move is random. The calls from `fails_from` on raise."""

    def __init__(self, fails_from=10**9, error=ConnectionError):
        self.fails_from, self.error, self.count, self.given = (
            fails_from,
            error,
            itertools.count(),
            [],
        )

    def __call__(self, prompt):
        if (number := next(self.count)) >= self.fails_from:
            raise self.error()
        text = (
            "Hmm." if number % 7 == 3 else f"MOVE: {random.SystemRandom().choice(listed(prompt))}"
        )
        self.given.append(reply := f"{os.urandom(8).hex()}\n{text}")
        return reply


def unseeded(view):
    return random.SystemRandom().choice(view.legal_actions())


def test_results_depend_neither_on_concurrency_nor_on_the_order_of_replies(server):
    def slow(prompt):
        time.sleep(random.SystemRandom().random() / 500)
        return first_move(prompt)

    expected = points(play(TextAgent(first_move, concurrency=1)))
    assert any(expected) and points(play(TextAgent(slow, concurrency=5))) == expected
    assert points(play(server.name + ",concurrency=3", processes=True)) == expected
    path, headers, request = server.requests[0]
    assert (path, request["model"]) == ("/v1/chat/completions", "org/tiny:1b")
    assert headers["Authorization"] == f"Bearer {KEY}" and set(request) == {"model", "messages"}


@pytest.mark.parametrize("where", ["tournament", "factory", "in_order", "batch"])
def test_concurrency_is_reached_and_never_passed(where):
    lock, full, state = threading.Lock(), threading.Event(), {"now": 0, "most": 0}

    def model(prompt):
        with lock:
            state["now"] += 1
            state["most"] = max(state.values())
            if state["now"] == 3:
                full.set()
        full.wait(20)
        time.sleep(0.001)
        with lock:
            state["now"] -= 1
        return first_move(prompt)

    def factory():
        return TextAgent(model, concurrency=3)

    if where == "batch":
        batch = Batch("gin", 8, seed=0)
        batch.reset()
        views = batch.views()
        assert factory().act(views).tolist() == [view.legal_actions()[0] for view in views]
    else:  # A block has only two games, so several must be open at once.
        players = [factory if where == "factory" else factory(), "random", "greedy"]
        agents.tournament("gin", players, hands=4, in_order=where == "in_order")
    assert state["most"] == 3


FAULTS = [
    (429, {"error": "slow down"}, ("Retry-After", "0.01")),
    (500, "oops"),
    (503, ""),
    (None, ""),
    (200, "<html>a proxy's page</html>"),
    (200, {"error": {"message": "overloaded"}}),
    (200, {"choices": []}),
    (200, completion(None)),
    (200, completion("MOVE: pa", finish_reason="error")),
]


def test_a_servers_errors_are_never_scored(server):
    expected, faults = play(server.name), dict(zip(range(2, 99, 2), FAULTS, strict=False))
    server.requests.clear()
    server.fault = lambda number: time.sleep(1.5) if number == 1 else faults.get(number)
    result = play(server.name, move_seconds=1)
    standing = result.standings[0]
    assert points(result) == points(expected) and standing.forfeits == standing.refused_replies == 0
    assert standing.failed_calls == len(server.requests) - standing.calls > len(FAULTS)


def test_a_functions_errors_and_delays_are_never_scored():
    count = itertools.count()

    def model(prompt):
        if (number := next(count)) == 1:
            time.sleep(1)
            return "Too late."
        return first_move(prompt) if number % 5 else {}["choices"]

    result = play(TextAgent(model), move_seconds=0.5)
    assert points(result) == points(play(TextAgent(first_move)))
    assert result.standings[0].failed_calls > 1 and "Too late." not in replies(result)


def test_a_function_can_give_up_a_game():
    result = play(TextAgent(Sampler(0, lambda: IllegalMove("I resign")), concurrency=2))
    assert result.standings[0].forfeits > 0
    assert "I resign" in result.standings[0].first_forfeits[0]["error"]


@pytest.mark.parametrize(
    ("concurrency", "error", "in_order"),
    [(None, ConnectionError, False), (4, ConnectionError, False), (4, KeyboardInterrupt, True)],
)
def test_no_reply_is_paid_for_twice_or_used_twice(concurrency, error, in_order):
    def run(model, **more):
        agent = TextAgent(lambda prompt: model(prompt), concurrency=concurrency, attempts=9)
        return play(agent, unseeded, hands=40, state="state", in_order=in_order, **more)

    first, second, third = Sampler(9, error), Sampler(14, error), Sampler()
    for model in (first, second):
        with pytest.raises((CannotPlay, KeyboardInterrupt), match="--resume"):
            run(model, resume=model is second)
    result = run(third, resume=True)
    assert sorted(replies(result)) == sorted(first.given + second.given + third.given)
    standing = result.standings[0]
    assert standing.calls == len(replies(result)) and not standing.forfeits
    assert standing.refused_replies == sum(reply.endswith("Hmm.") for reply in replies(result))


def test_each_reply_is_on_disk_before_the_next_call(tmp_path):
    """So a kill loses none."""
    sampler, missing = Sampler(), []

    def model(prompt):
        saved = everything_in(tmp_path)
        missing.extend(reply for reply in sampler.given if reply[:16] not in saved)
        return sampler(prompt)

    play(TextAgent(model, concurrency=1), state="state")
    assert len(sampler.given) > 5 and not missing and not everything_in(tmp_path)


def test_the_command_stops_resumes_counts_and_never_shows_the_key(server, rummy, tmp_path):
    outputs = ["--json=r.json", "--csv=r.csv", "--html=r.html", "--no-replays", "--records=g.jsonl"]
    command = ["evaluate", "--preset=mini", "--hands=8", *outputs]
    server.model = lambda prompt: f"You sent {KEY}.\n{first_move(prompt)}"
    server.fault = lambda number: number > 5 and (500, {"error": f"bad key {KEY}"})
    status, *shown = rummy(*command, server.name + ",retries=1,max_tokens=9", "random")
    assert status == 2 and "status 500" in shown[1] and "--resume" in shown[1]
    shown.append(everything_in(tmp_path))
    server.requests.clear()
    server.fault = lambda number: number == 1 and (200, completion(None, finish_reason="length"))
    status, *more = rummy(
        *command, server.name + ",max_tokens=9,concurrency=2", "random", "--resume"
    )
    assert status == 0 and KEY not in "".join([*shown, *more, everything_in(tmp_path)])
    assert server.requests[0][2]["max_tokens"] == 9

    calls = 5 + len(server.requests)
    counts = {"calls": calls, "refused_replies": 1}
    counts |= {"prompt_tokens": 100 * calls, "completion_tokens": 7 * calls}
    document = json.loads((tmp_path / "r.json").read_text())
    row, other = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    for name, count in counts.items():
        assert (
            document["results"][0][name] == document["agents"][0][name] == int(row[name]) == count
        )
        assert document["agents"][1][name] is None and not other[name]
    for text in (more[0], rummy("report", "r.json")[1], (tmp_path / "r.html").read_text()):
        assert "model calls" in text and f"{100 * calls:,}" in text
    assert more[0].count("base_url") == 1  # It would make the tables too wide.
    (saved,) = (tmp_path / "runs").iterdir()
    transcripts = list(map(json.loads, saved.read_text().splitlines()))
    assert saved.name in more[1] and sum(len(each["calls"]) for each in transcripts) == calls
    assert (
        np.mean([each["points"] for each in transcripts]) == document["results"][0]["mean_points"]
    )


@pytest.mark.exhaustive_beyond("gin")
@pytest.mark.parametrize("name", GAMES)
def test_a_transcript_has_its_deal_its_outcome_and_nothing_hidden(name, tmp_path):
    expert, rng, prompts = agents.load("expert", name), random.Random(0), {}

    class Expert(TextAgent):
        def prompt(self, view):
            move = view.action_name(expert.with_seed(0).choose(view))
            prompts[text := TextAgent.prompt(view)] = f"MOVE: {move}"
            return text

    players = Game(name).setup.players
    table = [Expert(prompts.get, concurrency=4), *["greedy"] * (players - 1)]
    short = {} if name == "gin" else {"max_turns": 12}
    files = {"records": "games.jsonl", "transcripts": "said.jsonl"}
    result = agents.evaluate_table(name, table, hands=2, strict=True, **files, **short)
    transcripts = list(map(json.loads, (tmp_path / "said.jsonl").read_text().splitlines()))
    assert transcripts == list(result.transcripts()) and len(transcripts) == 2 * players
    assert result.standings[0].calls == sum(len(each["calls"]) for each in transcripts) > 0
    for transcript, record in zip(transcripts, load_records("games.jsonl"), strict=True):
        game, seat, asked = result.game(transcript["deal"]), transcript["seat"], []
        assert transcript["players"][seat] == transcript["agent"] == "Expert"
        seen = cards_in_sight(game, seat)
        for mover, action in record.replay().moves:
            if mover == seat and len(game.legal_actions()) > 1:
                twin = game.view().sample_world(0)
                if (
                    name == "gin"
                ):  # Here the hidden cards can be shuffled without the engine's help.
                    twin = permuted(game, set(every_card(game)) - seen, rng)
                asked.append(TextAgent.prompt(twin.view(seat)))
            rewards = game.step(action)
            seen |= cards_in_sight(game, seat)
        assert [call["prompt"] for call in transcript["calls"]] == asked
        assert transcript["points"] == rewards[seat]


def test_a_transcript_lacks_another_seats_error():
    def blurts(view):
        raise ValueError(f"I hold {view.hand}")

    transcripts = list(play(TextAgent(first_move, concurrency=2), blurts).transcripts())
    assert any(each["forfeiting_seat"] == 1 - each["seat"] for each in transcripts)
    assert "I hold" not in json.dumps(transcripts)


def test_it_plays_in_a_mixture_and_as_an_opponent(server):
    mixed = agents.mixture({server.name: 1, "greedy": 1}, "gin")
    assert play(mixed, move_seconds=30).standings[0].calls == len(server.requests) > 0
    server.requests.clear()
    env = agents.TextEnv("gin", opponent=server.name)
    text, _ = env.reset(seed=0)
    for _ in range(4):
        text, *_ = env.step(first_move(text))
    assert server.requests


def test_it_plays_at_the_table(server, tmp_path):
    config = TableConfig(Setup("gin"), [server.name], server.name, tmp_path, seed=4)
    store = SessionStore(config)
    session = store.find(store.open())
    for _ in range(3):
        session.play([session.view.action_name(session.view.legal_actions()[0])])
    assert server.requests and session.is_humans_turn and not session.error


def test_nothing_goes_to_another_address(server, monkeypatch, rummy, tmp_path):
    with pytest.raises(InvalidInput, match="no default address"):
        agents.load("llm:tiny", "gin")
    with ModelServer() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        for variable in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(variable, other.url.removesuffix("/v1"))
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        server.fault = lambda _: (307, "", ("Location", f"{other.url}/chat/completions"))
        with pytest.raises(CannotPlay, match="redirect is never followed"):
            agents.load(server.name, "gin").choose(Game("gin", seed=0).view())
        (tmp_path / "theirs.toml").write_text(f'opponent = "{other.name}"')
        status, _, error = rummy("train", "--config=theirs.toml", "--out=run")
        assert status == 2 and "names a language model" in error
        assert parse(other.name, "gin").runs_code
        assert len(server.requests) == 1 and not other.requests


def test_no_error_or_pickle_shows_a_key(server, monkeypatch):
    view = Game("gin", seed=0).view()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//me:sesame@") + "?code=abcd")
    agent = agents.load("llm:tiny", "gin")
    assert pickle.loads(pickle.dumps(agent)).choose(view) == agent.choose(view)
    path, headers, _ = server.requests[0]
    assert path == "/v1/chat/completions?code=abcd"
    secrets = [KEY, "sesame", "abcd", headers["Authorization"].split()[1]]
    server.fault = lambda _: (401, " ".join(secrets))
    own = TextAgent(Sampler(0, lambda: OSError(f"{KEY} at http://me:sesame@x")), retries=0)
    for player in (agent, own):
        with pytest.raises(CannotPlay, match="hidden") as caught:
            player.choose(view)
        assert caught.value.__context__ is None
        assert not any(secret in f"{caught.value}{pickle.dumps(agent)}" for secret in secrets)
    assert len(server.requests) == 3  # A refused key is not tried again.


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("llm:", "name the model first"),
        ("llm:m:base_url=http://me:sesame@127.0.0.1/v1", "name the model first"),
        ("llm:m,base_url=http://me:sesame@127.0.0.1/v1", "no password"),
        ("llm:m,base_url=http://127.0.0.1/v1?key=sesame", "no password"),
        ("llm:m,api_key=sesame", "OPENAI_API_KEY"),
        ("llm:m,sesame", "has no option;"),
        ("llm:m,base_url=http://127.0.0.1/v1,api_key_env=sesame", "environment variable"),
        ("llm:m,base_url=127.0.0.1:8000", "must be an address"),
        ("llm:m,concurrency=0", "concurrency must be"),
        ("llm:m,temperature=hot", "temperature must be"),
    ],
)
def test_a_bad_name_is_refused_and_not_repeated(name, reason, rummy):
    status, out, error = rummy("evaluate", name, "random")
    assert status == 2 and reason in error and "sesame" not in out + error
