"""This package is the `rummy` command, with a module for each subcommand."""

import importlib
import io
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType

from agents.cli.arguments import Parser
from rummy_env import IllegalMove, InvalidInput, __version__
from rummy_env.errors import message_of, printable

_NAMES = (
    "play train sweep evaluate report replay analyze review plot exploit solve dataset "
    "serve bench openspiel compile"
)
_BAD_INPUT, _INTERRUPTED = 2, 130


class _Commands(Mapping[str, ModuleType]):
    """A command's module is imported when it is needed, so that a quick command starts quickly."""

    def __getitem__(self, name: str) -> ModuleType:
        if name not in _NAMES.split():
            raise KeyError(name)
        return importlib.import_module(f"agents.cli.{name}")

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES.split())

    def __len__(self) -> int:
        return len(_NAMES.split())


_COMMANDS = _Commands()


def _show_warning(message: object, *_: object, **__: object) -> None:
    for line in str(message).splitlines():
        print(f"rummy: warning: {printable(line)}", file=sys.stderr)


def _show_traceback(_: object, error: BaseException, __: object) -> None:
    for line in "".join(traceback.format_exception(error)).splitlines():
        print(printable(line), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser(prog="rummy", description="Play, train and compare agents at rummy games.")
    parser.add_argument("--version", action="version", version=f"rummy-env {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    parsers = {}
    for name in words[:1] if words and words[0] in _COMMANDS else _COMMANDS:
        module = _COMMANDS[name]
        parsers[name] = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if name in words:
            module.add_arguments(parsers[name])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Any name prints, whatever the terminal.
            stream.reconfigure(errors="backslashreplace")
    try:
        if not words or words[0] not in _COMMANDS:
            parser.parse_args(words)  # This prints the help or the version, or says what is wrong.
        # This parsing lets agents be named on both sides of a flag.
        arguments = parsers[words[0]].parse_intermixed_args(words[1:])
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            _COMMANDS[words[0]].run(arguments)
    except (InvalidInput, IllegalMove, OSError) as error:
        print(f"rummy: error: {message_of(str(error))}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt as interruption:
        print(printable("; ".join(["rummy: stopped", *interruption.args])), file=sys.stderr)
        return _INTERRUPTED
    except Exception:  # This may be an agent's own, under --strict.
        sys.excepthook = _show_traceback
        raise
    return 0
