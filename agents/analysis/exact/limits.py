"""Which rules are small enough."""

from rummy_env import InvalidInput, Setup
from rummy_env.lowlevel import TURNS_COUNTED, TreeSize, spec_of

SMALL_PRESET = "mini"

_MAX_POSITIONS, _MAX_PAIRS, _MAX_WITH_A_HISTORY = 500_000_000, 200_000_000_000, 20_000_000


def _about(count: int) -> str:
    return f"{count:,}" if count < 10**10 else f"{count:.1e}".replace("e+", "e")


def checked_size(setup: Setup, reader: str = "") -> TreeSize:
    """`reader` names the agent, if it reads a history."""
    spec = spec_of(setup)
    if spec.tree_size is None:
        raise InvalidInput(
            f"{setup.game} is too large for an exact best response, and has no smaller pack; "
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
    if reader:
        states = f"information states, each of which {reader} can tell apart by its history"
        limits.append((size.information_states, _MAX_WITH_A_HISTORY, states))
    for count, most, what in limits:
        if count > most:
            estimate = f"{'at least' if size.is_past_counting else 'about'} {_about(count)}"
            advice = "lower max_turns, ranks, suits or hand_size"
            if setup.preset != SMALL_PRESET and SMALL_PRESET in spec.presets:
                advice = f"choose the preset {SMALL_PRESET}, or {advice}"
            raise InvalidInput(
                f"these rules are too large for an exact best response: they have {estimate} "
                f"{what}, and the limit is {_about(most)}; {advice}"
            )
    return size
