"""This package follows a game that someone else deals, from one seat's events.

No rule is written again here. The hidden cards are arranged so as to fit what was told, the engine
makes the move, and the events that it gives must include those that were told.
"""
