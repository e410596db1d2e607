"""A tournament's deals cannot be known in advance, and it resumes only with the same agents."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch

import agents
from agents.arena.run.play import Job
from agents.players.names import WEIGHTS
from rummy_env import Batch, InvalidInput
from tests.support import ideas
from tests.support.players import SMALLEST_RUN

QUICK = {"hands": 4, "workers": 1}


@pytest.fixture
def blocks(monkeypatch, tmp_path):
    """The jobs that get played. Ctrl-C comes before the second."""
    played, play = [], Job.play

    def counted(job, *entrants):
        played.append(job)
        if len(played) == 2:
            raise KeyboardInterrupt
        return play(job, *entrants)

    monkeypatch.setattr(Job, "play", counted)
    monkeypatch.chdir(tmp_path)
    return played


@pytest.mark.parametrize("play", [agents.tournament, agents.evaluate_table])
def test_without_a_seed_the_deals_are_fresh_and_can_be_repeated(play, fresh_seeds):
    first, second = (play("gin", ["greedy", "random"], **QUICK) for _ in range(2))
    assert first.seed != second.seed and first.game(0).hand(0) != second.game(0).hand(0)
    assert first.document()["seed"] == first.seed and f"seed {first.seed}" in str(first)
    again = play("gin", ["greedy", "random"], seed=first.seed, **QUICK)
    assert (again.outcomes()["points"] == first.outcomes()["points"]).all()


def test_a_given_seed_deals_as_a_batch_does(fresh_seeds):
    batch = Batch("gin", 2, seed=0)
    batch.reset()
    done = agents.tournament("gin", ["greedy", "random"], seed=0, **QUICK)
    assert done.game(1).hand(0) == batch.game(1).hand(0)


def test_two_data_sets_without_a_seed_hold_different_games(fresh_seeds, tmp_path):
    def written(name, **seed):
        agents.write_dataset(tmp_path / name, "gin", ["greedy"], hands=2, **seed)
        return pq.read_table(tmp_path / name)

    train, test = written("train.parquet"), written("test.parquet")
    assert train["observation"][0] != test["observation"][0]
    seed = json.loads(train.schema.metadata[b"rummy_env"])["seed"]
    assert written("again.parquet", seed=seed).equals(train)


@pytest.mark.parametrize("play", [agents.tournament, agents.evaluate_table])
def test_a_fresh_seed_is_resumed(play, fresh_seeds, blocks):
    def run(**more):
        return play("gin", ["greedy", "random"], **QUICK, **more)

    with pytest.raises(KeyboardInterrupt):
        run(state="state")
    with pytest.raises(InvalidInput, match="add --resume"):
        run(state="state")
    resumed = run(state="state", resume=True)
    assert resumed.seed == blocks[0].seed and len(blocks) == 3
    assert (run(seed=resumed.seed).outcomes()["points"] == resumed.outcomes()["points"]).all()


def test_a_given_seed_is_not_taken_for_a_fresh_one(fresh_seeds, blocks):
    with pytest.raises(KeyboardInterrupt):
        agents.tournament("gin", ["greedy", "random"], seed=5, state="state", **QUICK)
    assert agents.tournament("gin", ["greedy", "random"], state="state", **QUICK).seed != 5


def test_no_arithmetic_on_keys_links_the_plays_of_a_deal_or_its_seats():
    keys = {}

    class Notes:
        def act(self, views):
            keys.update(dict.fromkeys(views.key.tolist()))
            return views.action_mask.argmax(axis=1)

    agents.tournament("gin", [Notes(), Notes()], hands=200, max_turns=2, seed=0)
    found = np.array(list(keys))
    assert len(found) == 400
    # Any fixed offset between related keys would recur among the differences.
    differences = np.subtract.outer(found, found)[np.triu_indices(len(found), 1)]
    assert len(np.unique(np.abs(differences))) == len(differences)
    assert len(np.unique(found // 8 % 10**7)) > 390


def stop_and_resume(entry, change, blocks, fault="has changed since"):
    """`entry` gives the entrant. It resumes while unchanged, and is refused after `change`."""

    def run(**more):
        options = {"max_turns": 2, "other_rules": True, "state": "state"}
        return agents.tournament("gin", [entry(), "random"], **QUICK, **options, **more)

    with pytest.raises(KeyboardInterrupt):
        run()
    shutil.copytree("state", "kept")
    run(resume=True)
    assert len(blocks) == 3
    shutil.copytree("kept", "state", dirs_exist_ok=True)
    change()
    with pytest.raises(InvalidInput, match=fault):
        run(resume=True)


@pytest.mark.parametrize("name", ["mine", "mine:temperature=1", "search:policy=mine,worlds=2"])
def test_other_weights_are_not_resumed(name, blocks):
    def put(folder):
        shutil.copytree(folder / "gin-standard", "mine", dirs_exist_ok=True)

    put(WEIGHTS)
    stop_and_resume(lambda: ("named", name), lambda: put(WEIGHTS / "version-2"), blocks)


@pytest.fixture(scope="module")
def own_run(tmp_path_factory):
    return agents.train(
        "gin", out=tmp_path_factory.mktemp("own"), policy=ideas.Plain, **SMALLEST_RUN
    )


@pytest.mark.parametrize("name", ["net.py:Plain@run", "search:policy=net.py:Plain@run,worlds=2"])
def test_an_edited_network_is_not_resumed(name, own_run, tmp_path, blocks):
    source = shutil.copy(ideas.__file__, tmp_path / "net.py")
    shutil.copytree(own_run, "run")
    stop_and_resume(lambda: name, lambda: source.write_text("# Edited\n"), blocks, r"in .*net\.py")


@pytest.mark.parametrize("edited", ["bot.py", "helper_of_bot.py", "weights.json"])
def test_an_edit_to_any_file_behind_an_agent_is_not_resumed(edited, blocks, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "helper_of_bot", raising=False)
    monkeypatch.syspath_prepend(tmp_path)  # Ahead of the folders of the other cases.
    (tmp_path / "weights.json").write_text("0")
    (tmp_path / "helper_of_bot.py").write_text("PLACE = int(open('weights.json').read())\n")
    (tmp_path / "bot.py").write_text(
        "from helper_of_bot import PLACE\ndef play(view):\n    return view.legal_actions()[PLACE]\n"
    )
    edit = (tmp_path / edited).write_text
    stop_and_resume(lambda: ("named", "bot.py:play"), lambda: edit("-1"), blocks)


def test_resuming_reads_a_file_of_weights_once(blocks, tmp_path, monkeypatch):
    (tmp_path / "table.txt").write_text("0")
    (tmp_path / "bot.py").write_text("open('table.txt').read()\none = other = lambda view: 0\n")
    options = {"agents": ["bot.py:one", "bot.py:other"], "state": "state", **QUICK}
    with pytest.raises(KeyboardInterrupt):
        agents.tournament("gin", **options)
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or read_bytes(path))
    agents.tournament("gin", resume=True, **options)
    assert (read.count("table.txt"), read.count("bot.py")) == (1, 1)


def test_an_object_whose_network_has_learnt_is_not_resumed(blocks):
    class Holder:
        def __init__(self):
            self.network, self.calls = torch.nn.Linear(1, 1), 0

        def choose(self, view):
            self.calls += 1
            return view.legal_actions()[0]

    holder = Holder()
    stop_and_resume(lambda: holder, lambda: holder.network.bias.data.add_(1), blocks)


def test_another_agent_under_the_same_name_is_not_resumed(blocks):
    names = ["greedy"]
    stop_and_resume(lambda: ("named", names[-1]), lambda: names.append("patient"), blocks)
