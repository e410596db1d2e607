"""People see a gin hand as the knocker declares it, or as the defender answers."""

from itertools import chain

from rummy_env.cards import ACES, MELD_SIZE, RANK_COUNT, SUIT_BITS, board_of, names_in, parse_cards
from rummy_env.core.view import View
from rummy_env.display.scorer import Hand
from rummy_env.display.words import by_rank
from rummy_env.errors import InvalidInput
from rummy_env.families.one_deck.arranging import arrange_hand, runs_in
from rummy_env.families.one_deck.melds import PLAIN, Melding, set_cards
from rummy_env.games.gin.scoring import lay_out
from rummy_env.jit import entry_point


@entry_point("display")
def _lay_out(hand: int, left_out: int) -> tuple[int, int, int]:
    """Return the deadwood, the cards in runs and the cards in sets."""
    deadwood, layout = lay_out(hand, left_out)
    return deadwood, layout.table_runs, set_cards(hand & ~layout.table_runs)


def knocker_hand(view: View, hand: int) -> Hand:
    """Arrange a hand for minimum deadwood, then for the fewest lay-offs. Runs come first."""
    deadwood, runs, sets = _lay_out(hand, int(view._play["left_out"]))
    by_ranks = (names_in(sets & ACES << rank) for rank in range(RANK_COUNT))
    melds = [*runs_in(runs, PLAIN), *filter(None, by_ranks)]
    return Hand(melds, [], by_rank(names_in(hand & ~runs & ~sets)), deadwood)


def _is_set(cards: list[str]) -> bool:
    return len({card[0] for card in cards}) == 1


def _is_run(cards: list[str]) -> bool:
    numbers = sorted(parse_cards(cards))
    return numbers == list(range(numbers[0], numbers[0] + len(cards)))


def check_melds(melds: list[list[str]], hand: list[str]) -> None:
    """Check that the other player could hold these melds."""
    for meld in melds:
        if len(meld) < MELD_SIZE or "Jk" in meld or not (_is_set(meld) or _is_run(meld)):
            raise InvalidInput(f"{' '.join(meld) or 'nothing'} is no meld")
    cards = [*chain(*melds), *hand]
    if twice := next((card for card in cards if cards.count(card) > 1), None):
        raise InvalidInput(f"{twice} is in a meld of the knocker's, and in another place too")


def defender_hand(view: View, hand: int, melds: list[list[str]]) -> Hand:
    """Arrange a hand against the knocker's melds. It lays a card off only to lower the deadwood."""
    defences = [knocker_hand(view, hand)]
    if sum(map(len, melds)) < view.setup.rules.hand_size:  # Nothing is laid off on gin.
        runs = board_of(parse_cards(chain(*filter(_is_run, melds))))
        ranks = {parse_cards(meld)[0] % SUIT_BITS for meld in melds if _is_set(meld)}
        fourth_cards = hand & sum(ACES << rank for rank in ranks)
        defences.append(arrange_hand(hand, Melding(table_runs=runs, set_layoffs=fourth_cards)))
    return min(defences, key=lambda defence: defence.deadwood)


def in_lay_off_order(cards: list[str], melds: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Pair each card with the meld it makes. Runs go first, since one card may lead to another."""
    left, melds, lay_offs = list(cards), list(melds), []
    for is_meld in (_is_run, _is_set):
        while fits := [(c, at) for c in left for at, m in enumerate(melds) if is_meld([*m, c])]:
            card, at = fits[0]
            left.remove(card)
            melds[at] = by_rank([*melds[at], card])
            lay_offs.append((card, melds[at]))
    return lay_offs
