"""The table still answers the requests of 0.1.0's page, and opens the games that 0.2.0 left."""

import json
import shutil

from starlette.testclient import TestClient

from agents.apps.table.host import Host
from agents.apps.table.room import Room
from agents.apps.table.server import application
from rummy_env import Setup
from tests.release.add_samples import SAMPLES


def client_of(setup, records):
    host = Host(setup, ["greedy"], "greedy", records, seed=4)
    return TestClient(application(Room(host)), base_url="http://127.0.0.1")


def check_shape(answer, shape):
    """A shape has the names of types in place of values. An answer may have more keys."""
    if isinstance(shape, dict):
        for key, part in shape.items():
            check_shape(answer[key], part)
    elif isinstance(shape, list):
        assert isinstance(answer, list) and bool(answer) == bool(shape)
        for item, part in zip(answer, shape, strict=False):
            check_shape(item, part)
    else:
        assert shape == (None if answer is None else type(answer).__name__)


def test_the_requests_of_the_first_release_are_answered_as_they_were(tmp_path):
    """The sample was taken from that release's `rummy play`. A request with no game has its own."""
    client, key = client_of(Setup("rummy", episode="match", target_score=200), tmp_path), None
    for path in ("/", "/play.css", "/play.js", "/felt.js", "/table.css", "/panels.js"):
        assert client.get(path).status_code == 200
    for asked in map(json.loads, (SAMPLES / "table-requests.jsonl").read_text().splitlines()):
        response = client.post(f"/api/{asked['route']}", json={"game": key} | asked["body"])
        answer = response.json()
        assert response.status_code == asked["status"]
        check_shape(answer, asked["shape"])
        assert {name: answer[name] for name in asked["same"]} == asked["same"]
        key = answer.get("game", key)


def test_a_game_that_a_table_left_unfinished_goes_on(tmp_path):
    records = shutil.copytree(SAMPLES / "table", tmp_path / "records")
    client = client_of(Setup("rummy"), records)
    screen = client.post("/api/look", json={"game": (records / "key.txt").read_text()}).json()
    assert screen["is_turn"]
    assert screen["log"][-1][1].startswith("drew")
