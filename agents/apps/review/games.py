"""This module gathers the games to review, and sorts them by rules and by player."""

import os
import shlex
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agents.analysis.reviews import Decision
from agents.analysis.sources import Source
from agents.apps.games import ONLY_FOR_TYPED_HANDS, files_in, games_in
from agents.apps.pages.panels import PERSON
from rummy_env import Follower, Game, GameRecord, InvalidInput, Setup
from rummy_env.display.words import join_words, plural
from rummy_env.errors import as_path, shown
from rummy_env.lowlevel import moves_seen

_NAMES_SHOWN = 3


class Found(NamedTuple):
    """A game was found in a file, or else given in Python."""

    game: GameRecord | Follower
    path: Path | None
    number: int
    """It has this place in its file, or among the games given, counted from 1."""
    flags: Sequence[str] | None = None
    """A command needs these flags to read the game. It is None if no command can."""

    def __str__(self) -> str:
        return f"game {self.number}" + (f" of {self.path}" if self.path else "")

    @property
    def players(self) -> dict[int, str]:
        """Return the name in each seat whose cards are known."""
        if isinstance(self.game, Follower):
            return {self.game.seat: PERSON}
        seats = range(self.game.setup.players)
        return dict(enumerate(self.game.names or [f"seat {seat}" for seat in seats]))

    def replay_step(self, decision: Decision) -> int:
        """Count as a replay does: from 1, and with a step for each hand's scoring in a record."""
        if isinstance(self.game, Follower):
            return decision.step + 1
        return decision.step + 1 + decision.hand - next(self.game.steps()).view().hands_played

    def where(self, decision: Decision) -> str:
        """Return the command that shows a decision, or else say where it is."""
        step = self.replay_step(decision)
        if self.flags is None:
            return f"{self}, step {step} of its replay"
        file = f"./{self.path}" if str(self.path).startswith("-") else str(self.path)
        place = f"--game-number {self.number} --seat {decision.seat} --step {step}"
        return f"rummy replay {shlex.join([file, *self.flags])} {place}"


class Group(NamedTuple):
    """A group has one player's games under one setup. A source's number indexes all games found."""

    player: str
    setup: Setup
    sources: list[Source]

    @property
    def is_typed(self) -> bool:
        return self.sources[0].start is None


def gather(
    games: Any, seat: int | None, options: Mapping[str, Any]
) -> tuple[list[Found], list[str]]:
    """Return the games in which a move was made, and notes on those that were left out."""
    is_many = isinstance(games, Iterable) and not isinstance(games, str | bytes)
    given = games if is_many and getattr(games, "ndim", 1) > 0 else [games]
    found = list(_all_games(given, seat, options))
    if options and not any(each.path and isinstance(each.game, Follower) for each in found):
        raise InvalidInput(ONLY_FOR_TYPED_HANDS)
    distinct: dict[Hashable, Found] = {}
    empty = 0
    for each in found:
        if (key := _identity(each)) is None:
            empty += 1
        else:
            distinct.setdefault(key, each)
    if not distinct:
        raise InvalidInput("there is nothing to review, since no game has a move")
    left_out = {"with no move": empty, "that repeated another": len(found) - empty - len(distinct)}
    notes = [f"Left out: {plural(n, 'game')} {why}." for why, n in left_out.items() if n]
    return list(distinct.values()), notes


def _all_games(
    given: Iterable[Any], seat: int | None, options: Mapping[str, Any]
) -> Iterator[Found]:
    for index, each in enumerate(given, start=1):
        if isinstance(each, Game | GameRecord | Follower):
            yield Found(GameRecord(each) if isinstance(each, Game) else each, None, index)
            continue
        if not isinstance(each, str | os.PathLike):
            raise InvalidInput(
                f"expected a path, a Game, a GameRecord or a Follower, not {shown(each)}"
            )
        named = as_path("games", each)
        for path in files_in(named) if named.is_dir() else [named]:
            for number, game in enumerate(games_in(path, seat, options), start=1):
                yield Found(
                    game, path, number, _flags(options) if isinstance(game, Follower) else ()
                )


def _flags(options: Mapping[str, Any]) -> list[str] | None:
    if "episode" in options:  # The commands take that only from a text's heading.
        return None
    return [
        f"--{name}={value}" if name in ("game", "preset") else f"--rule={name}={value}"
        for name, value in options.items()
    ]


def _identity(found: Found) -> Hashable | None:
    """A game counts once, though both a record and a transcript have it, or the intervals would be
    too narrow. Return None if it has no move."""
    game = found.game
    if isinstance(game, Follower):
        moves = [(tuple(view.hand), action) for view, action in moves_seen(game)]
        return (game.setup, game.seat, *moves) if moves else None
    first, last = next(game.steps()), game.replay()
    hands = [tuple(at.hand(seat)) for at in (first, last) for seat in found.players]
    return (game.setup, *found.players.values(), *hands, *last.moves) if last.moves else None


def groups_of(
    found: Sequence[Found], player: str | None, seat: int | None
) -> tuple[list[Group], list[str]]:
    """Return the groups, with the person's first, and a note on games that lack the player."""
    groups: dict[Hashable, Group] = {}
    missing = 0
    for index, each in enumerate(found):
        chosen = _seats_by_player(each, player, seat)
        missing += not chosen
        for name, seats in chosen.items():
            # Typed hands stay apart, so that the records of the same person still get their luck.
            key = (name, each.game.setup, isinstance(each.game, Follower))
            group = groups.setdefault(key, Group(name, each.game.setup, []))
            group.sources.append(Source(index, each.game, seats))
    wanted = f"seat {seat}" if player is None else f"player {shown(player)}"
    if not groups:
        names = Counter(name for each in found for name in each.players.values())
        known = f"; the players are {join_words(name for name, _ in names.most_common(10))}"
        raise InvalidInput(f"no game has the cards of {wanted}{'' if player is None else known}")
    ordered = sorted(groups.values(), key=lambda group: group.player != PERSON)
    if seat is not None:
        ordered = [_with_names(group, found, seat) for group in ordered]
    return ordered, [f"Left out: {plural(missing, 'game')} without {wanted}."] if missing else []


def _seats_by_player(found: Found, player: str | None, seat: int | None) -> dict[str, list[int]]:
    if seat is not None:
        return {f"seat {seat}": [seat]} if seat in found.players else {}
    seats: dict[str, list[int]] = {}
    for own, name in found.players.items():
        if player is None or name.casefold() == player.casefold():
            seats.setdefault(name, []).append(own)
    return seats


def _with_names(group: Group, found: Sequence[Found], seat: int) -> Group:
    """Say who sat in the seat, since that may be several players."""
    names = dict.fromkeys(found[source.number].players[seat] for source in group.sources)
    if group.is_typed or list(names) == [group.player]:
        return group
    who = join_words(names) if len(names) <= _NAMES_SHOWN else f"{len(names)} players"
    return group._replace(player=f"{group.player} ({who})")
