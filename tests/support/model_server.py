"""A mock of an OpenAI-compatible server, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def listed(prompt):
    return prompt.split("LEGAL MOVES\n")[1].split("\n\n")[0].splitlines()


def first_move(prompt):
    return f"MOVE: {listed(prompt)[0]}"


def completion(text, **choice):
    message = {"role": "assistant", "content": text}
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return {"choices": [{"message": message, "finish_reason": "stop"} | choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        server, request = (
            self.server,
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        )
        with server.lock:
            server.requests.append((self.path, self.headers, request))
            number = len(server.requests)
        prompt = request["messages"][-1]["content"]
        status, body, *headers = server.fault(number) or (200, completion(server.model(prompt)))
        if status is None:
            self.close_connection = True
            return
        content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        for header in [
            ("Content-Type", "application/json"),
            ("Content-Length", len(content)),
            *headers,
        ]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`fault` maps a request's number to None, or to a status, a body and any headers. The status
    None drops the connection."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.lock = [], threading.Lock()
        self.model, self.fault = first_move, lambda number: None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.name = f"llm:org/tiny:1b,base_url={self.url}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """A client that gave up has closed its connection."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
