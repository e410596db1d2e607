"""A family holds what several games share: one deck, several packs, a table of melds, or guides."""
