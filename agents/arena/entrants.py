"""Who plays: single agents, and groups of one method's training seeds."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from agents.players.adapters.own import OwnAgent
from agents.players.importing import Source
from agents.players.loading import VERSIONED, load, source_of, temperature_of
from agents.players.names import first_word, pinned
from agents.players.network.agent import PPOAgent
from agents.players.network.checkpoint import Lineage
from agents.players.network.lineage import lineage_of
from agents.players.network.pretrained import PretrainedAgent
from agents.players.scripted.agent import ScriptedAgent
from agents.players.search.flat import SearchAgent
from agents.players.search.guided import NetworkSearchAgent
from rummy_env import Agent, InvalidInput, Setup
from rummy_env.errors import flag, shown
from rummy_env.lowlevel import DuckAgent, compile_views, first_views

MAX_AGENTS = 1000

_COMPILED = (ScriptedAgent, PPOAgent, PretrainedAgent)


def unwrapped(agent: Any) -> Any:
    """The user's own object."""
    while isinstance(agent, OwnAgent | DuckAgent):
        agent = agent.player
    return agent


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: Agent
    source: Source | None = None
    """Where the user's code behind it was imported from."""
    _met: dict[Path | None, Lineage] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @property
    def version(self) -> int | None:
        """If it is one of our baselines, `ppo` or `search`."""
        return self.agent.version if isinstance(self.agent, VERSIONED) else None

    @property
    def is_compiled(self) -> bool:
        return type(self.agent) in _COMPILED

    @property
    def is_ours(self) -> bool:
        return self.is_compiled or type(self.agent) is SearchAgent or self._searches_compiled

    @property
    def _searches_compiled(self) -> bool:
        return type(self.agent) is NetworkSearchAgent and type(self.agent.policy) in _COMPILED

    @property
    def is_thread_safe(self) -> bool:
        says_so = getattr(unwrapped(self.agent), "thread_safe", False) is True
        return self.is_compiled or self._searches_compiled or says_so

    def has_met(self, other: "Entrant", setup: Setup) -> bool:
        """Whether its network trained against, or learnt from, that one of our agents. A search
        on a network counts as that network."""
        agent, rival = (
            each.policy if isinstance(each, NetworkSearchAgent) else each
            for each in (self.agent, other.agent)
        )
        network = agent.agent_for(setup) if isinstance(agent, PretrainedAgent) else agent
        if not isinstance(network, PPOAgent) or not isinstance(rival, VERSIONED):
            return False
        if (folder := network.checkpoint.folder) not in self._met:
            self._met[folder] = lineage_of(network.checkpoint)
        return (first_word(rival.name), rival.version) in self._met[folder]

    def warm_up(self, setup: Setup) -> None:
        """Compile now what its moves will need. A user's own is not asked: that may cost money."""
        views = first_views(setup)
        if self.is_compiled:
            self.agent.with_seed(0).act(views)
        elif isinstance(self.agent, NetworkSearchAgent):
            self.agent.with_seed(0).warm_up(views)
        elif self.is_ours:
            SearchAgent(setup.game, worlds=2, seed=0).act(views)
        else:
            compile_views(views)


@dataclass(frozen=True)
class Team:
    """One line of the standings."""

    name: str
    members: tuple[Entrant, ...]
    is_group: bool = False

    @property
    def version(self) -> int | None:
        return None if self.is_group else self.members[0].version


def listed(agents: Any) -> list[Any]:
    is_list = isinstance(agents, Iterable) and getattr(agents, "ndim", 1) > 0
    if not is_list or isinstance(agents, str | bytes):
        text = "the text " * isinstance(agents, str)
        raise InvalidInput(f"give a list of agents, not {text}{shown(agents)}")
    if len(found := list(itertools.islice(agents, MAX_AGENTS + 1))) > MAX_AGENTS:
        raise InvalidInput(f"give at most {MAX_AGENTS:,} agents")
    return found


def _name_and_agent(entry: Any) -> tuple[Any, Any]:
    """The name is None if the user chose none."""
    if not isinstance(entry, tuple):
        return str(entry) if isinstance(entry, str | os.PathLike) else None, entry
    if len(entry) != 2 or not isinstance(entry[0], str | os.PathLike | Real):
        raise InvalidInput(f"expected a name and an agent, not {shown(entry)}")
    return entry


