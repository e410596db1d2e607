"""The table as text, with typed moves."""

import contextlib
import sys
import textwrap
from collections.abc import Callable, Mapping
from itertools import groupby

from agents.apps.pages.panels import sheet_data, showdown_data
from agents.apps.table.config import PERSON, TableConfig
from agents.apps.table.saving import UnfinishedGame, unfinished_games
from agents.apps.table.session import Session
from agents.arena.results.tables import columns
from rummy_env import IllegalMove, InvalidInput, View
from rummy_env.display.guide import guide_for
from rummy_env.display.rulebook import rules_in_words
from rummy_env.display.scorer import Hand, scorer_for
from rummy_env.display.words import SUIT_SIGNS, card_sign, card_signs
from rummy_env.errors import one_of, printable

_WIDTH = 100
_PILE_CARDS_SHOWN = 6
_HELP = """\
Type a move, such as "draw stock", "draw discard" or "discard 7h" (c d h s are the suits), or:
  moves  every legal move     hint   an agent's advice     table  the table again
  score  the score sheet      rules  the rules in force    quit   save and leave
Your best melds are in [brackets], and a * marks a wild card."""


def _say(words: str) -> None:
    """Suits are letters where the terminal has no signs for them."""
    encoding = sys.stdout.encoding or "utf-8"
    if not "♥".encode(encoding, "ignore"):
        words = words.translate({ord(sign): letter for letter, sign in SUIT_SIGNS.items()})
    words = "\n".join(map(printable, words.split("\n")))
    print(words.encode(encoding, "replace").decode(encoding))


def _hand_line(hand: Hand, view: View) -> str:
    wilds = guide_for(view).wild_cards()

    def written(cards: list[str]) -> str:
        return " ".join(card_sign(card) + "*" * (card in wilds) for card in cards)

    groups = [f"[{written(meld)}]" for meld in hand.melds]
    groups += [f"(laid off: {written(hand.laid_off)})"] * bool(hand.laid_off)
    groups += [f"{written(hand.loose)}  ({scorer_for(view).caption(hand)})"] * bool(hand.loose)
    return " ".join(groups) or "no cards"


def _news(session: Session) -> list[str]:
    news = session.news_in(session.log())
    return [f"{session.host.names[seat]} {words}." for seat, words in news]


def _table(session: Session) -> str:
    view, guide, names = session.view, session.guide, session.host.names
    scorer, lines = scorer_for(view), [*_news(session), *guide.table_facts()]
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
    lines.append(f"Your hand: {_hand_line(scorer.hand(), view)}")
    if fresh := session.fresh_cards():
        lines.append(f"New: {card_signs(fresh)}")
    if session.saving_fault:
        lines.append(session.saving_fault)
    return "\n".join(["", *lines, guide.prompt()])


def _showdown(session: Session) -> str:
    view, names = session.view, session.host.names
    showdown = scorer_for(view).showdown(names)
    lines = ["", *_news(session), showdown.headline]
    for name, score in zip(names, showdown.seats, strict=True):
        if score.hand is not None:
            lines.append(f"{name}: {_hand_line(score.hand, view)}")
    for side in showdown_data(view, names)["sides"]:
        lines.append(f"{side['name']} {side['points']:+}")
        lines += [f"  {line['points']:+6}  {line['words']}" for line in side["lines"]]
    return "\n".join([*lines, "", _score_sheet(session)])


def _score_sheet(session: Session) -> str:
    sheet = sheet_data(session.latest_view, session.hand_ends, session.host.names)
    rows = [["Hand", *sheet["names"]], *([row["label"], *row["points"]] for row in sheet["rows"])]
    cells = [list(map(str, row)) for row in [*rows, ["Total", *sheet["totals"]]]]
    return f"{columns(cells, text_columns=1)}\n{sheet['goal']}"


def _legal_moves(session: Session) -> str:
    whole = ["; ".join(offer.moves) for offer in session.guide.suggested()]
    single = map(session.view.action_name, session.view.legal_actions())
    by_verb = groupby(sorted(dict.fromkeys([*whole, *single]), key=_verb), _verb)
    return "\n".join(textwrap.fill(", ".join(moves), _WIDTH) for _, moves in by_verb)


def _verb(move: str) -> str:
    return move.split()[0]


def _hint(session: Session) -> str:
    offer = session.hint()
    return f"Hint from {session.host.adviser}: {offer.label}. Type: {'; '.join(offer.moves)}"


def _rules(session: Session) -> str:
    paragraphs = rules_in_words(session.host.setup).splitlines()
    return "\n".join(textwrap.fill(paragraph, _WIDTH) for paragraph in paragraphs)


_COMMANDS: dict[str, Callable[[Session], str]] = {
    "help": lambda _: _HELP,
    "?": lambda _: _HELP,
    "": lambda _: _HELP,
    "moves": _legal_moves,
    "hint": _hint,
    "table": _table,
    "score": _score_sheet,
    "rules": _rules,
}


def _ask(prompt: str) -> str:
    typed = input(prompt).lstrip("\ufeff").strip()
    if typed.lower() in ("quit", "exit", "q"):
        raise EOFError
    return typed


def _go_on(session: Session, unfinished: Mapping[str, UnfinishedGame]) -> Session:
    """Answer commands until one makes a move, deals the next hand or resumes another game."""
    while True:
        typed = _ask("Enter deals the next hand. " if session.is_paused else "> ")
        try:
            match typed.lower().split():
                case ["resume", *number] if unfinished:
                    chosen = one_of("game", " ".join(number) or "1", list(unfinished))
                    if session.saving_fault:
                        raise InvalidInput(session.saving_fault)
                    return Session(session.host, saved=unfinished[chosen].path)
                case [] if session.is_paused:
                    session.deal_next()
                case _ if typed.lower() in _COMMANDS:
                    _say(_COMMANDS[typed.lower()](session))
                    continue
                case _:
                    session.play(typed.split(";"))
            return session
        except (IllegalMove, InvalidInput) as error:
            _say(str(error))


def play_in_terminal(host: TableConfig) -> None:
    """One game. It is saved however it ends."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (gives input() a history and line editing)
    _say("\n".join(filter(None, [host.title, host.note, _HELP])))
    unfinished = {str(number): game for number, game in enumerate(unfinished_games(host), start=1)}
    if unfinished:
        listed = [f"  resume {number}  {game}" for number, game in unfinished.items()]
        _say("\n".join(["To go on with an unfinished game instead, type:", *listed]))
    session = Session(host)
    try:
        while session.is_paused or session.is_persons_turn:
            _say(_showdown(session) if session.is_paused else _table(session))
            if session.is_over:
                _say(session.verdict)
                break
            session = _go_on(session, unfinished)
    except EOFError:
        _say("")
    finally:
        session.save()
        if session.saved_to and not session.saving_fault:
            _say(session.farewell)
    if session.fault:
        raise InvalidInput(session.fault)
