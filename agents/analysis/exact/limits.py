"""An exact best response is refused if the game tree is too large."""

from rummy_env import InvalidInput, Setup
from rummy_env.lowlevel import TURNS_COUNTED, TreeSize, spec_of

SMALL_PRESET = "mini"

_MAX_POSITIONS, _MAX_PAIRS, _MAX_INFORMATION_STATES = 500_000_000, 200_000_000_000, 20_000_000


def _format_count(count: int) -> str:
    return f"{count:,}" if count < 10**10 else f"{count:.1e}".replace("e+", "e")


def checked_size(setup: Setup, history_agent: str = "") -> TreeSize:
    """Return the tree's size, or raise. If the agent reads a history, give its name too."""
    spec = spec_of(setup)
    if spec.tree_size is None:
        raise InvalidInput(
            f"{setup.game} is too large for an exact best response, and has no smaller deck; "
            "rummy exploit without --exact trains a response instead"
        )
    if setup.episode != "hand":
        raise InvalidInput("an exact best response is for single hands, not matches")
    size = spec.tree_size(setup.rules)
    limits = [
        (size.positions, _MAX_POSITIONS, "positions"),
        (size.pairs, _MAX_PAIRS, "pairs of hands to compare"),
        (size.turns, TURNS_COUNTED, "turns in a hand"),
    ]
    if history_agent:
        states = f"information states, each of which {history_agent} can tell apart by its history"
        limits.append((size.information_states, _MAX_INFORMATION_STATES, states))
    for count, limit, what in limits:
        if count > limit:
            estimate = f"{'at least' if size.is_past_counting else 'about'} {_format_count(count)}"
            advice = "lower max_turns, ranks, suits or hand_size"
            if setup.preset != SMALL_PRESET and SMALL_PRESET in spec.presets:
                advice = f"choose the preset {SMALL_PRESET}, or {advice}"
            raise InvalidInput(
                f"these rules are too large for an exact best response: they have {estimate} "
                f"{what}, and the limit is {_format_count(limit)}; {advice}"
            )
    return size
