"""The seed of an evaluation that was given none."""

import secrets

from rummy_env.errors import whole_number

_FRESH = range(10**10, 10**11)
"""Above every training seed, and short enough for a spreadsheet to show whole."""


def fresh_seed() -> int:
    return secrets.choice(_FRESH)


def given_or_fresh(seed: object) -> int:
    """A fixed default would let the deals be looked up, or trained on."""
    return fresh_seed() if seed is None else whole_number("seed", seed, 0)
