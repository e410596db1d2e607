"""Each game is registered under an id in PettingZoo and in Gymnasium."""

import gymnasium
import pettingzoo

from rummy_env.core.registry import REGISTRY


def register_ids(game: str) -> None:
    version, options = REGISTRY[game].version, {"game": game}
    pettingzoo.register("aec", f"rummy_env/{game}-v{version}", "rummy_env:env", kwargs=options)
    gymnasium.register(
        f"rummy_env/{game.title().replace('_', '')}-v{version}",
        entry_point="rummy_env:RummyEnv",
        vector_entry_point="rummy_env:RummyVectorEnv",
        kwargs=options,
    )
