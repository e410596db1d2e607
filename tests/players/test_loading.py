import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

import agents
from rummy_env import Game, InvalidInput


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run, tmp_path / "copy")


def edit_description(folder, change):
    description = json.loads((folder / "best.json").read_text())
    change(description)
    (folder / "best.json").write_text(json.dumps(description))


@pytest.mark.parametrize("name", ["", "best", "best.json", "best.safetensors", "last"])
def test_a_run_or_any_name_for_a_checkpoint_loads(run, name):
    game = Game("gin", seed=0, preset="eaai")
    assert agents.load(run / name, "gin").choose(game.view()) in game.legal_actions()


def test_a_checkpoint_plays_without_torch(run):
    program = (
        "import sys; sys.modules['torch'] = None; import agents;"
        f"print(agents.evaluate('gin', [{str(run)!r}, 'greedy'], hands=4, preset='eaai')[0].n)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "4\n"


def test_an_agent_trained_on_hands_plays_matches_in_any_observation(run):
    game = Game("gin", seed=0, preset="eaai", episode="match", observation="planes")
    agent = pickle.loads(pickle.dumps(agents.load(run, "gin")))
    assert agent.choose(game.view()) in game.legal_actions()


def test_another_game_or_other_rules_are_an_error(run):
    with pytest.raises(InvalidInput, match=r"plays gin, not rummy; .* --game gin --preset eaai"):
        agents.load(run, "rummy")
    with pytest.raises(InvalidInput, match=r"preset eaai with .*knock_limit=10 \(not 9\)"):
        agents.load(run, "gin", preset="online")
    game = Game("gin", seed=0)
    with pytest.raises(InvalidInput, match="--other-rules"):
        agents.load(run, "gin").choose(game.view())
    assert agents.load(run, "gin", other_rules=True).choose(game.view()) in game.legal_actions()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(encoding="gin-v7"), "unknown encoding 'gin-v7'; choose from gin-v0"),
        (lambda d: d.update(format=99), "format 99"),
        (lambda d: d.pop("network"), "lacks 'network'"),
        (lambda d: d["rules"].update(knock_limit=99), "knock_limit cannot be 99"),
        (lambda d: d["network"].update(card_width=8), "weights do not fit"),
        (lambda d: d.update(rules=3), "not a valid checkpoint"),
    ],
)
def test_an_edited_description_is_one_clear_line(copy, change, message):
    edit_description(copy, change)
    with pytest.raises(InvalidInput, match=message) as error:
        agents.load(copy, "gin")
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("file", ["best.json", "best.safetensors"])
@pytest.mark.parametrize("keep", [0, 100])
def test_a_cut_off_file_is_named(copy, file, keep):
    (copy / file).write_bytes((copy / file).read_bytes()[:keep])
    with pytest.raises(InvalidInput, match=f"{file} is not a valid checkpoint"):
        agents.load(copy, "gin")


def test_weights_that_are_not_numbers_are_refused(copy):
    arrays = safetensors.numpy.load_file(copy / "best.safetensors")
    arrays["value.bias"] = np.full(1, np.nan, np.float32)
    safetensors.numpy.save_file(arrays, copy / "best.safetensors")
    with pytest.raises(InvalidInput, match="not finite"):
        agents.load(copy, "gin")


def test_a_pickle_posing_as_weights_is_never_run(copy):
    class Payload:
        def __reduce__(self):
            return (copy / "ran").touch, ()

    (copy / "best.safetensors").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(InvalidInput, match="not a valid checkpoint"):
        agents.load(copy, "gin")
    assert not (copy / "ran").exists()


def test_a_description_saved_on_windows_reads_the_same(copy):
    text = (copy / "best.json").read_text().replace("\n", "\r\n")
    (copy / "best.json").write_bytes(text.encode("utf-8-sig"))
    view = Game("gin", seed=0, preset="eaai").view()
    assert agents.load(copy, "gin").choose(view) in view.legal_actions()


@pytest.mark.parametrize("name", ["First", "first", "make"])
def test_module_and_object_from_the_users_folder(tmp_path, monkeypatch, name):
    (tmp_path / f"mine_{name}.py").write_text(
        "class First:\n"
        "    def choose(self, view):\n"
        "        return view.legal_actions()[0]\n"
        "first = First()\n"
        "def make():\n"
        "    return first\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    view = Game("gin", seed=0).view()
    assert agents.load(f"mine_{name}:{name}", "gin").act([view]) == view.legal_actions()[:1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gready", "choose from random, greedy, patient, expert"),
        ("", "choose from random"),
        ("no_such_module:Agent", "No module named"),
        ("json:Nothing", "has no attribute"),
        ("math:pi", "not an agent"),
    ],
)
def test_a_wrong_name(name, message):
    with pytest.raises(InvalidInput, match=message):
        agents.load(name, "gin")


def test_an_object_with_choose_is_an_agent():
    class Last:
        def choose(self, view):
            return view.legal_actions()[-1]

    view = Game("gin", seed=0).view()
    assert agents.load(Last(), "gin").choose(view) == view.legal_actions()[-1]
