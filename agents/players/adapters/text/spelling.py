"""This module removes a reply's markup, and spells its cards and moves as the games do."""

import json
import re

LABEL = "MOVE"
"""The prompt asks for this label. It is the only word that keeps its capitals."""

_RANKS = "ace two three four five six seven eight nine ten jack queen king"
_RANK_LETTERS = dict(zip(_RANKS.split(), "a23456789tjqk", strict=True))
_SIGNS = str.maketrans("♣♦♥♠♧♢♡♤\u2019\u2013\u2014\uff1a", "cdhscdhs'--:", "\ufe0e\ufe0f\ufeff\r")
_THINKING = "(?:think|thinking|thought|reasoning)"
_JSON_KEYS = ("final_move", "move", "action", "answer")

RANK = "(?:10|[2-9atjqk])"
CARD = rf"(?:{RANK}[cdhs]|jk)\b"

_REWRITES = [
    (r"~~[^~\n]*~~|```\w+\n", " "),
    (r"<(?:move|answer|action)>|\\boxed\{(?:\\text\{)?", "\nmove: "),
    (r"</\w+>|<\|\w+\|>", "\n"),
    (r"(?m)^ *(?:[*•]|\d+[.)]) ", "- "),
    (rf"(?<!draw )\b(discard|knock|declare|meld|layoff|draw) ?\((?={CARD})", r"\1 "),
    (r"\(", " - "),
    (r"[*_`\"\u201c\u201d#<>\[\]){}$]|(?<!\w)'|'(?!\w)", " "),
    (r"[^\S\n]+", " "),
    (r" ?\n ?", "\n"),
    (r"\n{3,}", "\n\n"),
    (r" (?=[.,:;!?])", ""),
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


def _without_thinking(reply: str) -> str:
    """Remove the model's reasoning. A server may omit the opening tag, and a reply that was cut off
    has no closing tag."""
    after = re.split(rf"(?i)[<\[]/{_THINKING}[>\]]", reply)[-1]
    return re.split(rf"(?i)[<\[]{_THINKING}[>\]]", after)[0]


def _json_as_label(reply: str) -> str:
    """Put a JSON object's move in its place. Its other values are remarks, and are left out."""
    start, end = reply.find("{"), reply.rfind("}") + 1
    try:
        fields = {key.lower(): value for key, value in json.loads(reply[start:end]).items()}
    except (ValueError, RecursionError):
        return reply
    move = next((fields[key] for key in _JSON_KEYS if key in fields), "")
    if isinstance(move, str) and move.isalpha():  # As in {"action": "knock", "card": "2d"}.
        move += f" {fields.get('card') or ''}"
    return f"{reply[:start]}\n{f'move: {move}' if move else ''}\n{reply[end:]}"


def normalize(reply: str) -> str:
    """Return the reply in lower case, except for `LABEL`. Brackets and bullets become dashes."""
    text = _json_as_label(_without_thinking(reply)).translate(_SIGNS)
    # The word "as" before more words is English, and not the ace of spades.
    text = re.sub(rf"\bas (?=(?i:(?!{CARD}|set|run|high|low|on|and)[a-z]))", "because ", text)
    text = LABEL.join(part.lower() for part in re.split(rf"{LABEL}(?=[*_ ]{{0,3}}:)", text))
    text = re.sub(
        rf"\b({'|'.join(_RANK_LETTERS)}|{RANK}) of (club|diamond|heart|spade)s\b",
        lambda card: _RANK_LETTERS.get(card[1], card[1]) + card[2][0],
        text,
    )
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text.strip()