def enter(
    setup: Setup,
    agents: Sequence[Any],
    *,
    other_rules: bool = False,
    versions: Mapping[str, int] | None = None,
) -> list[Entrant]:
    """Load agents by name; a (name, agent) pair or a bare agent is taken as it is.

    `versions` says what bare names mean, where that is not the newest.
    """
    entrants, other_rules = [], flag("other_rules", other_rules)
    for name, agent in map(_name_and_agent, listed(agents)):
        if name is None:
            name = getattr(agent, "name", getattr(agent, "__name__", type(agent).__name__))
        if not isinstance(agent, Agent):
            agent = load(pinned(agent, setup.game, versions or {}), setup, other_rules=other_rules)
        if isinstance(agent, ScriptedAgent) and agent.game != setup.game:
            raise InvalidInput(f"{agent} cannot play {setup.game}")
        network = agent.policy if isinstance(agent, NetworkSearchAgent) else agent
        entrants.append(Entrant(name, agent, source_of(network)))
    return entrants


def enter_teams(setup: Setup, agents: Sequence[Any], **terms: Any) -> list[Team]:
    """As `enter`; and a name with a list of agents is a group."""
    entries, teams = listed(agents), []
    if len(entries) < 2:
        raise InvalidInput("name two agents or more")
    for entry in entries:
        name, members = _name_and_agent(entry)
        if name is not None and isinstance(members, list | tuple):
            if len(members) < 2:
                raise InvalidInput(f"the group {name} needs two agents or more")
            if len(set(map(_identity, members))) < len(members):
                raise InvalidInput(f"the group {name} has the same agent twice")
            entrants = enter(setup, members, **terms)
            teams.append(Team(name, tuple(map(repeatable, entrants)), is_group=True))
        else:
            (entrant,) = enter(setup, [entry], **terms)
            teams.append(Team(entrant.name, (repeatable(entrant),)))
    return _told_apart(teams, entries)


def enter_table(setup: Setup, agents: Sequence[Any], **terms: Any) -> tuple[list[Team], list[int]]:
    """The different players, and for each of the `agents` its place among them."""
    teams = enter_teams(setup, agents, **terms)
    if groups := [team.name for team in teams if team.is_group]:
        raise InvalidInput(f"a seat takes one agent, and {groups[0]} is a group")
    names = [str(team.name).strip() for team in teams]
    players = list(dict.fromkeys(names))
    return [teams[names.index(name)] for name in players], list(map(players.index, names))


def _told_apart(teams: list[Team], entries: list[Any]) -> list[Team]:
    """One name stands for one player, who may be entered twice. Objects that the user did not
    name, such as two of one class, are numbered."""
    owners: dict[str, object] = {}
    given = list(map(_name_and_agent, entries))
    for place in sorted(range(len(teams)), key=lambda place: given[place][0] is None):
        team, (typed, agent) = teams[place], given[place]
        name, player = str(team.name).strip(), _player_of(team, agent)
        if owners.setdefault(name, player) == player:
            continue
        if typed is not None:
            raise InvalidInput(f"two different entrants are named {name!r}; rename one of them")
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        name = next(free for free in numbered if owners.setdefault(free, player) == player)
        teams[place] = Team(name, (dataclasses.replace(team.members[0], name=name),))
    return teams


def _player_of(team: Team, given: Any) -> object:
    agent = team.members[0].agent
    if team.is_group:
        return frozenset(map(_identity, given))
    if isinstance(agent, ScriptedAgent | PretrainedAgent):
        return first_word(agent.name), team.version, temperature_of(agent)
    return _identity(given)


def repeatable(entrant: Entrant) -> Entrant:
    """`OwnAgent` seeds the global generators. It holds them, which would make threads queue."""
    agent = entrant.agent
    if entrant.is_thread_safe:
        agent = agent.player if isinstance(agent, OwnAgent) else agent
        return dataclasses.replace(entrant, agent=agent)
    if entrant.is_ours or isinstance(agent, OwnAgent):
        return entrant
    return dataclasses.replace(entrant, agent=OwnAgent(entrant.name, agent, None))


def _identity(entry: Any) -> object:
    return os.path.realpath(entry) if isinstance(entry, str | os.PathLike) else id(entry)
