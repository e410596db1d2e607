"""This converts between a game and a list of plain entries."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from rummy_env.core.game import Game
from rummy_env.core.setup import Setup
from rummy_env.errors import InvalidInput, shown
from rummy_env.records.start import all_cards, game_from_start, write_start
from rummy_env.version import __version__

FORMAT = 1

Entry = dict[str, Any]
"""An entry is one line of a file."""


class GameRecord:
    """A record holds a game's start and its moves so far. It sees every card, so keep it from
    agents.

    Args:
        game: It may be finished or not. Its later moves do not change the record.
        names: Give the name of each seat's player.
    """

    def __init__(self, game: Game, names: Sequence[str] | None = None) -> None:
        if not isinstance(game, Game):
            raise InvalidInput(
                f"a record is made from a Game, such as env.unwrapped.game, not from {shown(game)}"
            )
        self.setup = game.setup
        if names is not None and not (
            isinstance(names, list | tuple)
            and len(names) == self.setup.players
            and all(isinstance(name, str) for name in names)
        ):
            raise InvalidInput(f"names must be a list of {self.setup.players} texts, one a seat")
        self.names = None if names is None else list(names)
        self._game = game.clone()

    def replay(self) -> Game:
        """Return the game after its last move. If it is not over, it plays on as the original
        would."""
        return self._game.clone()

    def steps(self) -> Iterator[Game]:
        """Yield the game at its start and after each move, as independent copies."""
        game = self._opening()
        yield game.clone()
        for _, action in self._game.moves:
            game.step(action)
            yield game.clone()

    @property
    def moves(self) -> list[tuple[int, str]]:
        """This list has (seat, text move) for each action."""
        game, moves = self._opening(), []
        for seat, action in self._game.moves:
            moves.append((seat, game.action_name(action)))
            game.step(action)
        return moves

    def _opening(self) -> Game:
        return self._game._restarted()

    def __repr__(self) -> str:
        return f"<GameRecord of {self.setup}, {len(self._game.moves)} moves>"


class Replay:
    """This plays a record's entries, in lower case, and checks each against the rules."""

    def __init__(self, heading: Entry) -> None:
        setup = Setup(heading["game"], **heading["options"])
        self._game = game_from_start(setup, heading["start"])
        self._names = GameRecord(self._game, heading["names"]).names
        self._due = _new_hand(self._game)

    def follow(self, entry: Entry) -> GameRecord | None:
        """Check the next entry. At the last one, return the whole record."""
        game = self._game
        if self._due:
            _check_same(entry, self._due.pop(0))
        elif "move" in entry:
            if entry["seat"] != game.to_move:
                raise InvalidInput(f"seat {game.to_move} is to move, not seat {entry['seat']}")
            hands = game.view().hands_played
            _make_move(game, entry["move"])
            self._due = _consequences(game, hands)
        else:
            _check_same(entry, result_entry(game))
            return GameRecord(game, self._names)
        return None


def lower_case(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.casefold(): lower_case(item) for key, item in value.items()}
    if isinstance(value, list):
        return [lower_case(item) for item in value]
    return unicodedata.normalize("NFC", value).casefold() if isinstance(value, str) else value


def _make_move(game: Game, move: str) -> None:
    # A record names single actions, which `step` makes faster than `play` reads them.
    for action in game.legal_actions():
        if game.action_name(action).lower() == move:
            game.step(action)
            return
    game.play(move)


def _check_same(entry: Entry, due: Entry) -> None:
    for key, value in due.items():
        if key not in entry:
            raise InvalidInput(f"expected a line with {key!r}")
        if entry[key] != lower_case(value):
            raise InvalidInput(f"the replay has {key} {value}, but the record {entry[key]}")


def opening_entries(game: Game, names: list[str] | None) -> list[Entry]:
    heading = {
        "format": FORMAT,
        "release": __version__,
        "game": game.setup.game,
        "names": names,
        "options": game.setup.options,
        "start": write_start(game),
    }
    return [heading, *_new_hand(game)]


def entries_of_move(game: Game, action: int) -> list[Entry]:
    """Make a move, and return its entries."""
    move, hands = {"seat": game.to_move, "move": game.action_name(action)}, game.view().hands_played
    game.step(action)
    return [move, *_consequences(game, hands)]


def _new_hand(game: Game) -> list[Entry]:
    if game.is_over:
        return []
    view = game.view()
    return [{"hand": view.hands_played + 1, "dealer": view.dealer, **all_cards(game)}]


def _consequences(game: Game, hands_before: int) -> list[Entry]:
    if game.view().hands_played == hands_before:
        return []
    return [
        {"end": game.end_reason, "points": game.points, "totals": game.totals},
        *_new_hand(game),
    ]


def result_entry(game: Game) -> Entry:
    ending = "truncated" if game.view().is_truncated else "finished"
    return {
        "result": ending if game.is_over else "unfinished",
        "winners": game.winners,
        "totals": game.totals,
    }
