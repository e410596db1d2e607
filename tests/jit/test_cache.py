"""Compiling and caching, in fresh processes that run a copy of the package."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rummy_env

NOTICE = "rummy-env: compiling {} (first use only)...\n"
BONUS = """
from rummy_env.jit import kernel

@kernel
def bonus():
    return {}
"""
SCORE = """
from rummy_env._bonus import bonus
from rummy_env.jit import entry_point

@entry_point("score")
def score(points):
    return points + bonus()
"""
USE_SCORE = """
from rummy_env._tiny.score import score
print(score(1))
"""
DEAL = """
from rummy_env import Setup
from rummy_env.core.states import States
states = States.undealt(Setup("gin"), 1, seed=0)
states.deal(states.all_rows)
print(states.records["hands"])
"""
COMPILED, CACHED = ("26\n", NOTICE.format("the score")), ("26\n", "")


@pytest.fixture
def engine(tmp_path):
    """A copy of the whole package, with no cache."""
    return copy_of("", tmp_path)


def copy_of(part, tmp_path):
    source, ignore = Path(rummy_env.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source / part, tmp_path / "rummy_env" / part, ignore=ignore)


@pytest.fixture
def package(tmp_path):
    """A copy of the compiler alone, with a tiny entry point that compiles in a moment."""
    folder = copy_of("jit", tmp_path).parent
    (folder / "__init__.py").touch()
    (folder / "_bonus.py").write_text(BONUS.format(25))
    (folder / "_tiny").mkdir()
    (folder / "_tiny" / "score.py").write_text(SCORE)
    return folder


def obey_permissions():
    """On Linux, take from root the right to write anywhere."""
    if os.geteuid() == 0:
        drop_capability, override_permissions = 24, 1
        ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


def run(package, code, **variables):
    home = package.parent / "home"
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    own = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=package.parent,
        env=inherited | own | variables,
        capture_output=True,
        text=True,
        preexec_fn=obey_permissions,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def make_unwritable(folder):
    """A file in its place stops even root, whom permissions do not."""
    folder.touch()


def test_importing_loads_no_torch_and_compiles_nothing(engine):
    code = """
import sys
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    import rummy_env
    for name in rummy_env.GAMES:
        rummy_env.Setup(name).observation_size
print(len(recorder.buffer), sorted({"torch", "stable_baselines3", "agents"} & set(sys.modules)))
"""
    assert run(engine, code) == ("0 []\n", "")


@pytest.mark.exhaustive
def test_a_game_compiles_only_what_is_used_and_only_when_its_own_sources_change(engine):
    def deal():
        return run(engine, DEAL)

    def edit(file):
        with (engine.parent / file).open("a") as source:
            source.write("# Edited.\n")

    cards, notice = deal()
    assert notice == NOTICE.format("gin's rules")
    for other in ("games/canasta/play.py", "families/packs/piles.py", "envs/aec.py"):
        edit(f"rummy_env/{other}")
    assert deal() == run(engine, "import rummy_env.games.canasta.spec" + DEAL) == (cards, "")
    for own in ("games/gin/rules.py", "families/one_deck/piles.py"):
        edit(f"rummy_env/{own}")
        assert deal() == (cards, notice)
    spec = engine / "games" / "gin" / "spec.py"
    spec.write_text(spec.read_text().replace("scoring.next_dealer", "scoring.knock_limit"))
    assert run(engine, DEAL)[1] == notice  # The spec picks another kernel.


def test_an_edit_to_another_file_is_never_missed(package):
    assert [run(package, USE_SCORE) for _ in range(2)] == [COMPILED, CACHED]
    source = package / "_bonus.py"
    times = source.stat()
    source.write_text(BONUS.format(31))
    os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run(package, USE_SCORE) == ("32\n", NOTICE.format("the score"))


@pytest.mark.exhaustive
def test_checked_and_unchecked_code_are_cached_apart(package):
    outputs = [run(package, USE_SCORE, NUMBA_BOUNDSCHECK=flag) for flag in "010"]
    assert outputs == [COMPILED, COMPILED, CACHED]


def test_an_entry_with_a_hole_in_its_code_is_compiled_again(package):
    run(package, USE_SCORE)
    (entry,) = package.rglob("*.kernel")
    content = bytearray(entry.read_bytes())
    code = content.index(b"\x7fELF") + 64 if b"\x7fELF" in content else len(content) // 4
    content[code : code + 512] = bytes(512)
    entry.write_bytes(content)
    assert (run(package, USE_SCORE), run(package, USE_SCORE)) == (COMPILED, CACHED)


@pytest.mark.exhaustive
def test_another_python_has_entries_of_its_own(package):
    run(package, USE_SCORE)
    other = "import numba, sys; sys.version += ' another build'\n"
    assert (run(package, other + USE_SCORE), run(package, USE_SCORE)) == (COMPILED, CACHED)


@pytest.mark.exhaustive
def test_a_read_only_install_caches_in_the_user_s_folder(package):
    make_unwritable(package / "_tiny" / "__pycache__")
    assert [run(package, USE_SCORE) for _ in range(2)] == [COMPILED, CACHED]
    assert len(list((package.parent / "home").rglob("*.kernel"))) == 1


def make_read_only(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)


@pytest.mark.parametrize(
    ("compiled_with", "has_home"), [({}, False), ({"NUMBA_CACHE_DIR": "shared"}, True)]
)
@pytest.mark.exhaustive
def test_a_user_who_cannot_write_to_the_cache_still_reads_it(package, compiled_with, has_home):
    assert run(package, USE_SCORE, **compiled_with) == COMPILED
    for folder in package.parent.iterdir():
        make_read_only(folder)
    if not has_home:
        make_unwritable(package.parent / "home")
    ask = "from rummy_env.jit import keeps_compiled_code; print(keeps_compiled_code())"
    assert run(package, USE_SCORE + ask, **compiled_with) == (f"26\n{has_home}\n", "")


@pytest.mark.exhaustive
def test_a_read_only_install_s_code_is_used_beside_one_s_own_cache_until_it_is_stale(package):
    run(package, USE_SCORE)
    make_read_only(package / "_tiny")
    assert run(package, USE_SCORE, NUMBA_CACHE_DIR="mine") == CACHED
    (package / "_bonus.py").write_text(BONUS.format(31))
    assert run(package, USE_SCORE, NUMBA_CACHE_DIR="mine") == ("32\n", COMPILED[1])
    assert len(list((package.parent / "mine").rglob("*.kernel"))) == 1


@pytest.mark.exhaustive
def test_it_still_runs_when_nothing_is_writable(package):
    for folder in [package, *(path for path in package.rglob("*") if path.is_dir())]:
        make_unwritable(folder / "__pycache__")
    make_unwritable(package.parent / "home")
    assert run(package, USE_SCORE) == COMPILED
    assert not list(package.parent.rglob("*.kernel"))
