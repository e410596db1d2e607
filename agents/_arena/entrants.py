"""Who plays: single agents, and groups of one method's training seeds."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents._loading import load
from agents._own_agents import OwnAgent
from agents._ppo.agent import PPOAgent
from agents._ppo.pretrained import PretrainedAgent
from agents._search import SearchAgent
from agents.scripted._agent import ScriptedAgent
from rummy_env import Agent, InvalidInput, Setup, Views
from rummy_env._agent import _DuckAgent, as_agent

_COMPILED = (ScriptedAgent, PPOAgent, PretrainedAgent)


def unwrapped(agent: Any) -> Any:
    """The user's own object."""
    while isinstance(agent, OwnAgent | _DuckAgent):
        agent = agent._player
    return agent


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: Agent

    @property
    def is_compiled(self) -> bool:
        return type(self.agent) in _COMPILED

    @property
    def is_ours(self) -> bool:
        return self.is_compiled or type(self.agent) is SearchAgent

    @property
    def is_thread_safe(self) -> bool:
        return self.is_compiled or getattr(unwrapped(self.agent), "thread_safe", False) is True

    def warm_up(self, views: Views) -> None:
        """Have one of our agents compile now. A user's own is not asked: a move may cost money."""
        if self.is_ours:
            self.agent.with_seed(0).act(views)


@dataclass(frozen=True)
class Team:
    """One line of the standings."""

    name: str
    members: tuple[Entrant, ...]
    is_group: bool = False


def listed(agents: Sequence[Any]) -> Sequence[Any]:
    if isinstance(agents, str):
        raise InvalidInput(f"give a list of agents, not the text {agents!r}")
    return agents


def enter(setup: Setup, agents: Sequence[Any], *, other_rules: bool = False) -> list[Entrant]:
    """Load agents by name; a (name, agent) pair or a bare agent is taken as it is."""
    entrants = []
    for entry in listed(agents):
        if isinstance(entry, tuple):
            name, agent = entry
        elif isinstance(entry, str | os.PathLike):
            name, agent = str(entry), entry
        else:
            name = getattr(entry, "name", getattr(entry, "__name__", type(entry).__name__))
            agent = entry
        is_plain_callable = callable(agent) and not isinstance(agent, Agent)
        if isinstance(agent, str | os.PathLike) or is_plain_callable:
            agent = load(agent, setup, other_rules=other_rules)
        entrant = Entrant(name, as_agent(agent))
        if isinstance(agent, ScriptedAgent) and agent._game != setup.game:
            raise InvalidInput(f"{agent} cannot play {setup.game}")
        entrants.append(entrant)
    return entrants


def enter_teams(setup: Setup, agents: Sequence[Any], *, other_rules: bool = False) -> list[Team]:
    """As `enter`; and a name with a list of agents is a group."""
    teams = []
    for entry in listed(agents):
        if isinstance(entry, tuple) and isinstance(entry[1], list | tuple):
            name, members = entry
            if len(members) < 2:
                raise InvalidInput(f"the group {name} needs two agents or more")
            if len(set(map(_identity, members))) < len(members):
                raise InvalidInput(f"the group {name} has the same agent twice")
            entrants = enter(setup, members, other_rules=other_rules)
            teams.append(Team(name, tuple(map(_repeatable, entrants)), is_group=True))
        else:
            (entrant,) = enter(setup, [entry], other_rules=other_rules)
            teams.append(Team(entrant.name, (_repeatable(entrant),)))
    if len(teams) < 2:
        raise InvalidInput("name two agents or more")
    return teams


def _repeatable(entrant: Entrant) -> Entrant:
    """`OwnAgent` seeds the global generators. It holds them, which would make threads queue."""
    agent = entrant.agent
    if entrant.is_thread_safe:
        return Entrant(entrant.name, agent._player if isinstance(agent, OwnAgent) else agent)
    if entrant.is_ours or isinstance(agent, OwnAgent):
        return entrant
    return Entrant(entrant.name, OwnAgent(entrant.name, agent, None))


def _identity(entry: Any) -> object:
    return os.path.realpath(entry) if isinstance(entry, str | os.PathLike) else id(entry)
