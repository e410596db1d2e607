"""Trio is the smallest game that docs/adding-a-game.md describes. It lives outside the package.

Each of two players holds three cards, draws and discards. Whoever is left with a meld may go out,
and scores the other's deadwood. Nobody scores if the stock runs out.
"""
