"""The table as text, with typed moves."""

import contextlib
import textwrap
from collections.abc import Callable

from agents._pages.panels import sheet_data
from agents._play.host import PERSON, Host
from agents._play.sitting import Sitting
from agents._text.rules import rules_in_words
from rummy_env import IllegalMove, InvalidInput
from rummy_env._display.scorer import Hand
from rummy_env._display.words import card_signs

_WIDTH = 100
_PILE_CARDS_SHOWN = 6
_HELP = """\
Type a move, such as "draw stock", "draw discard" or "discard 7h" (c d h s are the suits), or:
  moves  every legal move     hint   an agent's advice     table  the table again
  score  the score sheet      rules  the rules in force    quit   save and leave"""


def _hand_line(hand: Hand) -> str:
    groups = [f"[{card_signs(meld)}]" for meld in hand.melds]
    groups += [f"(laid off: {card_signs(hand.laid_off)})"] * bool(hand.laid_off)
    groups += [f"{card_signs(hand.loose)}  (deadwood {hand.deadwood})"] * bool(hand.loose)
    return " ".join(groups) or "no cards"


def _news(sitting: Sitting) -> list[str]:
    return [f"{sitting.host.names[seat]} {words}." for seat, words in sitting.news()]


def _table(sitting: Sitting) -> str:
    view, guide, names = sitting.view, sitting.guide, sitting.host.names
    scorer, lines = view.setup._spec.scorer_class(view), [*_news(sitting), *guide.table_facts()]
    for seat, name in enumerate(names):
        facts = guide.seat_facts(seat)
        if seat != PERSON:
            known = [f"seen to hold {card_signs(view.known[seat])}"] * bool(view.known[seat])
            facts = [f"{view.hand_sizes[seat]} cards", *known, *facts]
        lines += [f"{name}: {', '.join(facts)}"] * bool(facts)
    for number, meld in enumerate(guide.table_melds()):
        about = ", ".join(filter(None, [names[meld.owner], meld.note]))
        lines.append(f"Meld {number} ({about}): {card_signs(meld.cards)}")
    pile = view.discard_pile
    shown = pile if guide.is_pile_spread else pile[-_PILE_CARDS_SHOWN:]
    more = f"{len(pile) - len(shown)} more, " * (len(shown) < len(pile))
    lines.append(f"Stock: {view.stock_size}   Pile, top last: {more}{card_signs(shown) or 'empty'}")
    lines.append(f"Your hand: {_hand_line(scorer.hand())}")
    if fresh := sitting.fresh_cards():
        lines.append(f"New: {card_signs(fresh)}")
    return "\n".join(["", *lines, guide.prompt()])


def _showdown(sitting: Sitting) -> str:
    view, names = sitting.view, sitting.host.names
    showdown = view.setup._spec.scorer_class(view).showdown(names)
    lines = ["", *_news(sitting), showdown.headline]
    for name, points, score in zip(names, view.points, showdown.seats, strict=True):
        cards = "" if score.hand is None else _hand_line(score.hand)
        lines.append(f"{name} {points:+}  {cards}".rstrip())
        lines += [f"  {line.points:+6}  {line.words}" for line in score.lines]
    return "\n".join([*lines, "", _score_sheet(sitting)])


def _score_sheet(sitting: Sitting) -> str:
    sheet = sheet_data(sitting.latest_view, sitting.hand_ends, sitting.host.names)
    rows = [["Hand", *sheet["names"]], *([row["label"], *row["points"]] for row in sheet["rows"])]
    cells = [list(map(str, row)) for row in [*rows, ["Total", *sheet["totals"]]]]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = [
        "  ".join([label.ljust(first), *map(str.rjust, points, widths)]) for label, *points in cells
    ]
    return "\n".join([*lines, sheet["goal"]])


def _legal_moves(sitting: Sitting) -> str:
    whole = ["; ".join(offer.moves) for offer in sitting.guide.suggested()]
    single = map(sitting.view.action_name, sitting.view.legal_actions())
    return textwrap.fill(", ".join(dict.fromkeys([*whole, *single])), _WIDTH)


def _rules(sitting: Sitting) -> str:
    paragraphs = rules_in_words(sitting.host.setup).splitlines()
    return "\n".join(textwrap.fill(paragraph, _WIDTH) for paragraph in paragraphs)


_COMMANDS: dict[str, Callable[[Sitting], str]] = {
    "help": lambda _: _HELP,
    "?": lambda _: _HELP,
    "": lambda _: _HELP,
    "moves": _legal_moves,
    "hint": lambda sitting: f"{sitting.host.adviser} would {'; '.join(sitting.hint().moves)}",
    "table": _table,
    "score": _score_sheet,
    "rules": _rules,
}


def _ask(prompt: str) -> str:
    typed = input(prompt).lstrip("\ufeff").strip()
    if typed.lower() in ("quit", "exit", "q"):
        raise EOFError
    return typed


def _take_a_move(sitting: Sitting) -> None:
    while True:
        typed = _ask("> ")
        try:
            if typed.lower() in _COMMANDS:
                print(_COMMANDS[typed.lower()](sitting))
            else:
                return sitting.play(typed.split(";"))
        except (IllegalMove, InvalidInput) as error:
            print(error)


def play_in_terminal(host: Host) -> None:
    """One game. It is saved however it ends."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (gives input() a history and line editing)
    print(f"{host.title}\n{_HELP}")
    sitting = Sitting(host)
    try:
        while sitting.is_paused or sitting.is_persons_turn:
            if sitting.is_persons_turn:
                print(_table(sitting))
                _take_a_move(sitting)
                continue
            print(_showdown(sitting))
            if sitting.is_over:
                print(sitting.verdict)
                break
            _ask("Enter deals the next hand. ")
            sitting.deal_next()
    except EOFError:
        print()
    finally:
        sitting.save()
    if sitting.fault:
        raise InvalidInput(sitting.fault)
