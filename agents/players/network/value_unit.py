"""What a trained network's value stands for, which follows from how it was paid."""

import dataclasses
import functools

import msgspec
import numpy as np

from agents.files import read_toml
from agents.players.network.checkpoint import CONFIG, Checkpoint, Returns
from agents.players.network.opinions import ValueUnit, points_earned
from agents.players.network.win_probability import WinChances, shares_won
from rummy_env import Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import Status, records_of

WIN_SCALE = 6.0
"""Makes what a hand does to the chance of winning a match about as large as its scaled points."""

_UNKNOWN = ValueUnit(
    "", f"The network's raw output. Its unit is in the run's {CONFIG}, which is not beside it."
)


def value_unit(checkpoint: Checkpoint, setup: Setup) -> ValueUnit:
    """When it plays that setup."""
    config = checkpoint.returns or _returns_in_config(checkpoint)
    if config is None:
        return _UNKNOWN
    for table in checkpoint.tables:  # All that have one kind of episode have one reward.
        if table.episode == setup.episode:
            config = dataclasses.replace(config, episode=table.episode, reward=table.reward)
    terms = "against its opponents in training"
    if config.gamma < 1:
        terms += f", discounted by {config.gamma:g} a decision"
    if config.shaping is not None:
        terms += ", less the potential that it was shaped with"
    is_plain = config.gamma == 1 and config.shaping is None
    if config.reward == "points":
        terms += f", counting a stalled hand as -{config.stall_penalty:g}" * bool(
            config.stall_penalty
        )
        meaning = f"The zero-sum points that it expects from this hand, {terms}."
        return ValueUnit(
            "points", meaning, config.points_scale, points_earned if is_plain else None
        )
    if config.episode == "match":
        meaning = (
            "The percentage points that it expects this hand to add to its chance of winning "
            f"the match, {terms}."
        )
        chances = WinChances(setup.players)
        chances.restore(checkpoint.arrays)
        earned = functools.partial(_chances_earned, chances) if is_plain else None
        return ValueUnit("% of a match", meaning, 100 / WIN_SCALE, earned)
    return ValueUnit("wins", f"The reward that it expects, where winning the hand pays 1, {terms}.")


def _chances_earned(model: WinChances, before: Views, after: Views) -> Array:
    """A single hand counts as the first of a match."""
    players = before.setup.players
    earlier, later = (records_of(views)["public"]["match"] for views in (before, after))
    is_over = (later["status"] != Status.PLAYING.value) & (before.setup.episode == "match")
    was, now = (model.chances(match["totals"][:, :players]) for match in (earlier, later))
    return 100 * (np.where(is_over[:, None], shares_won(later["winners"][:, :players]), now) - was)


def _returns_in_config(checkpoint: Checkpoint) -> Returns | None:
    """That of the run folder in which it lies, unless it was plainly moved there from another."""
    if checkpoint.folder is None:
        return None
    setup, shape = checkpoint.setup, dataclasses.asdict(checkpoint.architecture)
    del shape["observation"]  # The policy "cards" reads its own, whatever the setting says.
    try:
        settings = read_toml(checkpoint.folder / CONFIG)
        settings.setdefault("policy_kwargs", {})
        trained_on = Setup(settings["game"], preset=settings["preset"], **settings["rules"])
        settings["sees_match"] = any(
            table["episode"] == "match" for table in [settings, *settings.get("tables", ())]
        )
        is_alike = all(settings[name] == value for name, value in shape.items())
        is_own = trained_on.rules == setup.rules and is_alike
        return msgspec.convert(settings, Returns) if is_own else None
    except (OSError, KeyError, TypeError, ValueError):
        return None
