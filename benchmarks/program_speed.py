"""Measure how many moves a second a trivial program makes in a tournament, on one worker.

python benchmarks/program_speed.py [GAME...]

The time is the whole tournament's, with the starts of the program and the moves of its opponent.
On a busy machine, read the figure for a processor-second, which counts both processes.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import agents

PROGRAM = """
import json, sys
moves = 0
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "turn":
        moves += 1
        print(json.dumps({"id": message["id"], "move": message["moves"][0]}), flush=True)
with open(sys.argv[1], "a") as counts:
    print(moves, file=counts)
"""
HANDS = 512


def main() -> None:
    for game in sys.argv[1:] or ["gin"]:
        with tempfile.TemporaryDirectory() as folder:
            script, counts = Path(folder, "first.py"), Path(folder, "counts")
            script.write_text(PROGRAM)
            players = [f'exec:"{sys.executable}" "{script}" "{counts}"', "greedy"]
            agents.evaluate(game, players, hands=4, strict=True)  # This compiles.
            counts.unlink()
            started, used = time.perf_counter(), sum(os.times()[:4])
            agents.evaluate(game, players, hands=HANDS, seed=0, workers=1, strict=True)
            seconds, busy = time.perf_counter() - started, sum(os.times()[:4]) - used
            moves = sum(map(int, counts.read_text().split()))
        rates = f"{moves / seconds:,.0f} a second, {moves / busy:,.0f} a processor-second"
        print(f"{game}: {moves:,} moves, {rates}")


if __name__ == "__main__":
    main()
