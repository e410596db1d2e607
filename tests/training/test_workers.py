"""Several processes that train one network."""

import importlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback

import agents
from agents.training.process_group import Crew, WorkerLost
from rummy_env import InvalidInput
from tests.support.runs import IDEAS, evaluations, flags, last, same_weights

TRAIN = Path(__file__).parents[2] / "train.py"
NOTING = f"{IDEAS}:noting_its_process"


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """By process: each minibatch's size, a sum of its observations, and a sum of the weights."""
    path = tmp_path / "processes"
    path.touch()
    monkeypatch.setenv("PROCESSES", str(path))

    def read():
        found = defaultdict(list)
        for process, *numbers in map(str.split, path.read_text().splitlines()):
            found[int(process)].append(tuple(map(float, numbers)))
        return found

    return read


def assert_two_shared_the_work(notes):
    first, second = notes().values()
    for (size, games, weights), (_, other_games, other_weights) in zip(first, second, strict=True):
        assert 24 <= size <= 40 and games != other_games and weights == other_weights
    assert len({weights for *_, weights in first}) == len(first) == 6


def test_each_plays_its_own_games_and_all_keep_the_same_weights(tmp_path, tiny, notes):
    settings = {"loss": NOTING, "steps": 768, "evaluations": 1, "opponent": "self", **tiny}
    settings["batch_size"] = 32
    torch.optim.SGD([torch.zeros(1)])  # A process's first optimiser sets a variable of torch's.
    hook, environment = sys.excepthook, dict(os.environ)
    folder = agents.train(out=tmp_path / "run", workers=2, **settings)
    assert_two_shared_the_work(notes)
    assert last(folder).progress["steps"] == 768
    assert "workers" not in (folder / "config.toml").read_text()
    assert (sys.excepthook, dict(os.environ)) == (hook, environment)
    settings["threads"] = 2  # It then plays on a thread of its own, and not between gradients.
    assert same_weights(folder, agents.train(out=tmp_path / "again", workers=2, **settings))


def test_the_step_is_along_the_mean_of_their_gradients(tmp_path, tiny):
    chief = os.getpid()

    def pull(batch):  # It travels to the worker as an object.
        return {"pull": batch.network.value.bias.sum() * (1 if os.getpid() == chief else 5)}

    settings = {"optimizer": "sgd", "learning_rate": 0.1, "max_grad_norm": 100, "batch_size": 10**6}
    folder = agents.train(out=tmp_path, workers=2, loss=pull, steps=1, **tiny | settings)
    assert last(folder).arrays["value.bias"] == pytest.approx(-0.1 * 3)


def test_a_stride_of_two_raises_the_entropy_over_kinds_by_its_root(tmp_path, tiny):
    weights = []

    def noting(batch):
        weights.append(batch.kind_coef / batch.ent_coef)
        return agents.ppo_loss(batch)

    settings = tiny | {"batch_size": 1024, "kind_entropy": 10, "loss": noting, "steps": 1}
    agents.train(out=tmp_path, workers=2, **settings)
    assert weights == pytest.approx([10 * 2**0.5])


def test_torchrun_starts_them_as_on_two_machines(tmp_path, tiny, notes):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    words = ["--out=run", f"--loss={NOTING}", "--steps=768", "--evaluations=1"]
    words += flags(tiny | {"batch_size": 32})

    def machine(rank):
        (disk := tmp_path / str(rank)).mkdir()
        command = [*launch, f"--node-rank={rank}", TRAIN, *words]
        return subprocess.run(command, cwd=disk, capture_output=True, text=True, timeout=600)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(machine, range(2))
    assert (first.returncode, second.returncode) == (0, 0), first.stderr + second.stderr
    assert "The best checkpoint" in first.stdout and len(evaluations(tmp_path / "0" / "run")) == 1
    assert not second.stdout and not list((tmp_path / "1").iterdir())
    assert_two_shared_the_work(notes)


