"""The table and the replay show what one seat believes about the other hands, from its View."""

from collections.abc import Sequence

from agents.apps.pages.panels import Data
from agents.players.belief.learned import NEWEST_VERSION, network_for
from agents.players.search.worlds import belief
from rummy_env import Setup, View, Views
from rummy_env.display.scorer import scorer_for
from rummy_env.display.words import by_rank, format_card

_NUMBERS = (
    "Each number is how many copies of a card the hand is expected to hold. For a card with one "
    "copy, that is its probability."
)


def belief_meaning(setup: Setup) -> str:
    if network_for(setup, NEWEST_VERSION) is None:
        return f"{_NUMBERS} No belief was trained for these rules, so unseen cards have even odds."
    return f"{_NUMBERS} The judge reads them from the play so far, and assumes sensible players."


def believed_hands(views: Sequence[View]) -> list[list[Data]]:
    """Return for each view the other seats still in the match, or none if the hand is over.

    Each has its `seat`, the `size` of its hand, the cards that it is `known` to hold, and the
    expected `hundredths` of each of `Event.CARDS`. Those are None for a card that it cannot hold.
    """
    expected = belief(Views.of(views))
    hundredths = (100 * expected).round().astype(int).astype(object)
    hundredths[expected == 0] = None
    return [_hands(view, rows) for view, rows in zip(views, hundredths.tolist(), strict=True)]


def _hands(view: View, rows: list[list[int | None]]) -> list[Data]:
    if scorer_for(view).is_hand_over:
        return []
    known, sizes, players = view.known, view.hand_sizes, view.setup.players
    seats = [(view.seat + offset) % players for offset in range(1, players)]
    return [
        {
            "seat": seat,
            "size": sizes[seat],
            "known": list(map(format_card, by_rank(known[seat]))),
            "hundredths": row,
        }
        for seat, row in zip(seats, rows, strict=True)
        if not view.eliminated[seat]
    ]
