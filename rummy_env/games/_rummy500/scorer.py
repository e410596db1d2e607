"""500 rummy: hands in melds, and scores in words."""

from rummy_env._display.scorer import Scorer


class Rummy500Scorer(Scorer):
    pass
