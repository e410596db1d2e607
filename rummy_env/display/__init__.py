"""A game for people to look at: hands in melds, scores in words, and the picture of the table."""
