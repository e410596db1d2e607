"""This reads events in ordinary wording, such as "They took the 9h and discarded the Kd."

The verbs come from the names of a game's actions, so nothing here knows which game it reads.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from rummy_env.cards import NO_CARD, parse_cards, plain_text
from rummy_env.core.setup import Setup
from rummy_env.engine.spec import GameSpec
from rummy_env.errors import InvalidInput, shown, whole_number
from rummy_env.events.rows import ABSENT, Kind
from rummy_env.following.spelling import CARD, RANK, SIGNS, spell_cards, spell_moves

EXAMPLES = (
    "'seat 1 deals', 'my hand: 7h 8h', 'up-card: 5c', 'I draw 9h', 'seat 1 takes 5c', "
    "'seat 1 discards Kd', 'seat 1 shows 2c 3c 4c' or 'seat 1 scores 12'"
)

_ME = "i|me|my|mine|myself|you|your|yours|we|us"
_RIVAL = "opponent|opp|rival|they|them|their|he|him|his|she|her"
WHO = (
    rf"(?:(?:the|my|your) )?(?:(?:seat|player) ?\d{{1,9}}|{_RIVAL}|partner|{_ME})\b"
    r"(?:'s|'m|'re|'ve)?"
)
CARDS = rf"{CARD}(?: {CARD})*"
_IS = r"(?: ?[:=] ?| (?:is|are|was|were) | )"

_NUMBERING = re.compile(r"^(?:(?:turn |move )?\d+ ?(?:[.):](?!\d)|- )|[-*•>] )\s*")
_OTHER_VERBS = "deal show score take pick grab throw lay put add tack go swap release fold pack"
_IRREGULAR = {
    "drew": "draw",
    "drawn": "draw",
    "took": "take",
    "taken": "take",
    "threw": "throw",
    "laid": "lay",
    "went": "go",
    "gone": "go",
    "chose": "choose",
    "shown": "show",
}
_SYNONYMS = [
    (r"\b(?:pick up|pick|grab)\b", "take"),
    (r"\bthrow(?: away| out)?\b", "discard"),
    (r"\b(?:add|tack)(?: on)?\b", "layoff"),
    (r"\b(?:lay|put) down\b", "meld"),
    (r"\b(?:fold|pack)\b", "drop"),
    (r"\b(?:draw pile|stock ?pile|closed (?:deck|pile))\b", "stock"),
    (r"\bopen (?:deck|pile)\b", "pile"),
    (r"\b(?:up card|face-? ?up card|up-card|open card)\b", "upcard"),
]
_FILLERS = {
    "a",
    "one",
    "two",
    "card",
    "cards",
    "top",
    "of",
    "off",
    "whole",
    "new",
    "and",
    "get",
    "gets",
    "got",
}
_STOCK, _PILE = {"stock", "deck"}, {"discard", "pile", "upcard", "it"}

_STATEMENTS = {
    Kind.TURN_UP: rf"(?:upcard|top card|top(?: card)? of (?:discard )?pile){_IS}(?P<cards>.+)"
    r"|(?P<named>.+) (?:is|are|was|were) (?:turned(?: up| over)?|upcard)",
    Kind.SET_ASIDE: rf"(?:wild(?: jk| card)?|cut jk|set aside|jk(?= ?:| is)){_IS}(?P<cards>.+)"
    r"|(?P<named>.+) (?:is|was) (?:set aside|wild(?: jk| card)?)",
}
_DEALT = r"(?:(?:is|am|are|was|were|gets?|got) )?dealt:? (.+)"
_HELD = rf"(?:hand|cards){_IS}(.+)|(?:has|have|had|holds?|held):? ({CARD}.*)"
_DEALS = r"(?:deal|dealt|(?:(?:is|am|are|was|were) )?dealer)(?: round (\d{1,9}))?"


class Line(NamedTuple):
    """A line has one event, or one for each of its cards."""

    text: str
    kind: Kind
    seat: int = ABSENT
    """A move that names nobody is made by the seat to move."""
    cards: tuple[int, ...] = ()
    number: int | None = None
    words: str = ""
    """This is a move, an end's reason or a position. Other lines may keep a word that narrows
    them, such as "stock" for a draw."""
    is_exact: bool = False
    """It has the form of an event's own text, in which a move has just one meaning."""


