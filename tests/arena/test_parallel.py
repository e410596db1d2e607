"""Processes and Ray give the results of one thread, even if a worker is killed in mid-task."""

import ipaddress
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

import agents
from agents import parallel
from agents.parallel import Task
from agents.players.network import checkpoint
from rummy_env import InvalidInput
from tests.support.players import SMALLEST_RUN
from tests.support.ray_cluster import local_cluster

pytestmark = pytest.mark.xdist_group("parallel")

VICTIM = """
import os, signal
from pathlib import Path

import agents

HERE = Path(__file__).parent
GREEDY = agents.load("greedy", "gin")


class Victim(agents.Agent):
    def act(self, views):
        (HERE / f"played-{os.getpid()}").touch()
        if os.getpid() != DRIVER:
            try:
                (HERE / "armed").rename(HERE / f"killed-{os.getpid()}")
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        return GREEDY.with_seed(0).act(views)
"""
SWEEP = SMALLEST_RUN | {"card_width": 8, "trunk_width": 8}


def victim(folder):
    """Name an agent that kills the first worker in which it is asked."""
    (folder / "victim.py").write_text(f"{VICTIM}\nDRIVER = {os.getpid()}\n")
    (folder / "armed").touch()
    return f"{folder / 'victim.py'}:Victim"


def weights(runs):
    (folders,) = runs.values()
    arrays = [checkpoint.load(folder).arrays for folder in folders]
    return [{name: array.tobytes() for name, array in own.items()} for own in arrays]


def is_running(pid):
    """A zombie has ended, even if nobody has collected its status yet."""
    state = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def check_a_tournament_survives_a_killed_worker(folder, **how):
    names = [victim(folder), "ppo:temperature=1", lambda view: -1]
    elsewhere = agents.tournament("gin", names, hands=20, **how)
    pids = [int(path.name.partition("-")[2]) for path in folder.glob("played-*")]
    assert len(list(folder.glob("killed-*"))) == 1
    assert len(pids) >= 2 and os.getpid() not in pids
    assert elsewhere.results == agents.tournament("gin", names, hands=20, workers=1).results
    assert {result.n for result in elsewhere.results} == {20}
    return pids


def test_a_tournament_in_processes_survives_a_killed_one_and_leaves_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("agents.py").write_text("raise SystemExit('the wrong agents')")
    pids = check_a_tournament_survives_a_killed_worker(tmp_path, processes=True, workers=1)
    assert not any(map(is_running, pids))


class InlinePool(parallel.Pool):
    """This stands in for a machine with two cores and a GPU. It runs one task at a time."""

    max_cpus, max_gpus, _lost_worker_errors = 2, 1, (MemoryError,)

    def __init__(self):
        super().__init__()
        self.tasks = []

    def close(self):
        pass

    def _has_room_for(self, task):
        return not self._running

    def _start(self, task):
        self.tasks.append(task)
        return len(self.tasks) - 1

    def _wait_for_one(self):
        return len(self.tasks) - 1

    def _result(self, index):
        return self.tasks[index].function(*self.tasks[index].arguments)


def test_a_lost_task_is_repeated_five_times():
    def out_of_memory():
        raise MemoryError

    pool = InlinePool()
    with pytest.raises(InvalidInput, match="lost its worker 6 times: MemoryError"):
        list(pool.run([Task(out_of_memory)]))
    assert len(pool.tasks) == 6


