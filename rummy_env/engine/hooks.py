"""What the engine asks of a game. Each is registered under the dtype of its first argument."""

from collections.abc import Callable
from typing import Any

from rummy_env.engine.records import Dtypes
from rummy_env.jit import Hook, Record, kernel


@kernel
def _points(public: Record, seat: int) -> int:
    return public.play.result.points[seat]


_HOOKS = {
    "deal": ("state", Hook()),
    "apply": ("state", Hook()),
    "show_own": ("state", Hook()),
    "tally": ("public", Hook()),
    "next_dealer": ("public", Hook()),
    "settle_match": ("public", Hook()),
    "legal": ("view", Hook()),
    "imagine": ("view", Hook()),
    "planes": ("view", Hook()),
    "features": ("view", Hook()),
}


def register(dtypes: Dtypes, **kernels: Callable[..., Any]) -> None:
    """Give a game's kernel for each hook below, by name."""
    for name, function in ({"tally": _points} | kernels).items():
        record, hook = _HOOKS[name]
        hook.register(getattr(dtypes, record), function)


def _call(name: str) -> Callable[..., Any]:
    return _HOOKS[name][1].call


deal = _call("deal")
"""(state): deal a hand into a cleared `public.play`, using `deal_rng`."""

apply = _call("apply")
"""(state, action): make a legal move; end the hand by filling `public.play.result`."""

show_own = _call("show_own")
"""(state, view): copy what `view.seat` alone knows."""

tally = _call("tally")
"""(public, seat) -> what the hand adds to its total. Optional: by default, its points."""

next_dealer = _call("next_dealer")
"""(public) -> seat, after a hand of a match."""

settle_match = _call("settle_match")
"""(public) -> whether the match is over; if so, set `match.winners` and `match.bonuses`."""

legal = _call("legal")
"""(view, mask): mark the mover's legal actions in a cleared mask."""

imagine = _call("imagine")
"""(view, state): fill in hidden cards that agree with the view, using `play_rng`."""

planes = _call("planes")
"""(view, at, out): write the view's facts at the offsets `at`. Only its planes are not cleared."""

features = _call("features")
"""(view, at, out): add what follows from those facts, in cleared blocks."""
