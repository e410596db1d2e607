"""Measure how much faster a tournament is with 32 calls at once, when a reply takes 200 ms.

python benchmarks/llm_speed.py [--game gin] [--opponent greedy] [--seed 0] [HANDS...]

A mock server on loopback, in a process of its own, plays the first legal move. One call at a time
would take at least 200 ms for each call, so the speed-up is that sum over the time taken.
"""

import argparse
import json
import multiprocessing
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import agents

SECONDS, CONCURRENCY = 0.2, 32


def first_move(prompt: str) -> str:
    return "MOVE: " + prompt.split("LEGAL MOVES\n")[1].splitlines()[0]


def model(prompt: str) -> str:
    time.sleep(SECONDS)
    return first_move(prompt)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = model if request["model"] == "slow" else first_move
        message = {"role": "assistant", "content": reply(request["messages"][-1]["content"])}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def serve(ports: Any) -> None:
    ThreadingHTTPServer.request_queue_size = 4 * CONCURRENCY
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    ports.put(server.server_port)
    server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("hands", type=int, nargs="*", default=[200])
    parser.add_argument("--game", default="gin")
    parser.add_argument("--opponent", default="greedy")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    ports: Any = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[ports], daemon=True).start()
    options = f"base_url=http://127.0.0.1:{ports.get()}/v1,concurrency={CONCURRENCY}"
    agents.evaluate(given.game, [f"llm:fast,{options}", given.opponent], hands=2)  # This compiles.
    players = {
        "llm:": f"llm:slow,{options}",
        "TextAgent": agents.TextAgent(model, concurrency=CONCURRENCY),
    }
    for hands in given.hands:
        for name, player in players.items():
            started = time.perf_counter()
            played = agents.tournament(
                given.game, [player, given.opponent], hands=hands, seed=given.seed, strict=True
            )
            seconds, calls = time.perf_counter() - started, played.standings[0].calls or 0
            longest = max(len(transcript["calls"]) for transcript in played.transcripts())
            print(
                f"{name} {hands} hands, {calls:,} calls (at most {longest} in a hand) in "
                f"{seconds:.1f} s: {calls * SECONDS / seconds:.1f} times as fast"
            )


if __name__ == "__main__":
    main()
