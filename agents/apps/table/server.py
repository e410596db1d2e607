"""The table's server listens on the loopback address, and its routes serve only play.js."""

import contextlib
import errno
import json
import socket
import threading
import webbrowser
from collections.abc import Callable
from functools import partial
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from agents.apps.pages import asset
from agents.apps.pages.panels import Data
from agents.apps.table.config import TableConfig
from agents.apps.table.saving import unfinished_games
from agents.apps.table.screen import (
    DrawOptions,
    last_showdown_data,
    offers_data,
    replay_html,
    screen_data,
    table_data,
)
from agents.apps.table.session import Session
from agents.apps.table.store import SessionStore, key_of
from rummy_env import IllegalMove, InvalidInput
from rummy_env.cards import NAMES
from rummy_env.display.picture.layout import SHAPES
from rummy_env.display.words import ORDERS, sentence
from rummy_env.errors import one_of, whole_number

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 7869
MAX_BYTES = 4096

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_FILES = {
    **dict.fromkeys(["index.html", "play.css", "play.js", "felt.js", "repeats.js"], __package__),
    **dict.fromkeys(["table.css", "panels.js", "beliefs.js"], "agents.apps.pages"),
}
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}

Handler = Callable[[SessionStore, Data], Data | Callable[[], Data]]
"""It returns the reply, or work that gives the reply without the store's lock."""


def _strings(body: Data, field: str) -> list[str]:
    items = body.get(field)
    if not (isinstance(items, list) and items and all(isinstance(item, str) for item in items)):
        raise InvalidInput(f"{field} must be a list of one or more strings")
    return items


def _draw_options(body: Data) -> DrawOptions:
    return DrawOptions(
        shape=one_of("shape", body.get("shape", "wide"), SHAPES),
        order=one_of("order", body.get("order", "rank"), ORDERS),
    )


def _current_session(store: SessionStore, body: Data) -> Session:
    """Return the session, if the request was made from its current screen."""
    session = store.find(body.get("game"))
    if type(body.get("revision")) is not int:
        raise InvalidInput("revision must be the whole number that came with the table")
    session.catch_up(body["revision"])
    if body["revision"] != session.revision:
        raise HTTPException(409, "the table has changed since: that was a repeated or late move")
    return session


def _open(store: SessionStore, body: Data) -> Data:
    _draw_options(body)  # A bad request must change nothing.
    unsaved = store.leave(body.get("game"))
    return _look(store, body | {"game": store.open(), "revision": None}) | {"unsaved": unsaved}


def _look(store: SessionStore, body: Data) -> Data:
    """Return the screen, and list the unfinished games if this one has not begun."""
    options, key = _draw_options(body), store.reopen(body.get("game"))
    session = store.find(key)
    session.catch_up(body.get("revision"))
    others = [] if session.has_begun else unfinished_games(store.config)
    unfinished = [{"game": key_of(other.path), "label": str(other)} for other in others]
    return {"game": key, "unfinished": unfinished, **screen_data(session, options)}


def _offers(store: SessionStore, body: Data) -> Data:
    """Return the moves that the picked cards make, at a place on the table if one is given."""
    session, place = _current_session(store, body), body.get("place")
    picked = [] if place and body.get("cards") == [] else _strings(body, "cards")
    if not set(picked) <= set(NAMES.values()):
        raise InvalidInput("cards must be written as in 7h")
    session.check_turn()
    guide = session.guide
    place = "" if place is None else one_of("place", place, guide.places())
    offers = guide.offers_at(picked, place) if place else guide.offers(picked)
    return {"offers": offers_data(offers), "why_not": guide.why_not(picked, place)}


def _values(store: SessionStore, body: Data) -> Data | Callable[[], Data]:
    """The human may move on while the values are worked out."""
    work = _current_session(store, body).hint_values()
    return work if store.config.judge.entrant.is_thread_safe else work()


def _move(store: SessionStore, body: Data) -> Data:
    session, options = _current_session(store, body), _draw_options(body)
    since = len(session.transitions)
    session.play(_strings(body, "moves"))
    return screen_data(session, options, since)


def _deal(store: SessionStore, body: Data) -> Data:
    session, options = _current_session(store, body), _draw_options(body)
    session.deal_next()
    return screen_data(session, options, since=0)


