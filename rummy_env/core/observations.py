"""From view records to observations."""

import numpy as np

from rummy_env.core.setup import Setup
from rummy_env.engine import drivers
from rummy_env.engine.staging import NO_STAGING, staging_for
from rummy_env.jit import Array


def observations_of(setup: Setup, records: Array, kind: str) -> Array:
    layout = setup._layouts[kind]
    out = np.empty((len(records), layout.size), np.float32)
    if not layout.size:
        return out
    staging = staging_for(out) if len(records) > 1 else NO_STAGING
    drivers.encode(records, layout.offsets, kind == "features", out, staging)
    return out
