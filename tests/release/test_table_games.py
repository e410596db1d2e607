"""The table opens the games that release 0.2.0 left."""

import shutil

from starlette.testclient import TestClient

from agents.apps.table.config import TableConfig
from agents.apps.table.server import application
from agents.apps.table.store import SessionStore
from rummy_env import Setup
from tests.release.add_samples import SAMPLES


def test_a_game_that_a_table_left_unfinished_goes_on(tmp_path):
    records = shutil.copytree(SAMPLES / "table", tmp_path / "records")
    config = TableConfig(Setup("rummy"), ["greedy"], "greedy", records, seed=4)
    client = TestClient(application(SessionStore(config)), base_url="http://127.0.0.1")
    (offer,) = client.post("/api/open", json={}).json()["unfinished"]
    for key in [(records / "key.txt").read_text(), offer["game"]]:
        screen = client.post("/api/look", json={"game": key}).json()
        assert screen["is_turn"]
        assert screen["log"][-1][1].startswith("drew")
