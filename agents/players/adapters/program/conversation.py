"""A conversation is the exchange of messages with one process of a program."""

import time

from agents.players.adapters.program import messages
from agents.players.adapters.program.launching import Command
from agents.players.adapters.program.messages import Message
from agents.players.adapters.program.process import Process, ProgramError, StderrEcho
from rummy_env import Setup

_MAX_IGNORED_LINES = 100


class Conversation:
    """It asks about one turn at a time, so that a failure belongs to exactly one game."""

    def __init__(self, command: Command, setup: Setup, echo: StderrEcho) -> None:
        self.process, self._setup = Process(command, echo), setup
        self.told: dict[int, int] = {}
        """The process has had this many events of each episode in progress."""
        self.ended: set[int] = set()
        """These episodes have ended since its last reply."""
        self.start_seconds: float | None = None
        """It took this long to give its first reply."""
        self._started = time.monotonic()
        self._hello = messages.encode(messages.hello(setup))

    def can_play(self, setup: Setup) -> bool:
        return self.process.is_ours and (setup is self._setup or setup == self._setup)

    def ask(self, turn: Message, seconds: float) -> str:
        """Send a `turn`, and return the move in the reply."""
        first = " (the first reply has more time, to start)" if self.start_seconds is None else ""
        self._send(turn, seconds, f"it gave no move within {seconds:.3g} s{first}")
        move = self._read_move(turn["id"])
        self.process.stop_timer()
        self.ended.clear()
        if self.start_seconds is None:
            self.start_seconds = time.monotonic() - self._started
        return move

    def tell(self, end: Message, seconds: float) -> None:
        self.ended.add(end["id"])
        self._send(end, seconds, f"it did not read its input for {seconds:.3g} s")
        self.process.stop_timer()

    def _send(self, message: Message, seconds: float, reason: str) -> None:
        lines, self._hello = self._hello + messages.encode(message), b""
        self.process.start_timer(seconds, reason)
        self.process.write(lines)

    def _read_move(self, asked: int) -> str:
        """Skip blank lines, and whatever the program answered to messages that need no answer."""
        for _ in range(_MAX_IGNORED_LINES + len(self.ended)):
            if (line := self.process.read_line()).isspace():
                continue
            if (reply := messages.decode(line)) is None:
                raise _bad_reply("a line that is no JSON object", line)
            number, move = reply.get("id"), reply.get("move")
            if number == asked and isinstance(move, str):
                return move
            if number == asked and (move is not None or "error" in reply or "type" not in reply):
                raise _bad_reply('a reply whose "move" is missing or is not text', line)
            if move is not None and not (isinstance(number, int) and number in self.ended):
                raise _bad_reply(f'a move without the turn\'s "id", which was {asked}', line)
        raise ProgramError(f"it flooded its output, with {_MAX_IGNORED_LINES} lines and no move")


def _bad_reply(what: str, line: bytes) -> ProgramError:
    return ProgramError(f"it wrote {what}: {line.decode(errors='replace').strip()!r:.200}")
