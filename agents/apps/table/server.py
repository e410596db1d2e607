"""The table's HTTP routes, which serve static/play.js alone."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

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
from agents.apps.table.saving import unfinished_games
from agents.apps.table.screen import (
    Style,
    last_showdown_data,
    offers_data,
    replay_of,
    screen_data,
    table_data,
)
from agents.apps.table.session import Session
from agents.apps.table.store import SessionStore, key_of
from rummy_env import IllegalMove, InvalidInput
from rummy_env.cards import NAMES
from rummy_env.display.order import ORDERS
from rummy_env.display.picture.layout import SHAPES
from rummy_env.display.words import sentence
from rummy_env.errors import one_of

LOOPBACK = "127.0.0.1"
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
    "/": ("index.html", "agents.apps.table", "text/html"),
    "/play.css": ("play.css", "agents.apps.table", "text/css"),
    "/play.js": ("play.js", "agents.apps.table", "text/javascript"),
    "/felt.js": ("felt.js", "agents.apps.table", "text/javascript"),
    "/repeats.js": ("repeats.js", "agents.apps.table", "text/javascript"),
    "/table.css": ("table.css", "agents.apps.pages", "text/css"),
    "/panels.js": ("panels.js", "agents.apps.pages", "text/javascript"),
}

Endpoint = Callable[[Request], Awaitable[Response]]


def _texts(body: Data, field: str) -> list[str]:
    texts = body.get(field)
    if not (isinstance(texts, list) and texts and all(isinstance(text, str) for text in texts)):
        raise InvalidInput(f"{field} must be a list of one or more texts")
    return texts


def _style(body: Data) -> Style:
    return Style(
        one_of("shape", body.get("shape", "wide"), SHAPES),
        one_of("order", body.get("order", "rank"), ORDERS),
    )


def _current(room: SessionStore, body: Data) -> Session:
    """The game, if the request was made from its present screen."""
    session = room.find(body.get("game"))
    if type(body.get("serial")) is not int:
        raise InvalidInput("serial must be the whole number that came with the table")
    session.catch_up(body["serial"])
    if body["serial"] != session.serial:
        raise HTTPException(409, "the table has changed since: that was a repeated or late move")
    return session


def _open(room: SessionStore, body: Data) -> Data:
    _style(body)  # A bad request must change nothing.
    unsaved = room.leave(body.get("game"))
    return _look(room, body | {"game": room.open(), "serial": None}) | {"unsaved": unsaved}


def _look(room: SessionStore, body: Data) -> Data:
    """Until this game has begun, the unfinished ones are on offer."""
    style, key = _style(body), room.reopen(body.get("game"))
    session = room.find(key)
    session.catch_up(body.get("serial"))
    others = [] if session.has_begun else unfinished_games(room.host)
    unfinished = [{"game": key_of(other.path), "label": str(other)} for other in others]
    return {"game": key, "unfinished": unfinished, **screen_data(session, style)}


def _offers(room: SessionStore, body: Data) -> Data:
    """For picked cards; or, with a place, for those cards or none at that place."""
    session, place = _current(room, body), body.get("place")
    picked = [] if place and body.get("cards") == [] else _texts(body, "cards")
    if not set(picked) <= set(NAMES.values()):
        raise InvalidInput("cards must be written as in 7h")
    if not session.is_persons_turn:
        raise IllegalMove("it is not your turn")
    guide = session.guide
    place = "" if place is None else one_of("place", place, guide.places())
    offers = guide.offers_at(picked, place) if place else guide.offers(picked)
    return {"offers": offers_data(offers), "why_not": guide.why_not(picked, place)}


def _showdown(room: SessionStore, body: Data) -> Data:
    return last_showdown_data(room.find(body.get("game")), _style(body))


def _move(room: SessionStore, body: Data) -> Data:
    session, style = _current(room, body), _style(body)
    since = len(session.steps)
    session.play(_texts(body, "moves"))
    return screen_data(session, style, since)


def _deal(room: SessionStore, body: Data) -> Data:
    session, style = _current(room, body), _style(body)
    session.deal_next()
    return screen_data(session, style, since=0)


def _hint(room: SessionStore, body: Data) -> Data:
    return offers_data([_current(room, body).hint()])[0]


_CALLS: dict[str, Callable[[SessionStore, Data], Data]] = {
    "table": lambda room, _: table_data(room.host),
    "open": _open,
    "look": _look,
    "offers": _offers,
    "move": _move,
    "deal": _deal,
    "hint": _hint,
    "showdown": _showdown,
}


def _call(room: SessionStore, answer: Callable[[SessionStore, Data], Data]) -> Endpoint:
    def in_turn(body: Data) -> Data:
        with room.lock:
            return answer(room, body)

    async def endpoint(request: Request) -> Response:
        own_origin = f"http://{request.headers['host']}"
        if request.headers.get("origin", own_origin) != own_origin:
            raise HTTPException(403, "only the table's own page may ask")
        # No page of another site can send this type without asking first, and asking fails.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415, "send application/json")
        try:
            body = json.loads(await request.body())
        except (ValueError, RecursionError, ClientDisconnect):
            body = None
        if not isinstance(body, dict):
            raise InvalidInput("the request must be a JSON object")
        return _json(await run_in_threadpool(in_turn, body))

    return endpoint


def _replay(room: SessionStore) -> Callable[[Request], Response]:
    """The page names the one script and the one style that it may use."""
    headers = _HEADERS | {"Content-Security-Policy": "frame-ancestors 'none'"}

    def endpoint(request: Request) -> Response:
        try:
            with room.lock:
                page = replay_of(room.find(request.path_params["game"]))
        except (HTTPException, InvalidInput) as error:  # A person reads this, and not a script.
            words, status = _words_and_status(error)
            return Response(sentence(words).encode(errors="replace"), status, headers, "text/plain")
        return Response(page.encode(errors="replace"), 200, headers, "text/html")

    return endpoint


def _file(name: str, package: str, kind: str) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        return Response(asset(name, package), 200, _HEADERS, kind)

    return endpoint


def _json(content: Data, status: int = 200) -> Response:
    """In ASCII, since a name or a move may hold half a character, which UTF-8 cannot carry."""
    return Response(json.dumps(content), status, _HEADERS, "application/json")


def _words_and_status(error: Any) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        return error.detail, error.status_code
    return str(error), 422 if isinstance(error, IllegalMove) else 400


def _refusal(request: Request, error: Any) -> Response:
    words, status = _words_and_status(error)
    return _json({"error": words}, status)


def application(room: SessionStore) -> Starlette:
    return Starlette(
        routes=[
            *(Route(path, _file(*source)) for path, source in _FILES.items()),
            Route("/replay/{game}", _replay(room)),
            *(
                Route(f"/api/{name}", _call(room, answer), methods=["POST"])
                for name, answer in _CALLS.items()
            ),
        ],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])],
        exception_handlers=dict.fromkeys((HTTPException, InvalidInput, IllegalMove), _refusal),
        max_body_size=MAX_BYTES,
    )