def test_a_sweep_in_a_pool_trains_what_it_does_in_turn(tmp_path, monkeypatch, rummy):
    pool = InlinePool()
    monkeypatch.setattr(parallel, "ProcessPool", lambda *_: pool)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SWEEP.items()]
    words = ["sweep", "--seeds", 1, 2, "--vary=gamma=0.9", *flags, "--out", tmp_path / "pool"]
    status, out, _ = rummy(*words, "--processes", "--device=cpu")
    assert (status, len(pool.tasks)) == (0, 2)
    pooled = weights({"": sorted((tmp_path / "pool" / "gamma=0.9").iterdir())})
    assert pooled[0] != pooled[1]
    assert pooled[1:] == weights(
        agents.sweep(tmp_path / "here", [2], {"gamma": [0.9]}, device="cpu", **SWEEP)
    )
    suggested = out.splitlines()[-1].split()[1:]
    assert "gamma=0.9 (group of 2)" in rummy(*suggested, "--hands", 4)[1]
    assert "add --resume" in rummy(*words)[2]
    assert "a different steps" in rummy(*words, "--resume", "--steps", 512)[2]
    assert rummy(*words, "--resume")[::2] == (0, "")


@pytest.mark.parametrize(
    ("device", "works", "gpus"), [("auto", False, 0), ("auto", True, 1), ("cpu", True, 0)]
)
def test_a_sweep_reserves_only_what_it_will_use(device, works, gpus, tmp_path, monkeypatch):
    pool, usable = InlinePool(), SimpleNamespace(type="cuda" if works else "cpu")
    monkeypatch.setattr(parallel, "ProcessPool", lambda *_: pool)
    monkeypatch.setattr("agents.training.config.devices.chosen_device", lambda _: usable)
    monkeypatch.setattr("agents.training.run.sweep._train_in_worker", lambda *_: {"file": b""})
    agents.sweep(tmp_path, [1], processes=True, device=device, threads=3)
    assert (pool.tasks[-1].cpus, pool.tasks[-1].gpus) == (2, gpus)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"ray": True}, "ray=True with processes=True"),
        ({"ray": "127.0.0.1:1", "processes": True}, "not both"),
        ({"ray": "ray://127.0.0.1:1"}, "needs grpcio"),
        ({"processes": True}, "cannot send locked to another process"),
    ],
)
def test_what_cannot_work_is_refused(how, message, monkeypatch):
    monkeypatch.setattr(parallel, "connected", pytest.fail)
    if "grpcio" in message:
        monkeypatch.setitem(sys.modules, "grpc", None)
    locked = ("locked", lambda view, lock=threading.Lock(): 0)  # noqa: B008
    with pytest.raises(InvalidInput, match=message):
        agents.tournament("gin", [locked, "random"], hands=4, **how)


@pytest.mark.exhaustive
def test_each_process_gets_a_gpu_of_its_own(monkeypatch):
    def executor(count, env, **_):
        thread = ThreadPoolExecutor(count)
        return SimpleNamespace(
            submit=lambda function: thread.submit(function, env),
            shutdown=lambda **_: thread.shutdown(),
        )

    # The next test shows that a real process gets these variables.
    monkeypatch.setattr("loky.ProcessPoolExecutor", executor)
    tasks = [Task(lambda env: env["CUDA_VISIBLE_DEVICES"], gpus=count) for count in (1, 1, 0)]
    with parallel.Parallelism(3, processes=True).open_pool(["4", "7"]) as pool:
        assert dict(pool.run(tasks)) == {0: "4", 1: "7", 2: ""}


SCRIPT_WITH_NO_GUARD = """
import os, signal, time
from pathlib import Path

from agents.parallel import Parallelism, Task

def hang():
    Path(f"worker-on-gpu-{os.environ['CUDA_VISIBLE_DEVICES']}").touch()
    time.sleep(600)

# A test run that was started in the background ignores the signal, and so would its child.
signal.signal(signal.SIGINT, signal.default_int_handler)
with Parallelism(1, processes=True).open_pool(["7"]) as pool:
    list(pool.run([Task(hang, gpus=1)]))
"""


