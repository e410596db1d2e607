"""Reading and writing the cards that no seat sees: the tests' one door to the private state."""

from rummy_env.core.start import GameStart
from rummy_env.core.stepper import moment_of
from tests.oracles.cards import DECK, RANKS, SUITS
from tests.support.games import ONE_DECK

_SHOWDOWNS = ("knock", "undercut", "tie", "gin", "big_gin", "out", "rummy")

_CODES = {card: 16 * SUITS.index(card[1]) + RANKS.index(card[0]) for card in DECK}
_CODES["Jk"] = _CODES["Ks"] + 1
_NAMES = {code: card for card, code in _CODES.items()}


def _board(cards):
    return sum(1 << _CODES[card] for card in cards)


def _counts(cards):
    return [cards.count(_NAMES.get(code)) for code in range(64)]


def hands_of(game):
    return [game.hand(seat) for seat in range(game.setup.players)]


def stock_of(game):
    """The next card to be drawn comes first."""
    codes = game._states.records[0]["stock"][: game.view().stock_size].tolist()
    return [_NAMES[code] for code in reversed(codes)]


def cards_aside(view):
    """Those face up that are neither in a meld nor in the pile."""
    if view.setup.game == "canasta":
        suits = view._play["red_threes"].sum(axis=0).tolist()
        return ["3" + suit for suit, count in zip(SUITS, suits, strict=True) for _ in range(count)]
    return [view.set_aside] if view.setup.game == "indian" else []


def every_card(game):
    view = game.view()
    melds = [cards for _, cards in getattr(view, "table", [])]
    places = [*hands_of(game), *melds, view.discard_pile, stock_of(game), cards_aside(view)]
    return sorted(card for place in places for card in place)


def rearranged(game, hands, stock, upcard=None):
    """A copy of a game with other hidden cards. `upcard` is for a hand that has just been dealt."""
    twin = game.clone()
    state = twin._states.records[0]
    if state["hands"].dtype.names:
        state["hands"]["of"][: len(hands)] = [_counts(hand) for hand in hands]
    else:
        state["hands"][: len(hands)] = [_board(hand) for hand in hands]
    state["stock"][: len(stock)] = [_CODES[card] for card in reversed(stock)]
    if upcard:
        play = state["public"]["play"]
        play["pile"][0] = play["upcard"] = play["first_upcard"] = _CODES[upcard]
        play["face_up"] = _board([upcard])
    twin._now = moment_of(twin._states)
    if not game.moves:  # Its events then come from these cards too.
        twin._start = GameStart(twin._states.copy(), game._start._opening)
    return twin


def permuted(game, cards, rng):
    cards = sorted(cards)
    swap = dict(zip(cards, rng.sample(cards, len(cards)), strict=True))
    *hands, stock = ([swap.get(c, c) for c in place] for place in [*hands_of(game), stock_of(game)])
    return rearranged(game, hands, stock)


def cards_in_sight(game, seat):
    view = game.view(seat)
    melds = [cards for _, cards in getattr(view, "table", [])]
    is_showdown = game.end_reason in _SHOWDOWNS or (
        game.is_over and game.setup.options.get("stalemate_scoring")
    )
    if game.setup.game not in ONE_DECK:
        is_void = game.end_reason in ("void", "last_left") or (
            game.end_reason == "max_turns" and game.setup.game in ("indian", "kalooki", "kalooki51")
        )
        is_showdown = game.is_over and not is_void
        if getattr(view, "first_out", None) is not None:
            melds.append(game.hand(view.first_out))
    # A take at gin's wall says that the hand can knock, so not every other hand would do.
    if is_showdown or view.phase == "must_knock":
        melds += hands_of(game)
    return {*view.hand, *view.discard_pile, *cards_aside(view)}.union(*melds)


def state_bytes(game):
    return game._states.records.tobytes()


def view_bytes(view):
    return view._views._records.tobytes()
