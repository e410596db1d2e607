"""This guide helps a person to play canasta."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from rummy_env.cards import MELD_SIZE, NAMES, RANKS, names_in, written
from rummy_env.core.view import View
from rummy_env.display.guide import Offer
from rummy_env.display.table_melds import Phrase, TableMeld
from rummy_env.display.words import format_card, format_cards, join_words, plural, plural_rank
from rummy_env.families.guides.melding import MeldingGuide, new_meld, place_of
from rummy_env.families.packs.guide import PacksGuide
from rummy_env.families.packs.view import parse_cards
from rummy_env.games.canasta.duties import can_finish, load_turn, new_turn
from rummy_env.games.canasta.refusals import Groups, Refusals
from rummy_env.games.canasta.rules import CANASTA_SIZE, MELD_RANKS, SIDES, WILD_CARDS
from rummy_env.jit import Array, entry_point

_WILDS = frozenset(names_in(WILD_CARDS))


@entry_point("rules")
def needs_waiver(views: Array) -> bool:
    """Return whether the mover cannot meet the minimum, which a concealed finish waives."""
    view, turn = views[0], new_turn()
    load_turn(view.public, view.seat, view.hand, turn)
    turn.duties.waives_minimum = False
    return not can_finish(turn, view.public.rules, MELD_RANKS)


class CanastaGuide(PacksGuide, MeldingGuide):
    is_pile_taken_whole = True

    _addition = "added {} to {}"
    _adding_verb = "add to a meld"

    @staticmethod
    def _melds_in(view: View) -> list[TableMeld]:
        melds = []
        for owner, _, cards, (rank,) in view.melds:
            meanings = [rank if card in _WILDS else "" for card in cards]
            kind = "mixed canasta" if any(meanings) else "natural canasta"
            is_canasta = len(cards) >= CANASTA_SIZE
            melds.append(TableMeld(owner, cards, meanings, kind if is_canasta else ""))
        return melds

    def _is_ours(self, seat: int) -> bool:
        return (seat - self.view.seat) % SIDES == 0

    @cached_property
    def _ours(self) -> dict[str, int]:
        """Return the numbers of this side's melds, by rank."""
        melds = enumerate(self._melds)
        return {meld.faces[0][0]: number for number, meld in melds if self._is_ours(meld.owner)}

    def table_facts(self) -> list[str]:
        view = self.view
        facts = ["Pile frozen"] if view.is_frozen else []
        return facts if self._ours else [*facts, f"First meld: {view.minimum[view.seat]} points"]

    def seat_facts(self, seat: int) -> list[str]:
        facts = ["partner"] if seat != self.view.seat and self._is_ours(seat) else []
        threes = self.view.red_threes[seat]
        return [*facts, plural(threes, "red three")] if threes else facts

    def wild_cards(self) -> set[str]:
        return set(_WILDS)

    def _ways_to_draw(self) -> list[str]:
        ways = {
            "draw stock": "draw from the stock",
            "draw discard": f"take the whole pile by melding {self._upcard}",
            "stop": "end the hand (the stock is empty)",
        }
        return [words for kind, words in ways.items() if kind in self._kinds]

    def _ask_to_draw(self) -> str:
        if self._kinds == {"draw discard"}:
            return (
                f"the stock is empty and {self._upcard} fits your meld, so you must take the pile"
            )
        return super()._ask_to_draw()

    def _groupings(self, cards: list[str]) -> Iterator[Groups]:
        """Yield the ways to meld picked cards with the top discard, whose rank comes first. Wild
        cards complete the melds that need one, and the rest may go to any of them."""
        naturals, top = self._naturals(cards), self.view.discard_pile[-1]
        if top in _WILDS or top[0] not in {card[0] for card in naturals}:
            return
        ranks = list(dict.fromkeys(RANKS.index(card[0]) for card in [top, *naturals]))
        refusals = Refusals(self.view)

        def is_meld(rank: int, added: list[int]) -> bool:
            with_top = [*parse_cards(top), *added] if rank == ranks[0] else added
            return not refusals.against_whole_meld(with_top, rank)

        for favoured in ranks:
            groups = {r: parse_cards([c for c in naturals if c[0] == RANKS[r]]) for r in ranks}
            for wild in parse_cards([card for card in cards if card in _WILDS]):
                fits = [r for r in [favoured, *ranks] if is_meld(r, [*groups[r], wild])]
                in_need = [rank for rank in fits if not is_meld(rank, groups[rank])]
                groups[(in_need or fits or [favoured])[0]].append(wild)
            yield groups

    def _takes_with(self, draw: Offer, cards: list[str]) -> Iterator[Offer]:
        """Yield takes whose picked cards finish their melds, though an opening may need more."""
        for groups in self._groupings(cards):
            moves = [*draw.moves, *(f"meld {written(group)}" for group in groups.values())]
            if self._refusal(moves):
                continue
            after = self.game_after(moves).view(self.view.seat)
            if not after._play["duties"]["cards_due"]:
                first, *others = (format_cards(map(NAMES.__getitem__, g)) for g in groups.values())
                parts = [f"{draw.label} with {first}", *(f"meld {other}" for other in others)]
                label = join_words(parts if after.hand else [*parts, "go out"])
                yield Offer(label, moves, cards, draw.place)

    def _reason_to_take(self, picked: Sequence[str], place: str) -> str:
        if groups := next(self._groupings(sorted(picked)), None):
            return Refusals(self.view).against_taking(groups)
        rank = plural_rank(self.view.discard_pile[-1][0])
        to_pick = f"pick {rank} to take the pile with, or put your cards back"
        return self._refusal(["draw discard"]) or to_pick

    def _ask_to_play(self) -> str:
        due = self.view._play["duties"]
        points = int(due["points_due"])
        is_waived = points and self._kinds & {"meld", "wild"} and needs_waiver(self.view._records)
        if "discard" in self._kinds:
            if is_waived and len(self._hand) > 1:
                return (
                    f"you cannot open with {points} points, but may meld your whole hand to go "
                    "out concealed, or pick a card to discard"
                )
            if is_waived or (points and self._ours):
                return "discard your last card to go out concealed"
            opening = f"open with {points} points"
            return self._ask_to_open(opening) if points else super()._ask_to_play()
        if "stop" in self._kinds:
            return "meld what you wish, and end the hand (the stock is empty)"
        duties = [Refusals(self.view).cards_due()] if due["cards_due"] else []
        if points and not due["must_go_out"] and not is_waived:
            duties.append(f"meld {points} more points{' in all' if duties else ''}")
        if due["pile_waits"]:
            return f"to get the rest of the pile, {join_words(duties)}"
        end = "end the hand" if due["ends_hand"] else "discard"
        return f"before you {end}, {join_words(duties)}" if duties else "meld your cards to go out"

    def _offer(self, move: str) -> Offer:
        match move.split():
            case ["draw", "discard"]:
                label = f"Take the pile ({plural(len(self.view.discard_pile), 'card')})"
                return Offer(label, [move], [], "pile")
            case ["meld", card] if card[0] not in self._ours:
                return Offer(f"Start a meld with {format_card(card)}", [move], [card])
            case ["meld", card]:
                return self._adding([card], card[0], [move])
            case ["layoff", card, "for", rank]:
                return self._adding([card], rank, [move])
        return super()._offer(move)

    def _adding(self, cards: list[str], rank: str, moves: list[str]) -> Offer:
        label = f"Add {format_cards(cards)} to the {plural_rank(rank)}"
        return Offer(label, moves, cards, place_of(self._ours[rank]))

    def _goes_out(self, offer: Offer) -> bool:
        has_more_to_come = self.view._play["duties"]["pile_waits"] and self.view.discard_pile
        return super()._goes_out(offer) and not has_more_to_come

    def _candidate_plays(self, cards: list[str]) -> Iterator[Offer]:
        """Yield additions and new melds. A new meld is offered whole, not card by card."""
        naturals = self._naturals(cards)
        cards = naturals + [card for card in cards if card in _WILDS]
        move, ranks = f"meld {' '.join(cards)}", {card[0] for card in naturals}
        if not naturals:
            for rank in sorted(self._ours, key=self._need_of):
                yield self._adding(cards, rank, [f"layoff {card} for {rank}" for card in cards])
        elif len(ranks) == 1 and cards[0][0] in self._ours:
            yield self._adding(cards, cards[0][0], [move])
        elif len(ranks) == 1 and len(cards) >= MELD_SIZE:
            yield new_meld(move, cards)

    def _need_of(self, rank: str) -> tuple[bool, int]:
        """Rank our melds for a wild card, which does most for the one nearest to a canasta."""
        size = len(self._melds[self._ours[rank]].cards)
        return size >= CANASTA_SIZE, -size

    def _reason_against(self, cards: list[str]) -> str:
        return super()._reason_against(cards) if len(cards) == 1 else self._reason_to_meld(cards)

    def _reason_to_meld(self, cards: list[str]) -> str:
        ranks = {card[0] for card in self._naturals(cards)}
        if len(ranks) == 1 and not ranks & set(self._ours) and len(cards) < MELD_SIZE:
            return f"a new meld needs {MELD_SIZE} cards or more, not {len(cards)}"
        if not ranks and self._ours and not self.offers(cards):
            return self._reason_to_add(cards, self._ours[min(self._ours, key=self._need_of)])
        if not ranks:
            return "a new meld needs natural cards, not wild cards alone"
        name = plural_rank(min(ranks))
        twice = f"a side has one meld of each rank, so these go on your {name}"
        return self._refusal([f"meld {' '.join(cards)}"]) or twice

    def _reason_to_add(self, cards: list[str], number: int) -> str:
        return self._refusal([f"layoff {' '.join(cards)} {number}"])

    def _reason_at(self, cards: list[str], place: str) -> str:
        if place == "melds":
            return super()._reason_at(cards, place)
        return self._reason_to_add(cards, int(place.removeprefix("meld:")))

    def _held_by_rank(self) -> list[list[str]]:
        naturals = self._naturals(self._hand)
        groups = ([card for card in naturals if card[0] == rank] for rank in RANKS)
        return [group for group in groups if group]

    def playable(self) -> set[str]:
        """Add the wild cards that become legal only after natural cards have gone first."""
        cards = super().playable()
        groups = [group for group in self._held_by_rank() if group[0] in cards]
        picks = [group[:count] for group in groups for count in range(1, len(group) + 1)]
        wilds = _WILDS.intersection(self._hand) - cards
        return cards | {wild for wild in wilds if any(self.offers([*pick, wild]) for pick in picks)}

    def _short_plays(self) -> Iterator[list[str]]:
        wilds = [card for card in self._hand if card in _WILDS]
        for group in self._held_by_rank():
            yield group[:1] if group[0][0] in self._ours else group[:MELD_SIZE]
            yield from ([*group[: MELD_SIZE - 1], wild] for wild in wilds[:1] + wilds[-1:])
        yield from ([wild] for wild in wilds[:1] + wilds[-1:])

    def _is_worthwhile(self, cards: list[str]) -> bool:
        sizes = [len(self._melds[number].cards) for number in self._ours.values()]
        makes_canasta = not self._naturals(cards) and CANASTA_SIZE - 1 in sizes
        return makes_canasta or super()._is_worthwhile(cards)

    def _describe_draw(self, after: View) -> str:
        is_kept = self._cards_gained(after, self.view.to_move)
        return super()._describe_draw(after) if is_kept else "drew the last of the stock"

    def _deeds(self, words: list[str], after: View) -> list[Phrase]:
        phrases, mover = super()._deeds(words, after), self.view.to_move
        if words == ["draw", "discard"] and (size := len(self.view.discard_pile)) > 1:
            phrases[0] = f"took the pile of {size} cards"
        if threes := after.red_threes[mover] - self.view.red_threes[mover]:
            place = len(phrases) if after.hand_sizes[mover] else -1
            phrases.insert(place, f"laid out {plural(threes, 'red three')}")
        return phrases
