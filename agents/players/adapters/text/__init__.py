"""This package plays through text: a prompt describes the game, and a reply gives the move."""

from agents.players.adapters.text.agent import TextAgent
from agents.players.adapters.text.server import ServerAgent

__all__ = ["ServerAgent", "TextAgent"]
