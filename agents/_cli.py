"""Where the installed `rummy` script starts. A script outlives a `git pull`, so this stays."""

import importlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_CLONE = Path(__file__).resolve().parents[1]


def main(argv: Sequence[str] | None = None) -> int:
    try:
        cli = importlib.import_module("agents.cli")
    except ModuleNotFoundError:
        if Path(sys.prefix).resolve() != (_CLONE / ".venv").resolve():
            raise
        # bootstrap.py made this environment, and a pull has brought a new dependency.
        subprocess.run([sys.executable, _CLONE / "bootstrap.py", "update"], check=True)
        importlib.invalidate_caches()
        cli = importlib.import_module("agents.cli")
    return cli.main(argv)
