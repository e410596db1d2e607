"""These functions check a State that comes from a file, and a move that a Follower is told."""

from collections import Counter
from collections.abc import Container, Iterable

from rummy_env.cards import NAMES, NO_CARD
from rummy_env.core.view import View
from rummy_env.engine.checks import expect, is_playing, require, seats_dealt_in, within
from rummy_env.jit import Record


def check_pack(state: Record, pack: Counter[int], others: Iterable[int]) -> None:
    """Check that the pile, the stock and `others` make up the whole pack."""
    play = state["public"]["play"]
    found = Counter(others)
    found.update(play["pile"][: play["pile_size"]].tolist())
    found.update(state["stock"][: play["stock_size"]].tolist())
    for card, name in NAMES.items():
        require(
            found[card] == pack[card],
            f"it has {name} {found[card]} times, but the pack has {pack[card]}",
        )


def check_upcard(public: Record, awaits_draw: bool) -> None:
    play = public["play"]
    top = play["pile"][play["pile_size"] - 1] if play["pile_size"] else NO_CARD
    if not is_playing(public):
        require(play["upcard"] in (top, NO_CARD), "upcard is not the top of the pile")
    elif awaits_draw:
        require(top != NO_CARD, "a turn cannot begin with an empty pile")
        expect(play, upcard=top, taken=NO_CARD)
    else:
        expect(play, upcard=NO_CARD)


def check_hands(public: Record, awaits_draw: bool, size: int, *, may_shrink: bool = False) -> None:
    """Check that each seat dealt in holds `size` cards between turns, or fewer if `may_shrink`."""
    play, seats, playing = public["play"], seats_dealt_in(public), is_playing(public)
    for seat in range(public["rules"]["players"]):
        has_drawn = seat == play["to_move"] and not awaits_draw
        min_size = int(playing) if may_shrink else size + (has_drawn and playing)
        low, high = (min_size, size + has_drawn) if seat in seats else (0, 0)
        within(f"the size of seat {seat}'s hand", play["hand_sizes"][seat], low, high)


def check_stock_left(public: Record) -> None:
    require(public["play"]["stock_size"] or not is_playing(public), "there is no card to draw")


def check_hand_sizes(state: Record, players: int, sizes: Container[int], why: str) -> None:
    for seat, size in enumerate(state["public"]["play"]["hand_sizes"][:players].tolist()):
        require(size in sizes, f"{why}, but seat {seat} has {size}")


def check_stock(state: Record) -> None:
    require(state["public"]["play"]["stock_size"], "the position leaves no card for the stock")


def might_discard(view: View, action: int) -> bool:
    """Return whether the mover has drawn, and may discard the card that this action names."""
    card = view.action_name(action).split()[-1]
    is_barred = NAMES.get(view._play["taken"]) == card and len(set(view.hand)) > 1
    return view.upcard is None and (view.setup.rules.allow_discard_taken or not is_barred)
