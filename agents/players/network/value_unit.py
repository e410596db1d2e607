"""The rewards of a network's training give the unit of its values."""

import dataclasses
import functools

import numpy as np

from agents.players.network.checkpoint import Checkpoint
from agents.players.network.opinions import ValueUnit, points_earned
from agents.players.network.win_probability import WIN_SCALE, WinProbability, win_shares
from rummy_env import Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import Status, records_of

_UNKNOWN = ValueUnit("", "The value is the network's raw output. Its checkpoint gives no unit.")


def value_unit(checkpoint: Checkpoint, setup: Setup) -> ValueUnit:
    if (returns := checkpoint.returns) is None:
        return _UNKNOWN
    for table in checkpoint.tables:  # Tables with the same kind of episode have the same reward.
        if table.episode == setup.episode:
            returns = dataclasses.replace(returns, episode=table.episode, reward=table.reward)
    terms = "against its opponents in training"
    if returns.gamma < 1:
        terms += f", discounted by {returns.gamma:g} a decision"
    if returns.shaping is not None:
        terms += ", minus the shaping potential"
    is_exact = returns.gamma == 1 and returns.shaping is None
    if returns.reward == "points":
        if returns.stall_penalty:
            terms += f", counting a stalled hand as -{returns.stall_penalty:g}"
        meaning = f"The network expects these zero-sum points from this hand, {terms}."
        earned = points_earned if is_exact else None
        return ValueUnit("points", meaning, returns.points_scale, earned)
    if returns.episode == "match":
        meaning = (
            "The network expects this hand to add these percentage points to its probability of "
            f"winning the match, {terms}."
        )
        model = WinProbability(setup.players)
        model.load_state_dict(checkpoint.arrays)
        gain = functools.partial(_win_probability_gain, model) if is_exact else None
        return ValueUnit("% of a match", meaning, 100 / WIN_SCALE, gain)
    return ValueUnit("wins", f"The network expects this reward, where a won hand gives 1, {terms}.")


def _win_probability_gain(model: WinProbability, before: Views, after: Views) -> Array:
    """Return the gain in percentage points. A single hand counts as the first of a match."""
    players = before.setup.players
    earlier, later = (records_of(views)["public"]["match"] for views in (before, after))
    is_over = (later["status"] != Status.PLAYING.value) & (before.setup.episode == "match")
    old, new = (model.predict(match["totals"][:, :players]) for match in (earlier, later))
    return 100 * (np.where(is_over[:, None], win_shares(later["winners"][:, :players]), new) - old)
