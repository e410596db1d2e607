import os
import re
import sys

import pytest

# Compiled code has no bounds checks unless numba sees this when it is first imported.
assert "numba" not in sys.modules or os.environ.get("NUMBA_BOUNDSCHECK") == "1"
os.environ["NUMBA_BOUNDSCHECK"] = "1"

pytest.register_assert_rewrite("tests.engine.support")

_ENGINES = re.compile("european|rummy500|three_thirteen|indian|kalooki51|kalooki|canasta")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all of a game's tests, so that only one compiles it."""
    for item in items:
        if found := _ENGINES.findall(item.nodeid):
            engine = "kalooki51" if "european" in found else found[-1]
            item.add_marker(pytest.mark.xdist_group(engine))
