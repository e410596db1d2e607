"""A best response needs the exploited agent's true policy."""

import numpy as np

from agents.players.entrants import Entrant
from agents.players.probabilities import checked_probabilities
from agents.players.solved.public_keys import KeyedAgent
from rummy_env import InvalidInput, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import checked_actions, history_requested, masks_of, remembers

_FULL_CHECK_VIEWS, _LATER_CHECK_INTERVAL = 20_000, 10


class CheckedPolicy:
    """This asks an agent for its action probabilities. One that has none must be deterministic.

    A user's agent is checked: a copy with another seed must agree on some views, in another order.
    """

    def __init__(self, entrant: Entrant) -> None:
        if remembers(entrant.agent):
            raise InvalidInput(
                f"an exact best response cannot judge {entrant.name}, which has episode_ended and "
                "so may remember: each position is asked about alone, and no episode is played"
            )
        self.name, self._is_trusted, self.weight = entrant.name, entrant.is_compiled, entrant.share
        self._agent, self._reseeded = entrant.agent.with_seed(0), entrant.agent.with_seed(1)
        self._probabilities = getattr(self._agent, "action_probabilities", None)
        self._asked = 0
        self.history = 0 if isinstance(self._agent, KeyedAgent) else history_requested(self._agent)
        """The walk must give it this many events."""

    def __call__(self, views: Views, keys: Array) -> Array:
        """Return the probabilities as float64 [views, actions]. `keys` are the public histories."""
        if isinstance(self._agent, KeyedAgent):
            return self._agent._probabilities_at(views, keys)
        if self._probabilities is None:
            probabilities, rows = np.zeros(masks_of(views).shape), np.arange(len(views))
            probabilities[rows, checked_actions(self._agent, self.name, views, rows)] = 1
        elif self._is_trusted:
            return self._probabilities(views)
        else:
            stated = self._probabilities(views)
            probabilities = checked_probabilities(self.name, stated, masks_of(views))
        self._check_consistency(views, probabilities)
        return probabilities

    def _check_consistency(self, views: Views, probabilities: Array) -> None:
        step = 1 if self._asked < _FULL_CHECK_VIEWS else _LATER_CHECK_INTERVAL
        rows, self._asked = np.arange(len(views))[::-step], self._asked + len(views)
        again = views[rows]
        actions = checked_actions(self._reseeded, self.name, again, np.arange(len(rows)))
        for index in np.flatnonzero(probabilities[rows, actions] == 0)[:1].tolist():
            view = again[index]
            move, held = view.action_name(actions[index]), " ".join(view.hand)
            expected = view.action_name(probabilities[rows[index]].argmax())
            if self._probabilities is not None:
                raise InvalidInput(
                    f"{self.name} played {move} with {held}, "
                    "but its action_probabilities give that move a probability of 0"
                )
            raise InvalidInput(
                f"{self.name} is not deterministic: in one position, with {held}, it played "
                f"{expected} and then {move}; a stochastic agent needs a method "
                "action_probabilities(views)"
            )
