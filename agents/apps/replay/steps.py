"""A replay splits a record into steps, and draws each step from each viewpoint."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from agents.apps.pages.panels import Data, showdown_data
from rummy_env import Follower, Game, GameRecord, InvalidInput, View
from rummy_env.display.narration import card_owners_after, narrate
from rummy_env.display.picture.layout import SHAPES
from rummy_env.display.picture.table import draw_table
from rummy_env.display.table_melds import CardOwners
from rummy_env.lowlevel import game_at_hand_end, moves_seen


class ReplayStep(NamedTuple):
    """A step shows the table before an action, at the end of a hand, or where the record stops."""

    hand: int
    """Hands count from 1."""
    views: list[View]
    """There is one for each seat. In a follower's replay, all are the follower's own."""
    action: int | None = None
    scored: View | None = None
    """At the end of a hand, this is a view of the match as it continues."""
    card_owners: CardOwners = ()
    number: int | None = None
    """If there is an action, this many came before it."""

    @property
    def mover(self) -> int:
        return self.views[0].to_move


def replay_steps(record: GameRecord | Follower) -> list[ReplayStep]:
    """Return the steps. The one after an action shows its effect, even if a new deal follows."""
    if isinstance(record, Follower):
        return _steps_seen(record)
    last, steps = record.replay(), []
    games = itertools.pairwise(record.steps())
    owners: CardOwners = ()
    for number, ((_, action), (before, after)) in enumerate(zip(last.moves, games, strict=True)):
        hand = before.view().hands_played + 1
        steps.append(ReplayStep(hand, _views(before), action, card_owners=owners, number=number))
        has_ended = after.view().hands_played == hand
        shown = game_at_hand_end(before, action) if has_ended and not after.is_over else after
        owners = card_owners_after(owners, before.view(), shown.view())
        if has_ended:
            steps.append(ReplayStep(hand, _views(shown), scored=after.view(), card_owners=owners))
            owners = ()
    if not last.is_over:
        steps.append(ReplayStep(last.view().hands_played + 1, _views(last), card_owners=owners))
    elif not steps:  # The game was over when its record began.
        steps.append(ReplayStep(last.view().hands_played, _views(last), scored=last.view()))
    return steps


def _steps_seen(follower: Follower) -> list[ReplayStep]:
    """A follower keeps no view of the end of a hand, unless that hand is its last."""
    seen: list[tuple[View, int | None]] = [*moves_seen(follower)]
    with contextlib.suppress(InvalidInput) if seen else contextlib.nullcontext():
        seen.append((follower.view(), None))  # It has none while it awaits a card.
    steps: list[ReplayStep] = []
    for number, (view, action) in enumerate(seen):
        is_scored = action is None and (view.is_over or follower.awaits == "the deal")
        hand, views = view.hands_played + (not is_scored), [view] * view.setup.players
        owners: CardOwners = ()
        if steps and steps[-1].hand == hand:
            owners = card_owners_after(steps[-1].card_owners, steps[-1].views[0], view)
        steps.append(ReplayStep(hand, views, action, view if is_scored else None, owners, number))
    return steps


def _views(game: Game) -> list[View]:
    return [game.view(seat) for seat in range(game.setup.players)]


class Viewpoint(NamedTuple):
    seat: int
    """This seat's hand is at the bottom of the picture."""
    sees_all: bool = False


def frame_data(
    viewpoint: Viewpoint,
    step: ReplayStep,
    after: ReplayStep,
    names: Sequence[str],
    parts: dict[str, int],
) -> Data:
    """Return a step's picture in each shape, and either its move in words or its scoring.

    A picture is a list of indices into `parts`, since most of its parts recur from step to step.
    """
    view, frame = step.views[viewpoint.seat], Data()
    others = [other for other in step.views if viewpoint.sees_all and other is not view]
    for shape in SHAPES:
        width, height, drawn = draw_table(
            view, names, shape=shape, other_views=others, card_owners=step.card_owners
        )
        frame[shape] = [width, height, *(parts.setdefault(part, len(parts)) for part in drawn)]
    if step.action is not None and (after is step or after.hand != step.hand):
        # Only a follower lacks the view after a move, and it was told the move by this name.
        frame["description"] = f"chose “{view.setup.actions[step.action].name}”"
    elif step.action is not None:
        observer = step.mover if viewpoint.sees_all else viewpoint.seat
        # The narration leaves out a pass, but a replay has a step for it, and every seat hears it.
        narration = narrate([(step.views[observer], step.action, after.views[observer])])
        default = "passed" if view.setup.actions[step.action].kind == "pass" else ""
        frame["description"] = narration[0][1] if narration else default
    elif step.scored:
        frame["showdown"] = showdown_data(view, names)
    return frame
