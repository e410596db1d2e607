"""What an agent really plays, as probabilities."""

import numpy as np

from agents.arena.entrants import Entrant
from rummy_env import InvalidInput, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import checked_actions, history_requested, masks_of

_ALL_ASKED_AGAIN, _THEN_ONE_IN = 20_000, 10
_ROUNDING = 1e-4
"""By so much, probabilities of single precision may miss a sum of 1."""


class Policy:
    """Asks an agent for its probabilities. One that states none is taken as deterministic.

    A user's agent is held to its word: some views go to a twin with another seed, in another order.
    """

    def __init__(self, entrant: Entrant) -> None:
        self._name, self._is_trusted = entrant.name, entrant.is_compiled
        self._agent, self._twin = entrant.agent.with_seed(0), entrant.agent.with_seed(1)
        self._stated = getattr(self._agent, "action_probabilities", None)
        self.history, self._asked = history_requested(entrant.agent), 0

    def __call__(self, views: Views) -> Array:
        """float64 [views, actions]."""
        if self._stated is None:
            chances, rows = np.zeros(masks_of(views).shape), np.arange(len(views))
            chances[rows, checked_actions(self._agent, self._name, views, rows)] = 1
        elif self._is_trusted:
            return self._stated(views)
        else:
            chances = self._checked(self._stated(views), masks_of(views))
        self._ask_again(views, chances)
        return chances

    def _checked(self, stated: object, masks: Array) -> Array:
        fault = f"{self._name}'s action_probabilities"
        try:
            chances = np.array(stated, np.float64, order="C")
        except (TypeError, ValueError, RuntimeError) as error:
            raise InvalidInput(f"{fault} are no array of numbers: {error}") from None
        if chances.shape != masks.shape:
            raise InvalidInput(f"{fault} have the shape {chances.shape}, not {masks.shape}")
        totals = chances.sum(axis=1, keepdims=True)
        if not (chances.min() >= 0 and np.abs(totals - 1).max() <= _ROUNDING):
            raise InvalidInput(f"{fault} must be 0 or more, and sum to 1 for each view")
        chances *= masks
        totals = chances.sum(axis=1, keepdims=True)
        if totals.min() < 1 - 2 * _ROUNDING:
            raise InvalidInput(f"{fault} give a chance to an illegal action")
        return np.divide(chances, totals, out=chances)

    def _ask_again(self, views: Views, chances: Array) -> None:
        step = 1 if self._asked < _ALL_ASKED_AGAIN else _THEN_ONE_IN
        rows, self._asked = np.arange(len(views))[::-step], self._asked + len(views)
        again = views[rows]
        actions = checked_actions(self._twin, self._name, again, np.arange(len(rows)))
        for place in np.flatnonzero(chances[rows, actions] == 0)[:1].tolist():
            view = again[place]
            move, usual = map(view.action_name, (actions[place], chances[rows[place]].argmax()))
            held = " ".join(view.hand)
            if self._stated is not None:
                raise InvalidInput(
                    f"{self._name} played {move} with {held}, "
                    "but its action_probabilities give that no chance"
                )
            raise InvalidInput(
                f"{self._name} is not deterministic: in one position, with {held}, it played "
                f"{usual} and then {move}; an agent that uses chance needs a method "
                "action_probabilities(views)"
            )
