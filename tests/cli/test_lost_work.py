"""Finished work is never lost: files come first, and are replaced whole."""

import contextlib
import io
import itertools
import os
import random
import resource
import signal
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import agents
from agents.apps.reports import losses, publishing
from agents.arena.results.reading import read_results
from agents.cli import main, sweep
from rummy_env import Game, InvalidInput, load_records, save_records
from tests.release.add_samples import SAMPLES

BOTS = """
import sys, time
from pathlib import Path

def exits(view):
    sys.exit()

class Spins:
    calls = 0

    def choose(self, view):
        self.calls += 1
        is_stuck = self.calls == 3
        while is_stuck:
            pass
        return view.legal_actions()[0]

class Hangs:
    thread_safe = True

    def choose(self, view):
        Path("asked").touch()
        time.sleep(600)
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bots.py").write_text(BOTS)
    return tmp_path


@contextlib.contextmanager
def disk_of(size):
    """No file can grow beyond it."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_any_name_prints_in_any_terminal(here, monkeypatch):
    words = ["evaluate", "greedy", "--group", "lr=\u03b1", "random", "expert", "--hands=4"]
    terminal = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main([*words, "--json=r.json"]) == 0 and rb"lr=\u03b1" in terminal.buffer.getvalue()
    assert read_results(Path("r.json")).agents[0].name == "lr=\u03b1"


def test_the_files_are_written_before_anything_is_printed(here, rummy, monkeypatch):
    def broken(*_, file=None):
        if file is None:
            raise BrokenPipeError

    monkeypatch.setattr("builtins.print", broken)
    rummy("evaluate", "greedy", "random", "--hands=4", "--json=r.json")
    assert read_results(Path("r.json")).results


def test_a_tournament_whose_file_cannot_be_written_is_resumed(here, rummy, monkeypatch):
    words = ["evaluate", "greedy", "random", "--hands=4", "--json=r.json"]
    rummy(*words[:-1])  # Compiles.
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space left")))
        status, out, errors = rummy(*words)
    assert status == 2 and "cannot write r.json: No space left" in errors and "greedy" in out
    monkeypatch.setattr("agents.arena.run.play.Job.play", pytest.fail)
    assert rummy(*words, "--resume")[0] == 0
    assert Path("r.json").exists() and not list(Path("runs").iterdir())


@pytest.mark.parametrize("append", [False, True])
def test_a_full_disk_leaves_the_records_as_they_were(append, here):
    path, game = Path("games.jsonl"), Game("gin", seed=0)
    save_records(path, [game] * 3)
    path.chmod(0o640)
    before, files = path.read_bytes(), set(here.iterdir())
    with disk_of(len(before) + 500), pytest.raises(InvalidInput, match=r"games\.jsonl: File"):
        save_records(path, [game] * (2 if append else 5), append=append)
    assert (path.read_bytes(), set(here.iterdir())) == (before, files)
    save_records(path, game, append=append)
    assert len(list(load_records(path))) == (4 if append else 1)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_full_disk_is_reported_with_the_files_name(here):
    writers = {
        "d.parquet": lambda: agents.write_dataset("d.parquet", "gin", ["greedy"], hands=4),
        "r.html": lambda: agents.write_replay("r.html", Game("gin", seed=0), ["greedy"]),
    }
    for name, write in writers.items():
        write()
        Path(name).unlink()
        with disk_of(2000), pytest.raises(OSError, match=f"cannot write {name}"):
            write()
    assert [path.name for path in here.iterdir()] == ["bots.py"]


