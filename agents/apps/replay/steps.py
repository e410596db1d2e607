"""A record as the moments that a replay stops at."""

import itertools
from typing import NamedTuple

from rummy_env import Game, GameRecord, View
from rummy_env.display.credit import Credits, credits_after
from rummy_env.lowlevel import game_at_hand_end


class Step(NamedTuple):
    """The table before an action, at the end of a hand, or where an unfinished record stops."""

    hand: int
    """From 1."""
    views: list[View]
    """One a seat."""
    action: int | None = None
    scored: View | None = None
    """At the end of a hand, a view of the match as it goes on."""
    credits: Credits = ()

    @property
    def mover(self) -> int:
        return self.views[0].to_move


def steps_of(record: GameRecord) -> list[Step]:
    """The step after an action shows what it did, even if a new hand is then dealt."""
    last, steps = record.replay(), []
    games = itertools.pairwise(record.steps())
    credits: Credits = ()
    for (_, action), (before, after) in zip(last.moves, games, strict=True):
        hand = before.view().hands_played + 1
        steps.append(Step(hand, _views(before), action, credits=credits))
        has_ended = after.view().hands_played == hand
        shown = game_at_hand_end(before, action) if has_ended and not after.is_over else after
        credits = credits_after(credits, before.view(), shown.view())
        if has_ended:
            steps.append(Step(hand, _views(shown), scored=after.view(), credits=credits))
            credits = ()
    if not last.is_over:
        steps.append(Step(last.view().hands_played + 1, _views(last), credits=credits))
    elif not steps:  # A snapshot of a game that was over.
        steps.append(Step(last.view().hands_played, _views(last), scored=last.view()))
    return steps


def _views(game: Game) -> list[View]:
    return [game.view(seat) for seat in range(game.setup.players)]
