"""These functions spell the cards and the moves in ordinary text as the games do.

They serve what people type and what language models reply. Both take text in lower case.
"""

import re

_RANKS = "ace two three four five six seven eight nine ten jack queen king"
RANK_LETTERS = dict(zip(_RANKS.split(), "a23456789tjqk", strict=True))
SIGNS = str.maketrans("♣♦♥♠♧♢♡♤\u2019\u2013\u2014\uff1a", "cdhscdhs'--:", "\ufe0e\ufe0f\ufeff\r")

RANK = "(?:10|[2-9atjqk])"
CARD = rf"(?:{RANK}[cdhs]|jk)\b"

_REWRITES = [
    (r"\bjoker\b", "jk"),
    (r"\b10(?=[cdhs]\b)", "t"),
    (r"\blay[ -]off\b", "layoff"),
    (r"\b(?:the|my|from|with) ", ""),
    (r"\b(?:draw|take|pick up) (?:top )?(?:discard pile|discard|pile|up-?card)\b", "draw discard"),
    (r"\bdraw (?:a card )?(?:stock(?: ?pile)?|deck)\b", "draw stock"),
    (rf"\bthrow (?:away )?(?={CARD})", "discard "),
    (r"\bknock,? (?:by |and |- )?discard(?:ing)? ", "knock "),
    (rf"(?m)\bdiscard ({CARD}),? (?:and|to) (?:go )?(knock|declare|out)(?=[.,!]| ?$)", r"\2 \1"),
    (rf"\b({CARD}),? and (?={CARD})", r"\1 "),
    (rf"\b({CARD}) (?:on|onto|to) (?:meld )?(?=\d+\b)", r"\1 "),
    (rf"(?<=\w),(?={CARD})", ", "),
]


def spell_cards(text: str) -> str:
    """Write "king of diamonds" as "kd"."""
    return re.sub(
        rf"\b({'|'.join(RANK_LETTERS)}|{RANK}) of (club|diamond|heart|spade)s\b",
        lambda card: RANK_LETTERS.get(card[1], card[1]) + card[2][0],
        text,
    )


def spell_moves(text: str) -> str:
    """Write "take the up-card" as "draw discard", and leave out small words such as "the"."""
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text
