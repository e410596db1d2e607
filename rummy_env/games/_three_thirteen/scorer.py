"""Three thirteen: hands in melds, and scores in words."""

from rummy_env._display.scorer import Scorer


class ThreeThirteenScorer(Scorer):
    pass
