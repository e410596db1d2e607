"""What games with jokers and a table of melds share: the melds, the plays and honest masks."""
