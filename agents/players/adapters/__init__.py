"""These adapters seat players that were written elsewhere, such as a user's own class."""
