"""What several games share: one deck, several packs, a table of melds, and guides."""