def cleaned(text: str) -> str:
    """Return a line in lower case and with short card names, without its comment, its number or
    its full stop."""
    text = " ".join(plain_text(text).partition("#")[0].split())
    text = re.sub(rf"\b({RANK}) (?=[♣♦♥♠♧♢♡♤])", r"\1", text).translate(SIGNS)
    text = spell_cards(_NUMBERING.sub("", text)).rstrip(" .!;,")
    return re.sub(rf"(?<=[cdhsk])-(?={CARD})", " ", text)


class _Verbs:
    """This holds the verbs of one game."""

    def __init__(self, spec: GameSpec) -> None:
        names = [action.name.lower() for action in spec.actions]
        names += getattr(spec.view_class, "_move_forms", "").lower().split(", ")
        self.of_moves = {name.split()[0] for name in names if name}
        self.bases = dict(_IRREGULAR)
        for verb in self.of_moves | set(_OTHER_VERBS.split()):
            stems = (verb, verb.removesuffix("e"), verb + verb[-1])
            forms = [verb + "s", *(stem + end for stem in stems for end in ("es", "ed", "ing"))]
            self.bases |= dict.fromkeys(forms, verb)
        self.by_kind = {
            action.kind: action.name.lower()
            for action in spec.actions
            if not action.cards and action.name.isalpha() and action.kind != action.name
        }
        """Such a move has a kind that says more than its name, as a big gin does."""
        self.goes_out = "go (?:{})".format("|".join(map(re.escape, ["out", *spec.end_reasons])))
        starts = [*self.of_moves, "deal", "dealt", "show", "score", "take", "lay", "layoff", "meld"]
        verb = rf"(?:{'|'.join(map(re.escape, sorted(starts)))}|go)\b"
        self.between_clauses = re.compile(
            rf" ?(?:;|\. )(?: ?then\b)? ?|(?:, ?| (?=and |then ))(?:and )?(?:then )?"
            rf"(?=(?:{WHO}:? )?{verb})"
        )


_verbs_of = functools.cache(_Verbs)


def closing_verb(spec: GameSpec) -> str:
    """Return the verb of a discard that ends the play, such as "knock", or "" if there is none."""
    return next((a.name.split()[0] for a in spec.actions if a.also == "discard"), "")


