"""A generator hands out the seeds of the agents and games that it starts."""

import numpy as np


def next_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
