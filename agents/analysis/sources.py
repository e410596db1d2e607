"""A source is a game to review, whether a record has all its cards or a follower saw one side."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rummy_env import Follower, Game, GameRecord, InvalidInput, Setup, View
from rummy_env.errors import shown, whole_number
from rummy_env.lowlevel import States, moves_seen, start_of


class Turn(NamedTuple):
    """A reviewed seat had this view when some seat made a move."""

    game: int
    step: int
    view: View
    action: int

    @property
    def is_decision(self) -> bool:
        return len(self.view.legal_actions()) > 1


class Source:
    """This holds one game, its index among those given, and the seats to review."""

    def __init__(self, number: int, game: GameRecord | Follower, seats: Sequence[int]) -> None:
        self.number, self.game, self.seats = number, game, seats
        self.setup: Setup = game.setup
        self.start: tuple[States, bool] | None = None
        """If all cards are known, this has the first state, and whether it is a fresh deal."""
        if isinstance(game, Follower):
            self._seen = moves_seen(game)
            self.actions = [action for _, action in self._seen]
        else:
            self.start = start_of(whole := game.replay())
            self.actions = [action for _, action in whole.moves]

    def turns(self) -> Iterator[Turn]:
        """Yield each move of the hands that a reviewed seat was dealt into."""
        if isinstance(self.game, Follower):
            views: Iterable[Iterable[View]] = ([view] for view, _ in self._seen)
        else:
            views = (map(game.view, self.seats) for game in self.game.steps())
        for step, (action, own) in enumerate(zip(self.actions, views, strict=False)):
            dealt_in = (view for view in own if not view.eliminated[view.seat])
            yield from (Turn(self.number, step, view, action) for view in dealt_in)


def sources_in(games: Any, seat: Any) -> list[Source]:
    """Check the arguments of `review`. Games without a player of the name `seat` are left out."""
    is_many = isinstance(games, Iterable) and not isinstance(games, str | bytes)
    given = list(map(_checked, games if is_many and getattr(games, "ndim", 1) > 0 else [games]))
    if not given:
        raise InvalidInput("there is no game to review")
    seats = seat if isinstance(seat, list | tuple) else [seat] * len(given)
    if len(seats) != len(given):
        raise InvalidInput(f"seat lists {len(seats)} seats, but there are {len(given)} games")
    each = enumerate(zip(given, seats, strict=True))
    sources = [Source(at, game, own) for at, (game, who) in each if (own := _seats_of(game, who))]
    if not sources:
        names = sorted({name for game in given for name in getattr(game, "names", None) or ()})
        known = f"the players are {', '.join(names)}" if names else "the games name no players"
        raise InvalidInput(f"no player is named {shown(seat)}; {known}")
    for source in sources:
        if source.setup != sources[0].setup:
            raise InvalidInput(
                f"game {source.number} has {source.setup}, but game {sources[0].number} has "
                f"{sources[0].setup}; review games with other options apart"
            )
    return sources


def _checked(game: Any) -> GameRecord | Follower:
    if isinstance(game, Game):
        return GameRecord(game)
    if not isinstance(game, GameRecord | Follower):
        raise InvalidInput(
            f"expected a Game, a GameRecord or a Follower, or a list of them, not {shown(game)}; "
            "rummy_env.load_records reads a file"
        )
    return game


def _seats_of(game: GameRecord | Follower, who: Any) -> list[int]:
    if isinstance(who, str):
        return [seat for seat, name in enumerate(getattr(game, "names", None) or ()) if name == who]
    if isinstance(game, Follower):
        if who is not None and whole_number("seat", who, 0) != game.seat:
            raise InvalidInput(f"the follower knows the cards of seat {game.seat}, not of {who}")
        return [game.seat]
    if who is None:
        raise InvalidInput("say whose moves to review: give a seat, or a player's name")
    return [whole_number("seat", who, 0, game.setup.players - 1)]
