"""These agents look their moves up in a table, which has every position of a small game."""
