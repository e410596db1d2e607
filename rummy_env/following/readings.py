"""Ordinary wording can leave out a move's place. This lists the moves that it may mean."""

import re

from rummy_env.cards import NAMES, NO_CARD, parse_card, written
from rummy_env.core.view import View
from rummy_env.errors import InvalidInput
from rummy_env.following.spelling import CARD, RANK_LETTERS
from rummy_env.following.wording import CARDS, WHO, Line, Wording

_LAY_OFF = re.compile(rf"layoff ({CARDS})(?: (?:on|onto|to) (.+?)| (\d+))?(?: (high|low))?")


def parts_of(line: Line) -> list[str]:
    """Split a lay-off of several cards into one for each. Any other move is a single part."""
    found = _LAY_OFF.fullmatch(line.words)
    if not found or (line.is_exact and found[3]):
        return [line.words]
    return [f"layoff {card}{line.words[found.end(1) :]}" for card in found[1].split()]


def readings_of(words: str, is_exact: bool, view: View, wording: Wording) -> list[str]:
    """Return the text moves that the words may mean in the mover's view, legal or not."""
    actions, (verb, _, rest) = view.setup._spec.actions_by_name, words.partition(" ")
    if words in actions:
        return [words]
    if verb == "take":
        return _takes(rest, view) or _refuse_card(rest, view)
    if (found := _LAY_OFF.fullmatch(words)) and not (is_exact and found[3]):
        card, target, number, end = found.groups()
        numbers = [int(number)] if number else _melds_named(target or "", view, wording)
        ends = [end] if end else ["", "high", "low"]
        return [f"layoff {card} {number} {end}".strip() for number in numbers for end in ends]
    if f"{verb} ac" in actions and verb != "meld" and not re.match(r"\S\S|\D", rest):
        raise InvalidInput(f"name the card, as in '{verb} 7h'")
    if verb in actions and f"{verb} ac" not in actions and re.fullmatch(CARD, rest):
        return [verb] if view.upcard == _name(rest) else _refuse_card(rest, view)
    return [words]


def draws_of(line: Line, view: View) -> list[str]:
    """Return the moves that "draws" may mean. A named card may be one of the pile."""
    cards = written(card for card in line.cards if card != NO_CARD).lower()
    may_take = len(cards.split()) == 1 and line.words != "stock"
    return [f"draw stock {cards}".strip(), *(_takes(cards, view) if may_take else [])]


def _name(card: str) -> str:
    return NAMES[parse_card(card, jokers=True)]


def _takes(card: str, view: View) -> list[str]:
    """Return each move that takes this card from the pile."""
    if " " in card:
        raise InvalidInput("name one card of the pile, the deepest that is taken")
    name, pile = _name(card), view.discard_pile
    takes = [f"draw discard {card}"] if pile[-1:] == [name] else []
    if f"draw {card}" in view.setup._spec.actions_by_name:
        copies = range(len(takes) + 1, pile.count(name) + 1)
        takes += [f"draw {card} {copy}" for copy in copies]
    return takes


def _refuse_card(card: str, view: View) -> list[str]:
    if view.upcard is None:
        raise InvalidInput("a card has been drawn already")
    raise InvalidInput(f"the up-card is {view.upcard}, not {_name(card)}")


def _melds_named(target: str, view: View, wording: Wording) -> list[int]:
    """Return the numbers of the melds that fit words such as "seat 1's run" or "7h 8h 9h"."""
    table, sides = dict(enumerate(getattr(view, "table", []))), view.setup.sides
    if owner := re.match(WHO, target):
        side, target = wording.seat_of(owner[0]) % sides, target[owner.end() :]
        table = {number: meld for number, meld in table.items() if meld[0] % sides == side}
    numbers = [
        number
        for number, (_, cards) in table.items()
        if all(_describes(word, [card.lower() for card in cards]) for word in target.split())
    ]
    if not numbers:
        raise InvalidInput("the table has no such meld")
    return numbers


def _describes(word: str, cards: list[str]) -> bool:
    ranks = [card[0] for card in cards if card != "jk"]
    rank = max(ranks, key=ranks.count, default="")
    is_set = ranks.count(rank) > 1 and len(set(ranks)) < 3
    if word in ("set", "run"):
        return is_set == (word == "set") or len(ranks) < 2
    plural = re.sub("(?:(?<=x)e|')?s$", "", word)
    is_its_rank = is_set and RANK_LETTERS.get(plural, plural) == rank
    return word in cards or word in ("meld", "of", "table") or is_its_rank