class Wording:
    """This reads the lines of the person in one seat, who is "I" or "you"."""

    def __init__(self, setup: Setup, seat: int) -> None:
        self.setup, self.seat, self._verbs = setup, seat, _verbs_of(setup._spec)

    def seat_of(self, who: str) -> int:
        """Return the seat that a match of `WHO` names."""
        players, word = self.setup.players, who.partition("'")[0].split()[-1]
        if number := re.search(r"\d+", who):
            return whole_number("a seat", int(number[0]), 0, players - 1)
        if word == "partner":
            if players != 2 * self.setup.sides:
                raise InvalidInput("nobody has a partner at this table")
            return (self.seat + self.setup.sides) % players
        if word in _ME.split("|"):
            return self.seat
        if players > 2:
            rival = (self.seat + 1) % players
            raise InvalidInput(
                f"{word!r} is ambiguous at a table of {players}; name a seat, as in 'seat {rival}'"
            )
        return 1 - self.seat

    def lines_in(self, text: str) -> Iterator[Line]:
        """Yield the events of one line of text. A clause that names nobody goes on with the seat
        of the clause before it."""
        seat, is_exact = ABSENT, bool(re.match(r"seat ?\d+ ?:", plain := cleaned(text)))
        for clause in self._verbs.between_clauses.split(self._spelled(plain, is_exact)):
            if not (clause := " ".join(re.sub(r"[,/|]", " ", clause).split())):
                continue
            line = self._statement(Line(text, Kind.MOVE), clause)
            if line is None:
                if subject := re.match(rf"({WHO})(?: ?: ?| )(?:then |just )?", clause):
                    seat, clause = self.seat_of(subject[1]), clause[subject.end() :]
                line = self._deed(Line(text, Kind.MOVE, seat, is_exact=is_exact), clause)
            yield line

    def _spelled(self, text: str, is_exact: bool) -> str:
        """Return the text with each verb in its base form, and each move in the game's words."""
        text = re.sub(r"[a-z]+", lambda word: self._verbs.bases.get(word[0], word[0]), text)
        text = " ".join(re.sub(r"[\])] ?[\[(]", " / ", text).strip().split())
        text = " ".join(re.sub(r"[][()\"]", " ", text).split())
        for pattern, replacement in _SYNONYMS:
            text = re.sub(pattern, replacement, text)
        text = re.sub(r"\bjoker\b", "jk", re.sub(r"^(?:and |then )+", "", text))
        if not is_exact and "meld" in self._verbs.of_moves:
            three = f"{CARD} {CARD} {CARD}"
            more = rf"(\bmeld (?:{CARD} )*{three}) ?(?:,? and|[,/|]) ?(?={three})"
            while re.search(more, text):
                text = re.sub(more, r"\1; meld ", text)
        text = spell_moves(re.sub(r"\b(on|onto|to) my\b", r"\1 mine", text))
        closing = closing_verb(self.setup._spec) or "out"
        closes = rf"(?P<verb>{closing}|{self._verbs.goes_out})\b"
        for pattern in (
            rf"\bdiscard (?P<card>{CARD}),? (?:and|to|then) {closes}(?: (?P<shown>{CARDS}))?",
            rf"\b{closes},? (?:by |and )?discard (?P<card>{CARD})(?P<shown>)",
        ):
            text = re.sub(pattern, _closing_move, text)
        return text

    def _statement(self, line: Line, clause: str) -> Line | None:
        """Read a clause about the table, which has no seat as its subject."""
        for kind, pattern in _STATEMENTS.items():
            if found := re.fullmatch(pattern, clause):
                return _with_cards(line, kind, found["cards"] or found["named"])
        if found := re.fullmatch(rf"dealer{_IS}({WHO}|\d{{1,9}})", clause):
            return line._replace(kind=Kind.DEAL, seat=self.seat_of(found[1]))
        ending = rf"hand end(?:s|ed)(?: ?: ?| by | in )(\w+)(?: won by ({WHO}))?"
        if found := re.fullmatch(ending, clause):
            winner = self.seat_of(found[2]) if found[2] else ABSENT
            return line._replace(kind=Kind.END, seat=winner, words=found[1])
        return None

    def _deed(self, line: Line, clause: str) -> Line:
        """Read what a seat did or has."""
        holder = line._replace(seat=self.seat) if line.seat == ABSENT else line
        if found := re.fullmatch(_DEALT, clause):
            if not found[1].startswith("round"):
                return _with_cards(holder, Kind.DEALT, found[1])._replace(is_exact=True)
        elif found := re.fullmatch(_HELD, clause):
            return _with_cards(holder, Kind.DEALT, found[1] or found[2])._replace(is_exact=False)
        if line.seat != ABSENT:
            if re.fullmatch(f"{CARD} {CARDS}", clause):
                return _with_cards(line, Kind.DEALT, clause)._replace(is_exact=False)
            if found := re.fullmatch(_DEALS, clause):
                return line._replace(kind=Kind.DEAL, number=int(found[1]) if found[1] else None)
            if found := re.fullmatch(r"score:? ([-+]?\d{1,9})(?: points?)?", clause):
                return line._replace(kind=Kind.SCORE, number=int(found[1]))
            if found := re.fullmatch(r"(show|lay out):? (.+)", clause):
                kind = Kind.SHOW if found[1] == "show" else Kind.LAY_OUT
                return _with_cards(line, kind, found[2])
        return self._move(line, re.sub(r"^(?:has|have|had) ", "", clause))

    def _move(self, line: Line, clause: str) -> Line:
        verbs, (verb, _, rest) = self._verbs, clause.partition(" ")
        if name := verbs.by_kind.get(re.sub(r"^(?:go|declare|call) ", "", clause)):
            return line._replace(words=name, is_exact=True)
        if verb in ("draw", "take"):
            return self._draw(line, verb, rest)
        if found := re.fullmatch(rf"(?:{verbs.goes_out}|(?!{verb}$)out)(?: ({CARDS}))?", clause):
            cards = (found[1] or "").split()
            if len(cards) == 1:
                return line._replace(words=f"out {cards[0]}")
            if line.seat != ABSENT and not (cards and "meld" in verbs.of_moves):
                told = _with_cards(line, Kind.SHOW, found[1] or "")
                return told._replace(cards=told.cards or (NO_CARD,))
            raise InvalidInput("say by which moves the seat went out, as in 'seat 1 discards Kd'")
        if verb in ("meld", "layoff") and verb not in verbs.of_moves and line.seat != ABSENT:
            # Without a table, melds and lay-offs are cards that a showdown shows.
            cards = re.split(" (?:on|onto|to) ", rest)[0]
            return _with_cards(line, Kind.SHOW, cards)._replace(words=verb)
        if verb not in verbs.of_moves and not line.is_exact:
            raise InvalidInput(f"unknown event {shown(line.text)}; write as in {EXAMPLES}")
        if verb in self.setup._spec.actions_by_name:  # As in "passes on it" or "allows the call".
            clause = re.sub(r" (?:(?:on|for) )?(?:it|call|upcard|discard|hand|out)$", "", clause)
            clause = re.sub(rf" (?:on|for) (?={CARD}$)", " ", clause)
        return line._replace(words=clause)

    def _draw(self, line: Line, verb: str, rest: str) -> Line:
        """Read a draw. Which pile a named card came from may depend on the position."""
        is_dig = "draw ac" in self.setup._spec.actions_by_name
        is_text_move = re.fullmatch(rf"{CARD}( \d)?", rest) and (line.is_exact or " " in rest)
        if verb == "draw" and is_dig and is_text_move:
            return line._replace(words=f"draw {rest}", is_exact=True)
        words = set(told := re.sub(rf"\b{WHO}", "", rest).replace(":", " ").split()) - _FILLERS
        cards = " ".join(word for word in told if word in words - _STOCK - _PILE)
        if words & _STOCK and words & _PILE - {"it"}:
            raise InvalidInput("a draw is from the stock or from the pile, not from both")
        if line.is_exact and told[:1] in (["stock"], ["discard"]):
            return line._replace(words=f"draw {told[0]} {cards}".strip())
        if words & _STOCK or (verb == "draw" and not words & _PILE):
            source = "stock" if words & _STOCK else ""
            return _with_cards(line, Kind.DRAW, cards)._replace(words=source)
        if not cards and not words & _PILE:
            raise InvalidInput(
                "it is ambiguous where that card came from; write 'draws from the stock' or "
                "'takes the up-card'"
            )
        return line._replace(words=f"take {cards}" if cards else "draw discard", is_exact=False)


def _with_cards(line: Line, kind: Kind, names: str) -> Line:
    return line._replace(kind=kind, cards=tuple(parse_cards(names, jokers=True)))


def _closing_move(found: re.Match[str]) -> str:
    """Write "discard 4c and knock" as "knock 4c"."""
    shows = f"; show {found['shown']}" if found["shown"] else ""
    return f"{found['verb']} {found['card']}{shows}"
