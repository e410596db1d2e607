"""The terminal shows the table as text, and reads typed moves."""

import contextlib
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from agents.apps.pages.panels import Data, result_sentence, showdown_data
from agents.apps.table.config import HUMAN, TableConfig
from agents.apps.table.saving import UnfinishedGame, unfinished_games
from agents.apps.table.session import Session
from agents.columns import columns
from rummy_env import IllegalMove, InvalidInput, View
from rummy_env.cards import RANK_COUNT, RANKS, SUITS
from rummy_env.display.guide import guide_for
from rummy_env.display.rulebook import rules_in_words
from rummy_env.display.scorer import Hand, scorer_for
from rummy_env.display.words import SUIT_SYMBOLS, format_card, format_cards, format_rank, plural
from rummy_env.errors import one_of, printable

_WIDTH = 100
_PILE_CARDS_SHOWN = 6
_HELP = """\
Type a move, such as "draw stock", "draw discard" or "discard 7h" (c d h s are the suits), or:
  moves  every legal move     hint   an agent's advice     table  the table again
  score  the score sheet      rules  the rules in force    quit   save and leave
  belief  what the other hands probably hold
Your best melds are in [brackets], and a * marks a wild card."""


def _print(text: str) -> None:
    """Print text, with letters for suits if the terminal cannot show their symbols."""
    if not "♥".encode(sys.stdout.encoding or "utf-8", "ignore"):
        text = text.translate({ord(sign): letter for letter, sign in SUIT_SYMBOLS.items()})
        text = text.replace("≈", "~")
    print("\n".join(map(printable, text.split("\n"))))


def _hand_line(hand: Hand, view: View) -> str:
    wilds = guide_for(view).wild_cards()

    def with_wilds_marked(cards: list[str]) -> str:
        return " ".join(format_card(card) + ("*" if card in wilds else "") for card in cards)

    groups = [f"[{with_wilds_marked(meld)}]" for meld in hand.melds]
    if hand.laid_off:
        groups.append(f"(laid off: {with_wilds_marked(hand.laid_off)})")
    if hand.loose:
        groups.append(f"{with_wilds_marked(hand.loose)}  ({scorer_for(view).caption(hand)})")
    return " ".join(groups) or "no cards"


def _recent_moves(session: Session) -> list[str]:
    entries = session.recent_entries(session.log())
    return [f"{session.config.names[seat]} {text}." for seat, text in entries]


def _table(session: Session) -> str:
    view, guide, names = session.view, session.guide, session.config.names
    scorer, lines = scorer_for(view), [*_recent_moves(session), *guide.table_facts()]
    for seat, name in enumerate(names):
        facts = guide.seat_facts(seat)
        if seat != HUMAN:
            if view.known[seat]:
                facts = [f"seen to hold {format_cards(view.known[seat])}", *facts]
            facts = [f"{view.hand_sizes[seat]} cards", *facts]
        if facts:
            lines.append(f"{name}: {', '.join(facts)}")
    for number, meld in enumerate(guide.table_melds()):
        about = ", ".join(filter(None, [names[meld.owner], meld.note]))
        lines.append(f"Meld {number} ({about}): {format_cards(meld.cards)}")
    pile = view.discard_pile
    shown = pile if guide.is_pile_spread else pile[-_PILE_CARDS_SHOWN:]
    more = f"{len(pile) - len(shown)} more, " if len(shown) < len(pile) else ""
    lines.append(
        f"Stock: {view.stock_size}   Pile, top last: {more}{format_cards(shown) or 'empty'}"
    )
    lines.append(f"Your hand: {_hand_line(scorer.hand(), view)}")
    if new_cards := session.new_cards():
        lines.append(f"New: {format_cards(new_cards)}")
    if session.file.error:
        lines.append(session.file.error)
    return "\n".join(["", *lines, guide.prompt()])


def _showdown(session: Session) -> str:
    view, names = session.view, session.config.names
    showdown = scorer_for(view).showdown(names)
    lines = ["", *_recent_moves(session), showdown.headline]
    for name, score in zip(names, showdown.seats, strict=True):
        if score.hand is not None:
            lines.append(f"{name}: {_hand_line(score.hand, view)}")
    for side in showdown_data(view, names)["sides"]:
        lines.append(f"{side['name']} {side['points']:+}")
        lines += [f"  {line['points']:+6}  {line['words']}" for line in side["lines"]]
    return "\n".join([*lines, "", _score_sheet(session)])


