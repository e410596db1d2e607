"""Set up .venv with the CPU build of torch, then run a command in it.

python bootstrap.py train [flags]     and likewise play, evaluate, exploit and bench
python bootstrap.py test [pytest flags]
python bootstrap.py update            after a git pull, bring .venv up to date
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"
EXTRAS = {
    "play": "play",
    "train": "train",
    "evaluate": "train",
    "exploit": "train",
    "bench": "bench,train",
    "test": "dev",
}


def succeeds(*arguments: str, silently: bool = False) -> bool:
    return subprocess.run([PYTHON, *arguments], capture_output=silently).returncode == 0


def pip_install(*arguments: str, silently: bool = False) -> bool:
    # Most installed modules are never imported, so compiling them all would double the time.
    pip = ("-m", "pip", "install", "--quiet", "--no-compile")
    return succeeds(*pip, *arguments, silently=silently)


def install_torch() -> bool:
    if succeeds("-c", "import torch", silently=True):
        return True
    if sys.platform != "linux":
        return pip_install(TORCH)
    # On Linux plain torch brings gigabytes of CUDA. pip finds the CPU build only if it has been
    # told where; uv knows where PyTorch publishes it.
    from_pytorch = ["pip", "install", "--python", str(PYTHON), "--torch-backend", "cpu", TORCH]
    return pip_install(f"{TORCH}+cpu", silently=True) or (
        pip_install("uv") and succeeds("-m", "uv", *from_pytorch)
    )


def set_up(extras: str) -> None:
    done = VENV / f".installed-{extras}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if done.exists() and done.read_text() == wanted:
        return
    print(f"Installing rummy-env[{extras}] into {VENV}...", flush=True)
    has_pip = PYTHON.exists() and succeeds("-m", "pip", "--version", silently=True)
    if not has_pip and subprocess.run([sys.executable, "-m", "venv", VENV]).returncode:
        sys.exit(f"Could not create {VENV}.")
    if {"train", "dev"} & set(extras.split(",")) and not install_torch():
        sys.exit(f"Could not get the CPU build of torch. Install any torch into {VENV} and retry.")
    if not pip_install("--editable", f"{ROOT}[{extras}]"):
        sys.exit("Could not install rummy-env; pip's message is above.")
    done.write_text(wanted)


def run_to_its_end(program: list[str]) -> int:
    """Ctrl-C reaches the program too, which may need time to save its work. If it interrupted
    `subprocess.run` here, that would kill the program."""
    signal.signal(signal.SIGINT, lambda *_: None)  # The program would inherit SIG_IGN.
    return subprocess.run(program).returncode


def main() -> None:
    if not (3, 11) <= sys.version_info < (3, 15):  # Before pip can, and before a .venv is made.
        sys.exit("rummy-env needs Python 3.11 to 3.14.")
    if sys.argv[1:] == ["update"]:
        if not (installed := sorted(VENV.glob(".installed-*"))):
            sys.exit(f"Nothing has been installed in {VENV}; run one of the other commands.")
        for done in installed:
            set_up(done.name.removeprefix(".installed-"))
        return
    if len(sys.argv) < 2 or sys.argv[1] not in EXTRAS:
        sys.exit(f"usage: python bootstrap.py {{{','.join(EXTRAS)},update}} [flags]")
    command, *flags = sys.argv[1:]
    set_up(EXTRAS[command])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each process would compile torch's source.
    if command == "test":
        os.chdir(ROOT)
        program = [str(PYTHON), "-m", "pytest", "-n", "2", *flags]
    else:
        program = [str(PYTHON.with_name("rummy")), command, *flags]
    if os.name == "nt":
        sys.exit(run_to_its_end(program))
    os.execv(program[0], program)  # So that Ctrl-C and kill reach the program itself.


if __name__ == "__main__":
    main()
