"""A mixture draws one of its members for each episode."""

import contextlib
import copy
import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from agents.players.adapters.own import OwnAgent, name_of
from agents.players.asking import Errors, ask, tell
from agents.players.loading import load
from rummy_env import Agent, CannotPlay, InvalidInput, Setup, View, Views
from rummy_env.errors import optional_seed, real_number, shown
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    NUMBERS_PER_DEAL,
    FailedViews,
    deals_of,
    history_requested,
    mover_masks,
    own_instance,
    release,
    remembers,
    with_history,
)

_MAX_MEMBERS, _MAX_NAME_LENGTH = 1000, 60
_REMEMBERED_DEALS = 2**18
"""A deal is forgotten once so many others have been asked about after its last question."""


def mixture(
    members: Mapping[Any, float] | Iterable[tuple[Any, float]],
    game: str | Setup,
    *,
    seed: int | None = None,
    other_rules: bool = False,
    **options: Any,
) -> Agent:
    """Return an agent that draws one of its members for each episode, and then plays as that one.

    Partners play as the same member. Opposing sides draw independently of each other, and no draw
    depends on the cards.

    Args:
        members: Give a dict from agents to their weights, or (agent, weight) pairs. An agent is
            anything that `load` takes. The weights are scaled to sum to 1.
        game: The game is one of `rummy_env.GAMES`, or a `Setup`.
        seed: The seed fixes the draws, and the members' own random choices.
        other_rules: If true, a checkpoint may play under rules that it was not trained on.
        **options: If you give the rules here, checkpoints are checked against them at once.
    """
    setup = game if isinstance(game, Setup) else Setup(game, **options)
    loaded = [
        (_load_member(agent, game, other_rules, options), weight)
        for agent, weight in _checked_pairs(members)
    ]
    agents, weights = zip(*((agent, weight) for agent, weight in loaded if weight), strict=True)
    return Mixture(agents, np.array(weights) / sum(weights), setup.game).with_seed(seed)


def _checked_pairs(members: Any) -> list[tuple[Any, float]]:
    entries = members.items() if isinstance(members, Mapping) else members
    is_list = isinstance(entries, Iterable) and getattr(entries, "ndim", 1) > 0
    pairs: list[Any] = list(itertools.islice(entries, _MAX_MEMBERS + 1)) if is_list else []
    if not is_list or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InvalidInput(
            "a mixture's members must be a dict of agents and their weights, such as "
            f"{{'greedy': 0.7, 'expert': 0.3}}, or (agent, weight) pairs, not {shown(members)}"
        )
    if len(pairs) > _MAX_MEMBERS:
        raise InvalidInput(f"a mixture has at most {_MAX_MEMBERS:,} members")
    checked = [
        (agent, real_number(f"the weight of {shown(agent)}", weight, 0)) for agent, weight in pairs
    ]
    if not any(weight for _, weight in checked):
        raise InvalidInput("a mixture needs a member whose weight is more than 0")
    return checked


def _load_member(agent: Any, game: str | Setup, other_rules: bool, options: Any) -> Agent:
    if isinstance(agent, OwnAgent | Mixture):
        return agent
    return load(agent, game, other_rules=other_rules, **options)


