"""The scorers' hands, held against the oracles."""

from functools import cache
from itertools import chain

from rummy_env.display.scorer import scorer_for
from tests.oracles import canasta, cards, indian, jamaican, kalooki51, rummy500, three_thirteen
from tests.oracles import table_melds as tm
from tests.oracles.wild_melds import MAX_WILDS, is_wild, runs
from tests.support.games import ONE_DECK

NAMES = ["You", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
_MAX_CARDS = 14
"""That brute force is asked to arrange."""


def showdown_of(game, seat=0):
    return scorer_for(game.view(seat)).showdown(NAMES[: game.setup.players])


def all_cards(hand):
    return sorted(chain(*hand.melds, hand.laid_off, hand.loose))


def oracle_rules(kind, view):
    return kind(**{name: view.setup.options[name] for name in kind._fields})


def _is_in_order(meld, wild, ace_mode):
    """Whether it is a set, or a run whose cards all stand in their places."""
    plain = [card for card in meld if not is_wild(card, wild)]
    return len({card[0] for card in plain}) <= 1 or any(
        all(card == place or is_wild(card, wild) for card, place in zip(meld, run, strict=True))
        for run in runs(len(meld), ace_mode)
    )


def _is_small(held, wild=None):
    return len(held) <= _MAX_CARDS and sum(is_wild(card, wild) for card in held) <= MAX_WILDS


def _check_one_deck(view, hand):
    mode, ace = (view.setup.options.get(*rule) for rule in [("ace_mode", "low"), ("ace_value", 1)])
    assert all(cards.is_meld(meld, mode) and _is_in_order(meld, None, mode) for meld in hand.melds)
    assert hand.deadwood == cards.value(hand.loose, ace)
    if _is_small(all_cards(hand)):
        assert hand.deadwood == cards.deadwood(all_cards(hand), mode, ace)


def readings(meld, is_valid, rules):
    both = (tm.read_meld(" ".join([kind, *meld])) for kind in ("set", "run"))
    return [reading for reading in both if is_valid(reading, rules)]


def _check_tabled(view, hand):
    oracle, rules = rummy500 if view.setup.game == "rummy500" else kalooki51, view.setup.rules
    assert all(readings(meld, oracle.is_valid, rules) for meld in hand.melds)
    assert hand.deadwood == oracle.hand_value(hand.loose, rules)

    @cache
    def least(held):
        ways = [oracle.hand_value(held[:1], rules) + least(held[1:])] if held else [0]
        rests = ((meld, tm.minus(held, meld)) for meld in melds if held and held[0] in meld)
        return min(ways + [least(rest) for meld, rest in rests if len(rest + meld) == len(held)])

    held = tuple(sorted(all_cards(hand), key=lambda card: (card == "Jk", card)))
    if _is_small(held):
        melds = {tuple(sorted(meld.cards)) for meld in tm.melds_in(held, oracle.is_valid, rules)}
        assert hand.deadwood == least(held)


def _check_jamaican(view, hand):
    assert hand.deadwood == jamaican.hand_value(hand.loose)
    melds = [next(iter(readings(meld, jamaican.is_valid, None))) for meld in hand.melds]
    tabled = [meld for meld in view.melds if meld.owner == view.seat]
    assert jamaican.all_differ(melds + tabled)
    held, asked = tuple(sorted(view.hand)), jamaican.contract(view.deal)
    if not tabled and _is_small(held):
        ways = jamaican.contracts(held, tm.melds_in(held, jamaican.is_valid, None), asked)
        rules = jamaican.rules_of(extra_melds=view.setup.rules.extra_melds or "none")
        assert jamaican.may_own(melds, view.deal, rules) == any(ways)


def _check_three_thirteen(view, hand, seat):
    rules, wild, held = oracle_rules(three_thirteen.Rules, view), view.wild_rank, all_cards(hand)
    shown = [] if seat == view.first_out else view.melds
    for meld in hand.melds:
        assert three_thirteen.is_meld(meld, wild, rules)
        assert _is_in_order(meld, wild, rules.ace_mode)
    assert hand.deadwood == sum(three_thirteen.value(card, wild, rules) for card in hand.loose)
    if _is_small(held, wild):
        found = three_thirteen._arranger(held, wild, rules, shown)()
        assert hand.deadwood == min(found.values())[0]
        if hand.laid_off:
            assert (0, 0) in three_thirteen._arranger(hand.laid_off, wild, rules, shown)().values()


def _check_indian(view, hand):
    rules, wild, held = oracle_rules(indian.Rules, view), view.wild_rank, all_cards(hand)
    kinds = [indian.kind(meld, wild, rules) for meld in hand.melds]
    assert indian.NO_MELD not in kinds
    assert all(_is_in_order(meld, wild, "high_low") for meld in hand.melds)
    assert kinds[:1] in ([], [indian.PURE])
    assert indian.SET not in kinds[:2]
    assert hand.deadwood == sum(indian.value(card, wild) for card in hand.loose)
    assert hand.deadwood or not hand.loose or len(kinds) < 2
    if _is_small(held, wild):
        assert hand.deadwood == indian.count(held, wild, rules)


def _check_canasta(view, hand):
    melds, loose = list(map(canasta.letters, hand.melds)), canasta.letters(hand.loose)
    assert all(canasta.is_meld(meld, canasta.Rules()) and len({*meld}) == 1 for meld in melds)
    ranks = [meld[0] for meld in melds]
    assert all(loose.count(rank) < (1 if rank in ranks else 3) for rank in canasta.NATURALS)
    assert not canasta.wilds_in(loose.rstrip(canasta.WILDS))
    assert hand.deadwood == canasta.value(loose)


def check_best_melds(view, hand, seat):
    """Every meld is one, in order, and no other arrangement leaves less."""
    game = view.setup.game
    if game == "three_thirteen":
        return _check_three_thirteen(view, hand, seat)
    assert not hand.laid_off
    if game == "kalooki" and view.setup.preset == "jamaican":
        return _check_jamaican(view, hand)
    checks = {"indian": _check_indian, "canasta": _check_canasta}
    checks |= dict.fromkeys(ONE_DECK, _check_one_deck)
    return checks.get(game, _check_tabled)(view, hand)


def checked_hand(view):
    hand = scorer_for(view).hand()
    assert all_cards(hand) == sorted(view.hand)
    check_best_melds(view, hand, view.seat)
    return hand


def tallied(ended):
    """What a hand adds to each total: in an Indian pool, only what the seat paid."""
    options = ended.setup.options
    is_pool = options["episode"] == "match" and options.get("match_format") == "pool"
    return [max(-points, 0) if is_pool else points for points in ended.points]
