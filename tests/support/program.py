"""This program plays the first legal move, and misbehaves as its arguments say.

    python program.py LOG [FAULT [TURN]]

It appends its process id and every message to the file LOG. The fault strikes once, at that turn
of the first process, or at every turn if none is given. A move in place of a fault is preferred.
"""

import json
import os
import sys
import time

path, fault, when = [*sys.argv[1:], "", ""][:3]
is_first = not os.path.exists(path)  # noqa: PTH110
log = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def note(**entry):
    os.write(log, f"{json.dumps({'pid': os.getpid(), **entry})}\n".encode())


def leave_orphan():
    """Start a grandchild in a session of its own, which keeps our pipes open."""
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            note(type="orphan")
            time.sleep(600)
        os._exit(0)
    os.wait()


def flood(stream, text):
    while True:
        os.write(stream, text * 1000)


def die():
    print("out of \x1b[2Jcheese", file=sys.stderr)
    sys.exit(3)


FAULTS = {
    "hang": lambda _: (leave_orphan(), time.sleep(600)),
    "die": lambda _: (leave_orphan(), die()),
    "crash": lambda _: os.kill(os.getpid(), 9),
    "long_line": lambda _: flood(1, b"x"),
    "many_lines": lambda _: flood(1, b"{}\n"),
    "stderr": lambda _: flood(2, b"x" * 60),
    "text": lambda _: print("thinking...", flush=True),
    "bytes": lambda _: os.write(1, b'{"id": 1, "move": "\xff"}\n'),
    "nested": lambda _: print("[" * 50_000, flush=True),
    "other_id": lambda reply: reply.update(id=-1),
    "number": lambda reply: reply.update(move=0),
    "illegal": lambda reply: reply.update(move="discard Zz"),
}

note(type="start")
turns = 0
for line in sys.stdin:
    message = json.loads(line)
    note(**message)
    if message["type"] == "turn":
        turns, reply = turns + 1, {"id": message["id"], "move": message["moves"][0]}
        if fault in FAULTS and (not when or (is_first and turns == int(when))):
            FAULTS[fault](reply)
        if fault in message["moves"]:
            reply["move"] = fault
        if fault == "chatty":
            reply |= {"move": f" {reply['move'].upper()}", "melds": 7, "type": "move"}
            sys.stdout.buffer.write(b"\r\n\xef\xbb\xbf")
        print(json.dumps(reply), end="\r\n", flush=True)
    elif fault == "chatty":
        print(json.dumps({"id": message.get("id"), "ready": True}), flush=True)
note(type="exit")
