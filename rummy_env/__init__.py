"""This package has reinforcement-learning environments for the rummy family.

Importing this package registers "rummy_env/gin-v0" with PettingZoo and "rummy_env/Gin-v0" with
Gymnasium, and the same for every game. The public interface is the names in `__all__`.
"""

from rummy_env.core.agent import Agent
from rummy_env.core.batch import Batch, Step
from rummy_env.core.game import Game
from rummy_env.core.registry import GAMES
from rummy_env.core.registry import REGISTRY as _REGISTRY
from rummy_env.core.setup import Setup
from rummy_env.core.view import View, Views
from rummy_env.envs.aec import env, raw_env
from rummy_env.envs.gym import RummyEnv
from rummy_env.envs.ids import register_ids as _register_ids
from rummy_env.envs.openspiel import register_open_spiel
from rummy_env.envs.vector import RummyVectorEnv
from rummy_env.errors import CannotPlay, IllegalMove, InvalidInput
from rummy_env.events.text import Event
from rummy_env.following.follower import Follower
from rummy_env.following.typed import read_hands
from rummy_env.records import GameRecord, load_records, save_records
from rummy_env.version import __version__ as __version__

__all__ = [
    "GAMES",
    "Agent",
    "Batch",
    "CannotPlay",
    "Event",
    "Follower",
    "Game",
    "GameRecord",
    "IllegalMove",
    "InvalidInput",
    "RummyEnv",
    "RummyVectorEnv",
    "Setup",
    "Step",
    "View",
    "Views",
    "env",
    "load_records",
    "raw_env",
    "read_hands",
    "register_open_spiel",
    "save_records",
]

for _game in _REGISTRY:
    _register_ids(_game)
