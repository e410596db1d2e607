"""Play through text: the rules and the table as a prompt, and the move in a reply."""

from agents.players.adapters.text.agent import TextAgent

__all__ = ["TextAgent"]
