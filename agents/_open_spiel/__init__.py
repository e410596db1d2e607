"""OpenSpiel's gin bot: as one of our agents, and as an opponent in OpenSpiel's own engine."""

from agents._open_spiel.bot import NAME, OpenSpielAgent

__all__ = ["NAME", "OpenSpielAgent"]