@pytest.mark.parametrize(
    "number", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.exhaustive)]
)
def test_no_worker_outlives_a_script_that_is_stopped(number, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT_WITH_NO_GUARD)
    command = [sys.executable, "script.py"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as script:
        try:
            while not (workers := list(tmp_path.glob("worker-*"))) and script.poll() is None:
                time.sleep(0.05)
            script.send_signal(number)
            script.communicate(timeout=120)  # A worker that lived on would hold the pipe open.
        finally:
            script.kill()
    assert script.returncode == -number and workers == [tmp_path / "worker-on-gpu-7"]


@pytest.mark.exhaustive
class TestRay:
    @pytest.fixture(scope="class")
    @classmethod
    def address(cls):
        with local_cluster(cpus=1) as address:
            yield address

    def test_it_keeps_to_the_loopback_and_runs_no_dashboard(self, address):
        import psutil  # Ray brings it.

        with parallel.connected(address):
            this = psutil.Process()
            children = [each for each in this.children(True) if each.status() != "zombie"]
            sockets = [found for each in [this, *children] for found in each.net_connections()]
            assert any(found.status == "LISTEN" for found in sockets)
            for end in (end for found in sockets for end in (found.laddr, found.raddr) if end):
                assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback, end
            assert not any("dashboard.py" in " ".join(child.cmdline()) for child in children)
            (raylet,) = [child for child in children if child.name() == "raylet"]
            assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"

    def test_an_address_that_nothing_answers_at_fails_at_once(self, address):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            silent = f"127.0.0.1:{closed.getsockname()[1]}"
            with pytest.raises(InvalidInput, match="cannot reach Ray"):
                agents.tournament("gin", ["greedy", "random"], hands=4, ray=silent)

    def test_a_tournament_on_the_callers_connection(self, address, tmp_path, monkeypatch):
        import ray

        with parallel.connected(address):
            check_a_tournament_survives_a_killed_worker(tmp_path, ray=address)
            judged = {"preset": "mini", "hands": 8, "seed": 0, "judge": "expert"}
            there = agents.evaluate("gin", ["random", "greedy"], ray=address, **judged)
            assert there == agents.evaluate("gin", ["random", "greedy"], **judged)
            assert (parallel.RayPool().max_cpus, parallel.RayPool().max_gpus) == (1, 0)

            # Ray frees a GPU after each call only if `remote` itself is told of it.
            remote, told = ray.remote, []
            monkeypatch.setattr(ray, "remote", lambda **o: told.append(o) or remote(num_cpus=1))
            list(parallel.RayPool().run([Task(lambda: None, gpus=1)]))
            assert told == [{"max_retries": 0, "num_cpus": 1, "num_gpus": 1}]
        assert not ray.is_initialized()

    def test_the_rllib_example_runs(self, address, monkeypatch, capsys):
        pytest.importorskip("tree", reason="it needs the extra rllib")
        example = str(Path(__file__).parents[2] / "examples" / "rllib_ppo.py")
        monkeypatch.setattr("sys.argv", [example])
        with parallel.connected(address):  # RLlib would start a Ray that looks beyond this machine.
            runpy.run_path(example, run_name="__main__")
        assert "points" in capsys.readouterr().out


@pytest.mark.exhaustive
def test_a_users_own_network_is_swept_in_a_process_and_travels_to_play(tmp_path, monkeypatch):
    from tests.support.runs import IDEAS, evaluations

    settings = SMALLEST_RUN | {"policy": f"{IDEAS}:Net", "rules": {"max_turns": 4}}
    settings["loss"] = lambda batch: {"policy": agents.ppo_loss(batch)["policy"]}
    pooled, here = (
        agents.sweep(tmp_path / name, [1], {"policy_kwargs.width": [3]}, **how, **settings)
        for name, how in [("pool", {"processes": True}), ("here", {})]
    )
    ((run,),) = pooled.values()
    assert weights(pooled) == weights(here) and list(evaluations(run)[0]["losses"]) == ["policy"]
    monkeypatch.setattr(parallel, "ProcessPool", lambda *_: InlinePool())
    options = {"agents": [f"{IDEAS}:Net@{run}", "random"], "hands": 8, "max_turns": 4}
    pickled = agents.evaluate_table("gin", processes=True, strict=True, **options)
    assert pickled.standings == agents.evaluate_table("gin", **options).standings
