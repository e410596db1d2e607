"""This package shows a game to people: hands in melds, scores in words, and the table's picture."""
