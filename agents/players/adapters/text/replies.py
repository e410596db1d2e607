"""This module finds the one move that a reply plainly gives. The game checks its legality.

A move is taken only from a label, such as "MOVE:", or from a sentence of a known form, and only
if the rest of the reply leaves it standing. All else is refused, and the model is asked again.
"""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from agents.players.adapters.text.spelling import LABEL, normalize
from rummy_env import IllegalMove
from rummy_env.following.spelling import CARD, RANK

_MAX_MOVE_LENGTH, _MAX_SENTENCE_LENGTH = 80, 300
_ADVICE = f"end the reply with one line that has only {LABEL}: and the move"

_CARDS = rf"{CARD}(?:\ {CARD})*"
_MOVE = re.compile(
    rf"""\b(?:
        draw\ (?:stock|discard|{CARD}(?:\ \d\b)?)
      | (?:discard|knock|declare|out)\ {_CARDS}
      | (?:meld(?:\ set|\ run)?|borrow)\ {CARD}(?:,?\ {CARD})*
      | (?:layoff|swap|release)\ {_CARDS}
        (?:\ for\ (?:{CARD}|{RANK}\b)|\ set|\ run|\ \d+\b)?(?:\ high|\ low)?
      | choose\ \d+
      | knock|pass|stop|drop|call|allow|refuse
    )\b""",
    re.VERBOSE,
)
# Further cards or places in the same sentence might belong to a move of these kinds.
_OPEN_ENDED = re.compile(r"meld|borrow|layoff|swap|release|(?:knock|drop)$")
_DETAIL = re.compile(rf"\b{CARD}|\b(?:\d+|set|run|high|low)\b")

# A label may follow only these words, so "Alternative move:" is none.
_LABELLED = re.compile(
    rf"""(?:^[^\w\n]{{0,4}}|(?<=[.!?;,])\ ?|(?<=\ -)\ |\b(?=so\b))
    (?:(?:so|ok|okay|i|i'll|will|choose|play|here|is|best|chosen|final|corrected|revised)\ ){{0,6}}
    (?:(?:answer|decision|response|reply)(?:\ is)?:?\s)?
    (?P<word>{LABEL}|move|answer|action|decision)(?:\ is)?:\s*(?:-\ )?""",
    re.VERBOSE | re.MULTILINE,
)
_INTENT = r"i(?:'ll| will|'m going to| am going to| choose to| decide to) "
# This matches a sentence that states a move, up to that move.
_STATED = re.compile(
    r"(?:.*\b(?:so|therefore|thus),? |(?:since|because|rather than|instead of) [^,]*, "
    r"|(?:ok|okay|well|now|first),? )?(?:i think )?"
    rf"(?:(?P<intent>{_INTENT}|(?:best |final )?(?:move|answer|choice) is (?:to )?)|i |let's )?"
    r"(?:keep [^,]* and |now |just )?"
    rf"(?=(?x:{_MOVE.pattern}))"
)
# A sentence may continue like this after its move.
_REMARK = re.compile(r"$|,| ?-| (?:because|since|so|to|(?:for )?now|(?:and )?then|keeping)\b")
_SENTENCE_END = re.compile(r"[.!?;\n]")
_CLAUSE_END = re.compile(r"(?<!alternatively),|[.!?;\n]|\b(?:so|but|because)\b")

# The first words leave a move undecided, and the second reject the move after them.
_UNDECIDED = re.compile(r"\b(?:if|unless|or|else|otherwise|maybe|perhaps|suppose|either)\b")
_NOT_MEANT = re.compile(
    r"\b(?:if|not|cannot|never|than|instead of|avoid|can|could|might|alternativ\w+|options?|other"
    r"|second|backup|fallback|example|rejected|previous|last|next|later|opponent)\b|n't\b"
)
_LATER = re.compile(r"\b(?:next|later)\b")

