"""A fingerprint digests an agent's weights or code, to tell whether the agent has changed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents.players.adapters.own import unwrapped
from agents.players.adapters.program import ProgramAgent
from agents.players.adapters.sb3 import SB3Agent
from agents.players.adapters.simple_gin_bot import SimpleGinBot
from agents.players.adapters.text.agent import TextAgent, model_digest
from agents.players.entrants import Entrant
from agents.players.exploiter.agent import Exploiter
from agents.players.importing import DIGEST_LENGTH, digest, file_digest, source_digest
from agents.players.names import first_word, without_connection
from agents.players.network.agent import PPOAgent
from agents.players.network.pretrained import PretrainedAgent
from agents.players.scripted.agent import ScriptedAgent
from agents.players.search.flat import SearchAgent
from agents.players.search.guided import NetworkSearchAgent
from agents.players.solved.solution import Solution, policy_digest


def fingerprint(
    entrant: Entrant, digest_file: Callable[[Path], str | None] = file_digest
) -> str | None:
    """Return the fingerprint, or None if the entrant's name and version fix how it plays."""
    if entrant.is_mixture:
        members = [
            (
                without_connection(str(each.name)),
                each.version,
                each.share,
                fingerprint(each, digest_file),
            )
            for each in entrant.players
        ]
        return digest(repr(members).encode())
    agent = unwrapped(entrant.agent)
    if isinstance(agent, ScriptedAgent | PretrainedAgent | SimpleGinBot):
        kind = first_word(agent.name)
        return None if kind == first_word(entrant.name) else kind
    if isinstance(agent, Exploiter):
        victim = Entrant(agent.victim.name, agent.victim.agent, entrant.source)
        facts = (agent.worlds, victim.name, victim.version, fingerprint(victim, digest_file))
        return digest(repr(facts).encode())
    if entrant.source and not isinstance(agent, PPOAgent | NetworkSearchAgent):
        return digest_file(entrant.source.file)
    return _agent_digest(agent)


def _agent_digest(agent: Any) -> str:
    if isinstance(agent, NetworkSearchAgent):
        own = "" if agent.search_version == 1 else f" of version {agent.search_version}"
        own += f" by {file_digest(agent.belief.file)}" if agent.belief else ""
        return f"{agent.worlds} worlds{own} on {_agent_digest(agent.policy)}"
    if isinstance(agent, SearchAgent):
        return f"{agent.worlds} worlds"
    if isinstance(agent, PretrainedAgent):
        return agent.name
    if isinstance(agent, PPOAgent):
        return agent.checkpoint.digest[:DIGEST_LENGTH]
    if isinstance(agent, Solution):
        return policy_digest(agent)[:DIGEST_LENGTH]
    if isinstance(agent, ProgramAgent):
        return agent.digest()
    if isinstance(agent, SB3Agent):
        return digest(agent.content)
    if isinstance(agent, TextAgent):
        return digest(f"{_object_digest(agent)} {model_digest(agent)}".encode())
    return _object_digest(getattr(agent, "owner", agent))


def _object_digest(player: Any) -> str:
    """Digest a Python object's code, and the weights of the networks that it holds.

    Its other attributes are left out, since counters and caches change as it plays.
    """
    parts = [source_digest(player)]
    for member in (player, *getattr(player, "__dict__", {}).values()):
        if isinstance(member, PPOAgent | SB3Agent | NetworkSearchAgent):
            parts.append(_agent_digest(member))
        elif hasattr(type(member), "named_parameters"):
            weights = (weight.detach().cpu().double().numpy() for weight in member.parameters())
            parts += [digest(weight.tobytes()) for weight in weights]
    return digest(repr(parts).encode())
