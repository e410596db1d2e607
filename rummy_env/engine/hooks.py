"""The engine calls a game through these hooks, by name, as in `hooks.deal(state)`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rummy_env.engine.records import Dtypes
from rummy_env.jit import Array, Hook, Record, kernel

Kernel = Callable[..., Any]


@kernel
def _points(public: Record, seat: int) -> int:
    return public.play.result.points[seat]


@kernel
def _no_insights(view: Record, at: Record, out: Array) -> None:
    pass


@kernel
def _never_out(state: Record, round: int, counts: Array) -> bool:
    return False


DEAL, APPLY, SHOW_OWN, LOCATE = Hook(), Hook(), Hook(), Hook()
TALLY, NEXT_DEALER, SETTLE_MATCH = Hook(), Hook(), Hook()
LEGAL, DETERMINIZE, PLANES, FEATURES = Hook(), Hook(), Hook(), Hook()
INSIGHTS, GOES_OUT = Hook(), Hook()

deal, apply, show_own, locate = DEAL.call, APPLY.call, SHOW_OWN.call, LOCATE.call
tally, next_dealer, settle_match = TALLY.call, NEXT_DEALER.call, SETTLE_MATCH.call
legal, determinize, planes, features = LEGAL.call, DETERMINIZE.call, PLANES.call, FEATURES.call
insights, goes_out = INSIGHTS.call, GOES_OUT.call


@dataclass(frozen=True, kw_only=True)
class Kernels:
    """A game supplies one kernel for each hook."""

    deal: Kernel
    """(state): Deal a hand into a cleared `public.play`, using `deal_rng`. If `stock_size` is set,
    the stock has been stacked, and is not shuffled."""
    apply: Kernel
    """(state, action): Make a legal move. To end the hand, fill `public.play.result`."""
    show_own: Kernel
    """(state, view): Copy what only `view.seat` knows."""
    locate: Kernel
    """(state, locations): Say where the cards lie, in a blank `events.rows.LOCATIONS`."""
    tally: Kernel = _points
    """(public, seat): Return what the hand adds to the seat's total. The default is its points."""
    next_dealer: Kernel
    """(public): Return the seat that deals the match's next hand."""
    settle_match: Kernel
    """(public): Return whether the match is over. If so, set its `winners` and `bonuses`."""
    legal: Kernel
    """(view, mask): Mark the mover's legal actions in a cleared mask."""
    determinize: Kernel
    """(view, state): Fill in hidden cards that agree with the view, using `play_rng`. If it finds
    none that let the mover go on, it must give up after a bounded number of tries."""
    goes_out: Kernel = _never_out
    """(state, round, counts): Return whether a seat that kept these cards after a discard would go
    out. It is called only for discards at which `locate` set `must_go_out`."""
    planes: Kernel
    """(view, at, out): Write the view's facts at the offsets `at`. The planes are not cleared."""
    features: Kernel
    """(view, at, out): Add what follows from those facts, in blocks that are cleared unless they
    are `always_written`. It may also write insights that share its work. Their offsets are 0 in an
    observation that lacks them."""
    insights: Kernel = _no_insights
    """(view, at, out): After the features, add what only `any_table` and `any_rules` show."""
    for_family: Mapping[Hook, Kernel] = field(default_factory=dict)
    """These kernels serve the family's own hooks. Their first argument is a view."""

    def register(self, dtypes: Dtypes) -> None:
        DEAL.register(dtypes.state, self.deal)
        APPLY.register(dtypes.state, self.apply)
        SHOW_OWN.register(dtypes.state, self.show_own)
        LOCATE.register(dtypes.state, self.locate)
        GOES_OUT.register(dtypes.state, self.goes_out)
        TALLY.register(dtypes.public, self.tally)
        NEXT_DEALER.register(dtypes.public, self.next_dealer)
        SETTLE_MATCH.register(dtypes.public, self.settle_match)
        LEGAL.register(dtypes.view, self.legal)
        DETERMINIZE.register(dtypes.view, self.determinize)
        PLANES.register(dtypes.view, self.planes)
        FEATURES.register(dtypes.view, self.features)
        INSIGHTS.register(dtypes.view, self.insights)
        for hook, own in self.for_family.items():
            hook.register(dtypes.view, own)
