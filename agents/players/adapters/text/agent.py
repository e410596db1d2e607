"""This module holds the agent that plays through text, for example with a language model."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

import numpy as np

from agents.players.adapters.text import prompts
from agents.players.adapters.text.calls import Caller, Traffic, call_log
from agents.players.adapters.text.replies import Choices, parse_move
from agents.players.importing import source_digest
from rummy_env import Agent, Game, IllegalMove, InvalidInput, View, Views
from rummy_env.errors import optional_seed, shown, whole_number
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    FailedViews,
    as_action,
    as_view,
    each_view,
    history_requested,
    mover_masks,
    split_answer,
    with_history,
)
from rummy_env.threads import Lock, map_in_threads

MAX_CONCURRENCY, MAX_RETRIES = 1024, 1000
_MAX_QUOTE_LENGTH = 300

_Plan = list[tuple[Hashable, int]]
"""A plan lists a move's actions, each with the position in which to play it."""


def _position(view: View) -> Hashable:
    return view.setup, str(view), view.action_mask.tobytes()


def _turn_continues(world: Game, move: str) -> bool:
    trial = world.clone()
    try:
        trial.play(move)
    except IllegalMove:
        return False
    return trial.to_move == world.to_move and trial.view().hands_played == world.view().hands_played


def _parse_reply(view: View, reply: Any) -> _Plan:
    """Try the move in a determinized game. Its legality cannot depend on the sampled cards."""
    world = view.sample_world(seed=0)
    legal = {view.action_name(action).lower() for action in view.legal_actions()}
    trial = world.clone()
    trial.play(parse_move(reply, Choices(legal, functools.partial(_turn_continues, world))))
    plan = []
    for _, action in trial.moves:
        plan.append((_position(world.view()), action))
        world.step(action)
    return plan


class TextAgent(Agent):
    """This agent asks `model`, a function from a prompt to a reply, for each unforced move.

    Override `prompt` to word the question in your own way.

    Args:
        model: It returns text, or a chat completion of the `openai` client, whose tokens are then
            counted. An exception from it is a failed call, which is never scored as play. To give
            up a game, raise `IllegalMove`. To stop at once, raise `CannotPlay`.
        attempts: A reply that does not plainly give one legal move is sent back with the reason.
            After this many such replies in a row, `choose` raises `IllegalMove`.
        concurrency: At most this many calls are in flight, each for another game. Above 1, `model`
            is called from several threads at once. Every number gives the same results. With None,
            there is one call at a time, and a tournament seeds the opponents as for any other
            agent, and not game by game.
        retries: A failed call is repeated after a growing delay. If this many repeats fail, while
            no other call gets a reply, `choose` raises `CannotPlay`.
    """

    def __init__(
        self,
        model: Callable[[str], Any],
        *,
        attempts: int = 3,
        concurrency: int | None = None,
        retries: int = 7,
    ) -> None:
        if not callable(model):
            raise InvalidInput(
                f"model must be a function from a prompt to a reply, not {shown(model)}"
            )
        if inspect.iscoroutinefunction(model):
            raise InvalidInput("model must not be async; concurrency=N calls it from N threads")
        self._attempts = whole_number("attempts", attempts, 1)
        self._plays_in_rounds = concurrency is None
        limit = 1 if concurrency is None else concurrency
        traffic = Traffic(whole_number("concurrency", limit, 1, MAX_CONCURRENCY))
        self._caller = Caller(model, traffic, whole_number("retries", retries, 0, MAX_RETRIES))
        if traffic.concurrency > 1:
            self.thread_safe = True
        # The remaining actions of each long move are keyed by their position, and not by a game,
        # so that games may come in any order.
        self._unfinished: dict[Hashable, list[_Plan]] = {}
        self._lock = Lock()

    @staticmethod
    def prompt(view: View) -> str:
        """Return the rules, the table as this seat sees it, and its legal moves."""
        mover_masks(as_view(view))
        sections = [
            prompts.rules(view.setup),
            f"TABLE\n{prompts.introduction(view)}\n{view}",
            prompts.question(prompts.legal_moves(view)),
        ]
        return "\n\n".join(sections)

    @staticmethod
    def read(view: View, reply: str) -> list[int]:
        """Return the actions of a reply's move, or raise `IllegalMove` with a reason."""
        mover_masks(as_view(view))
        return [action for _, action in _parse_reply(view, reply)]

    def choose(self, view: View) -> int:
        """Return one legal action, from the model's reply or from the rest of its last move."""
        mover_masks(as_view(view))
        plan, legal = self._rest_of_move(view), view.legal_actions()
        if not plan and len(legal) == 1:
            return legal[0]
        (_, action), *rest = plan or self._ask(view)
        if rest:
            with self._lock:
                self._unfinished.setdefault(rest[0][0], []).append(rest)
        return action

    def act(self, views: Views | Sequence[View]) -> Array:
        """Return one legal action for each view, with up to `concurrency` calls at once."""
        each = [with_history(view, history_requested(self)) for view in each_view(views)]
        actions, errors = np.zeros(len(each), np.int64), dict[int, BaseException]()

        def answer(index: int) -> None:
            try:
                actions[index] = as_action(split_answer(self.choose(each[index]))[0])
            except IllegalMove as error:
                errors[index] = error

        indices, threads = range(len(each)), min(len(each), self._caller.traffic.concurrency)
        list(map_in_threads(answer, indices, threads) if threads > 1 else map(answer, indices))
        if errors:
            raise FailedViews(actions, errors)
        return actions

    def _rest_of_move(self, view: View) -> _Plan | None:
        if not self._unfinished:
            return None
        position = _position(view)
        with self._lock:
            if not (waiting := self._unfinished.get(position)):
                return None
            if len(waiting) == 1:
                del self._unfinished[position]
            return waiting.pop(0)

    def _ask(self, view: View) -> _Plan:
        prompt, log = self.prompt(view), call_log.get()
        for _ in range(self._attempts):
            call = functools.partial(self._caller, prompt, log.stopped if log else None)
            reply = log.reply(call) if log else call()
            try:
                plan, reason = _parse_reply(view, reply.text), None
            except IllegalMove as error:
                plan, reason = [], str(error)
            if log:
                log.note(prompt, reply, reason)
            if reason is None:
                return plan
            prompt += (
                f"\n\nYour reply ended: {str(reply.text)[-_MAX_QUOTE_LENGTH:]!r}\n"
                f"It was refused, and nothing was played: {reason}\n"
                "Answer again, with one of the legal moves."
            )
        raise IllegalMove(f"no legal move in {self._attempts} replies; the last: {reason}")

    def with_seed(self, seed: int | None) -> Self:
        """Return a copy with no unfinished move. The seed has no effect on the model."""
        optional_seed(seed)
        clone = copy.copy(self)
        clone._unfinished = {}
        return clone

    def _with_move_seconds(self, seconds: float) -> Self:
        """A slow model cannot be told from a slow server, so a late reply is only a failed call."""
        return self._calling(seconds=seconds)

    def _calling(self, **changes: Any) -> Self:
        clone = copy.copy(self)
        clone._caller = dataclasses.replace(self._caller, **changes)
        return clone


def concurrency_of(agent: TextAgent) -> int:
    return agent._caller.traffic.concurrency


def plays_in_rounds(agent: TextAgent) -> bool:
    return agent._plays_in_rounds


def model_digest(agent: TextAgent) -> str:
    """Describe what decides an agent's replies, as far as it can be seen from outside."""
    model = agent._caller.model
    while isinstance(model, functools.partial):
        model = model.func
    return repr([source_digest(model), agent._attempts, agent._plays_in_rounds])
