"""Games with jokers and a table of melds share these plays, and masks with no dead ends."""
