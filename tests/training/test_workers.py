"""Several processes can train one network."""

import os
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import psutil
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback

import agents
from agents.training.process_group import ProcessGroup, WorkerLost
from rummy_env import InvalidInput
from tests.support.ideas import noting_its_process
from tests.support.runs import BRIEF, IDEAS, SHORT, evaluations, flags, last, minibatches, train

TRAIN = Path(__file__).parents[2] / "train.py"
NOTING = f"{IDEAS}:noting_its_process"


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """Read each process's minibatches: their size, and sums of the observations and weights."""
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


@pytest.mark.exhaustive
def test_torchrun_starts_them_as_on_two_machines(tmp_path, notes):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    # Each process has its own disk and output, and is the first on its machine.
    as_a_machine = 'mkdir $RANK && cd $RANK && LOCAL_RANK=0 exec "$@" > ../$RANK.txt'
    launch += ["sh", "-c", as_a_machine, "sh", sys.executable, TRAIN]
    words = flags(BRIEF | {"out": "run", "loss": NOTING, "steps": 768, "batch_size": 32}, SHORT)
    subprocess.run([*launch, *words], cwd=tmp_path, check=True, timeout=600)
    first, second = ((tmp_path / f"{rank}.txt").read_text() for rank in range(2))
    assert "The best checkpoint" in first and len(evaluations(tmp_path / "0" / "run")) == 1
    assert not second and not list((tmp_path / "1").iterdir())
    assert_two_shared_the_work(notes)


def test_what_cannot_work_is_refused_at_once(tmp_path):
    with pytest.raises(InvalidInput, match="n_envs=2 is the total, and too few for 3 workers"):
        agents.train(out=tmp_path, n_envs=2, workers=3)
    stream = (number for number in range(3))
    with pytest.raises(InvalidInput, match="cannot be sent your code"):
        agents.train(out=tmp_path, workers=2, shaping=lambda views: stream)
    assert not list(tmp_path.iterdir()) and not torch.distributed.is_initialized()


def test_an_error_of_torch_distributed_keeps_its_text(tmp_path, monkeypatch):
    def broken(*_):
        raise RuntimeError("No locks available")

    monkeypatch.setattr(torch.distributed, "FileStore", broken)
    with (
        pytest.raises(WorkerLost, match="No locks available"),
        ProcessGroup(0, 2).connect_locally(str(tmp_path)),
    ):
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


def test_they_share_the_games_average_the_gradients_and_follow_callbacks(
    tmp_path, notes, monkeypatch
):
    """Starting a worker takes seconds, so this one run checks all that it can."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("agents.py").write_text("raise SystemExit('the wrong agents')")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "no-such-interface")
    rank_zero, earlier, addresses = os.getpid(), set(psutil.Process().children()), set()

    def loss(batch):  # It is sent to the worker as an object.
        noting_its_process(batch)
        factor = batch.ent_coef * (1 if os.getpid() == rank_zero else 5)
        return {"pull": factor * batch.network.value.bias.sum()}

    class Change(BaseCallback):
        def _on_step(self):
            self.model.ent_coef, self.model.learning_rate, self.model.target_kl = 2, 0.1, 1e6
            self.model.policy.network.kind.requires_grad_(False)
            (worker,) = set(psutil.Process().children()) - earlier
            addresses.update(found.laddr.ip for found in worker.net_connections("inet"))
            return True

    torch.optim.SGD([torch.zeros(1)])  # A process's first optimizer sets a variable of torch's.
    hook, environment = sys.excepthook, dict(os.environ)
    settings = {"optimizer": "sgd", "max_grad_norm": 100, "batch_size": 32, "steps": 384}
    settings |= {"train_share": 1, "n_envs": 16}  # Sampling would make the sizes a matter of luck.
    folder = train(
        Path("run"), workers=2, loss=loss, callback=Change(), opponent="self", **settings
    )
    assert_two_shared_the_work(notes)
    # Each of the six steps has the learning rate 0.1, and the mean of the gradients 2 and 10.
    assert last(folder).arrays["value.bias"] == pytest.approx(-6 * 0.1 * 6)
    assert last(folder).progress["steps"] == 384
    assert "workers =" not in (folder / "config.toml").read_text()
    assert (sys.excepthook, dict(os.environ), addresses) == (hook, environment, {"127.0.0.1"})


def test_a_worker_may_play_between_gradients_without_changing_the_result():
    """Rank 0 runs alone here, and its partner always sends the same gradients."""

    class Mirror(ProcessGroup):
        def broadcast(self, value=None):
            return value

        def broadcast_parameters(self, parameters):
            pass

        def average_gradients(self, parameters, while_waiting):
            while_waiting()

    def weights_and_ratio(**settings):
        learner, batches = minibatches(3, group=Mirror(0, 2), kind_entropy=10, **settings)
        return learner.checkpoint().digest, batches[0].kind_coef / batches[0].ent_coef

    assert weights_and_ratio(threads=1) == weights_and_ratio(threads=2)
    _, ratio = weights_and_ratio(batch_size=1024)  # Two such workers have a stride of 2.
    assert ratio == pytest.approx(10 * 2**0.5, rel=1e-3)


@pytest.mark.exhaustive
def test_a_killed_worker_ends_the_run_and_it_goes_on_with_any_number(tmp_path):
    earlier, run, abandoned = set(psutil.Process().children()), tmp_path / "run", tmp_path / "copy"

    class Kill(BaseCallback):
        def _on_step(self):
            if self.num_timesteps == 512:
                shutil.copytree(run, abandoned)  # A killed rank 0 would leave this behind.
                (worker,) = set(psutil.Process().children()) - earlier
                worker.kill()
            return True

    message = "worker 1 was killed by signal 9; saved, go on with --resume"
    with pytest.raises(WorkerLost, match=message):
        train(run, workers=2, steps=10**9, callback=Kill())
    for folder in (run, abandoned):
        assert last(folder).progress["steps"] == 256
        assert last(agents.train(out=folder, resume=True, steps=512)).progress["steps"] == 512


@pytest.mark.exhaustive
def test_a_worker_ends_silently_with_a_killed_rank_zero(tmp_path, monkeypatch):
    """The worker shares the pipes of rank 0, so they close only when both have ended."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    program = "import os; from agents.training.process_group import ProcessGroup\n"
    program += "with ProcessGroup(0, 2).connect(): os.kill(os.getpid(), 9)"
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=TRAIN.parent, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (-9, "")
