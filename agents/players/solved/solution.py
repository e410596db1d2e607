"""This agent plays the policy that the solver found."""

import copy
import dataclasses
import hashlib
import os
from collections.abc import Sequence
from typing import Self

import numpy as np

from agents.players.solved import storage
from agents.players.solved.hands import gather_lists, hand_indices, hidden_cards, starts_of
from agents.players.solved.public_keys import KeyedAgent, find_keys, max_events
from agents.players.solved.symmetry import swapped_actions, swapped_cards
from rummy_env import CannotPlay, Setup, View, Views
from rummy_env.errors import as_path, optional_seed
from rummy_env.jit import Array
from rummy_env.lowlevel import departures, masks_of, records_of, spec_of


class Solution(KeyedAgent):
    """`solve` returns this agent, and `load` does for a saved one. It samples its moves from a
    policy that is close to a Nash equilibrium.

    It plays either seat, but only under the rules that were solved, and only from the deal on. In
    a match, it plays each hand as if it were the only one.
    """

    thread_safe = True

    def __init__(self, name: str, stored: storage.Stored) -> None:
        self._rng = np.random.default_rng()
        self.name, self._stored, self.history = name, stored, max_events(stored.setup)
        self._choice_starts, progress = starts_of(stored.tables.choice_counts), stored.progress
        self.setup = stored.setup
        """This setup was solved."""
        self.value = progress.value
        """Seat 0 expects this reward per hand when the solution plays itself."""
        self.value_bounds = (-progress.best_responses[1], progress.best_responses[0])
        """The game's true value for seat 0 lies between these. The solution wins at least the first
        in seat 0, and loses at most the second in seat 1."""
        self.exploitability = progress.exploitability
        """A best response wins this much per hand from it, as the mean over the two seats."""
        self.iterations = min(progress.iterations)
        """The solver has made this many iterations."""

    def act(self, views: Views | Sequence[View]) -> Array:
        """Return one legal action for each view, sampled from `action_probabilities`."""
        cumulative = self.action_probabilities(views).cumsum(axis=1)
        draws = self._rng.random((len(cumulative), 1))
        return (cumulative > draws * cumulative[:, -1:]).argmax(axis=1)

    def with_seed(self, seed: int | None) -> Self:
        """Return the same solution with a random generator of its own."""
        twin = copy.copy(self)
        twin._rng = np.random.default_rng(optional_seed(seed))
        return twin

    def _branch(self) -> Self:
        twin = copy.copy(self)
        twin._rng = copy.deepcopy(self._rng)
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` plays, and that `solve` can improve. It may replace a solution
        of the same rules, but no other file."""
        path = as_path("path", path)
        storage.earlier_solution(path, self.setup)
        storage.save(path, self._stored)

    def _check_rules(self, setup: Setup) -> None:
        if setup.rules == self.setup.rules:
            return
        own, found = self.setup, setup.game
        if type(setup.rules) is type(own.rules):
            given = dataclasses.asdict(setup.rules).items()
            others = [f"{n}={value}" for n, value in given if value != getattr(own.rules, n)]
            found = f"with {', '.join(others[:3])}{' and more' if others[3:] else ''}"
        flags = "".join(f" --rule {rule}={value}" for rule, value in departures(own).items())
        raise CannotPlay(
            f"{self.name} cannot play {found}; a solution plays only its own rules, "
            f"which are --game {own.game} --preset {own.preset}{flags}"
        )

    def _probabilities_at(self, views: Views, keys: Array) -> Array:
        self._check_rules(views.setup)
        tables, records = self._stored.tables, records_of(views)
        nodes, is_known = find_keys(tables.keys, keys)
        if not is_known.all():
            raise CannotPlay(
                f"{self.name} needs every event since the deal: it cannot start from a position, "
                f"and a Batch must have history={self.history}"
            )
        one, other = tables.swaps[nodes].astype(np.int64).T
        hands, hidden = (
            swapped_cards(cards, one, other) for cards in (records["hand"], hidden_cards(records))
        )
        positions = tables.first_positions[nodes] + hand_indices(hands, hidden)
        starts, choices = gather_lists(self._choice_starts, positions)
        rows = np.arange(len(views)).repeat(np.diff(starts))
        weights, actions = tables.weights[choices].astype(np.float64), tables.actions[choices]
        weights /= np.bincount(rows, weights)[rows]

        is_listed = actions != storage.ANY_OTHER_ACTION
        rest = np.bincount(rows, weights * ~is_listed, len(views))
        rows, actions = rows[is_listed], actions[is_listed]
        masks = masks_of(views)
        others = masks.sum(axis=1) - np.bincount(rows, minlength=len(views))
        probabilities = masks * (rest / np.maximum(others, 1))[:, None]
        actions = swapped_actions(spec_of(self.setup))[one[rows], other[rows], actions]
        probabilities[rows, actions] = weights[is_listed]
        return probabilities


def load_solution(path: str, game: str, rules: Setup | None) -> Solution:
    """Load a solution, and check it against the `rules`, if they are known."""
    solution = Solution(path, storage.load(as_path("a solution", path)))
    if rules or game != solution.setup.game:
        solution._check_rules(rules or Setup(game))
    return solution


def policy_digest(solution: Solution) -> str:
    return hashlib.sha256(solution._stored.tables.weights.data).hexdigest()