def _showdown(store: SessionStore, body: Data) -> Data:
    return last_showdown_data(store.find(body.get("game")), _draw_options(body))


_API: dict[str, Handler] = {
    "/api/table": lambda store, _: table_data(store.config),
    "/api/hint": lambda store, body: offers_data([_current_session(store, body).hint()])[0],
    "/api/values": _values,
    "/api/belief": lambda store, body: _current_session(store, body).belief(),
    "/api/open": _open,
    "/api/look": _look,
    "/api/offers": _offers,
    "/api/move": _move,
    "/api/deal": _deal,
    "/api/showdown": _showdown,
}


async def _api(store: SessionStore, handler: Handler, request: Request) -> Response:
    own_origin = f"http://{request.headers['host']}"
    if request.headers.get("origin", own_origin) != own_origin:
        raise HTTPException(403, "only the table's own page may ask")
    # Another site's page needs a CORS preflight to send this type, and that fails.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "send application/json")
    try:
        body = json.loads(await request.body())
    except (ValueError, RecursionError, ClientDisconnect):
        body = None
    if not isinstance(body, dict):
        raise InvalidInput("the request must be a JSON object")

    def handle() -> Data:
        with store.lock:
            reply = handler(store, body)
        return reply() if callable(reply) else reply

    return _json(await run_in_threadpool(handle))


def _replay(store: SessionStore, request: Request) -> Response:
    # The page has a policy of its own, which allows only its one script and its one style.
    headers = _HEADERS | {"Content-Security-Policy": "frame-ancestors 'none'"}
    try:
        with store.lock:
            page = replay_html(store.find(request.path_params["game"]))
    except (HTTPException, InvalidInput) as error:  # A human reads this, and not a script.
        text, status = _message_and_status(error)
        return Response(sentence(text).encode(errors="replace"), status, headers, "text/plain")
    return Response(page.encode(errors="replace"), 200, headers, "text/html")


def _file(name: str, request: Request) -> Response:
    return Response(asset(name, _FILES[name]), 200, _HEADERS, _MEDIA_TYPES[name.split(".")[1]])


def _json(content: Data, status: int = 200) -> Response:
    """Respond in ASCII, since a name or a move may hold a lone surrogate, which UTF-8 refuses."""
    return Response(json.dumps(content), status, _HEADERS, "application/json")


def _message_and_status(error: Any) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        return error.detail, error.status_code
    return str(error), 422 if isinstance(error, IllegalMove) else 400


def _on_error(request: Request, error: Any) -> Response:
    message, status = _message_and_status(error)
    return _json({"error": message}, status)


def application(store: SessionStore) -> Starlette:
    return Starlette(
        routes=[
            Route("/", partial(_file, "index.html")),
            *(Route(f"/{name}", partial(_file, name)) for name in _FILES),
            *(Route(path, partial(_api, store, h), methods=["POST"]) for path, h in _API.items()),
            Route("/replay/{game}", partial(_replay, store)),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])],
        exception_handlers=dict.fromkeys((HTTPException, InvalidInput, IllegalMove), _on_error),
        max_body_size=MAX_BYTES,
    )


def listen(port: int | None) -> socket.socket:
    """Open a socket. With no port, use the default one, or any free one if that is taken."""
    try:
        wanted = DEFAULT_PORT if port is None else whole_number("--port", port, 0, 65535)
        return socket.create_server((LOOPBACK, wanted))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(0)
        raise InvalidInput(f"cannot listen on port {wanted}: {error.strerror}") from None


class _Server(uvicorn.Server):
    def __init__(self, settings: uvicorn.Config, store: SessionStore) -> None:
        super().__init__(settings)
        self._store = store

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._store.lock.locked():  # A request may be waiting for a program that hangs.
            self._store.config.interrupt_programs()
        await super().shutdown(sockets)


def serve(config: TableConfig, listener: socket.socket, opens_browser: bool) -> None:
    """Serve until a KeyboardInterrupt, and then save the unfinished games."""
    store, address = SessionStore(config), f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    settings = uvicorn.Config(
        application(store),
        log_level="warning",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    print(f"{config.title}: play at {address} (Ctrl-C stops)", flush=True)
    if config.note:
        print(config.note, flush=True)
    if opens_browser:  # Some browsers do not return until they are closed, hence the thread.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        _Server(settings, store).run([listener])
    store.close_all()
