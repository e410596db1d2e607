"""Plain Python, and a numba that cannot be tuned, give what the usual compiler gives."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.jit.transcript import transcript
from tests.support.games import VARIANTS

CHANGED_NUMBA = {
    "a class is gone": "import numba.core.codegen as codegen; del codegen.JITCodeLibrary",
    "a method is gone": (
        "import numba, numba.core.codegen as codegen; numba.__version__ = '9.0.0'; "
        "del codegen.CPUCodeLibrary.get_defined_functions; "
        "codegen.CodeLibrary.get_defined_functions = None"
    ),
}


def in_a_process(program, **variables):
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def check_transcript(variant, start="", **variables):
    program = f"{start}\nfrom tests.jit.transcript import show; show({variant!r})"
    printed, errors = in_a_process(program, **variables)
    (moves, observations), (usual_moves, usual) = json.loads(printed), transcript(variant)
    assert moves == usual_moves
    # Compiled code keeps some fractions in single precision, where Python has only double.
    np.testing.assert_allclose(observations, usual, atol=1e-6)
    return errors


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name not in ("trio", "european")])
@pytest.mark.exhaustive_beyond("gin")
def test_plain_python_plays_the_same(variant):
    assert not check_transcript(variant, NUMBA_DISABLE_JIT="1")


@pytest.mark.exhaustive
def test_code_without_bounds_checks_plays_the_same():
    """That is what users run."""
    check_transcript("gin", NUMBA_BOUNDSCHECK="0")


def test_a_rule_can_be_traced_in_plain_python():
    program = """
import sys, rummy_env
sys.settrace(lambda frame, *_: frame.f_code.co_name == "apply" and print(frame.f_locals["state"].public.rules.wall_size) or None)
rummy_env.Game("gin", wall_size=7).play("pass")
"""  # noqa: E501
    assert in_a_process(program, NUMBA_DISABLE_JIT="1") == ("7\n", "")


@pytest.mark.exhaustive
def test_a_numba_that_cannot_be_tuned_plays_the_same():
    errors = check_transcript("trio", CHANGED_NUMBA["a class is gone"], NUMBA_BOUNDSCHECK="0")
    assert "cannot tune numba" in errors


@pytest.mark.parametrize(
    ("change", "compiler"),
    [
        (CHANGED_NUMBA["a method is gone"], "stock"),
        ("import numba; numba.__version__ = '9.0.0'", "tuned"),
    ],
)
@pytest.mark.exhaustive
def test_an_untested_numba_is_tuned_only_if_it_passes_the_trial(change, compiler, tmp_path):
    program = f"{change}\nfrom rummy_env.jit.decorators import COMPILER; print(COMPILER.__name__)"
    printed, _ = in_a_process(program, NUMBA_CACHE_DIR=str(tmp_path))
    assert printed == f"rummy_env.jit.{compiler}\n"
