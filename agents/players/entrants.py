"""This module loads a tournament's entrants: single agents, and groups of training seeds."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from agents.players.adapters.own import OwnAgent, name_of, unwrapped
from agents.players.adapters.text.agent import TextAgent, concurrency_of
from agents.players.exploiter.agent import Exploiter
from agents.players.importing import Source
from agents.players.loading import VERSIONED, load, source_of, temperature_of
from agents.players.mixture import Mixture
from agents.players.names import first_word, pinned
from agents.players.network.agent import PPOAgent
from agents.players.network.pretrained import PretrainedAgent
from agents.players.scripted.agent import ScriptedAgent
from agents.players.search.flat import SearchAgent
from agents.players.search.guided import NetworkSearchAgent
from rummy_env import Agent, InvalidInput, Setup
from rummy_env.errors import flag, shown
from rummy_env.lowlevel import compile_views, first_views, own_instance, release

MAX_AGENTS = 1000

_COMPILED = (ScriptedAgent, PPOAgent, PretrainedAgent)


@dataclass(frozen=True)
class Entrant:
    """An entrant is a loaded agent, with the name that it has in the results."""

    name: str
    agent: Agent
    source: Source | None = None
    """This says where the user's code behind the agent was imported from."""
    share: float = 1.0
    """A member of a mixture plays this share of its episodes."""

    @property
    def is_mixture(self) -> bool:
        return isinstance(unwrapped(self.agent), Mixture)

    @property
    def players(self) -> list["Entrant"]:
        """Return the members of a mixture, and of any mixture in it, or else this entrant."""
        if not self.is_mixture:
            return [self]
        mixture = unwrapped(self.agent)
        return [
            player
            for agent, share in zip(mixture.members, self.share * mixture.weights, strict=True)
            for player in _entrant(name_of(agent), agent, float(share)).players
        ]

    @property
    def sources(self) -> list[Source]:
        """Return where the user's code came from, for this entrant and for its members."""
        found = (own for each in (self, *self.players) for own in (each.source, each._belief))
        return list(dict.fromkeys(filter(None, found)))

    @property
    def version(self) -> int | None:
        """Return the version, if this is a baseline, `ppo`, `search` or an exploiter."""
        agent = self._search or self.agent
        return agent.version if isinstance(agent, (*VERSIONED, Exploiter)) else None

    @property
    def search_version(self) -> int | None:
        """Return the own version of a search on a network, whose `version` is its network's."""
        return self._search.search_version if self._search else None

    @property
    def _search(self) -> NetworkSearchAgent | None:
        agent = unwrapped(self.agent)
        return agent if isinstance(agent, NetworkSearchAgent) else None

    @property
    def _belief(self) -> Source | None:
        return self._search.belief if self._search else None

    @property
    def is_compiled(self) -> bool:
        return type(self.agent) in _COMPILED

    @property
    def is_ours(self) -> bool:
        if type(self.agent) is Exploiter:
            return type(self.agent.victim.agent) in _COMPILED
        return self.is_compiled or type(self.agent) is SearchAgent or self._is_compiled_search

    @property
    def _is_compiled_search(self) -> bool:
        agent = self.agent
        is_plain = type(agent) is NetworkSearchAgent and type(agent.policy) in _COMPILED
        return is_plain and not self._belief

    @property
    def is_thread_safe(self) -> bool:
        if self.is_mixture:
            return all(player.is_thread_safe for player in self.players)
        says_so = getattr(unwrapped(self.agent), "thread_safe", False) is True
        return self.is_compiled or self._is_compiled_search or says_so

    @property
    def text_agents(self) -> list[TextAgent]:
        """Return the language models among the `players`."""
        agents = (unwrapped(player.agent) for player in self.players)
        return [agent for agent in agents if isinstance(agent, TextAgent)]

    @property
    def model_threads(self) -> int:
        """Return how many threads may ask it at once, or 0 if only the caller's thread may."""
        return sum(map(concurrency_of, self.text_agents)) if self.is_thread_safe else 0

    def has_met(self, other: "Entrant", setup: Setup) -> bool:
        """Return whether this network trained against, or imitated, that built-in agent.

        A search on a network counts as that network.
        """
        if self.is_mixture or other.is_mixture:
            return any(a.has_met(b, setup) for a in self.players for b in other.players)
        agent, opponent = (
            each._search.policy if each._search else each.agent for each in (self, other)
        )
        network = agent.agent_for(setup) if isinstance(agent, PretrainedAgent) else agent
        if not isinstance(network, PPOAgent) or not isinstance(opponent, VERSIONED):
            return False
        return (first_word(opponent.name), opponent.version) in network.checkpoint.met_in_training

    def warm_up(self, setup: Setup) -> None:
        """Compile what its moves will need. A user's agent is not asked, as that may cost money."""
        views = first_views(setup)
        if self.is_mixture:
            for player in self.players:
                player.warm_up(setup)
        elif self.is_compiled:
            self.agent.with_seed(0).act(views)
        elif isinstance(self.agent, NetworkSearchAgent):
            self.agent.with_seed(0).warm_up(views)
        elif self.is_ours and isinstance(self.agent, Exploiter):
            self.agent.warm_up(setup)
        elif self.is_ours:
            SearchAgent(setup.game, worlds=2, seed=0).act(views)
        else:
            compile_views(views)


@dataclass(frozen=True)
class Competitor:
    """A competitor has one line in the standings. It is a single entrant, or a group."""

    name: str
    members: tuple[Entrant, ...]
    is_group: bool = False

    @property
    def version(self) -> int | None:
        return None if self.is_group else self.members[0].version

    @property
    def search_version(self) -> int | None:
        """Return it for a group too, if all its members have the same."""
        first, *others = {member.search_version for member in self.members}
        return None if others else first


