"""This is CFR+ on one tree, with alternating updates and with discounts on the early iterations."""

import numpy as np

from agents.analysis.exact.tree import DEAL, FIRST_CHOICE, Graph, Showdowns, Tree
from rummy_env.jit import Array, entry_point, kernel

_JOB = "solver"
_REGRET_POWER, _AVERAGE_POWER = 1.5, 4
"""Iteration t multiplies the old regrets by t^a / (t^a + 1), and has the weight t^b."""
_MIN_REACH = 1e-7
"""A position that the seat's own policy avoids still gets the average of its later policies."""


@kernel
def _total(numbers: Array, first: int, last: int) -> float:
    total = 0.0
    for index in range(first, last):
        total += numbers[index]
    return total


@entry_point(_JOB)
def _push_reach(graph: Graph, weights: Array, reach: Array, sums: Array, decay: float) -> None:
    """Give each choice the seat's probability of making it, if it plays in proportion to the
    weights. Add that to the decayed `sums`, unless they are empty."""
    for position in range(len(graph.choice_starts) - 1):
        arriving = 0.0
        for index in range(graph.parent_starts[position], graph.parent_starts[position + 1]):
            arriving += reach[graph.parents[index]]
        first, last = graph.choice_starts[position], graph.choice_starts[position + 1]
        total = _total(weights, first, last)
        for choice in range(first, last):
            probability = weights[choice] / total if total else 1 / (last - first)
            reach[choice] = arriving * probability
            if len(sums):
                sums[choice] = decay * sums[choice] + max(arriving, _MIN_REACH) * probability


@entry_point(_JOB)
def _add_payoffs(
    showdowns: Showdowns, payoffs: Array, shows: bool, reach: Array, values: Array, scratch: Array
) -> None:
    """Add to the values of the seat that `shows`, or else defends, given the other's `reach`."""
    shower_lists = showdowns.shower_starts, showdowns.showers
    defender_lists = showdowns.defender_starts, showdowns.defenders
    own_starts, own_hands = shower_lists if shows else defender_lists
    other_starts, other_hands = defender_lists if shows else shower_lists
    for node in range(len(showdowns.chances)):
        count = 0
        for index in range(other_starts[node], other_starts[node + 1]):
            scratch[count] = index  # Most hands have no reach, and are left out.
            count += reach[other_hands[index].choice] > 0
        chance = showdowns.chances[node] if shows else -showdowns.chances[node]
        for index in range(own_starts[node], own_starts[node + 1] if count else 0):
            own, total = own_hands[index], 0.0
            for number in range(count):
                other = other_hands[scratch[number]]
                row, column = (own.index, other.index) if shows else (other.index, own.index)
                is_possible = np.float32(own.hand & other.hand == 0)
                total += reach[other.choice] * payoffs[row, column] * is_possible
            values[own.choice] += chance * total


@entry_point(_JOB)
def _pull_values(graph: Graph, values: Array, regrets: Array, discount: float) -> None:
    """Add each position's value to its parents', and update its regrets. If `regrets` is empty,
    take the value of the best choice instead."""
    for position in range(len(graph.choice_starts) - 2, -1, -1):
        first, last = graph.choice_starts[position], graph.choice_starts[position + 1]
        value = values[first] if first < last else 0.0
        if not len(regrets):
            for choice in range(first + 1, last):
                value = max(value, values[choice])
        elif last - first > 1:
            total, value = _total(regrets, first, last), 0.0
            for choice in range(first, last):
                value += values[choice] * (regrets[choice] if total else 1.0)
            value /= total if total else last - first
            for choice in range(first, last):
                regrets[choice] = max(discount * regrets[choice] + values[choice] - value, 0.0)
        for index in range(graph.parent_starts[position], graph.parent_starts[position + 1]):
            values[graph.parents[index]] += value


_EMPTY = np.empty(0, np.float32)


class TreeSolver:
    """Its whole state is `iterations`, and each seat's `regrets` and `weights` by choice."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.iterations = tree, 0
        sizes = [FIRST_CHOICE + len(side.actions) for side in tree.sides]
        self.regrets = [np.zeros(size, np.float32) for size in sizes]
        self.weights = [np.ones(size, np.float32) for size in sizes]
        """The average policy is in proportion to these."""

    def iterate(self, reach: list[Array]) -> None:
        """Update each seat in turn. `reach` is that of the regrets, and is kept so."""
        done = self.iterations
        discount = done**_REGRET_POWER / (done**_REGRET_POWER + 1)
        decay = (done / (done + 1)) ** _AVERAGE_POWER
        for seat, side in enumerate(self.tree.sides):
            _pull_values(side.graph, self._payoffs(seat, reach), self.regrets[seat], discount)
            _push_reach(side.graph, self.regrets[seat], reach[seat], self.weights[seat], decay)
        self.iterations += 1

    def reach_of(self, weights: list[Array]) -> list[Array]:
        """Return each seat's probability of each choice, if it plays in proportion to weights."""
        reach = [np.zeros_like(own) for own in weights]
        for seat, side in enumerate(self.tree.sides):
            reach[seat][DEAL] = 1
            _push_reach(side.graph, weights[seat], reach[seat], _EMPTY, 0.0)
        return reach

    def measure(self) -> list[float]:
        """Return seat 0's value under the average policy, and then each seat's best response's."""
        reach, figures = self.reach_of(self.weights), []
        for seat, side in enumerate(self.tree.sides):
            values = self._payoffs(seat, reach)
            if seat == 0:
                figures.append(float(np.sum(values * reach[seat])))
            _pull_values(side.graph, values, _EMPTY, 0.0)
            figures.append(float(values[DEAL]))
        return figures

    def _payoffs(self, seat: int, reach: list[Array]) -> Array:
        """Return what each choice earns in showdowns before the seat's next choice."""
        values = np.zeros(len(reach[seat]))
        for shower, side in enumerate(self.tree.sides):
            lists = (side.showdowns.shower_starts, side.showdowns.defender_starts)
            scratch = np.empty(max(np.diff(starts).max(initial=0) for starts in lists), np.int64)
            arguments = (shower == seat, reach[1 - seat], values, scratch)
            _add_payoffs(side.showdowns, self.tree.payoffs, *arguments)
        return values
