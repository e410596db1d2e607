"""The setting `tables` lets one network train at several table sizes and kinds of episode."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rummy_env import InvalidInput, Setup
from rummy_env.errors import flag, one_of, real_number, shown
from rummy_env.lowlevel import ANY_TABLE, at_table, with_options

_SETUP_KEYS = ("players", "episode", "reward")
_KEYS = ("share", *_SETUP_KEYS, "only_self")
_MAX_TABLES = 64


def checked_tables(tables: Any, main: Setup) -> list[dict[str, Any]]:
    """Check the tables, and fill in their missing keys from the run's main setup."""
    if not isinstance(tables, list | tuple) or not all(isinstance(t, Mapping) for t in tables):
        raise InvalidInput(
            f"tables must be a list such as [{{players = 3, share = 0.2}}], not {shown(tables)}"
        )
    if len(tables) > _MAX_TABLES:
        raise InvalidInput(f"there may be at most {_MAX_TABLES} tables")
    if tables and main.observation != ANY_TABLE:
        raise InvalidInput(f"tables need the observation {ANY_TABLE}, not {main.observation}")
    checked, rewards = [], {main.episode: main.reward}
    for table in tables:
        table = {one_of("key of a table", key, _KEYS): value for key, value in table.items()}
        setup = setup_of(table, main)
        if rewards.setdefault(setup.episode, setup.reward) != setup.reward:
            raise InvalidInput(f"all tables with the episode {setup.episode} need the same reward")
        if setup.observation_size != main.observation_size:
            raise InvalidInput(f"these rules give {setup.players} players another observation")
        share = real_number("a table's share", table.get("share"), 1e-6, 1)
        options = {key: getattr(setup, key) for key in _SETUP_KEYS}
        only_self = flag("only_self", table.get("only_self", False))
        checked.append({"share": float(share), **options, "only_self": only_self})
    if sum(table["share"] for table in checked) >= 1:
        raise InvalidInput("the tables' shares must leave some of 1 for the run's own table")
    return checked


def setup_of(table: Mapping[str, Any], main: Setup) -> Setup:
    options = {key: table[key] for key in table.keys() & {"episode", "reward"}}
    return with_options(at_table(main, table.get("players", main.players)), **options)


def games_per_table(tables: Sequence[Mapping[str, Any]], games: int) -> list[int]:
    """Return each table's number of games, which is at least one. The main table is first."""
    if games <= len(tables):
        raise InvalidInput(f"each worker needs a game for each of the {len(tables) + 1} tables")
    shares = [table["share"] for table in tables]
    bounds = np.round(np.cumsum([0, 1 - sum(shares), *shares]) * (games - len(tables) - 1))
    return (np.diff(bounds).astype(int) + 1).tolist()