def members_of(competitors: Sequence[Competitor]) -> dict[tuple[int, int], Entrant]:
    """Return each entrant by its competitor's index, and its index within that competitor."""
    return {
        (number, place): member
        for number, competitor in enumerate(competitors)
        for place, member in enumerate(competitor.members)
    }


def as_list(agents: Any) -> list[Any]:
    is_list = isinstance(agents, Iterable) and getattr(agents, "ndim", 1) > 0
    if not is_list or isinstance(agents, str | bytes):
        text = "the text " if isinstance(agents, str) else ""
        raise InvalidInput(f"give a list of agents, not {text}{shown(agents)}")
    if len(found := list(itertools.islice(agents, MAX_AGENTS + 1))) > MAX_AGENTS:
        raise InvalidInput(f"give at most {MAX_AGENTS:,} agents")
    return found


def _name_and_agent(entry: Any) -> tuple[Any, Any]:
    """Split an entry. The name is None if the user chose none."""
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
    for name, agent in map(_name_and_agent, as_list(agents)):
        if name is None:
            name = name_of(agent)
        if not isinstance(agent, Agent):
            agent = load(pinned(agent, setup.game, versions or {}), setup, other_rules=other_rules)
        if isinstance(agent, ScriptedAgent) and agent.game != setup.game:
            raise InvalidInput(f"{agent} cannot play {setup.game}")
        entrants.append(_entrant(name, agent))
    return entrants


def _entrant(name: str, agent: Agent, share: float = 1.0) -> Entrant:
    if isinstance(agent, Exploiter):
        return Entrant(name, agent, source_of(agent.victim.agent), share)
    network = agent.policy if isinstance(agent, NetworkSearchAgent) else agent
    return Entrant(name, agent, source_of(network), share)


def enter_competitors(setup: Setup, agents: Sequence[Any], **options: Any) -> list[Competitor]:
    """Load agents as `enter` does. A name with a list of agents makes a group."""
    entries, competitors = as_list(agents), []
    if len(entries) < 2:
        raise InvalidInput("name two agents or more")
    for entry in entries:
        name, members = _name_and_agent(entry)
        if name is not None and isinstance(members, list | tuple):
            if len(members) < 2:
                raise InvalidInput(f"the group {name} needs two agents or more")
            if len(set(map(_entry_key, members))) < len(members):
                raise InvalidInput(f"the group {name} has the same agent twice")
            entrants = enter(setup, members, **options)
            competitors.append(Competitor(name, tuple(map(repeatable, entrants)), is_group=True))
        else:
            (entrant,) = enter(setup, [entry], **options)
            competitors.append(Competitor(entrant.name, (repeatable(entrant),)))
    return _with_unique_names(competitors, entries)


def enter_table(
    setup: Setup, agents: Sequence[Any], **options: Any
) -> tuple[list[Competitor], list[int]]:
    """Return the distinct players, and for each of the `agents` its index among them."""
    competitors = enter_competitors(setup, agents, **options)
    if groups := [competitor.name for competitor in competitors if competitor.is_group]:
        raise InvalidInput(f"a seat takes one agent, and {groups[0]} is a group")
    names = [str(competitor.name).strip() for competitor in competitors]
    players = list(dict.fromkeys(names))
    return [competitors[names.index(name)] for name in players], list(map(players.index, names))


def _with_unique_names(competitors: list[Competitor], entries: list[Any]) -> list[Competitor]:
    """Make each name stand for one player, who may be entered twice.

    Objects that the user did not name, such as two of one class, are numbered.
    """
    owners: dict[str, object] = {}
    given = list(map(_name_and_agent, entries))
    for index in sorted(range(len(competitors)), key=lambda index: given[index][0] is None):
        competitor, (chosen_name, agent) = competitors[index], given[index]
        name, player = str(competitor.name).strip(), _player_key(competitor, agent)
        if owners.setdefault(name, player) == player:
            continue
        if chosen_name is not None:
            raise InvalidInput(f"two different entrants are named {name!r}; rename one of them")
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        name = next(free for free in numbered if owners.setdefault(free, player) == player)
        competitors[index] = Competitor(name, (replace(competitor.members[0], name=name),))
    return competitors


def _player_key(competitor: Competitor, given: Any) -> object:
    agent = competitor.members[0].agent
    if competitor.is_group:
        return frozenset(map(_entry_key, given))
    if isinstance(agent, ScriptedAgent | PretrainedAgent):
        return first_word(agent.name), competitor.version, temperature_of(agent)
    return _entry_key(given)


def repeatable(entrant: Entrant) -> Entrant:
    """Wrap a user's agent in `OwnAgent`, which seeds the global random generators.

    A thread-safe agent uses none of them, so it needs the wrapper only to make new instances.
    """
    agent = entrant.agent
    if entrant.is_thread_safe:
        if isinstance(agent, OwnAgent) and agent.factory is None:
            return replace(entrant, agent=agent.player)
        return entrant
    if entrant.is_ours or isinstance(agent, OwnAgent):
        return entrant
    return replace(entrant, agent=OwnAgent(entrant.name, agent, None))


def check_copyable(competitors: Sequence[Competitor]) -> None:
    """Refuse, before any play, an object that cannot be copied for each seating."""
    for entrant in (member for competitor in competitors for member in competitor.members):
        is_built = isinstance(entrant.agent, OwnAgent) and entrant.agent.factory is not None
        if not (entrant.is_ours or is_built):
            try:
                release(own_instance(entrant.agent, seed=0, copies=True))
            except InvalidInput as error:
                raise InvalidInput(f"{entrant.name} cannot play in order: {error}") from None


def _entry_key(entry: Any) -> object:
    return os.path.realpath(entry) if isinstance(entry, str | os.PathLike) else id(entry)
