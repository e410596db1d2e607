import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch

from agents.apps.speed import training
from tests.release.add_samples import SAMPLES

TENSOR, STOCK = "OpenSpiel with its tensor", "stock MaskablePPO on OpenSpiel"
IN_EVERY_GAME = ("planes", "any_table", "any_rules")
OURS = {
    *(f"Batch of 1,024, {kind}" for kind in (*IN_EVERY_GAME, "features", "cards")),
    *("raw AEC loop, planes", "Gymnasium env, planes", "arena, greedy against greedy"),
}
THEIRS = {TENSOR, "OpenSpiel's simple bots", "RLCard"}
SELF_PLAY = "training by self-play"


@pytest.fixture
def bench(rummy, tmp_path, monkeypatch):
    """Run the command without some modules; gives the timings by name, the output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def call(game="gin", without=()):
        for module in without:
            monkeypatch.setitem(sys.modules, module, None)
        status, out, errors = rummy(
            "bench", "--seconds=0.01", "--rounds=1", f"--game={game}", "--json=b.json"
        )
        assert status == 0 and max(map(len, out.splitlines())) <= 100
        timings = {each["name"]: each for each in read_json("b.json")["timings"]}
        for name, timing in timings.items():
            (line,) = [line for line in out.splitlines() if line.startswith(f"  {name}  ")]
            figures = [f"{timing['per_second']:,.0f}"]
            if rival := timings.get(timing["against"]):
                assert timing["unit"] == rival["unit"]
                assert timing["ratio"] == timing["per_second"] / rival["per_second"]
                assert f"{timing['unit']}, beside {rival['name']}" in out
                figures.append(f"{timing['ratio']:,.1f}")
            else:
                assert timing["ratio"] is None
            assert line.removeprefix(f"  {name}").split() == figures
        return timings, out, errors

    return call


def read_json(path):
    return json.loads(Path(path).read_text())


def test_without_the_trainer_it_times_gin_and_rummy_beside_the_others(bench):
    timings, _, errors = bench("rummy", without=["sb3_contrib"])
    other_game = {f"rummy (classic): Batch of 1,024, {kind}" for kind in IN_EVERY_GAME}
    assert timings.keys() == OURS | THEIRS | other_game
    assert {name for name, each in timings.items() if each["ratio"]} == OURS | other_game
    assert "sb3_contrib. The extra [train]" in errors and "[bench]" not in errors


def test_with_no_extras_it_names_both_and_replaces_a_file_of_format_1(bench):
    shutil.copy(SAMPLES / "timings.json", "b.json")
    timings, out, errors = bench(without=["pyspiel", "rlcard", "tensorboard"])
    assert timings.keys() == OURS and "times as fast" not in out
    assert "pyspiel, rlcard. The extra [bench]" in errors and "[train]" in errors
    sample, written = read_json(SAMPLES / "timings-2.json"), read_json("b.json")
    assert written["format"] == sample["format"] and written.keys() >= sample.keys()
    assert written["timings"][0].keys() >= sample["timings"][0].keys()


@pytest.mark.exhaustive
def test_training_is_timed_beside_stock_ppo_and_leaves_nothing_behind(bench, tmp_path):
    threads = torch.get_num_threads()
    timings, _, errors = bench()
    assert timings.keys() == OURS | THEIRS | {SELF_PLAY, STOCK}
    assert (timings[SELF_PLAY]["unit"], timings[SELF_PLAY]["against"]) == ("steps", STOCK)
    assert all("compiling" in line for line in errors.splitlines())
    left = [path.name for path in tmp_path.iterdir() if "torchinductor" not in path.name]
    assert left == ["b.json"] and torch.get_num_threads() == threads


def test_an_interrupted_training_does_not_advise_to_resume(monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt("saved; go on with --resume")

    monkeypatch.setattr(training, "train", interrupted)
    with pytest.raises(KeyboardInterrupt) as raised:
        training.self_play_rate(1)
    assert not raised.value.args


def test_stock_ppo_sees_its_own_hand_and_its_legal_moves_and_is_rewarded_at_the_end():
    env, rng = training.OpenSpielGin(), np.random.default_rng(0)
    for seed in range(3):
        (observation, _), is_over = env.reset(seed=seed), False
        while not is_over:
            state, legal = env._state, np.flatnonzero(env.action_masks())
            assert state.current_player() == 0 and observation in env.observation_space
            assert observation.tolist() == state.observation_tensor()
            assert legal.tolist() == state.legal_actions()
            observation, reward, is_over, _, _ = env.step(rng.choice(legal))
            assert reward == (state.returns()[0] if is_over else 0)
        assert state.is_terminal()
