"""This module reviews each player in some games, and saves what it finds."""

import os
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from agents.analysis.judge import MAX_WORLDS, POINTS, Judge
from agents.analysis.losses import DEFAULT_WORLDS
from agents.analysis.reviews import Review, review_by
from agents.apps.replay.costs import counts_other_points
from agents.apps.review.games import Group, gather, groups_of
from agents.apps.review.model import PlayerReview, as_json
from agents.apps.review.page import review_page
from agents.files import versions, write_atomically, write_json
from agents.outputs import REVIEW, REVIEW_PAGE, check_writable
from rummy_env import InvalidInput
from rummy_env.errors import as_path, flag, optional_seed, printable, shown, whole_number

FORMAT = 1


@dataclass(frozen=True)
class Reviews:
    """This has a review for each player and setup. Print it to see what `rummy review` prints."""

    players: list[PlayerReview]
    """Each has the `player`, the `setup` and the `review`."""
    notes: list[str]
    """These sentences say which games were left out."""
    worlds: int
    seed: int | None

    def __str__(self) -> str:
        return "\n\n\n".join([*map(str, self.players), *map(printable, self.notes)])

    def save_json(self, path: str | os.PathLike[str]) -> None:
        """Write every figure and every decision as JSON. It replaces only such a file."""
        check_writable(path := as_path("path", path), REVIEW)
        heading = {"format": FORMAT, "kind": "review", "versions": versions()}
        settings = {"worlds": self.worlds, "seed": self.seed, "notes": self.notes}
        write_json(path, heading | settings | {"reviews": list(map(as_json, self.players))})

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one web page, with replays of the worst decisions. It replaces only such a page."""
        check_writable(path := as_path("path", path), REVIEW_PAGE)
        write_atomically(path, review_page(self.players, self.notes))


def review_players(
    games: Any,
    player: str | None = None,
    seat: int | None = None,
    judge: Any = None,
    *,
    unit: str = POINTS,
    worlds: int = DEFAULT_WORLDS,
    seed: int | None = 0,
    other_rules: bool = False,
    progress: bool = False,
    **options: Any,
) -> Reviews:
    """Review every player in some games, under each set of rules apart, as `rummy review` does.

    Args:
        games: Give a file of records, transcripts or typed hands, a folder of such files, a `Game`,
            a `GameRecord` or a `Follower`, or a list of any of these.
        player: Review only the player of this name.
        seat: Review only this seat, and use no card that it could not know. So there is no luck.
        judge: This and the other arguments are as in `review`.
        **options: Typed hands are read with these arguments of `read_hands`, such as `game`.
    """
    if not isinstance(player, str | None):
        raise InvalidInput(f"player must be a name, not {shown(player)}")
    if player is not None and seat is not None:
        raise InvalidInput("give a player or a seat, not both")
    seat = None if seat is None else whole_number("seat", seat, 0)
    worlds, seed = whole_number("worlds", worlds, 2, MAX_WORLDS), optional_seed(seed)
    is_hidden = not flag("progress", progress) or None  # With None, only a terminal shows the bar.
    given = {name: value for name, value in options.items() if value is not None}
    found, notes = gather(games, seat, given)
    groups, more_notes = groups_of(found, player, seat)
    setups = dict.fromkeys(group.setup for group in groups)
    judges = {setup: Judge(setup, judge, unit=unit, other_rules=other_rules) for setup in setups}
    players = []
    for group in tqdm(groups, unit="player", leave=False, disable=is_hidden, delay=1):
        own, is_one_sided = judges[group.setup], seat is not None or group.is_typed
        settings: dict[str, Any] = {"worlds": worlds, "seed": seed, "progress": progress}
        review = review_by(own, group.sources, luck=not is_one_sided, **settings)
        said = _notes_on(review, group, seat)
        players.append(
            PlayerReview(group.player, group.setup, review, said, found, own, is_one_sided)
        )
    return Reviews(players, notes + more_notes, worlds, seed)


def _notes_on(review: Review, group: Group, seat: int | None) -> list[str]:
    notes = []
    if group.is_typed:
        notes.append("Luck is left out: it needs every seat's cards, which only a record has.")
    elif seat is not None:
        notes.append("Luck is left out: it needs the other seats' cards. Give no seat to get it.")
    elif review.unit != POINTS:
        notes.append("Luck is left out: it is measured only in the unit points.")
    if review.decisions and counts_other_points(review.unit, review.decisions[0].view):
        notes.append("These points count a hand's winnings too, though the score sheet does not.")
    return notes
