"""This package plays a program in any language, by the line protocol of docs/programs.md."""

from agents.players.adapters.program.agent import ProgramAgent, without_forfeits
from agents.players.adapters.program.launching import Command

__all__ = ["Command", "ProgramAgent", "without_forfeits"]
