"""An entry point that calls another links that one's code as it was before machine code was made.

Making machine code rewrites a module in ways that are not fit to be compiled again.
"""

from rummy_env import Game
from rummy_env.engine import drivers

# LLVM gives this name to addresses that it moves while preparing machine code.
REWRITTEN = "sunkaddr"


def test_callers_link_the_code_from_before():
    assert Game("gin").view().observation.any()
    for entry_point in (drivers.deal, drivers.look, drivers.encode):
        assert entry_point.overloads
        for compiled in entry_point.overloads.values():
            assert REWRITTEN not in str(compiled.library._get_module_for_linking())
