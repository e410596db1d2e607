"""The setting `tables` lets one network train at several table sizes, episodes and rules."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from agents.players.network.metadata import TrainingTable, rule_changes
from agents.training.config.mappings import checked_rules, normalize_keys
from rummy_env import InvalidInput, Setup
from rummy_env.errors import flag, one_of, real_number, shown
from rummy_env.lowlevel import ANY_RULES, ANY_TABLE, POOLED, at_table, with_options

_SETUP_KEYS = ("players", "episode", "reward")
_KEYS = ("share", *_SETUP_KEYS, "preset", "rules", "only_self")
_MAX_TABLES = 64


def checked_tables(tables: Any, main: Setup) -> list[dict[str, Any]]:
    """Check the tables, and fill in their missing keys from the run's main setup."""
    if not isinstance(tables, list | tuple) or not all(isinstance(t, Mapping) for t in tables):
        raise InvalidInput(
            f"tables must be a list such as [{{players = 3, share = 0.2}}], not {shown(tables)}"
        )
    if len(tables) > _MAX_TABLES:
        raise InvalidInput(f"there may be at most {_MAX_TABLES} tables")
    if tables and main.observation not in POOLED:
        needed = f"{ANY_TABLE} or {ANY_RULES}"
        raise InvalidInput(f"tables need the observation {needed}, not {main.observation}")
    checked, rewards = [], {(main.episode, frozenset[Any]()): main.reward}
    for table in tables:
        table = {one_of("key of a table", key, _KEYS): value for key, value in table.items()}
        setup = setup_of(table, main)
        if (rules := rule_changes(main, setup)) and main.observation != ANY_RULES:
            raise InvalidInput(
                f"tables with other rules need the observation {ANY_RULES}, which shows them"
            )
        shown_as = setup.episode, frozenset(rules.items())
        if rewards.setdefault(shown_as, setup.reward) != setup.reward:
            raise InvalidInput(
                f"all tables with the episode {setup.episode} and the same rules need the same "
                "reward"
            )
        if setup.observation_size != main.observation_size:
            raise InvalidInput(f"the table {shown(table)} has an observation of another size")
        share = real_number("a table's share", table.get("share"), 1e-6, 1)
        options = {key: getattr(setup, key) for key in _SETUP_KEYS}
        only_self = flag("only_self", table.get("only_self", False))
        options |= {"rules": rules} if rules else {}
        checked.append({"share": float(share), **options, "only_self": only_self})
    if sum(table["share"] for table in checked) >= 1:
        raise InvalidInput("the tables' shares must leave some of 1 for the run's own table")
    return checked


def setup_of(table: Mapping[str, Any], main: Setup) -> Setup:
    options = {key: table[key] for key in table.keys() & {"episode", "reward"}}
    rules = checked_rules(normalize_keys("rules", table.get("rules", {})))
    players = rules.pop("players", table.get("players", main.players))
    if "preset" not in table:
        return with_options(at_table(main, players), **options, **rules)
    own = Setup(main.game, preset=table["preset"], players=players, **rules)
    if type(own.rules) is not type(main.rules):
        raise InvalidInput(f"one network cannot play {main.preset} and {own.preset} {main.game}")
    return with_options(main, **options, **vars(own.rules))


def training_table(main: Setup, setup: Setup) -> TrainingTable:
    """Describe a table as a checkpoint stores it."""
    episode, reward = cast(Any, (setup.episode, setup.reward))
    return TrainingTable(setup.players, episode, reward, rule_changes(main, setup))


def games_per_table(tables: Sequence[Mapping[str, Any]], games: int) -> list[int]:
    """Return each table's number of games, which is at least one. The main table is first."""
    if games <= len(tables):
        raise InvalidInput(f"each worker needs a game for each of the {len(tables) + 1} tables")
    shares = [table["share"] for table in tables]
    bounds = np.round(np.cumsum([0, 1 - sum(shares), *shares]) * (games - len(tables) - 1))
    return (np.diff(bounds).astype(int) + 1).tolist()