def is_alive(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    stat = Path(f"/proc/{process}/stat")
    return not (stat.exists() and ") Z" in stat.read_text())  # An orphan may wait to be reaped.


@pytest.mark.parametrize("victim", ["worker", "chief"])
def test_a_killed_process_ends_the_run_and_it_goes_on_with_any_number(
    victim, tmp_path, tiny, notes
):
    folder = tmp_path / "run"
    words = [f"--out={folder}", f"--loss={NOTING}", "--steps=1e9", "--workers=2", *flags(tiny)]
    with subprocess.Popen(
        [sys.executable, TRAIN, *words], stderr=subprocess.PIPE, text=True
    ) as chief:
        try:
            while not (folder / "last.safetensors").exists() and chief.poll() is None:
                time.sleep(0.05)
            (worker,) = set(notes()) - {chief.pid}
            os.kill(worker if victim == "worker" else chief.pid, signal.SIGKILL)
            _, errors = chief.communicate(timeout=60)
        finally:
            chief.kill()
    for _ in range(100):  # A process closes its output just before it is gone.
        time.sleep(0.05 * is_alive(worker))
    assert "Traceback" not in errors and not is_alive(worker)
    if victim == "worker":
        assert chief.returncode == 2
        assert "error: worker 1 was killed by signal 9; saved, go on with --resume" in errors
    steps, workers = last(folder).progress["steps"] + 256, 1 if victim == "chief" else 3
    agents.train(out=folder, resume=True, loss=NOTING, steps=steps, workers=workers)
    assert last(folder).progress["steps"] == steps


def test_what_cannot_work_is_refused_at_once(tmp_path):
    with pytest.raises(InvalidInput, match="n_envs=2 is the total, and too few for 3 workers"):
        agents.train(out=tmp_path, n_envs=2, workers=3)
    stream = (number for number in range(3))
    with pytest.raises(InvalidInput, match="cannot be sent your code"):
        agents.train(out=tmp_path, workers=2, shaping=lambda views: stream)
    assert not list(tmp_path.iterdir()) and not torch.distributed.is_initialized()


def test_they_keep_to_loopback_and_import_what_the_chief_did(tmp_path, tiny, monkeypatch):
    importlib.import_module("ray")  # It brings psutil.
    import psutil

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("agents.py").write_text("raise SystemExit('the wrong agents')")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "no-such-interface")
    earlier, addresses = set(psutil.Process().children()), set()

    class Looking(BaseCallback):
        def _on_step(self):
            (worker,) = set(psutil.Process().children()) - earlier
            addresses.update(found.laddr.ip for found in worker.net_connections("inet"))
            return True

    agents.train(out="run", workers=2, steps=1, callback=Looking(), **tiny)
    assert addresses == {"127.0.0.1"}


def test_an_error_of_torch_distributed_keeps_its_text(tmp_path, monkeypatch):
    def broken(*_):
        raise RuntimeError("No locks available")

    monkeypatch.setattr(torch.distributed, "FileStore", broken)
    with pytest.raises(WorkerLost, match="No locks available"), Crew(0, 2).met(str(tmp_path)):
        pass


def test_on_windows_bootstrap_lets_its_program_finish_after_ctrl_c():
    """Ctrl-C reaches both processes. `subprocess.run` alone kills the child after 0.25 s."""
    saving = "import os, signal, time; signal.signal(signal.SIGINT, lambda *_: None)\n"
    saving += "os.killpg(0, signal.SIGINT); time.sleep(0.5); print('saved'); exit(130)"
    program = "import signal, sys, bootstrap\n"
    program += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    program += f"sys.exit(bootstrap.run_to_its_end([sys.executable, '-c', {saving!r}]))"
    terms = {"cwd": TRAIN.parent, "start_new_session": True, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", program], **terms)
    assert (done.returncode, done.stdout, done.stderr) == (130, "saved\n", "")
