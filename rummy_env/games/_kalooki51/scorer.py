"""Kalooki 51: hands in melds, and scores in words."""

from rummy_env._display.scorer import Scorer


class OpeningScorer(Scorer):
    pass