# These suggest that the reply takes back a move that it has given.
_CORRECTION = re.compile(
    r"\b(?:actually|oops|hm+|sorry|scratch that|on second thought|never ?mind|chang\w+ mind"
    r"|correct(?:ion|ed)|revised|reconsider|instead(?! of)|i meant?|mistake|disregard|ignore that"
    r"|take that back|kidding|hold on|is wrong|edit)\b"
    r"|(?:^|[.,!?-]) ?(?:but |oh )?(?:no(?=[,.!]| -| wait| that| i\b)|wait\b(?! for))",
    re.MULTILINE,
)
_DOUBT = re.compile(r"(?:^|[.!?] )(?:but|however)\b", re.MULTILINE)
_PREFERRED = re.compile(
    rf"\b{CARD}(?= (?:is|seems|would be) (?:\w+ )?(?:better|best|safer)\b)"
    rf"|(?:(?<=\bgo )|(?<=\bchoose )|(?<=\bprefer )){CARD}"
)

# Without a label, only a reason may follow a bare move, and no discussion may follow "I will".
_REASON = re.compile(r",? (?:because|since|to|then|and then) |[.!]*$")
_DISCUSSION = re.compile(rf"\b(?:{CARD}|i|would|though|bad)\b|\?")


class Choices(NamedTuple):
    """The choices are all that the parser knows about the position."""

    legal: Collection[str]
    """These are the legal actions' names, in lower case."""
    turn_continues: Callable[[str], bool]
    """This returns whether the same seat would move again after this move."""


def parse_move(reply: str, choices: Choices) -> str:
    """Return the move that a reply gives, or raise `IllegalMove` with a reason for the model."""
    if not isinstance(reply, str):
        raise IllegalMove(f"a reply is text, not {type(reply).__name__}")
    text = normalize(reply)
    if labels := [label for label in _LABELLED.finditer(text) if _is_meant(label)]:
        move, rest = _labelled_move(text, labels, choices)
    else:
        move, rest = _stated_move(text, choices)
    _check_no_other(move, rest, choices)
    preferred = [card for card in _PREFERRED.findall(rest) if card not in move]
    if _CORRECTION.search(rest) or _DOUBT.search(rest) or preferred:
        raise IllegalMove(f"the reply seems to take back {move}; {_ADVICE}")
    return move


def _before(match: re.Match[str], boundary: re.Pattern[str]) -> str:
    """Return the part of its sentence or clause that comes before a match."""
    start = match.start()
    return boundary.split(match.string[max(0, start - _MAX_SENTENCE_LENGTH) : start])[-1]


def _after(match: re.Match[str], boundary: re.Pattern[str]) -> str:
    return boundary.split(match.string[match.end() : match.end() + _MAX_SENTENCE_LENGTH])[0]


def _is_hedged(text: str) -> bool:
    return bool(_UNDECIDED.search(text) or _NOT_MEANT.search(text))


def _is_meant(label: re.Match[str]) -> bool:
    """Return whether a label is meant. A word such as "answer" counts only before a move."""
    has_move = label["word"].lower() == "move" or _MOVE.search(_after(label, _SENTENCE_END))
    before = _before(label, _SENTENCE_END)
    is_conclusion = label[0].lstrip().startswith("so ") and not _UNDECIDED.search(before)
    return bool(has_move) and (is_conclusion or not _is_hedged(before))


def _labelled_move(text: str, labels: list[re.Match[str]], choices: Choices) -> tuple[str, str]:
    """Return the last label's move, and the text after it."""
    last = labels[-1]
    move, rest = _move_at_start(re.sub(rf"^(?:{_INTENT}|i )", "", text[last.end() :]), choices)
    for label in reversed(labels[:-1]):
        earlier = _MOVE.match(text, label.end())
        is_overruled = label["word"] != LABEL and _is_conclusive(last)
        if earlier and earlier[0].replace(",", "") != move and not is_overruled:
            if not _replaces(last, earlier, choices):
                raise _several_moves_error(earlier[0], move)
            break
    return move, rest


