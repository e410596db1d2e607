"""An agent that plays through text, such as a language model."""

import copy
import functools
from collections.abc import Callable, Hashable
from typing import Self

from agents.players.adapters.text.prompt import prompt_for
from agents.players.adapters.text.replies import Choices, move_in
from rummy_env import Agent, Game, IllegalMove, InvalidInput, View
from rummy_env.errors import optional_seed, shown, whole_number
from rummy_env.lowlevel import as_view, mover_masks

_LONGEST_QUOTE = 300

_Steps = list[tuple[Hashable, int]]
"""A move's actions, each with the position in which it is due."""


def _position(view: View) -> Hashable:
    return view.setup, str(view), view.action_mask.tobytes()


def _turn_goes_on(world: Game, move: str) -> bool:
    trial = world.clone()
    try:
        trial.play(move)
    except IllegalMove:
        return False
    return trial.to_move == world.to_move and trial.view().hands_played == world.view().hands_played


def _steps(view: View, reply: str) -> _Steps:
    """Try the move in a determinized game. Its legality cannot depend on the sampled cards."""
    world = view.sample_world(seed=0)
    legal = {view.action_name(action).lower() for action in view.legal_actions()}
    trial = world.clone()
    trial.play(move_in(reply, Choices(legal, functools.partial(_turn_goes_on, world))))
    steps = []
    for _, action in trial.moves:
        steps.append((_position(world.view()), action))
        world.step(action)
    return steps


class TextAgent(Agent):
    """Asks `model`, a function from a prompt to a reply, for each move that is not forced.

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
        # The rest of each move of several actions, filed under the position that it leads to and
        # not under a game, so that games may still come in any order.
        self._unfinished: dict[Hashable, list[_Steps]] = {}

    @staticmethod
    def prompt(view: View) -> str:
        """The rules, the table as this seat sees it, and its legal moves."""
        mover_masks(as_view(view))
        return prompt_for(view)

    @staticmethod
    def read(view: View, reply: str) -> list[int]:
        """The actions of the move in a reply. Raises `IllegalMove`, with a reason for the model."""
        mover_masks(as_view(view))
        return [action for _, action in _steps(view, reply)]

    def choose(self, view: View) -> int:
        """One legal action, from the model's reply or from the rest of its last move."""
        mover_masks(as_view(view))
        position, legal = _position(view), view.legal_actions()
        if waiting := self._unfinished.get(position):
            steps = waiting.pop(0)
            if not waiting:
                del self._unfinished[position]
        elif len(legal) == 1:
            return legal[0]
        else:
            steps = self._ask(view)
        (_, action), *rest = steps
        if rest:
            self._unfinished.setdefault(rest[0][0], []).append(rest)
        return action

    def _ask(self, view: View) -> _Steps:
        prompt = self.prompt(view)
        for _ in range(self._attempts):
            reply = self._model(prompt)
            try:
                return _steps(view, reply)
            except IllegalMove as error:
                reason = str(error)
            prompt += (
                f"\n\nYour reply ended: {str(reply)[-_LONGEST_QUOTE:]!r}\n"
                f"It was refused, and nothing was played: {reason}\n"
                "Answer again, with one of the legal moves."
            )
        raise IllegalMove(f"no legal move in {self._attempts} replies; the last: {reason}")

    def with_seed(self, seed: int | None) -> Self:
        """A copy with no move under way. The seed has no effect on the model."""
        optional_seed(seed)
        twin = copy.copy(self)
        twin._unfinished = {}
        return twin
