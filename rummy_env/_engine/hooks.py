"""What the engine asks of a game. Each is registered under the dtype of its first argument."""

from rummy_env._engine.jit import Hook

DEAL = Hook()
"""(state): deal a hand into a cleared `public.play`, using `deal_rng`."""

APPLY = Hook()
"""(state, action): make a legal move; end the hand by filling `public.play.result`."""

NEXT_DEALER = Hook()
"""(public) -> seat, after a hand of a match."""

SETTLE_MATCH = Hook()
"""(public) -> whether the match is over; if so, set `match.winners` and `match.bonuses`."""

SHOW_OWN = Hook()
"""(state, view): copy what `view.seat` alone knows."""

LEGAL = Hook()
"""(view, mask): mark the mover's legal actions in a cleared mask."""

IMAGINE = Hook()
"""(view, state): fill in hidden cards that agree with the view, using `play_rng`."""

PLANES = Hook()
"""(view, at, out): write the view's facts at the offsets `at`. Only its planes are not cleared."""

FEATURES = Hook()
"""(view, at, out): add what follows from those facts, in cleared blocks."""

deal = DEAL.call
apply = APPLY.call
next_dealer = NEXT_DEALER.call
settle_match = SETTLE_MATCH.call
show_own = SHOW_OWN.call
legal = LEGAL.call
imagine = IMAGINE.call
planes = PLANES.call
features = FEATURES.call