def _is_conclusive(label: re.Match[str]) -> bool:
    return label["word"] == LABEL or "final answer" in label[0]


def _replaces(label: re.Match[str], earlier: re.Match[str], choices: Choices) -> bool:
    """Return whether a label corrects an earlier move, and is not an option or the next move."""
    between = label.string[earlier.end() : label.end()]
    if _CORRECTION.search(between):
        heading = _SENTENCE_END.split(label.string[earlier.end() : label.start()].rstrip())[-1]
        return not _UNDECIDED.search(heading)
    is_plain = (_is_conclusive(label) or "final" in label[0]) and not _is_hedged(between)
    return is_plain and not choices.turn_continues(earlier[0])


def _stated_move(text: str, choices: Choices) -> tuple[str, str]:
    """Return the move of a sentence such as "So I will draw stock.", and the text after it.

    A bare "Discard Ks." may head a discussion of that move, so only a reason may follow it.
    """
    sentences = re.split(r"(?<=[.!?;])\s+|(?<![:\n])\n\n+", text)
    sentences = [sentence.replace("\n", " ") for sentence in sentences]
    for index in reversed(range(len(sentences))):
        sentence = sentences[index]
        match = len(sentence) <= _MAX_SENTENCE_LENGTH and _STATED.match(sentence)
        if match and not _UNDECIDED.search(match[0]):
            later = " ".join(sentences[index + 1 :])
            move, rest = _move_at_start(sentence[match.end() :], choices)
            if match["intent"]:
                is_final = not _DISCUSSION.search(later)
            else:
                is_final = not later and bool(_REASON.match(rest))
            if not is_final:
                break
            _check_no_other(move, " ".join([*sentences[:index], match[0]]), choices)
            return move, f"{rest} {later}"
    raise IllegalMove(f"the reply does not plainly give one move; {_ADVICE}")


def _move_at_start(text: str, choices: Choices) -> tuple[str, str]:
    """Return the move that a text begins with, and the text after it."""
    sentence = _SENTENCE_END.split(text, maxsplit=1)[0].rstrip()
    match = _MOVE.match(sentence)
    if not sentence:
        raise IllegalMove(f"the reply does not plainly give one move; {_ADVICE}")
    if match and sentence not in choices.legal:
        move, remark = match[0].replace(",", ""), sentence[match.end() :]
    else:  # It is a move of a user's own game, or the game will say what is wrong with it.
        move, remark = sentence[:_MAX_MOVE_LENGTH], ""
    if (
        not _REMARK.match(remark)
        or text[len(sentence) :].startswith("?")
        or _UNDECIDED.search(remark.partition("because")[0])
        or (" " not in move and remark.startswith(" to "))
        or (_OPEN_ENDED.match(move) and _DETAIL.search(re.split(" then | not ", remark)[0]))
    ):
        raise IllegalMove(f"{sentence[:_MAX_MOVE_LENGTH]!r} is not plainly one move; {_ADVICE}")
    return move, text[len(sentence) - len(remark) :]


def _check_no_other(move: str, text: str, choices: Choices) -> None:
    """Refuse a text that names another move for this decision, and does not set it aside."""
    verbs, (verb, _, cards) = {name.split()[0] for name in choices.legal}, move.partition(" ")
    for match in _MOVE.finditer(re.sub(r"\n+(?=- )|(?<=:)\n+", " ", text)):
        other, before = match[0].replace(",", ""), _before(match, _CLAUSE_END)
        if other in (move, verb, f"discard {cards}") or other.split()[0] not in verbs:
            continue
        is_set_aside = _NOT_MEANT.search(before) or _LATER.search(_after(match, _CLAUSE_END))
        if not (is_set_aside or ("then" in before.split() and choices.turn_continues(move))):
            raise _several_moves_error(move, other)


def _several_moves_error(one: str, other: str) -> IllegalMove:
    return IllegalMove(f"the reply names several moves ({one}, {other}); {_ADVICE} to make now")
