import os
import sys

import pytest

# Compiled code has no bounds checks unless numba sees this when it is first imported.
assert "numba" not in sys.modules or os.environ.get("NUMBA_BOUNDSCHECK") == "1"
os.environ["NUMBA_BOUNDSCHECK"] = "1"

pytest.register_assert_rewrite("tests.engine.support")
