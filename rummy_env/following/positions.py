"""This opens a follower at a position that a person typed, in which the rivals' cards are unknown.

`Game.from_position` checks the position and works out its past. It needs every card, so the hidden
ones are made up, and the follower is told only what its seat would see of that game.
"""

import itertools
import random
import re
import statistics
from collections import Counter
from typing import Any

from rummy_env.cards import NAMES, NO_CARD, cards_less, names_in
from rummy_env.core.decks import pack_of
from rummy_env.core.game import Game
from rummy_env.display.words import plural
from rummy_env.errors import InvalidInput, one_of
from rummy_env.events.rows import Kind
from rummy_env.following.facts import (
    OPENING,
    Told,
    TypedHand,
    by_seat,
    cards_told,
    fact_in,
    number_in,
)
from rummy_env.following.follower import Follower, follower_at
from rummy_env.following.moves import view_of_mover
from rummy_env.following.parser import at_line
from rummy_env.following.rounds import round_facts, round_needed, sample_deals, sets_card_aside
from rummy_env.following.spelling import CARD
from rummy_env.following.wording import Line

_VOTES = 5
"""Made-up hands can be complete by luck, which a position remembers. So many outvote that."""
_CARDS = {name: card for card, name in NAMES.items()}
_SWITCH = {"yes": True, "true": True, "no": False, "false": False}


