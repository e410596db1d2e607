"""Running the table's server on the loopback address."""

import contextlib
import errno
import socket
import threading
import webbrowser

import uvicorn

from agents.apps.table.config import TableConfig
from agents.apps.table.server import LOOPBACK, application
from agents.apps.table.store import SessionStore
from rummy_env import InvalidInput
from rummy_env.errors import whole_number

USUAL_PORT = 7869


def listen(port: int | None) -> socket.socket:
    """With no port, the usual one, or any free one if that is taken."""
    try:
        wanted = USUAL_PORT if port is None else whole_number("--port", port, 0, 65535)
        return socket.create_server((LOOPBACK, wanted))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(0)
        raise InvalidInput(f"cannot listen on port {wanted}: {error.strerror}") from None


def serve(host: TableConfig, listener: socket.socket, opens_browser: bool) -> None:
    """Until a KeyboardInterrupt, when unfinished games are saved too."""
    room, address = SessionStore(host), f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    config = uvicorn.Config(
        application(room),
        log_level="warning",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    print(f"{host.title}: play at {address} (Ctrl-C stops)", flush=True)
    if host.note:
        print(host.note, flush=True)
    if opens_browser:  # In a thread, because some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    room.close_all()
