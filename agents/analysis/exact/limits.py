"""Rules whose tree is too large for an exact method are refused before any work."""

from collections.abc import Sequence

from rummy_env import InvalidInput, Setup
from rummy_env.lowlevel import TURNS_COUNTED, TreeSize, spec_of

SMALL_PRESET = "mini"
_MAX_POSITIONS, _MAX_PAIRS, _MAX_INFORMATION_STATES = 500_000_000, 200_000_000_000, 200_000_000
_MAX_SOLVED_POSITIONS, _MAX_SOLVED_PAIRS = 200_000_000, 10_000_000_000


def checked_size(setup: Setup, history_agent: str = "") -> TreeSize:
    """Return the tree's size, or raise if it is too large for a best response. If the agent reads
    a history, give its name too."""
    method = "an exact best response"
    size = _tree_size(setup, method, "rummy exploit without --exact trains a response instead")
    limits = _limits(size, _MAX_POSITIONS, _MAX_PAIRS)
    if history_agent:
        states = f"information states, each of which {history_agent} can tell apart by its history"
        limits.append((size.information_states, _MAX_INFORMATION_STATES, states))
    _check_limits(setup, size, method, limits)
    return size


def solvable_size(setup: Setup) -> TreeSize:
    """Return the tree's size, or raise if it is too large for the solver."""
    method = "the solver"
    size = _tree_size(setup, method, "rummy train --opponent self learns it instead")
    _check_limits(setup, size, method, _limits(size, _MAX_SOLVED_POSITIONS, _MAX_SOLVED_PAIRS))
    return size


def _tree_size(setup: Setup, method: str, alternative: str) -> TreeSize:
    if (tree_size := spec_of(setup).tree_size) is None:
        raise InvalidInput(
            f"{setup.game} is too large for {method}, and has no smaller deck; {alternative}"
        )
    if setup.episode != "hand":
        raise InvalidInput(f"{method} is for single hands, not matches")
    return tree_size(setup.rules)


def _limits(size: TreeSize, max_positions: int, max_pairs: int) -> list[tuple[int, int, str]]:
    return [
        (size.positions, max_positions, "positions"),
        (size.pairs, max_pairs, "pairs of hands to compare"),
        (size.turns, TURNS_COUNTED, "turns in a hand"),
    ]


def _check_limits(
    setup: Setup, size: TreeSize, method: str, limits: Sequence[tuple[int, int, str]]
) -> None:
    for count, limit, what in limits:
        if count > limit:
            estimate = f"{'at least' if size.is_past_counting else 'about'} {_format_count(count)}"
            advice = "lower max_turns, ranks, suits or hand_size"
            if setup.preset != SMALL_PRESET and SMALL_PRESET in setup.presets:
                advice = f"choose the preset {SMALL_PRESET}, or {advice}"
            raise InvalidInput(
                f"these rules are too large for {method}: they have {estimate} "
                f"{what}, and the limit is {_format_count(limit)}; {advice}"
            )


def _format_count(count: int) -> str:
    return f"{count:,}" if count < 10**10 else f"{count:.1e}".replace("e+", "e")
