"""This package has agents for rummy_env: scripted baselines, PPO, and the arena that compares them.

The public names are listed in `__init__.pyi`. Each is imported when it is first used, so only
those that train or hold a network need torch.
"""

import lazy_loader as _lazy_loader

from rummy_env import Agent as Agent

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
__all__.append("Agent")