@pytest.mark.parametrize(
    "name", ["put_in_place", pytest.param("as_bytes", marks=pytest.mark.exhaustive)]
)
def test_ctrl_c_leaves_the_old_report_or_the_new(name, here, rummy, monkeypatch):
    for seed, names in [(1, ["greedy", "random", "expert"]), (2, ["greedy", "random"])]:
        rummy("evaluate", *names, "--hands=4", f"--seed={seed}", f"--json={seed}.json")
    monkeypatch.setattr(losses, "_replay", lambda loss, seed, *_: f"seed {seed}")

    def report(seed):
        status, *_ = rummy("report", f"{seed}.json", "--html=out/r.html")
        files = (file for file in Path("out").rglob("*") if file.is_file())
        return status, {file: file.read_bytes() for file in files}

    (_, new), (_, old) = report(2), report(1)
    assert old.keys() > new.keys()
    for point in itertools.count():
        calls, original = itertools.count(), getattr(publishing, name)

        def interrupted(*arguments, calls=calls, point=point, original=original):
            if next(calls) == point:
                raise KeyboardInterrupt
            return original(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(publishing, name, interrupted)
            status, files = report(2)
        assert files in (old, new) and report(1)[1] == old
        if status == 0:
            break
    assert point > 5


@pytest.mark.parametrize(
    "words", ["dataset bots.py:exits --out d.parquet", "evaluate bots.py:exits greedy --strict"]
)
def test_an_agent_that_exits_is_an_error_that_names_it(words, here, rummy):
    status, _, errors = rummy(*words.split(), "--hands=2")
    assert status == 2 and "bots.py:exits called sys.exit()" in errors


INTERRUPTED = """
import os, signal, sys, threading
from agents.arena.run.play import BlockGames
from agents.cli import main

# A test run that was started in the background ignores the signal, and so would its child.
signal.signal(signal.SIGINT, signal.default_int_handler)
deal = BlockGames.__init__

def deal_and_interrupt(*arguments):
    deal(*arguments)
    if once.acquire(blocking=False):
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()

BlockGames.__init__ = deal_and_interrupt
for words in sys.argv[1:]:
    once = threading.Lock()
    print(main(["evaluate", *words.split()]))
"""
ENDLESS = [
    "search:worlds=1000000 greedy",
    "expert greedy --matches=9000 --rule=target_score=1000000 --rule=max_hands=30000",
]


@pytest.mark.parametrize(
    "commands",
    [["bots.py:Hangs greedy --workers=2"], pytest.param(ENDLESS, marks=pytest.mark.exhaustive)],
)
def test_ctrl_c_ends_the_process_whatever_the_agents_do(commands, here):
    agents.evaluate("gin", ["search:worlds=2", "greedy"], hands=2)  # Compiles.
    command = [sys.executable, "-c", INTERRUPTED, *commands]
    done = subprocess.run(command, capture_output=True, text=True, timeout=90)  # Play takes hours.
    assert done.returncode == 0 and done.stdout.split() == ["130"] * len(commands)
    assert done.stderr.count("stopped") == len(commands)


def test_a_move_that_takes_too_long_is_a_forfeit(here):
    threads = threading.active_count()
    done = agents.tournament("gin", ["bots.py:Spins", "greedy"], hands=4, move_seconds=0.5, seed=1)
    spinner = done.standings[0]
    assert 0 < spinner.forfeits < 4 and "no move within 0.5 s" in spinner.first_forfeits[0]["error"]
    assert done.document()["move_seconds"] == 0.5 and "more than 0.5 s" in str(done)
    for _ in range(600):  # Those that spun have been ended.
        if threading.active_count() > threads:
            time.sleep(0.05)
    assert threading.active_count() <= threads


def test_a_time_limit_that_is_kept_changes_no_result():
    def play(**limit):
        entrants = [("any", lambda view: random.choice(view.legal_actions())), "greedy"]
        return agents.evaluate("gin", entrants, hands=6, **limit)

    assert play(move_seconds=60) == play()


@pytest.mark.exhaustive
def test_a_game_at_the_table_is_on_disk_after_each_move(here, rummy, monkeypatch):
    typed, saved = ["draw stock", "quit"], []

    def answer(prompt):
        saved.append([record for file in here.glob("records/*") for record in load_records(file)])
        return typed.pop(0)

    monkeypatch.setattr("builtins.input", answer)
    rummy("play", "--terminal", "--game=rummy", "--opponent=greedy", "--hint=greedy")
    (record,) = saved[1]  # A kill at the second prompt would have left this.
    assert record.moves[-1] == (0, "draw stock")


def test_records_load_from_a_pipe_as_they_come(here):
    save_records("one.jsonl", Game("gin", seed=0))
    os.mkfifo("pipe")
    is_read = threading.Event()

    def feed():
        with Path("pipe").open("wb", buffering=0) as pipe:
            pipe.write(Path("one.jsonl").read_bytes())
            is_read.wait(60)

    threading.Thread(target=feed, daemon=True).start()
    records = load_records("pipe")
    assert next(records).replay().hand(0) == Game("gin", seed=0).hand(0)
    is_read.set()
    assert not list(records)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_records_and_results_read_the_same_encodings(encoding, here):
    text = (SAMPLES / "records" / "gin.jsonl").read_text().replace("\\u00eb", "ë")
    Path("games.jsonl").write_text(text, encoding)
    assert next(load_records("games.jsonl")).names[0] == "Zoë 0"
    Path("r.json").write_text(
        (SAMPLES / "results.json").read_text().replace("scripted", "ë"), encoding
    )
    assert read_results(Path("r.json")).agents[0].name == "ë"


def test_another_encoding_is_named_as_the_cause(here):
    Path("r.json").write_text('{"name": "Zoë"}', "cp1252")
    for read in (read_results, lambda path: list(load_records(path))):
        with pytest.raises(InvalidInput, match="save it as UTF-8"):
            read(Path("r.json"))


def test_a_sweeps_command_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["rummy", r"runs\a=1\seed-1", "a=1,b=2", r"my runs\x"]
    assert sweep._command(words) == r'rummy runs\a=1\seed-1 "a=1,b=2" "my runs\x"'
