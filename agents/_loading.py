"""From a name to an agent."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any

from agents._ppo import checkpoint, pretrained
from agents._ppo.agent import PPOAgent
from agents._search import SearchAgent
from agents.scripted._agent import ScriptedAgent, baseline_names
from rummy_env import Agent, InvalidInput, Setup
from rummy_env._agent import as_agent

_IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def baselines(game: str) -> tuple[str, ...]:
    """The names of a game's scripted agents, weakest first."""
    return baseline_names(Setup(game).game)


def load(
    name: str | os.PathLike[str],
    game: str | Setup,
    *,
    seed: int | None = None,
    other_rules: bool = False,
    **options: Any,
) -> Agent:
    """An agent for a game.

    Args:
        name: A baseline's name; "ppo", the pretrained agent; "search", or with settings
            "search:worlds=64,seed=1,threads=2"; a run folder (its best checkpoint); a checkpoint;
            or "module:object" for an agent, or for a class or function that makes one.
        game: One of `rummy_env.GAMES`, or a `Setup`.
        seed: For the agent's own random choices.
        other_rules: Let a checkpoint play under rules that it was not trained on. Without it,
            that is an error, or for "ppo" a warning.
        **options: The rules that it is to play under, to check a checkpoint against now rather
            than at its first move.
    """
    setup = game if isinstance(game, Setup) else Setup(game, **options)
    text, names = str(name), baseline_names(setup.game)
    word, _, settings = text.strip().lower().partition(":") if isinstance(name, str) else ("",) * 3
    if word in names and not settings:
        return ScriptedAgent(word, setup.game, seed)
    if word == "search":
        return SearchAgent.parse(settings, setup.game, seed)
    knows_rules = isinstance(game, Setup) or bool(options)
    if word == pretrained.NAME and not settings:
        shipped = pretrained.PretrainedAgent(setup.game, other_rules=other_rules)
        if knows_rules:
            shipped.agent_for(setup).network_for(setup)
        return shipped
    if text and checkpoint.names_one(Path(text)):
        agent = PPOAgent(text, checkpoint.load(Path(text)), "allow" if other_rules else "refuse")
        agent.check_game(setup.game)
        if knows_rules:
            agent.network_for(setup)
        return agent
    if _IMPORT_PATH.fullmatch(text):
        return _imported(text).with_seed(seed)
    raise InvalidInput(
        f"unknown {setup.game} agent {text!r}; choose from {', '.join(names)}, "
        "ppo, search, a run folder, a checkpoint, or module:object"
    )


def _imported(path: str) -> Agent:
    module_name, _, attributes = path.partition(":")
    # A console command, unlike `python script.py`, does not look in the user's folder.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found: Any = importlib.import_module(module_name)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
        if isinstance(found, type) or (
            callable(found) and not hasattr(found, "choose") and not hasattr(found, "act")
        ):
            found = found()
    except Exception as error:  # The user's own code can fail in any way.
        raise InvalidInput(f"cannot load {path}: {type(error).__name__}: {error}") from error
    return as_agent(found)
