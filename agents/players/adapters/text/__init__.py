"""This package plays through text: a prompt describes the game, and a reply gives the move."""

from agents.players.adapters.text.agent import TextAgent

__all__ = ["TextAgent"]
