"""These kernels say what fits the melds on the table, and make them grow and shrink."""

from rummy_env.cards import (
    ACE,
    ACES,
    KING,
    MELD_SIZE,
    RANK_COUNT,
    TWOS,
    bit,
    rank_of,
)
from rummy_env.families.one_deck.melds import Melding, melding_of, ranks_held_twice
from rummy_env.games.rummy.rules import AceMode
from rummy_env.jit import Array, Record, entry_point, kernel


@kernel
def card_above(card: int) -> int:
    return card - KING if rank_of(card) == KING else card + 1


@kernel
def card_below(card: int) -> int:
    return card + KING if rank_of(card) == ACE else card - 1


@kernel
def run_from(card: int) -> int:
    """Return the three cards of the run that starts with `card`."""
    return bit(card) | bit(card_above(card)) | bit(card_above(card_above(card)))


@kernel
def fits_sets(play: Record) -> int:
    return ranks_held_twice(play.table_sets) & ~play.table_sets & ~play.table_runs


@kernel
def fits_table(play: Record) -> int:
    return fits_sets(play) | play.fits_high | play.fits_low


@kernel
def melding_in_hand(public: Record) -> Melding:
    mode = public.rules.ace_mode
    after_king = 0 if mode == AceMode.LOW else ACES if mode == AceMode.HIGH_LOW else ACES | TWOS
    return melding_of(after_king, public.rules.ace_value, 0, 0)


@kernel
def melding_with_table(public: Record) -> Melding:
    """Return a melding to judge hands by. Under `high_low` it may count an ace at both ends."""
    plain, play = melding_in_hand(public), public.play
    return melding_of(plain.after_king, plain.ace_value, play.table_runs, fits_sets(play))


@kernel
def update_run_ends(public: Record) -> None:
    """Note again which cards extend a run, and which may be borrowed."""
    play, mode = public.play, public.rules.ace_mode
    fits_high = fits_low = borrowable = 0
    for index in range(play.meld_count):
        low, high = play.melds[index].low, play.melds[index].high
        if low == high:
            continue
        if mode == AceMode.WRAP or rank_of(high) != (KING if mode == AceMode.LOW else ACE):
            fits_high |= bit(card_above(high))
        if mode == AceMode.WRAP or rank_of(low) != ACE:
            fits_low |= bit(card_below(low))
        if (high - low) % RANK_COUNT + 1 > MELD_SIZE:
            borrowable |= bit(low) | bit(high)
    tabled = play.table_sets | play.table_runs
    play.fits_high = fits_high & ~tabled
    play.fits_low = fits_low & ~tabled
    play.borrowable = borrowable


@entry_point("rules")
def update_position(states: Array) -> None:
    update_run_ends(states[0].public)


@kernel
def add_meld(play: Record, low: int, high: int) -> None:
    meld = play.melds[play.meld_count]
    meld.low, meld.high, meld.owner = low, high, play.to_move
    play.meld_count += 1


@kernel
def move_run_end(play: Record, is_high: bool, old: int, new: int) -> bool:
    """Move the end of a run, and return whether any run had that end."""
    for index in range(play.meld_count):
        meld = play.melds[index]
        if meld.low != meld.high and (meld.high if is_high else meld.low) == old:
            if is_high:
                meld.high = new
            else:
                meld.low = new
            return True
    return False


@kernel
def take_from_run(play: Record, card: int) -> None:
    play.table_runs &= ~bit(card)
    if not move_run_end(play, True, card, card_below(card)):
        move_run_end(play, False, card, card_above(card))
