"""A sitting as the data that the browser shows."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from agents.apps.pages.panels import Data, sheet_data, showdown_data
from agents.apps.table.host import PERSON, Host
from agents.apps.table.sitting import Sitting
from rummy_env import Setup, View
from rummy_env.display.guide import Offer
from rummy_env.display.picture.cards import deck
from rummy_env.display.picture.table import draw_table
from rummy_env.display.rulebook import rules_in_words

_MOST_FRAMES = 40


class Style(NamedTuple):
    """How the page wants the table drawn."""

    shape: str
    order: str


def table_data(host: Host) -> Data:
    """What never changes."""
    setup = host.setup
    usual = Setup(setup.game, preset=setup.preset).rules
    options = [
        {"name": name, "value": str(value).lower(), "is_changed": value != getattr(usual, name)}
        for name, value in dataclasses.asdict(setup.rules).items()
    ]
    return {
        "title": host.title,
        "names": host.names,
        "adviser": host.adviser,
        "rules": list(filter(None, rules_in_words(setup, with_text_moves=False).splitlines())),
        "options": options,
        "deck": deck(),
    }


def offers_data(offers: Sequence[Offer]) -> list[Data]:
    """A new meld has no place of its own yet, so it goes to the mat that melds lie on."""
    return [
        offer._asdict() | {"place": offer.place or "melds" * offer.moves[0].startswith("meld")}
        for offer in offers
    ]


def screen_data(sitting: Sitting, style: Style, since: int | None = None) -> Data:
    """`since` is a place in the sitting's steps, from which each is also given as a frame."""
    names, guide, is_turn = sitting.host.names, sitting.guide, sitting.is_persons_turn

    def picture(view: View, marked: Sequence[str] = ()) -> str:
        return draw_table(view, names, marked=marked, **style._asdict()).svg(with_deck=False)

    log = sitting.log()
    steps = [] if since is None else sitting.steps[since:][-_MOST_FRAMES:]
    moved = (step for step in steps if _cards_of(step.before) != _cards_of(step.after))
    return {
        "serial": sitting.serial,
        "frames": [{"seat": step.before.to_move, "table": picture(step.after)} for step in moved],
        "table": picture(sitting.view, sitting.fresh_cards()),
        "is_turn": is_turn,
        "prompt": guide.prompt() if is_turn else "",
        "verdict": sitting.verdict,
        "is_eliminated": sitting.view.eliminated[PERSON],
        "shape": style.shape,
        "offers": offers_data(guide.offers() if is_turn else []),
        "suggested": offers_data(guide.suggested() if is_turn else []),
        "playable": sorted(guide.playable()) if is_turn else [],
        "news": sitting.news_in(log),
        "log": log,
        "showdown": showdown_data(sitting.view, names) if sitting.is_paused else None,
        "sheet": sheet_data(sitting.latest_view, sitting.hand_ends, names),
        "is_over": sitting.is_over,
        "saved_to": str(sitting.saved_to) if sitting.saved_to and sitting.is_over else None,
        "fault": sitting.fault,
    }


def _cards_of(view: View) -> tuple[object, ...]:
    """Enough to tell a move that shifts a card from one that only passes the word."""
    return view.hand_sizes, view.discard_pile, view.known