class Mixture(Agent):
    """`mixture` returns this agent. Call `with_seed` before it plays.

    An episode's member is a hash of the seed, the number of earlier deals that the mixture has met,
    the game's place in its deal, and the side. So the games of one deal may be asked in any order.
    Keys would not do, since no seed fixes them, and views would tie the member to the cards.
    """

    def __init__(self, members: Sequence[Agent], weights: Array, game: str) -> None:
        self.members, self.weights, self._game = tuple(members), weights, game
        self.history = max(map(history_requested, members))
        shares = (f"{name_of(m)} ({w:.0%})" for m, w in zip(members, weights, strict=True))
        self.name = f"mixture of {', '.join(shares)}"
        if len(self.name) > _MAX_NAME_LENGTH:
            self.name = f"mixture of {len(members)} agent{'s' if len(members) > 1 else ''}"
        self._seed_word, self._deals_met = np.uint64(0), 0
        self._ordinals: OrderedDict[int, int] = OrderedDict()
        """This numbers the deals in the order in which they were met. Branches share it."""

    def act(self, views: Views | Sequence[View]) -> Array:
        """Return one legal action for each view. A member's failure costs only its own games."""
        views = with_history(Views.of(views), self.history)
        mover_masks(views)
        actions, errors = np.zeros(len(views), np.int64), Errors()
        for member, rows, own in self._by_member(views):
            actions[rows], failed = ask(member, own)
            errors |= {int(rows[index]): error for index, error in failed.items()}
        if errors:
            raise FailedViews(actions, errors) from errors[min(errors)]
        return actions

    @property
    def episode_ended(self) -> Callable[[Views], None]:
        """Return the method, or raise AttributeError if no member has one."""
        if not any(map(remembers, self.members)):
            raise AttributeError("episode_ended")
        return self._tell_members

    def _tell_members(self, views: View | Views) -> None:
        last = Views.of([views] if isinstance(views, View) else views)
        errors = Errors()
        for member, rows, own in self._by_member(last):
            errors |= {int(rows[index]): error for index, error in tell(member, own).items()}
        if errors:
            raise FailedViews(np.zeros(len(last), np.int64), errors) from errors[min(errors)]

    @property
    def keep_events(self) -> Callable[[Views], None]:
        """Return the method, or raise AttributeError if no member has one, as programs do."""
        if not any(hasattr(member, "keep_events") for member in self.members):
            raise AttributeError("keep_events")
        return self._offer_events

    def _offer_events(self, views: Views) -> None:
        for member, _, own in self._by_member(views):
            if keep_events := getattr(member, "keep_events", None):
                keep_events(own)

    def _by_member(self, views: Views) -> Iterator[tuple[Agent, Array, Views]]:
        """Yield each member that has some of the views, their indices, and those views."""
        if views.setup.game != self._game:
            raise CannotPlay(f"the {self.name} is for {self._game}, not {views.setup.game}")
        drawn = self._draw(views)
        for index in np.bincount(drawn).nonzero()[0].tolist():
            (rows,) = (drawn == index).nonzero()
            yield self.members[index], rows, views if len(rows) == len(views) else views[rows]

    def _draw(self, views: Views) -> Array:
        """Return the index of each view's member."""
        deals, places = deals_of(views)
        distinct, inverse = np.unique(deals, return_inverse=True)
        ordinals = np.array([self._ordinal(deal) for deal in distinct.tolist()], np.int64)
        counters = ordinals[inverse] * NUMBERS_PER_DEAL + places + views.seat % views.setup.sides
        uniform = _uniform(self._seed_word + counters.astype(np.uint64))
        return self.weights.cumsum()[:-1].searchsorted(uniform, side="right")

    def _ordinal(self, deal: int) -> int:
        if deal < 0:
            raise CannotPlay(
                f"an exact best response cannot judge the {self.name} inside another agent; "
                "give it the mixture itself"
            )
        ordinal = self._ordinals.setdefault(deal, self._deals_met)
        self._deals_met = max(self._deals_met, ordinal + 1)
        self._ordinals.move_to_end(deal)
        if len(self._ordinals) > _REMEMBERED_DEALS:
            self._ordinals.popitem(last=False)
        return ordinal

    def around(self, members: Iterable[Agent]) -> Self:
        """Return a mixture that goes on with the same draws, among these stand-ins."""
        twin = copy.copy(self)
        twin.members = tuple(members)
        return twin

    def with_seed(self, seed: int | None) -> Self:
        return self._reseeded(optional_seed(seed), lambda member, own: member.with_seed(own))

    def _own_instance(self, seed: int, copies: bool) -> Self:
        return self._reseeded(seed, lambda member, own: own_instance(member, own, copies))

    def _reseeded(self, seed: int | None, reseed: Callable[[Agent, Any], Agent]) -> Self:
        # The spawn key keeps these words apart from those of the deals that have the same seed.
        sequence = np.random.SeedSequence(seed, spawn_key=[1])
        words = sequence.generate_state(len(self.members) + 1, np.uint64)
        seeds = [None if seed is None else word >> 1 for word in words[1:].tolist()]
        twin = self.around(map(reseed, self.members, seeds))
        twin._seed_word, twin._deals_met, twin._ordinals = words[0], 0, OrderedDict()
        return twin

    def _branch(self) -> Self:
        return self.around(member._branch() for member in self.members)

    def _release(self) -> None:
        with contextlib.ExitStack() as stack:  # One that fails must not keep the others open.
            for member in self.members:
                stack.callback(release, member)

    def __repr__(self) -> str:
        return self.name


def _uniform(counters: Array) -> Array:
    """Return SplitMix64's output for each counter, as a float from 0 up to 1."""
    words = counters * np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return ((words ^ words >> 31) >> 11) * 2.0**-53
