"""What a trained network's value stands for, which follows from how it was paid."""

from agents.players.network.checkpoint import Checkpoint
from agents.players.opinions import ValueUnit
from agents.training.settings import CONFIG, Config, read_settings
from rummy_env import InvalidInput

WIN_SCALE = 6.0
"""Makes what a hand does to the chance of winning a match about as large as its scaled points."""

_UNKNOWN = ValueUnit(
    "", f"The network's raw output. Its unit is in the run's {CONFIG}, which is not beside it."
)


def value_unit(checkpoint: Checkpoint) -> ValueUnit:
    config = _config_of(checkpoint)
    if config is None:
        return _UNKNOWN
    terms = "against its opponents in training"
    if config.gamma < 1:
        terms += f", discounted by {config.gamma:g} a decision"
    if config.reward == "points":
        meaning = f"The zero-sum points that it expects from this hand, {terms}."
        return ValueUnit("points", meaning, config.points_scale)
    if config.episode == "match":
        meaning = (
            "The percentage points that it expects this hand to add to its chance of winning "
            f"the match, {terms}."
        )
        return ValueUnit("% of a match", meaning, 100 / WIN_SCALE)
    return ValueUnit("wins", f"The reward that it expects, where winning the hand pays 1, {terms}.")


def _config_of(checkpoint: Checkpoint) -> Config | None:
    """That of the run folder in which it lies, unless it was plainly moved there from another."""
    if checkpoint.folder is None:
        return None
    try:
        config = Config.of(read_settings(checkpoint.folder / CONFIG))
    except InvalidInput:
        return None
    own = (checkpoint.setup.rules, checkpoint.architecture)
    return config if (config.setup.rules, config.architecture) == own else None