class TypedPosition:
    """This holds a position as it was before the seat's draw, and the moves from there on.

    Attributes:
        buried: So many cards at the bottom of the pile are not named.
    """

    def __init__(self, hand: TypedHand) -> None:
        self._hand, self._setup, self._seat = hand, hand.wording.setup, hand.wording.seat
        self._seats, self.assumptions = range(self._setup.players), list[str]()
        number = round_needed(hand)
        self._deal = sample_deals(self._setup)[number]
        self._dealt = view_of_mover(self._deal).hand_sizes[self._seat]
        guide = self._setup._spec.guide_class
        self._can_take_many = guide.is_pile_spread or guide.is_pile_taken_whole
        self._laid_out = names_in(self._deal.card_locations()["never_held"])
        self._own = hand.cards(Kind.DEALT)
        if not self._own:
            raise self._lack("your cards are not told", "my hand: 4h 5h 6h Kd")
        self._check_own_turn()
        self.moves = self._moves_apart_from_facts()
        self._table = [
            (seat, meld)
            for seat, text, number in self._by_seat("table", "seat 1 melds: 6h 7h 8h")
            for meld in _melds_in(text, number)
        ]
        self._known = self._cards_by_seat("known", "seat 1 holds 7c")
        self._discarded = self._cards_by_seat("discarded", "seat 1 discarded Kd Qs")
        self._facts = round_facts(hand, number) | self._game_facts()
        self._taken, self._drawn = self._undo_draw()
        self._pile = self._pile_told()
        self._is_pile_whole = len(self._pile) > 1 and bool(hand.fact("pile"))
        self._pile += self._taken if self._pile[-1:] != self._taken else []
        self._pile = self._discards_below() + self._pile
        self._sizes = self._hand_sizes()
        self.buried = self._count_buried()
        if self.buried and self._can_take_many:
            raise self.unnamed_pile()
        self._check_nothing_is_guessed()

    def follower(self, rng: random.Random) -> Follower:
        """Return a follower at the position. `rng` picks any `buried` cards."""
        games = (self._game(rng) for _ in range(1 if self.buried else _VOTES))
        followers = [follower_at(game._states.copy(), self._seat) for game in games]
        positions = [follower._knowledge.position for follower in followers]
        return followers[positions.index(statistics.mode(positions))]

    def unnamed_pile(self) -> InvalidInput:
        cards = plural(self.buried, "more card")
        example = " ".join(["pile: 2c Ks", *self._pile[-1:]])
        return self._lack(f"the pile must have {cards} than you name; list them all", example)

    def _lack(self, what: str, example: str) -> InvalidInput:
        return InvalidInput(f"line {self._hand.number}: {what}; add a line such as '{example}'")

    def _check_own_turn(self) -> None:
        for told in self._hand.facts.get("to_move", ()):
            with at_line(told.number):
                named = [seat for seat, _ in by_seat(told, self._hand.wording)]
                if named != [self._seat] and told.value != str(self._seat):
                    raise InvalidInput(f"a position is at your own turn; you are seat {self._seat}")

    def _moves_apart_from_facts(self) -> list[tuple[int, Line]]:
        """Read lines such as "seat 1 discarded Kd" as facts, until the seat has made a play."""
        hand, moves, has_played = self._hand, list[tuple[int, Line]](), False
        held = [*self._own, *hand.cards(Kind.DRAW)]
        for number, line in hand.lines:
            name, is_draw = fact_in(line), hand.is_own_draw(line)
            if line.kind in OPENING:
                continue
            if name and not (has_played or is_draw):
                text = line.words.partition(" ")[2]
                with at_line(number):
                    cards = cards_told(re.sub("^(?:set|run) ", "", text))
                if line.seat != self._seat or cards_less(cards, held):
                    hand.facts[name].append(Told(number, text, line.seat))
                    continue
            has_played |= not is_draw
            moves.append((number, line))
        return moves

    def _by_seat(self, name: str, example: str) -> list[tuple[int, str, int]]:
        """Return (seat, text, line number) for all that is told of a fact."""
        found = []
        for told in sorted(self._hand.facts.get(name, ())):
            with at_line(told.number):
                if not (named := by_seat(told, self._hand.wording)):
                    if told.value in ("none", "empty"):
                        continue
                    if name != "known" or len(self._seats) > 2:
                        raise InvalidInput(f"say whose they are, as in '{example}'")
                    named = [(1 - self._seat, told.value)]
            found += [(seat, text, told.number) for seat, text in named]
        return found

    def _cards_by_seat(self, name: str, example: str) -> list[list[str]]:
        cards: list[list[str]] = [[] for _ in self._seats]
        for seat, text, number in self._by_seat(name, example):
            with at_line(number):
                cards[seat] += cards_told(text)
        return cards

    def _game_facts(self) -> dict[str, Any]:
        """Read the facts that only this game has, each in the form that a fresh deal has it."""
        hand, public, facts = self._hand, self._deal.records[0]["public"], dict[str, Any]()
        if aside := hand.cards(Kind.SET_ASIDE):
            if not sets_card_aside(self._setup) or len(aside) > 1:
                number, _ = hand.of_kind(Kind.SET_ASIDE)[-1]
                raise InvalidInput(f"line {number}: this game sets no such card aside")
            facts["wild"] = aside[0]
        elif sets_card_aside(self._setup):
            raise self._lack("the card that is set aside is not told", "wild joker: 9c")
        for _, line in hand.of_kind(Kind.DEAL):
            facts["dealer"] = line.seat
        if (turn := hand.count("turn", 1)) is not None:
            facts["turn"] = turn - 1
        for name, read in self._setup._spec.position_facts.items():
            if (told := hand.fact(name)) and name != "deal":
                with at_line(told.number):
                    facts[name] = self._game_fact(name, told, read(public))
        return facts

    def _game_fact(self, name: str, told: Told, usual: Any) -> Any:
        named = by_seat(told, self._hand.wording)
        if usual is None:
            return named[0][0] if named else number_in(name, told.value)
        if not isinstance(usual, list):
            return _value_like(usual, name, told.value)
        if not named:
            raise InvalidInput(f"name each seat that it is true of, as in '{name}: seat 1'")
        values = [type(usual[0])()] * len(usual)
        for seat, text in named:
            values[seat] = _value_like(usual[0], name, text or "yes")
        return values

    def _undo_draw(self) -> tuple[list[str], list[str]]:
        """Take a card that has been drawn out of the hand, so that the first move can draw it.
        Return the cards that came from the pile, and those from the stock."""
        hand, count = self._hand, getattr(self._setup.rules, "draw_count", 1)
        number, draw = next(iter(self.moves), (hand.number, None))
        if draw is not None and hand.is_own_draw(draw):
            with at_line(number):
                named = [NAMES[card] for card in draw.cards if card != NO_CARD]
                named += cards_told(" ".join(re.findall(rf"\b{CARD}", draw.words)))
            is_from_pile = draw.kind == Kind.MOVE and not draw.words.startswith("draw stock")
            if is_from_pile and not named:
                named = self._pile_told()[-1:]
            is_before = len(self._own) == self._dealt and not self._table
            if is_before or cards_less(named, self._own):
                return [], []
            if named:
                self._own = cards_less(self._own, named)
                is_only_copy = pack_of(self._setup).count(_CARDS[named[0]]) == 1
                is_upcard = is_only_copy and named == self._pile_told()[-1:]
                return (named, []) if is_from_pile or is_upcard else ([], named)
            if is_from_pile:
                raise InvalidInput(f"line {number}: name the card, as in 'took 7h'")
            del self.moves[0]
        elif not self._is_after_draw(count):
            return [], []
        else:
            self.assumptions.append(
                "You have drawn from the stock. If you took the up-card, add a line such as "
                "'took 7h'."
            )
        drawn = cards_less(self._own, self._known[self._seat])[-count:]
        self._own = cards_less(self._own, drawn)
        cards = tuple(_CARDS[name] for name in drawn)
        self.moves.insert(0, (number, Line("draws", Kind.DRAW, self._seat, cards, words="stock")))
        return [], drawn

    def _is_after_draw(self, count: int) -> bool:
        if told := self._hand.fact("phase"):
            with at_line(told.number):
                phases = ("before", "after", "draw", "discard", "play")
                return one_of("phase", told.value.split()[0], phases) not in ("before", "draw")
        tabled = sum(len(_cards_of(meld)) for _, meld in self._table)
        if not tabled:
            return len(self._own) == self._dealt + count
        sizes = self._sizes_told()
        rivals = [sizes.get(seat, self._dealt) for seat in self._seats if seat != self._seat]
        surplus = len(self._own) + sum(rivals) + tabled - self._dealt * len(self._seats)
        is_after = surplus == count and not self._can_take_many
        if not is_after:
            self.assumptions.append("You have not drawn yet. If you have, add 'after the draw'.")
        return is_after

    def _pile_told(self) -> list[str]:
        pile, top = [], self._hand.cards(Kind.TURN_UP)
        if told := self._hand.fact("pile"):
            with at_line(told.number):
                pile = cards_told(told.value)
                if top and pile and top != pile[-len(top) :]:
                    raise InvalidInput(f"the pile's last card must be the up-card, {top[-1]}")
        return pile or top

    def _discards_below(self) -> list[str]:
        """Return the discards that lie nowhere else, and so go under the pile's named cards."""
        spare, accounted = Counter(self._rest()), Counter(itertools.chain(self._pile, *self._known))
        order = [(self._seat - back) % len(self._seats) for back in range(1, len(self._seats) + 1)]
        latest_first = itertools.zip_longest(*(self._discarded[seat][::-1] for seat in order))
        below: list[str] = []
        for card in filter(None, itertools.chain(*latest_first)):
            if accounted[card]:
                accounted[card] -= 1
            elif spare[card]:
                spare[card] -= 1
                below.insert(0, card)
        if below and self._is_pile_whole:
            rival = (self._seat + 1) % len(self._seats)
            raise self._lack(
                f"{below[0]} was discarded, but is not in the pile",
                f"seat {rival} holds {below[0]}",
            )
        has_top = self._pile or (below and below[-1:] == self._discarded[order[0]][-1:])
        if not has_top and not self._drawn:
            raise self._lack("the top card of the pile is not told", "up-card: 9h")
        return below

    def _sizes_told(self) -> dict[int, int]:
        sizes = {}
        for seat, text, number in self._by_seat("size", ""):
            with at_line(number):
                sizes[seat] = number_in("a hand's size", text, 1)
        return sizes

    def _hand_sizes(self) -> dict[int, int]:
        """Return the size of each rival's hand."""
        told, stock = self._sizes_told(), self._hand.count("stock")
        rivals = [seat for seat in self._seats if seat != self._seat]
        sizes = self._sizes = {seat: told.get(seat, self._dealt) for seat in rivals}
        untold = [seat for seat in rivals if seat not in told]
        has_table = hasattr(view_of_mover(self._deal), "table")
        if has_table and len(untold) == 1 and stock is not None and self._is_pile_whole:
            sizes[untold[0]] += self._stock_size() - stock
            untold = []
        for seat in untold if has_table else ():
            if any(owner == seat for owner, _ in self._table):
                what = f"it is not told how many cards seat {seat} has"
                raise self._lack(what, f"seat {seat} has 7 cards")
            self.assumptions.append(
                f"Seat {seat} has the {self._dealt} cards of a deal. If not, add a line such as "
                f"'seat {seat} has 7 cards'."
            )
        for seat, size in sizes.items():
            if not max(len(self._known[seat]), 1) <= size:
                raise InvalidInput(
                    f"line {self._hand.number}: the cards do not add up, since they leave seat "
                    f"{seat} a hand of {size}, with {len(self._known[seat])} known"
                )
        return sizes

    def _rest(self) -> list[str]:
        """Return the cards that the position does not name."""
        named = [*self._own, *self._drawn, *self._pile]
        named += [card for _, meld in self._table for card in _cards_of(meld)]
        named += [c for seat in self._seats if seat != self._seat for c in self._known[seat]]
        named += [self._facts["wild"]] if "wild" in self._facts else []
        lists = (fact for fact in self._facts.values() if isinstance(fact, list))
        words = " ".join(map(str, itertools.chain(*lists))).split()
        named += [word for word in words if word in self._laid_out]
        pack = [NAMES[card] for card in pack_of(self._setup)]
        for card in cards_less(named, pack):
            times = "once" if named.count(card) == 1 else f"{named.count(card)} times"
            raise InvalidInput(
                f"line {self._hand.number}: the position names {card} {times}, but the pack has "
                f"{pack.count(card)}"
            )
        return cards_less(pack, named)

    def _stock_size(self) -> int:
        """Return the size of the stock, as the person sees it, if no card is `buried`."""
        hidden = sum(size - len(self._known[seat]) for seat, size in self._sizes.items())
        return len(self._rest()) - hidden

    def _count_buried(self) -> int:
        stock, largest = self._hand.count("stock"), self._stock_size()
        buried = int(not self._pile)
        if stock is not None:
            if stock > largest - buried:
                raise InvalidInput(
                    f"line {self._hand.facts['stock'][0].number}: the other cards leave at most "
                    f"{largest - buried} for the stock, not {stock}"
                )
            buried = largest - stock
        elif "turn" in self._facts and not (self._is_pile_whole or self._can_take_many):
            takes = sum(map(len, self._known))
            buried = max(self._facts["turn"] + 1 - takes - len(self._pile), buried)
            if buried >= largest:
                raise self._lack("so many turns would have used up the stock", "stock: 20")
            self.assumptions.append(
                "Each turn drew from the stock, except for the known cards. If not, add a line "
                "such as 'stock: 20'."
            )
        elif not self._is_pile_whole:
            self.assumptions.append(
                f"The pile has only {' '.join(self._pile) or 'its first card'}, as early in a "
                "hand. Later in a hand, add the whole pile or a line such as 'stock: 20'."
            )
        if buried:
            under = f" under {' '.join(self._pile)}" if self._pile else ""
            self.assumptions.append(
                f"The pile has {plural(buried, 'card')}{under} that you did not name, so values "
                "are averages over unseen cards there."
            )
        return buried

    def _check_nothing_is_guessed(self) -> None:
        """Ask for a card that the game remembers, if it changes what the seat is shown."""
        public, seed = self._deal.records[0]["public"], 0
        for name, read in self._setup._spec.position_facts.items():
            if name not in self._facts and isinstance(read(public), str) and read(public) in _CARDS:
                pack = pack_of(self._setup)
                choices = ({name: NAMES[card]} for card in (pack[0], pack[-1]))
                views = (self._game(random.Random(seed), **f).view(self._seat) for f in choices)
                if len(set(map(str, views))) > 1:
                    label = name.replace("_", " ")
                    raise self._lack(f"these rules depend on the {label}", f"{label}: 7h")

    def _game(self, rng: random.Random, **more: Any) -> Game:
        """Return a game at the position, whose hidden cards are made up."""
        rest, hands = self._rest(), [self._own] * len(self._seats)
        rng.shuffle(rest)
        later = " ".join(f"{line.words} {_names(line)}" for _, line in self.moves).lower()
        in_stock = self._laid_out + self._facts.get("recycled", "").split()
        rest.sort(key=lambda card: (card in in_stock, card.lower() in later))
        cards = iter(rest)
        pile = [*itertools.islice(cards, self.buried), *self._pile]
        for seat, size in self._sizes.items():
            hands[seat] = [
                *self._known[seat],
                *itertools.islice(cards, size - len(self._known[seat])),
            ]
        position: dict[str, Any] = {"hands": hands, "discard": pile, "table": self._table}
        position |= {"known": self._known, "to_move": self._seat, **self._facts, **more}
        position |= self._setup.options
        with at_line(self._hand.number):
            game = Game.from_position(self._setup.game, **position)
            view, told = game.view(self._seat), list(itertools.chain(*self._discarded))
            if told:
                position["discarded"] = [
                    [card for card in assumed if card not in told] + own
                    for assumed, own in zip(view.discarded, self._discarded, strict=True)
                ]
            elif not view.turn:
                position["turn"] = 0
            if told or not view.turn:
                game = Game.from_position(self._setup.game, **position)
            if list(map(sorted, game.view(self._seat).known)) != list(map(sorted, self._known)):
                raise InvalidInput("name the cards that a seat has shown, as in 'seat 1 holds 7c'")
        return game


def _names(line: Line) -> str:
    return " ".join(NAMES.get(card, "") for card in line.cards)


def _melds_in(text: str, number: int) -> list[str]:
    """Split a list of melds. Commas part them, unless they part single cards."""
    groups = [part.strip() for part in re.split(r"[][()/|;]|\band\b", text) if part.strip(" ,")]
    melds = list[str]()
    for group in groups:
        parts = [part.strip() for part in group.split(",") if part.strip()]
        melds += parts if all(" " in part for part in parts) else [" ".join(parts)]
    with at_line(number):
        return [meld for meld in melds if _cards_of(meld)]


def _cards_of(meld: str) -> list[str]:
    return cards_told(re.sub("^(?:set|run) ", "", meld))


def _value_like(usual: Any, name: str, text: str) -> Any:
    if isinstance(usual, bool):
        return _SWITCH[one_of(name, text, _SWITCH)]
    return number_in(name, text, -(10**9)) if isinstance(usual, int) else " ".join(cards_told(text))
