"""This module holds the agent that plays through text, for example with a language model."""

import copy
import functools
from collections.abc import Callable, Hashable
from typing import Self

from agents.players.adapters.text import prompts
from agents.players.adapters.text.replies import Choices, parse_move
from rummy_env import Agent, Game, IllegalMove, InvalidInput, View
from rummy_env.errors import optional_seed, shown, whole_number
from rummy_env.lowlevel import as_view, mover_masks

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


def _parse_reply(view: View, reply: str) -> _Plan:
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

    A reply that does not plainly give one legal move is sent back with the reason. After
    `attempts` such replies in a row, `choose` raises `IllegalMove`. Override `prompt` to word the
    question in your own way.
    """

    def __init__(self, model: Callable[[str], str], *, attempts: int = 3) -> None:
        if not callable(model):
            raise InvalidInput(
                f"model must be a function from a prompt to a reply, not {shown(model)}"
            )
        self._model = model
        self._attempts = whole_number("attempts", attempts, 1)
        # The remaining actions of each long move are keyed by their position, and not by a game,
        # so that games may come in any order.
        self._unfinished: dict[Hashable, list[_Plan]] = {}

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
        position, legal = _position(view), view.legal_actions()
        if waiting := self._unfinished.get(position):
            plan = waiting.pop(0)
            if not waiting:
                del self._unfinished[position]
        elif len(legal) == 1:
            return legal[0]
        else:
            plan = self._ask(view)
        (_, action), *rest = plan
        if rest:
            self._unfinished.setdefault(rest[0][0], []).append(rest)
        return action

    def _ask(self, view: View) -> _Plan:
        prompt = self.prompt(view)
        for _ in range(self._attempts):
            reply = self._model(prompt)
            try:
                return _parse_reply(view, reply)
            except IllegalMove as error:
                reason = str(error)
            prompt += (
                f"\n\nYour reply ended: {str(reply)[-_MAX_QUOTE_LENGTH:]!r}\n"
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
