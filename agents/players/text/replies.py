"""Finding the one text move in a free-form reply. Whether it is legal is the game's business."""

import re
from collections.abc import Collection

from rummy_env import IllegalMove

_RANKS = "ace two three four five six seven eight nine ten jack queen king"
_RANK_LETTERS = dict(zip(_RANKS.split(), "a23456789tjqk", strict=True))
_SUIT_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", "cdhs" * 2, "\ufe0e\ufe0f")
_LONGEST_MOVE, _LONGEST_CLAUSE = 80, 200

_RANK = "(?:10|[2-9atjqk])"
_CARD = rf"(?:{_RANK}[cdhs]|jk)\b"
_CARDS = rf"{_CARD}(?:\ {_CARD})*"
_MOVE = re.compile(
    rf"""\b(?:
        draw\ (?:stock|discard|{_CARD}(?:\ \d\b)?)
      | (?:discard|knock|declare|out)\ {_CARDS}
      | (?:meld(?:\ set|\ run)?|borrow)\ {_CARD}(?:,?\ {_CARD})*
      | (?:layoff|swap|release)\ {_CARDS}
        (?:\ for\ (?:{_CARD}|{_RANK}\b)|\ set|\ run|\ \d+\b)?(?:\ high|\ low)?
      | choose\ \d+
      | knock|pass|stop|drop|call|allow|refuse
    )\b""",
    re.VERBOSE,
)
_LABELLED = re.compile(r"\b(?:move|answer|action) ?:\s*(.+)")
_DENIAL = re.compile(r"(?:\b(?:not|cannot|never|no|than|instead of|avoid)|n['\u2019]t)\b")
_CLAUSE_END = re.compile(r"[.,;:!?\n]|\b(?:so|but)\b")

_REWORDINGS = [
    (r"[*_`\"#<>\[\](){}]", " "),
    (r"[^\S\n]+", " "),
    (r"\bjoker\b", "jk"),
    (r"\b10(?=[cdhs]\b)", "t"),
    (r"\blay[ -]off\b", "layoff"),
    (r"\b(?:the|my|from|with) ", ""),
    (r"\b(?:draw|take|pick up) (?:top )?(?:discard pile|discard|pile|up-?card)\b", "draw discard"),
    (r"\bdraw (?:a card )?(?:stock(?:pile)?|deck)\b", "draw stock"),
    (r"\bknock,? (?:by |and )?discard(?:ing)? ", "knock "),
    (rf"\bdiscard ({_CARD}),? (?:and|to) (?:go )?(knock|declare|out)\b", r"\2 \1"),
    (rf"(?<=\w),? (?:and|or) (?={_CARD})", " "),
    (rf"\b({_CARD}) (?:on|onto|to) (?:meld )?(?=\d+\b)", r"\1 "),
    (rf"(?<=\w),(?={_CARD})", ", "),
]


def _plain(reply: str) -> str:
    """Lower case, without markup, and with cards and moves spelt as the games spell them."""
    text = reply.rpartition("</think>")[2].partition("<think>")[0]
    # The word "as" before more words is English, and not the ace of spades.
    text = re.sub(rf"\bas (?=(?i:(?!{_CARD}|set|run|high|low|on|and)[a-z]))", "because ", text)
    text = re.sub(
        rf"\b({'|'.join(_RANK_LETTERS)}|{_RANK}) of (club|diamond|heart|spade)s\b",
        lambda card: _RANK_LETTERS.get(card[1], card[1]) + card[2][0],
        text.lower().translate(_SUIT_SYMBOLS),
    )
    for pattern, replacement in _REWORDINGS:
        text = re.sub(pattern, replacement, text)
    return text


def _moves_named(text: str) -> list[str]:
    """The different moves in a text, but for those that it argues against."""
    moves = [
        found[0].replace(",", "")
        for found in _MOVE.finditer(text)
        if not _DENIAL.search(_CLAUSE_END.split(text[: found.start()][-_LONGEST_CLAUSE:])[-1])
    ]
    return list(dict.fromkeys(moves))


def move_in(reply: str, verbs: Collection[str]) -> str:
    """The move after the last "MOVE:", or else the only one in the reply. It never guesses.

    `verbs` begin the legal moves. Other moves count only if there is nothing else, since a reply
    may well talk of later turns, or use "pass" and "call" as plain words.
    """
    if not isinstance(reply, str):
        raise IllegalMove(f"a reply is text, not {type(reply).__name__}")
    text = _plain(reply)
    labelled = _LABELLED.findall(text)
    moves = _moves_named(labelled[-1] if labelled else text)
    moves = [move for move in moves if move.split()[0] in verbs] or moves
    if len(moves) > 1:
        raise IllegalMove(
            f"the reply names several moves ({', '.join(moves[:4])}); "
            "give only the next one, on a last line that starts with MOVE:"
        )
    if moves:
        return moves[0]
    if labelled and labelled[-1].strip():
        return labelled[-1][:_LONGEST_MOVE]  # The game will say what is wrong with it.
    raise IllegalMove("the reply names no move; end it with MOVE: and one of the legal moves")
