"""Every game's guide explains drawing and discarding, and tries out a move, in the same way."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from rummy_env.cards import cards_less
from rummy_env.core.game import Game
from rummy_env.core.view import View
from rummy_env.display.guide import Guide, Offer
from rummy_env.display.table_melds import Phrase
from rummy_env.display.words import (
    format_card,
    format_cards,
    format_cards_in,
    join_words,
    plural,
    sentence,
)
from rummy_env.errors import IllegalMove
from rummy_env.families.meld_errors import why_not_held

MAX_SUGGESTED = 4


def is_among(cards: Iterable[str], others: Iterable[str]) -> bool:
    return Counter(cards) <= Counter(others)


def is_discard(offer: Offer) -> bool:
    return offer.moves[0].startswith("discard")


class CardGuide(Guide):
    """A guide restates no rule: a move is legal if the mask or a sampled world accepts it."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._offered: dict[tuple[str, ...], list[Offer]] = {}

    @cached_property
    def _hand(self) -> list[str]:
        return self.view.hand

    @cached_property
    def _kinds(self) -> set[str]:
        """Return the kinds of the legal actions."""
        return {self.view.setup.actions[action].kind for action in self.view.legal_actions()}

    @cached_property
    def _single_steps(self) -> list[Offer]:
        """Return an offer for each legal action."""
        return [self.offer_for(action) for action in self.view.legal_actions()]

    @cached_property
    def _world(self) -> Game:
        """Sample one world to try moves in. A seat's own plays do not depend on hidden cards."""
        world = self.view.sample_world(0)
        world._states.records["public"]["is_match"] = False  # So that going out clears no table.
        return world

    def game_after(self, moves: Iterable[str], start: "Game | None" = None) -> Game:
        """Play moves on a copy of the world, or raise `IllegalMove`."""
        trial = (start or self._world).clone()
        for move in moves:
            trial.play(move)
        return trial

    def _refusal(self, moves: Iterable[str]) -> str:
        """Return the engine's reason for refusing some moves, or "" if it accepts them."""
        try:
            self.game_after(moves)
        except IllegalMove as error:
            return re.sub("^cannot [^:]*: ", "", str(error))
        return ""

    @property
    def _upcard(self) -> str:
        return format_card(self.view.discard_pile[-1])

    def prompt(self) -> str:
        if not self._kinds:
            return ""
        return sentence(self._ask_to_play() if self._has_drawn else self._ask_to_draw())

    @property
    def _has_drawn(self) -> bool:
        return self.view.phase == "play"

    def _ask_to_draw(self) -> str:
        return join_words(self._ways_to_draw(), "or")

    def _ways_to_draw(self) -> list[str]:
        ways = ["draw from the stock"] if "draw stock" in self._kinds else []
        if "draw discard" in self._kinds:
            ways.append(f"take {self._upcard} from the pile")
        return ways

    def _ask_to_play(self) -> str:
        return "pick a card to discard"

    def offers(self, picked: Sequence[str] = ()) -> list[Offer]:
        key = tuple(sorted(picked))
        if key not in self._offered:
            is_possible = self._kinds and is_among(key, self._hand)
            self._offered[key] = self._find_offers(list(key)) if is_possible else []
        return list(self._offered[key])

    def offers_at(self, picked: Sequence[str], place: str) -> list[Offer]:
        is_discarded = picked and self._has_drawn and place.startswith("pile")
        return super().offers_at(picked, "pile" if is_discarded else place)  # It may be spread.

    def _find_offers(self, cards: list[str]) -> list[Offer]:
        """Return the offers for `cards`, which are sorted and in the hand."""
        return self._steps_with(cards)

    def _steps_with(self, cards: list[str]) -> list[Offer]:
        return sorted((step for step in self._single_steps if step.cards == cards), key=is_discard)

    def why_not(self, picked: Sequence[str], place: str = "") -> str:
        if self.offers_at(picked, place) if place else self.offers(picked):
            return ""
        if not self._kinds:
            reason = "the game is over" if self.view.is_over else "it is not your turn"
        elif missing := why_not_held(picked, self._hand):
            reason = missing
        elif place == "stock" and picked:
            reason = "cards come from the stock, and never go on it"
        elif not self._has_drawn:
            reason = self._reason_before_drawing(picked, place)
        else:
            reason = self._reason_after_drawing(sorted(picked), place)
        return sentence(format_cards_in(reason))

    def _reason_after_drawing(self, cards: list[str], place: str) -> str:
        if not place.startswith(("stock", "pile")):
            if not cards:
                return "pick a card first"
            return self._reason_at(cards, place) if place else self._reason_against(cards)
        if not cards:
            return f"you have drawn already: {self._ask_to_play()}"
        if len(cards) > 1:
            return f"a discard is one card, not {len(cards)}"
        return self._refusal([f"discard {cards[0]}"])

    def _reason_before_drawing(self, picked: Sequence[str], place: str) -> str:
        """Explain a refusal. One card on the pile means a discard; several mean taking the pile."""
        if place.startswith("pile") and len(picked) > 1:
            return self._reason_to_take(picked, place)
        if place.startswith(("stock", "pile")) and not picked:
            return self._refusal([self._draw_at(place)])
        if self.view.phase == "draw":
            return f"first {join_words(self._ways_to_draw(), 'or')}"
        return f"not yet: {self._ask_to_draw()}"

    def _reason_to_take(self, picked: Sequence[str], place: str) -> str:
        """Explain why several cards of the hand do not take the card at a place in the pile."""
        return self._refusal([self._draw_at(place)]) or "put your cards back to take from the pile"

    def _draw_at(self, place: str) -> str:
        """Return the text move that draws from a place."""
        return "draw stock" if place == "stock" else "draw discard"

    def _reason_against(self, cards: list[str]) -> str:
        """Explain why cards of the hand make no move, once the seat has drawn."""
        if len(cards) > 1:
            return "pick just one card, since melds stay in the hand in this game"
        return self._refusal([f"discard {cards[0]}"])

    def _reason_at(self, cards: list[str], place: str) -> str:
        """Explain why cards cannot go to the table, or onto one of its melds."""
        return "nothing is played on the table, since melds stay in the hand in this game"

    def playable(self) -> set[str]:
        return {card for step in self._single_steps for card in step.cards}

    def offer_for(self, action: int) -> Offer:
        return self._offer(self.view.action_name(action))

    def _offer(self, move: str) -> Offer:
        """Return the offer for a legal action's name. Each game adds its own cases."""
        match move.split():
            case ["draw", "stock"]:
                return Offer("Draw from the stock", [move], [], "stock")
            case ["draw", "discard"]:
                return Offer(f"Take {self._upcard}", [move], [], "pile")
            case ["discard", card]:
                return Offer(f"Discard {format_card(card)}", [move], [card], "pile")
            case ["stop"]:
                return Offer("End the hand", [move], [])
        return Offer(move.capitalize(), [move], [])

    def phrases(self, action: int, after: View) -> list[Phrase]:
        phrases = self._deeds(self.view.setup.actions[action].name.split(), after)
        if self._rebuilds(after) > self._rebuilds(self.view):
            phrases[-1] = f"{phrases[-1]} (the pile became a new stock)"
        return phrases

    def _rebuilds(self, view: View) -> int:
        """Return how often the pile has become the stock in this hand."""
        return 0

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        """Describe an action, given the words of its name. Each game adds its own cases."""
        match words:
            case ["draw", "stock"]:
                return [self._describe_draw(after)]
            case ["draw", "discard"]:
                return [f"took {self._upcard} from the pile"]
            case ["discard", card]:
                return [f"discarded {format_card(card)}"]
            case ["stop"]:
                return ["ended the hand"]
        return []

    def _cards_gained(self, after: View, seat: int) -> int:
        return after.hand_sizes[seat] - self.view.hand_sizes[seat]

    def _describe_draw(self, after: View) -> str:
        count = self._cards_gained(after, self.view.to_move)
        if count and self.view.seat == self.view.to_move:
            drawn = cards_less(after.hand, self._hand)
            return f"drew {format_cards(drawn)} from the stock"
        if count > 1:
            return f"drew {plural(count, 'card')} from the stock"
        return "drew from the stock" if count else "found the stock empty"
