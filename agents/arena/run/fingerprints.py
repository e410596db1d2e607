"""Digests of the weights and the code behind an agent, to tell whether it has changed."""

import hashlib
import inspect
from pathlib import Path
from typing import Any

from agents.arena.entrants import Entrant, unwrapped
from agents.players.adapters.sb3 import SB3Agent, zip_of
from agents.players.importing import files_read
from agents.players.network.agent import PPOAgent
from agents.players.network.pretrained import PretrainedAgent
from agents.players.scripted.agent import ScriptedAgent
from agents.players.search.flat import SearchAgent
from agents.players.search.guided import NetworkSearchAgent
from agents.players.versions import split_name

_DIGEST_SIZE = 12


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_SIZE]


def file_digest(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None


def fingerprint(entrant: Entrant) -> str | None:
    """Return None if the entrant's name and version already fix how it plays."""
    agent = unwrapped(entrant.agent)
    if isinstance(agent, ScriptedAgent | PretrainedAgent):
        kind = split_name(agent.name)[0]
        return None if kind == split_name(entrant.name)[0] else kind
    if entrant.source and not isinstance(agent, PPOAgent | NetworkSearchAgent):
        return file_digest(entrant.source.file)
    return _agent_digest(agent)


def files_behind(entrant: Entrant) -> dict[str, str | None]:
    """Digest the files that a user's code imported or read while it was loaded."""
    paths = files_read(entrant.source) if entrant.source else ()
    return {str(path): file_digest(path) for path in sorted(paths)}


def _agent_digest(agent: Any) -> str:
    if isinstance(agent, NetworkSearchAgent):
        return f"{agent.worlds} worlds on {_agent_digest(agent.policy)}"
    if isinstance(agent, SearchAgent):
        return f"{agent.worlds} worlds"
    if isinstance(agent, PretrainedAgent):
        return agent.name
    if isinstance(agent, PPOAgent):
        return agent.checkpoint.digest[:_DIGEST_SIZE]
    if isinstance(agent, SB3Agent):
        return digest(zip_of(agent))
    return _object_digest(getattr(agent, "owner", agent))


def _object_digest(player: Any) -> str:
    """Digest a Python object's code, and the weights of the networks that it holds.

    Its other attributes are left out, since counters and caches change as it plays.
    """
    try:
        parts = [inspect.getsource(player if inspect.isroutine(player) else type(player)).encode()]
    except (OSError, TypeError):  # It was typed at a prompt, or compiled.
        parts = []
    for member in (player, *getattr(player, "__dict__", {}).values()):
        if isinstance(member, PPOAgent | SB3Agent | NetworkSearchAgent):
            parts.append(_agent_digest(member).encode())
        elif hasattr(type(member), "named_parameters"):
            weights = (weight.detach().cpu().double().numpy() for weight in member.parameters())
            parts += [digest(weight.tobytes()).encode() for weight in weights]
    return digest(b"".join(parts))
