"""This module removes a reply's markup, and spells its cards and moves as the games do."""

import json
import re

from rummy_env.following.spelling import CARD, SIGNS, spell_cards, spell_moves

LABEL = "MOVE"
"""The prompt asks for this label. It is the only word that keeps its capitals."""

_THINKING = "(?:think|thinking|thought|reasoning)"
_JSON_KEYS = ("final_move", "move", "action", "answer")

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
    text = _json_as_label(_without_thinking(reply)).translate(SIGNS)
    # The word "as" before more words is English, and not the ace of spades.
    text = re.sub(rf"\bas (?=(?i:(?!{CARD}|set|run|high|low|on|and)[a-z]))", "because ", text)
    text = LABEL.join(part.lower() for part in re.split(rf"{LABEL}(?=[*_ ]{{0,3}}:)", text))
    text = spell_cards(text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return spell_moves(text).strip()