def _score_sheet(session: Session) -> str:
    sheet = session.score_sheet()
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
    hint = f"Hint from {session.config.hint_agent}: {offer.label}. Type: {'; '.join(offer.moves)}"
    _print(hint)  # The values take longer.
    values = session.hint_values()()
    if not values["rows"]:
        return ""
    rows = [
        ["", "≈" if row["is_close"] else " ", row["label"], row["value"], row["interval"]]
        for row in values["rows"]
    ]
    return "\n".join([columns(rows, text_columns=3), values["verdict"], values["meaning"]])


def _belief(session: Session) -> str:
    belief = session.belief()
    if not belief["hands"]:
        return "The hand is over."
    grids = [_believed_hand(hand, session.config.names) for hand in belief["hands"]]
    meaning = f"{belief['meaning']} A dash marks a card that the hand cannot hold."
    return "\n\n".join([*grids, textwrap.fill(meaning, _WIDTH)])


def _believed_hand(hand: Data, names: Sequence[str]) -> str:
    def copies(hundredths: int | None) -> str:
        return "-" if hundredths is None else f"{hundredths / 100:.2f}"

    *cards, joker = map(copies, hand["hundredths"])
    rows = [["", *map(format_rank, RANKS)]]
    for index, suit in enumerate(SUITS):
        rows.append([SUIT_SYMBOLS[suit], *cards[index * RANK_COUNT :][:RANK_COUNT]])
    facts = [plural(hand["size"], "card")]
    if hand["known"]:
        facts.append(f"seen to hold {' '.join(hand['known'])}")
    lines = [f"{names[hand['seat']]}: {', '.join(facts)}", columns(rows, text_columns=1)]
    return "\n".join(lines if joker == "-" else [*lines, f"Joker {joker}"])


def _rules(session: Session) -> str:
    paragraphs = rules_in_words(session.config.setup).splitlines()
    return "\n".join(textwrap.fill(paragraph, _WIDTH) for paragraph in paragraphs)


_COMMANDS: dict[str, Callable[[Session], str]] = {
    **dict.fromkeys(["help", "?", ""], lambda _: _HELP),
    "moves": _legal_moves,
    "hint": _hint,
    "belief": _belief,
    "table": _table,
    "score": _score_sheet,
    "rules": _rules,
}


def _ask(prompt: str) -> str:
    typed = input(prompt).lstrip("\ufeff").strip()
    if typed.lower() in ("quit", "exit", "q"):
        raise EOFError
    return typed


def _read_commands(session: Session, unfinished: Mapping[str, UnfinishedGame]) -> Session:
    """Answer commands until one makes a move, deals the next hand or resumes another game."""
    while True:
        typed = _ask("Enter deals the next hand. " if session.is_paused else "> ")
        try:
            match typed.lower().split():
                case ["resume", *number] if unfinished:
                    chosen = one_of("game", " ".join(number) or "1", list(unfinished))
                    if session.file.error:
                        raise InvalidInput(session.file.error)
                    resumed = Session(session.config, resume=unfinished[chosen].path)
                    session.close()
                    return resumed
                case [] if session.is_paused:
                    session.deal_next()
                case _ if typed.lower() in _COMMANDS:
                    _print(_COMMANDS[typed.lower()](session))
                    continue
                case _:
                    session.play(typed.split(";"))
            return session
        except (IllegalMove, InvalidInput) as error:
            _print(str(error))


def play_in_terminal(config: TableConfig) -> None:
    """Play one game, and save it however it ends."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (gives input() a history and line editing)
    _print("\n".join(filter(None, [config.title, config.note, _HELP])))
    unfinished = {
        str(number): game for number, game in enumerate(unfinished_games(config), start=1)
    }
    if unfinished:
        listed = [f"  resume {number}  {game}" for number, game in unfinished.items()]
        _print("\n".join(["To resume an unfinished game instead, type:", *listed]))
    session = Session(config)
    try:
        while session.is_paused or session.is_humans_turn:
            _print(_showdown(session) if session.is_paused else _table(session))
            if session.is_over:
                _print(result_sentence(session.latest_view, config.names))
                break
            session = _read_commands(session, unfinished)
    except EOFError:
        _print("")
    finally:
        session.save()
        session.close()
        if session.file.path and not session.file.error:
            _print(printable(f"Saved {session.file.path}"))
    if session.error:
        raise InvalidInput(session.error)
