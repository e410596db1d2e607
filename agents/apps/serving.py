"""This module lets another referee use an agent, by the line protocol of docs/programs.md."""

import copy
import functools
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np

from agents.players.adapters.program.messages import PROTOCOL, Message, decode, encode
from agents.players.importing import describe_error
from agents.players.loading import load
from rummy_env import CannotPlay, Follower, IllegalMove, InvalidInput, Setup, View, Views
from rummy_env.errors import message_of, shown
from rummy_env.following.seat_log import as_last_view, views_without_events
from rummy_env.lowlevel import (
    checked_actions,
    end_episodes,
    history_requested,
    release,
    remembers,
    spec_of,
)

MAX_LINE_BYTES = 2**24
MAX_EPISODES = 100_000


class _Hello(msgspec.Struct):
    protocol: int = PROTOCOL
    game: str | None = None
    options: dict[str, Any] | None = None


class _Request(msgspec.Struct):
    id: int | str
    seat: int | None = None
    events: list[str] = []
    against: list[str | list[str]] | None = None


class _Seat(NamedTuple):
    follower: Follower
    settled: Follower | None = None
    """This is a copy from the last time that it awaited nothing."""

    def after(self, events: list[str]) -> "_Seat":
        follower, settled = copy.copy(self.follower), self.settled
        for event in filter(str.strip, events):
            follower.see(event)
            settled = settled if follower.awaits else copy.copy(follower)
        return _Seat(follower, settled)


class Server:
    """A server follows each episode from its events, and asks the agent for its moves.

    Args:
        name: This names the agent.
        setup: These rules hold until a `hello` gives others.
        is_game_fixed: If true, a `hello` may not name another game.
    """

    def __init__(
        self, name: str, setup: Setup, is_game_fixed: bool, seed: int | None, other_rules: bool
    ) -> None:
        self._name, self._setup, self._is_game_fixed = name, setup, is_game_fixed
        self._load = functools.partial(load, name, seed=seed, other_rules=other_rules)
        self._agents: dict[Setup, Any] = {}
        self._seats: dict[int | str, _Seat] = {}

    def agent_for(self, setup: Setup) -> Any:
        if setup not in self._agents:
            try:
                self._agents[setup] = self._load(setup)
            except InvalidInput as error:
                raise CannotPlay(str(error)) from None
        return self._agents[setup]

    def run(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        """Answer until the input ends."""
        try:
            for line in _lines_of(requests):
                if reply := self._answer(line):
                    replies.write(encode(reply))
                    replies.flush()
        finally:
            for agent in self._agents.values():
                release(agent)

    def _answer(self, line: bytes) -> Message | None:
        if (message := decode(line)) is None:
            text = shown(line[:200].decode(errors="replace").strip())
            return {"id": None, "error": f"expected one JSON object a line, not {text}"}
        kind = str(message.get("type", "turn")).strip().lower()
        if kind == "hello":
            self._greet(message)
            return None
        handlers: dict[str, Callable[[_Request], Message]] = {
            "turn": self._turn,
            "layout": self._layout,
            "end": self._end,
        }
        if kind not in handlers:
            return None
        try:
            reply = handlers[kind](msgspec.convert(message, _Request))
        except CannotPlay:
            raise
        except (InvalidInput, IllegalMove, msgspec.ValidationError) as error:
            reply = {"error": message_of(str(error))}
        except Exception as error:  # The agent's fault in one episode must not end the others.
            reply = {"error": message_of(describe_error(error))}
        if kind != "end":
            return {"id": message.get("id"), **reply}
        if reply:  # The referee does not expect an answer.
            print(f"rummy: warning: at the end of an episode: {reply['error']}", file=sys.stderr)
        return None

    def _greet(self, message: Message) -> None:
        """Take the rules for new episodes. An error ends the server: no move would be right."""
        try:
            hello = msgspec.convert(message, _Hello)
        except msgspec.ValidationError as error:
            raise InvalidInput(f"cannot read the hello: {error}") from None
        if hello.protocol != PROTOCOL:
            raise InvalidInput(f"the referee speaks protocol {hello.protocol}, not {PROTOCOL}")
        game = self._setup.game if hello.game is None else Setup(hello.game).game
        if game != self._setup.game and self._is_game_fixed:
            raise InvalidInput(f"the referee plays {game}, and the flags say {self._setup.game}")
        if hello.options or game != self._setup.game:
            if hello.options and hello.options.keys() & {"game", "self"}:
                raise InvalidInput("the hello's options may hold only the options of a game")
            self._setup = Setup(game, **hello.options or {})
        self.agent_for(self._setup)

    def _follow(self, request: _Request) -> _Seat:
        """Return the seat after the new events. The caller stores it once all has gone well."""
        if (seat := self._seats.get(request.id)) is None:
            if request.seat is None:
                raise InvalidInput('the first message of an episode needs its "seat"')
            if len(self._seats) >= MAX_EPISODES:
                raise InvalidInput(f"{MAX_EPISODES:,} episodes are open; send an end for each")
            setup = self._setup
            history = history_requested(self.agent_for(setup))
            seat = _Seat(Follower(setup.game, request.seat, history=history, **setup.options))
        elif request.seat not in (None, seat.follower.seat):
            raise InvalidInput(f"this id is seat {seat.follower.seat}'s; give each seat its own")
        return seat.after(request.events)

    def _turn(self, request: _Request) -> Message:
        seat = self._follow(request)
        view = seat.follower.view()
        if not view.legal_actions():
            raise InvalidInput(f"seat {view.seat} is not to move")
        agent, views = self.agent_for(view.setup), Views.of([view])
        action = int(checked_actions(agent, self._name, views, np.zeros(1, int))[0])
        reply: Message = {"move": view.action_name(action)}
        (bare,) = views_without_events(views)  # Its sampled worlds need no history.
        if _shows_hand(bare, action):
            reply |= _declaration(bare, action, request)
        self._seats[request.id] = seat
        return reply

    def _layout(self, request: _Request) -> Message:
        seat = self._follow(request)
        try:
            view = seat.follower.view()
        except InvalidInput:  # A referee may name the knocker's melds before it shows any card.
            if request.against is None or seat.settled is None:
                raise
            view = seat.settled.view()
        reply = _declaration(view, None, request)
        self._seats[request.id] = seat
        return reply

    def _end(self, request: _Request) -> Message:
        try:
            known = self._seats.get(request.id)
            agent = self.agent_for(known.follower.setup if known else self._setup)
            if remembers(agent):
                follower, settled = self._follow(request)
                end_episodes(agent, as_last_view((settled or follower).view()))
        finally:
            self._seats.pop(request.id, None)
        return {}


def _lines_of(stream: IO[bytes]) -> Iterator[bytes]:
    while line := stream.readline(MAX_LINE_BYTES + 1):
        if len(line) > MAX_LINE_BYTES:
            raise InvalidInput(f"a line may have at most {MAX_LINE_BYTES:,} bytes")
        if not line.isspace():
            yield line


def _shows_hand(view: View, action: int) -> bool:
    if view.setup.actions[action].kind not in spec_of(view.setup).showing_kinds:
        return False
    world = view.sample_world(seed=0)
    earlier = len(world.events(view.seat))
    world.step(action)
    events = world.events(view.seat)[earlier:]
    return any(event.kind == "show" and event.seat == view.seat for event in events)


def _declaration(view: View, action: int | None, request: _Request) -> Message:
    return {
        "melds": view.best_melds(action, against=request.against),
        "lay_offs": view.lay_offs(action, against=request.against),
    }
