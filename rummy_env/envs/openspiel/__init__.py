"""This package registers our games with OpenSpiel."""

import importlib.util

from rummy_env.errors import InvalidInput


def register_open_spiel() -> None:
    """Let `pyspiel.load_game` load "rummy_env_gin" and "rummy_env_rummy", a hand of each.

    Their parameters are `preset`, any rule, `reward`, `observation` and `sorted_deals`, as in
    `pyspiel.load_game("rummy_env_gin", {"preset": "mini"})`. It needs the extra [openspiel].
    """
    if importlib.util.find_spec("pyspiel") is None:
        raise InvalidInput("open_spiel not installed; install rummy-env with the extra [openspiel]")
    from rummy_env.envs.openspiel.game import register_games

    register_games()
