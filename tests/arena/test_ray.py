"""A real local Ray with two workers, one of which is killed in mid-task."""

import contextlib
import ipaddress
import os
import socket
import sys

import pytest

import agents
from agents import parallel
from agents.players.network import checkpoint
from rummy_env import InvalidInput
from tests.support.runs import IDEAS, evaluations

pytestmark = pytest.mark.xdist_group("ray")

VICTIM = """
import os, signal
from pathlib import Path

import agents

HERE = Path(__file__).parent
GREEDY = agents.load("greedy", "gin")
calls = 0


class Victim(agents.Agent):
    def act(self, views):
        global calls
        calls += 1
        (HERE / f"played-{os.getpid()}").touch()
        if calls == KILL_AT and os.getpid() != DRIVER:
            try:
                (HERE / "armed").rename(HERE / f"killed-{os.getpid()}")
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        return GREEDY.with_seed(0).act(views)
"""


def victim(folder, kill_at):
    """An agent that kills the first worker in which it is asked `kill_at` times."""
    (folder / "victim.py").write_text(f"{VICTIM}\nKILL_AT, DRIVER = {kill_at}, {os.getpid()}\n")
    (folder / "armed").touch()
    return f"{folder / 'victim.py'}:Victim"


def test_an_address_that_nothing_answers_at_fails_at_once():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InvalidInput, match="cannot reach Ray"):
            agents.tournament("gin", ["greedy", "random"], hands=4, ray=address)


@pytest.fixture(scope="module")
def local_ray(tmp_path_factory):
    """It starts in a folder with an agents.py, which Ray puts first on its workers' path."""
    folder = tmp_path_factory.mktemp("start")
    (folder / "agents.py").touch()
    agents.evaluate("gin", ["ppo", "greedy", "random"], hands=4)  # Or each worker would compile.
    with contextlib.ExitStack() as stack:
        with contextlib.chdir(folder):
            stack.enter_context(parallel.connected(True, workers=2))
        yield


def test_a_local_ray_keeps_to_the_loopback_and_runs_no_dashboard(local_ray):
    import psutil  # Ray brings it.

    children = psutil.Process().children(recursive=True)
    sockets = [found for child in children for found in child.net_connections("inet")]
    assert any(found.status == "LISTEN" for found in sockets)
    for end in (end for found in sockets for end in (found.laddr, found.raddr) if end):
        assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback, end
    assert not any("dashboard.py" in " ".join(child.cmdline()) for child in children)
    (raylet,) = [child for child in children if child.name() == "raylet"]
    assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"


def test_a_tournament_survives_a_killed_worker(local_ray, tmp_path):
    names = [victim(tmp_path, kill_at=30), "ppo", lambda view: -1]
    on_ray = agents.tournament("gin", names, hands=520, ray=True)
    assert len(list(tmp_path.glob("killed-*"))) == 1
    assert len(list(tmp_path.glob("played-*"))) >= 2
    assert not (tmp_path / f"played-{os.getpid()}").exists()
    assert on_ray.results == agents.tournament("gin", names, hands=520, workers=1).results
    assert {result.n for result in on_ray.results} == {520}


def test_a_table_is_played_as_on_one_thread(local_ray):
    names = ["ppo:temperature=1", "greedy"]
    on_ray = agents.evaluate_table("gin", names, hands=20, ray=True)
    assert on_ray.standings == agents.evaluate_table("gin", names, hands=20, workers=1).standings


def test_a_users_own_network_is_swept_and_played(local_ray, tmp_path, tiny):
    settings = {"policy": f"{IDEAS}:Net", "steps": 256, "evaluations": 1, "rules": {"max_turns": 4}}
    settings |= tiny | {"loss": lambda batch: {"policy": agents.ppo_loss(batch)["policy"]}}
    runs = agents.sweep(tmp_path, [1], {"policy_kwargs.width": [3]}, ray=True, **settings)
    ((run,),) = runs.values()
    assert list(evaluations(run)[0]["losses"]) == ["policy"]
    terms = {"agents": [f"{IDEAS}:Net@{run}", "random"], "hands": 8, "max_turns": 4, "strict": True}
    assert agents.evaluate("gin", ray=True, **terms) == agents.evaluate("gin", workers=1, **terms)


def test_a_sweep_survives_a_killed_worker(local_ray, rummy, tmp_path):
    flags = "--seeds 1 2 --vary gamma=0.9 --steps 256 --n-envs 32 --n-steps 8 --eval-hands 2"
    words = ["sweep", *flags.split(), "--threads", 1, "--opponent", victim(tmp_path, kill_at=5)]
    assert rummy(*words, "--out", tmp_path / "here")[0] == 0
    status, out, _ = rummy(*words, "--out", tmp_path / "ray", "--ray")
    assert (status, len(list(tmp_path.glob("killed-*")))) == (0, 1)

    def weights(where, seed):
        arrays = checkpoint.load(tmp_path / where / "gamma=0.9" / f"seed-{seed}").arrays
        return {name: array.tobytes() for name, array in arrays.items()}

    assert weights("ray", 1) == weights("here", 1) != weights("here", 2) == weights("ray", 2)
    assert len(list((tmp_path / "ray" / "gamma=0.9").iterdir())) == 2
    suggested = out.splitlines()[-1].split()[1:]
    assert "gamma=0.9 (group of 2)" in rummy(*suggested, "--hands", 4)[1]

    again = [*words, "--out", tmp_path / "here"]
    assert "add --resume" in rummy(*again)[2]
    assert "a different steps" in rummy(*again, "--resume", "--steps", 512)[2]
    assert rummy(*again, "--resume")[::2] == (0, "")


@pytest.mark.parametrize("loss", ["OutOfMemoryError", "NodeDiedError"])
def test_a_lost_task_is_repeated_only_so_often(loss, local_ray, monkeypatch):
    import ray

    attempts = []

    def get(reference):
        attempts.append(reference)
        raise getattr(ray.exceptions, loss)("lost")

    monkeypatch.setattr(ray, "get", get)
    with pytest.raises(InvalidInput, match=f"lost its Ray worker 6 times: {loss}"):
        parallel.run_each(lambda: None, [()], pytest.fail)
    assert len(set(attempts)) == 6


def test_ray_is_told_of_a_gpu_where_it_then_frees_it(local_ray, monkeypatch):
    import ray

    remote, told = ray.remote, []
    monkeypatch.setattr(ray, "remote", lambda **options: told.append(options) or remote(num_cpus=1))
    parallel.run_each(lambda: None, [()], lambda *_: None, needs=lambda _: {"num_gpus": 1})
    assert told == [{"max_retries": 0, "num_gpus": 1}]


def test_a_client_address_needs_grpcio(monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)
    with pytest.raises(InvalidInput, match="needs grpcio"):
        agents.tournament("gin", ["greedy", "random"], hands=4, ray="ray://127.0.0.1:1")
