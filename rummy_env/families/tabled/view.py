"""A View with a table gives its melds by name, reads text moves on them, and explains refusals."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rummy_env.cards import (
    INDEX,
    JOKER,
    MELD_SIZE,
    NAMES,
    NO_CARD,
    RANKS,
    SUIT_BITS,
    SUIT_COUNT,
    along_suit,
    written,
)
from rummy_env.core.view import Plan
from rummy_env.display.words import join_words
from rummy_env.errors import InvalidInput
from rummy_env.families.meld_errors import CLOSED_SET, why_not_on_run, why_not_on_set
from rummy_env.families.packs.melds import Swap
from rummy_env.families.packs.piles import DISCARD
from rummy_env.families.packs.view import Meld, PacksView, parse_card, parse_cards
from rummy_env.families.tabled import text
from rummy_env.families.tabled.plays import (
    CHOOSE,
    JOKER_ON_RUN,
    JOKER_ON_SET,
    MAX_PLACES,
    MELD_RUN,
    ON_RUN,
    ON_SET,
    Shapes,
)
from rummy_env.families.tabled.table import PLAY, PlayKind
from rummy_env.families.tabled.turns import places_for
from rummy_env.families.view import (
    JUST_TAKEN,
    KEEP_A_DISCARD,
    NO_MELD_YET,
    meld_number,
    seats_where,
)

_SWAP_VERBS = {Swap.TAKE: "swap", Swap.RELEASE: "release", Swap.MOVE: "layoff"}
_TABLE_THE_JOKER = "put the joker from the swap on the table"


class Attempt(NamedTuple):
    """An attempt is a whole meld, a lay-off or a swap whose cards fit the table."""

    cards: list[str]
    """These cards leave the hand."""
    number: int
    meld: Meld
    """The meld of that number would then be this one. A swap leaves it as it is."""
    frees_joker: bool = False


class TabledView(PacksView):
    _shapes: ClassVar[Shapes]

    @property
    def melds(self) -> list[Meld]:
        """Return the melds on the table, oldest first."""
        return text.melds_on(self._play["table"])

    @property
    def table(self) -> list[tuple[int, list[str]]]:
        """Return (owner, cards) for each meld, oldest first. Runs go from low to high."""
        return [(meld.owner, meld.cards) for meld in self.melds]

    @property
    def opened(self) -> list[bool]:
        """Return, for each seat, whether it has melds of its own on the table."""
        return self._per_seat(self._play["opened"] != 0)

    def _places(self, action: int) -> list[list[str]]:
        """Return the text move, with its end named, for each play that an action could mean."""
        found: Any = np.zeros(MAX_PLACES, PLAY)
        moves = []
        plays = found[: places_for(self._records, action, found)]
        for code, card, naturals, meld in plays[["kind", "card", "naturals", "meld"]].tolist():
            kind, rank = PlayKind(code), card % SUIT_BITS
            aces = (SUIT_BITS * suit for suit in range(SUIT_COUNT))
            names = [NAMES[ace + rank] for ace in aces if naturals >> ace & 1]
            is_swap = kind >= PlayKind.SWAP_IN_SET
            verb = _SWAP_VERBS[Swap(self._play["meld_rules"]["swap"])] if is_swap else "layoff"
            end = [kind.name.lower()] if kind in (PlayKind.HIGH, PlayKind.LOW) else []
            moves.append([verb, *(names or ["Jk"]), str(meld), *end])
        return moves

    def action_name(self, action: int) -> str:
        """Return an action as a text move. A choice of place is named by the place."""
        name, pending = super().action_name(action), int(self._play["pending"])
        if pending and CHOOSE <= action < CHOOSE + len(places := self._places(pending)):
            return " ".join(places[action - CHOOSE])
        if not pending and ON_SET <= action < CHOOSE and len(places := self._places(action)) == 1:
            return " ".join(places[0])
        return name

    def _plans_for(self, words: list[str]) -> Sequence[Plan]:
        match words:
            case ["meld", *names] if names:
                meld = text.read_meld(names, self._play["meld_rules"], self._shapes)
                if reason := self._missing(meld.cards):
                    raise InvalidInput(f"cannot meld {written(meld.cards)}: {reason}")
                return list(self._meld_plans(meld))
            case ["layoff", name, ("set" | "run") as place] if parse_card(name) != JOKER:
                return [[(ON_SET if place == "set" else ON_RUN) + INDEX[parse_card(name)]]]
        if placing := self._placing_in(words):
            verb, cards, number, named = placing
            ends = [named] if named else ["", "high", "low"]
            return [[_step(verb, cards, number, end)] for end in ends]
        return super()._plans_for(words)

    def _placing_in(self, words: list[str]) -> tuple[str, list[int], int, str] | None:
        """Parse the verb, cards, meld and end of a text move that names a meld by its number."""
        count = int(self._play["table"]["count"])
        match words:
            case ["layoff", name, number, ("high" | "low") as end]:
                return "layoff", [parse_card(name)], meld_number(number, count), end
            case [("layoff" | "swap" | "release") as verb, *names, number] if names and (
                "for" not in names
            ):
                swap = Swap(self._play["meld_rules"]["swap"])
                is_swap = verb != "layoff" and swap in (Swap.TAKE, Swap.RELEASE)  # By either word.
                own_verb = _SWAP_VERBS[swap] if is_swap else verb
                return own_verb, sorted(parse_cards(names)), meld_number(number, count), ""
        return None

    def _meld_plans(self, meld: text.ParsedMeld) -> Iterator[Plan]:
        """Yield each way to play a shortest meld of the cards, and then lay off the rest on it."""
        cards, number = meld.cards, int(self._play["table"]["count"])
        kind, size, end = "set", MELD_SIZE, ""
        if meld.is_run:
            kind, size, end = "run", self._shapes.run_size, "high"
        for first in range(len(cards) - size + 1) if meld.is_run else [0]:
            shortest = [NAMES[card] for card in cards[first : first + size]]
            if set(shortest) != {"Jk"}:
                yield [
                    self._action_named(["meld", kind, *shortest]),
                    *(_step("layoff", [card], number, end) for card in cards[first + size :]),
                    *(_step("layoff", [card], number, "low") for card in cards[:first][::-1]),
                ]

    def _actions_onto(self, verb: str, cards: list[int], number: int, end: str) -> list[int]:
        meld, pending = self.melds[number], int(self._play["pending"])
        move = [verb, *(NAMES[card] for card in cards), str(number), *end.split()]
        if cards[0] != JOKER:
            action = (ON_RUN if meld.kind == "run" else ON_SET) + INDEX[cards[0]]
        elif meld.kind == "set":
            action = JOKER_ON_SET + int(self._play["table"]["melds"][number]["low"])
        else:
            beyond = -1 if end == "low" else len(meld.cards)
            action = JOKER_ON_RUN + INDEX[along_suit(parse_card(meld.stands_for[0]), beyond)]
        places = self._places(pending or action)
        if move in places:
            choice = [CHOOSE + places.index(move)] if len(places) > 1 else []
            return choice if pending else [action, *choice]
        if not end and (ends := [place[-1] for place in places if place[:-1] == move]):
            return self._actions_onto(verb, cards, number, ends[0])
        if pending:
            raise InvalidInput(self._why_illegal(action))
        there = [" ".join(place) for place in places if str(number) in place]
        raise InvalidInput(
            self._missing(cards)
            or self._why_no_layoff(number)
            or (None if end else self._why_no_swap(verb, move[1:-1], meld, there))
            or self._why_no_fit(NAMES[cards[0]], meld, end)
        )

    def _why_no_swap(self, verb: str, cards: list[str], meld: Meld, there: list[str]) -> str | None:
        """Explain a refused swap, if one is meant. `there` are the card's moves at the meld."""
        table, is_run = self._play["table"], meld.kind == "run"
        swap, jokers = Swap(table["rules"]["swap"]), meld.cards.count("Jk")
        is_full = not is_run and len(meld.cards) == SUIT_COUNT and not table["rules"]["repeats"]
        if is_run:
            is_stood_for = ("Jk", cards[0]) in zip(meld.cards, meld.stands_for, strict=True)
        else:
            is_stood_for = is_full and jokers > 0 and cards[0][0] in meld.stands_for
        if verb == "layoff" and len(cards) > 1:
            return "a lay-off is one card at a time"
        if verb == "layoff" and (not is_stood_for or cards == ["Jk"]):
            return None
        frees_by_one_card = swap == Swap.TAKE or (table["opens_full_sets"] and jokers == 1)
        if is_full and jokers and not frees_by_one_card:
            return f"{CLOSED_SET}, and no joker comes out"
        if swap == Swap.NONE or (swap == Swap.MOVE and verb != "layoff"):
            return "a joker stays on the table, since these rules have no swaps"
        if table["is_opening"]:
            return f"first {self._duties()}"
        if swap == Swap.MOVE:
            reason = self._why_no_fit("Jk", meld, "")
            return f"the joker would have no end to move to: {reason}"
        if there and (verb == "layoff" or not there[-1].startswith("layoff")):
            return f"the move there is {' or '.join(there)}"
        if not jokers:
            return "that meld has no joker"
        if is_run or is_full or swap == Swap.TAKE:
            return "a joker is swapped for one card, which it must stand for"
        return "a joker in a set of three is swapped for two cards, in suits that the set lacks"

    def _why_no_fit(self, card: str, meld: Meld, end: str) -> str:
        limits = text.limits_of(self._play["meld_rules"], self._shapes)
        if meld.kind == "run":
            return why_not_on_run(card, meld.cards, meld.stands_for, limits, end)
        return "a set has no ends" if end else why_not_on_set(card, meld.cards, limits)

    def _why_no_layoff(self, number: int | None = None) -> str | None:
        table = self._play["table"]
        if self.phase not in ("play", "choice"):
            return "draw first"
        if table["is_opening"] and (number is None or number < table["first_new"]):
            return f"first {self._duties()}"
        if not table["may_lay_off"]:
            return NO_MELD_YET
        return KEEP_A_DISCARD if table["spare"] < 1 else None

    def _opening_due(self) -> str:
        """Return what the mover's opening still needs, as a command."""
        raise NotImplementedError

    @property
    def _has_drawn(self) -> bool:
        return self.phase in ("play", "choice") and not self._play["result"]["reason"]

    @property
    def _is_bound(self) -> bool:
        """Return whether the mover has a duty to meet before it may discard."""
        table = self._play["table"]
        has_begun = table["is_opening"] and table["count"] > table["first_new"]
        return bool(has_begun or table["owed"] != NO_CARD or table["jokers_owed"])

    def _duties(self, attempt: Attempt | None = None) -> str:
        """Return what the mover must do before a discard, as a command."""
        is_opening = self._play["table"]["is_opening"]
        return join_words([self._opening_due() if is_opening else "", *self._cards_due(attempt)])

    def _cards_due(self, attempt: Attempt | None) -> list[str]:
        """Return the cards that must still go on the table, after any attempt, as commands."""
        table, due = self._play["table"], []
        owed, jokers = NAMES.get(int(table["owed"])), int(table["jokers_owed"])
        if attempt:
            is_too_old = table["owed_in_new"] and attempt.number < table["first_new"]
            is_mere_swap = attempt.frees_joker and table["rules"]["swap"] == Swap.TAKE
            jokers -= attempt.cards.count("Jk")
            if owed in attempt.cards and not is_too_old and not is_mere_swap:
                owed, jokers = None, jokers + (owed == "Jk")
            jokers += attempt.frees_joker and not table["keeps_jokers"]
        if owed:
            due.append(f"put {owed} {'in a new meld' if table['owed_in_new'] else 'on the table'}")
        return [*due, _TABLE_THE_JOKER] if jokers > 0 else due

    def _why_stuck(self, attempt: Attempt) -> str:
        """Explain why the turn could not be finished after these cards, although they fit."""
        table = self._play["table"]
        if len(attempt.cards) - attempt.frees_joker > table["spare"]:
            return KEEP_A_DISCARD
        if len(attempt.cards) > table["spare"]:
            return f"you would have to {_TABLE_THE_JOKER} in this turn, and {KEEP_A_DISCARD}"
        return f"that would leave no way to {self._duties(attempt) or 'discard'} in this turn"

    def _why_not_melded(self, meld: text.ParsedMeld) -> str:
        """Explain why a valid meld of cards in the hand was refused."""
        cards, number = [NAMES[card] for card in meld.cards], len(self.melds)
        if not meld.is_run:
            whole = Meld(self.seat, "set", cards, [RANKS[meld.low]])
        else:
            faces = [NAMES[text.card_in(meld.suit, meld.low + at)] for at in range(len(cards))]
            whole = Meld(self.seat, "run", cards, faces)
        return self._why_stuck(Attempt(cards, number, whole))

    def _why_not_placed(self, place: list[str]) -> str:
        """Explain why one of the moves from `_places` was refused."""
        end = place[-1] if place[-1] in ("high", "low") else ""
        verb, *cards, number = place[:-1] if end else place
        meld = self.melds[int(number)]
        if end:
            faces, is_low = meld.stands_for, end == "low"
            face = NAMES[along_suit(parse_card(faces[0]), -1 if is_low else len(faces))]
            meld = meld._replace(
                cards=cards + meld.cards if is_low else meld.cards + cards,
                stands_for=[face, *faces] if is_low else [*faces, face],
            )
        elif verb == "layoff" and meld.kind == "set":
            meld = meld._replace(cards=meld.cards + cards)
        attempt = Attempt(cards, int(number), meld, frees_joker=verb != "layoff")
        return self._missing(parse_cards(cards)) or self._why_stuck(attempt)

    def _why_not_played(self, words: list[str]) -> str | None:
        if not self._is_play_phase:
            return None
        if words[0] == "meld":
            meld = text.read_meld(words[1:], self._play["meld_rules"], self._shapes)
            return self._why_not_melded(meld)
        with suppress(InvalidInput):  # Cards that do not fit have their reason already.
            if placing := self._placing_in(words):
                action, *choice = self._actions_onto(*placing)
                return self._why_not_placed(
                    self._places(action)[choice[0] - CHOOSE if choice else 0]
                )
        return None

    def _why_illegal(self, action: int) -> str:
        if pending := int(self._play["pending"]):
            places = self._places(pending)
            if CHOOSE <= action < CHOOSE + len(places):
                return self._why_not_placed(places[action - CHOOSE])
            legal = (" ".join(places[choice - CHOOSE]) for choice in self.legal_actions())
            return f"first choose a place: {', '.join(legal)}"
        if CHOOSE <= action < MELD_RUN:
            return "there is no place to choose"
        if reason := self._out_of_order(action) or self._missing_cards(action):
            return reason
        if DISCARD <= action < ON_SET:
            return f"first {self._duties()}" if self._is_bound else self._why_not_discarded()
        if action < CHOOSE:
            if places := self._places(action):
                return self._why_not_placed(places[0])
            return self._why_no_layoff() or "it fits no meld there"
        try:
            name = self.setup.actions[action].name.removeprefix("meld ")
            meld = text.read_meld(name, self._play["meld_rules"], self._shapes)
        except InvalidInput as error:
            return str(error)
        if not name.endswith(written(meld.cards)):  # As text, K A Jk is read as Jk K A.
            return text.limits_of(self._play["meld_rules"], self._shapes).ace_rule
        return self._why_not_melded(meld)

    def _why_not_discarded(self) -> str:
        return JUST_TAKEN

    def _describe_cards(self) -> list[str]:
        lines = []
        for number, meld in enumerate(self.melds):
            is_wild_run = meld.kind == "run" and "Jk" in meld.cards
            meaning = f" (as {' '.join(meld.stands_for)})" if is_wild_run else ""
            cards = " ".join(meld.cards)
            lines.append(f"Meld {number}, seat {meld.owner}'s {meld.kind}: {cards}{meaning}")
        lines.append(f"Seats that have opened, with melds of their own: {seats_where(self.opened)}")
        return [*super()._describe_cards(), *lines, *self._describe_turn()]

    def _describe_turn(self) -> list[str]:
        lines = []
        if pending := int(self._play["pending"]):
            lines.append(f"A place is being chosen for {self._places(pending)[0][1]}")
        if self._has_drawn and (duties := self._duties()):
            aim = "Before discarding" if self._is_bound else "To play on the table"
            lines.append(f"{aim}, seat {self.to_move} must {duties}")
        return lines

    def _describe_deals(self, feat: str) -> list[str]:
        """Describe a kalooki's deals. `feat` is its term for opening and going out in one turn."""
        match, lines = self._public["match"], []
        if self._has_drawn and not self._play["was_open"]:
            lines.append(f"Seat {self.to_move} would {feat} by going out in this turn")
        if self.setup.episode == "match":
            lines.append(f"Deals scored: {match['deals_scored']}; void in a row: {match['voids']}")
        return lines


def _step(verb: str, cards: list[int], number: int, end: str) -> Callable[[TabledView], list[int]]:
    return lambda view: view._actions_onto(verb, cards, number, end)
