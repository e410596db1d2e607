"""From view records to observations."""

import numpy as np

from rummy_env.core.setup import Setup
from rummy_env.engine import drivers
from rummy_env.engine.staging import NO_STAGING, staging_for
from rummy_env.jit import Array
from rummy_env.observations.layouts import Layout


def observations_of(setup: Setup, records: Array, kind: str) -> Array:
    return laid_out(records, setup._layouts[kind])


def laid_out(records: Array, layout: Layout) -> Array:
    out = np.empty((len(records), layout.size), np.float32)
    if layout.size:
        staging = staging_for(out) if len(records) > 1 else NO_STAGING
        drivers.encode(records, *layout.orders(), staging, out)
    return out
