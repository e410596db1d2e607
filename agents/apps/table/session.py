"""One game of a person against agents. All that it gives out comes from the person's views."""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.apps.pages.panels import verdict_of
from agents.apps.table.config import PERSON, TableConfig
from agents.arena.results.tables import heading
from agents.files import write_atomically
from rummy_env import GameRecord, IllegalMove, InvalidInput, View, Views, load_records
from rummy_env.cards import cards_less
from rummy_env.display.credit import Credits, credits_after
from rummy_env.display.guide import Guide, Offer, guide_for
from rummy_env.display.narration import narrate
from rummy_env.display.words import joined
from rummy_env.errors import printable
from rummy_env.lowlevel import checked_actions, game_at_hand_end
from rummy_env.records.files import Transcript


class Step(NamedTuple):
    before: View
    action: int
    after: View
    credits: Credits
    """Of the table after it."""


def _record_for(host: TableConfig, saved: Path) -> GameRecord:
    record, *others = itertools.islice(load_records(saved), 2)
    if others:
        raise InvalidInput(f"{saved} holds several games, and a table saves only one in a file")
    if record.setup != host.setup or record.names != host.names:
        rivals = joined((record.names or ["", "others"])[1:])
        raise InvalidInput(
            f"your {record.setup.episode} of {heading(record.setup)} against {rivals} has other "
            f"rules or players than this table. It is kept in {saved}, and rummy play goes on with "
            "it when started as it was then"
        )
    return record


class Session:
    """Agents move as soon as they can, but a new hand waits for `deal_next`."""

    def __init__(self, host: TableConfig, mark: str = "", saved: Path | None = None) -> None:
        """`mark` goes into its record's name. With `saved`, it goes on where that record stops."""
        self.host, self._mark = host, mark
        record = saved and _record_for(host, saved)  # Before a seed is spent on it.
        self._game, self._agents = host.deal()
        self.steps: list[Step] = []
        """Of the hand on the table."""
        self.hand_ends: list[View] = []
        self.is_paused = False
        """Whether a finished hand still lies on the table."""
        self.serial = 0
        """Rises with every change, so that a stale or repeated request can be told."""
        self.saved_to: Path | None = None
        self.saving_fault: str | None = None
        """Play goes on, and each move tries again."""
        self._agent_fault: str | None = None
        self._transcript: Transcript | None = None
        self._moves_saved, self._content_saved = 0, b""
        self._hints: dict[int, Offer] = {}
        self.last_showdown: Step | None = None
        """The step that ended the latest hand."""
        if saved and record:
            self._restore(saved, record)
        self._let_agents_move()

    def _restore(self, saved: Path, record: GameRecord) -> None:
        self._content_saved = saved.read_bytes()
        moves = record.replay().moves
        self._game, self.saved_to, self._moves_saved = next(record.steps()), saved, len(moves)
        for _, action in moves:
            if self.is_paused:
                self._clear_table()
            self._step(action)

    @property
    def record(self) -> GameRecord:
        """It has every card, so nothing that the person is shown may come straight from it."""
        return GameRecord(self._game, self.host.names)

    @property
    def credits(self) -> Credits:
        return self.steps[-1].credits if self.steps else ()

    @property
    def is_stuck(self) -> bool:
        return self._agent_fault is not None

    @property
    def view(self) -> View:
        """The table as it lies."""
        return self.hand_ends[-1] if self.is_paused else self.latest_view

    @property
    def latest_view(self) -> View:
        return self._game.view(PERSON)

    @property
    def guide(self) -> Guide:
        return guide_for(self.view)

    @property
    def is_over(self) -> bool:
        return self._game.is_over

    @property
    def has_begun(self) -> bool:
        """Whether there is anything to lose: a move of the person's, or a hand's score."""
        return bool(self.hand_ends) or any(seat == PERSON for seat, _ in self._game.moves)

    @property
    def is_persons_turn(self) -> bool:
        return not self.is_paused and self._game.to_move == PERSON

    @property
    def verdict(self) -> str:
        """Who won the game, once it is over."""
        return verdict_of(self.latest_view, self.host.names)

    @property
    def fault(self) -> str | None:
        return self._agent_fault or self.saving_fault

    @property
    def farewell(self) -> str:
        """Where the record went, if anywhere."""
        saved = self.saved_to and not self.saving_fault
        return printable(f"Saved {self.saved_to}" if saved else self.fault or "")

    def play(self, moves: Sequence[str]) -> None:
        """Make some text moves, all or none. Raises `IllegalMove`."""
        self._check_turn()
        trial, before = self._game.clone(), self.view
        for move in moves:
            seen = trial.view(PERSON)
            # A refusal after a draw would tell what was drawn, and take the draw back.
            if (seen.to_move, seen.stock_size, seen.hands_played) != (
                (PERSON, before.stock_size, before.hands_played)
            ):
                raise IllegalMove("a draw or a discard must be the last of the moves sent together")
            trial.play(move)
        for _, action in trial.moves[len(self._game.moves) :]:
            self._step(action)
        self._let_agents_move()

    def deal_next(self) -> None:
        if self.is_over or not self.is_paused:
            raise IllegalMove("the game is over" if self.is_over else "this hand is not over")
        self._clear_table()
        self._let_agents_move()

    def catch_up(self, serial: object) -> None:
        """With the latest serial that a page has seen. A record does not say whether the next
        hand was dealt, so a restored game may be that one step behind."""
        if self.is_paused and not self.is_over and serial == self.serial + 1:
            self.deal_next()

    def _clear_table(self) -> None:
        self.is_paused, self.steps = False, []
        self.serial += 1

    def hint(self) -> Offer:
        """The same until something changes, though the adviser may use chance."""
        self._check_turn()
        if self.serial not in self._hints:
            advice = self.guide.advice(lambda view: self._choice_for(view, self.host.adviser))
            self._hints = {self.serial: advice}
        return self._hints[self.serial]

    def log(self) -> list[tuple[int, str]]:
        """(seat, what it did) for this hand."""
        return narrate(step[:3] for step in self.steps)

    def news_in(self, log: list[tuple[int, str]]) -> list[tuple[int, str]]:
        """What the others did since the person's last finished turn."""
        if self.is_persons_turn and log and log[-1][0] == PERSON:
            log = log[:-1]
        own = [index for index, (seat, _) in enumerate(log) if seat == PERSON]
        return log[own[-1] + 1 :] if own else log

    def fresh_cards(self) -> list[str]:
        """Those that the person has gained since last discarding."""
        fresh: list[str] = []
        for before, action, after, _ in self.steps:
            fresh += cards_less(after.hand, before.hand)
            if before.to_move == PERSON and self.host.setup.actions[action].kind == "discard":
                fresh.clear()
        return [] if self.is_paused else fresh

    def save(self) -> None:
        """Once it has begun. An unfinished game is saved as such."""
        moves = self._game.moves
        if len(moves) <= self._moves_saved or not self.has_begun:
            return
        # One that was interrupted may have lost its place, so it is kept only if all goes well.
        transcript, self._transcript = self._transcript, None
        transcript = transcript or Transcript(self.record)
        transcript.follow(self._game)
        self._transcript = transcript
        content = transcript.content()
        try:
            # Another table may have gone on with the same record, and then both games are kept.
            path = self.saved_to
            if path and path.exists() and path.read_bytes() in (self._content_saved, content):
                write_atomically(path, content)
            else:
                self.saved_to = self.host.save_anew(content, self._mark)
            self._moves_saved, self._content_saved, self.saving_fault = len(moves), content, None
        except OSError as error:
            self.saving_fault = f"The record could not be saved: {error}"

    def _check_turn(self) -> None:
        if self.is_paused:
            raise IllegalMove("the game is over" if self.is_over else "this hand is over")
        if not self.is_persons_turn:
            raise IllegalMove("it is not your turn")

    def _choice_for(self, view: View, name: str) -> int:
        agent = self._agents[view.seat]
        try:
            return int(checked_actions(agent, name, Views.of([view]), np.zeros(1, int))[0])
        except Exception as error:  # Its words may name its cards, so they stay off the page.
            failure = f"rummy: {name} failed: {type(error).__name__}: {error}"
            print(printable(failure), file=sys.stderr)
            raise InvalidInput(f"{name} failed to move; the terminal says why") from error

    def _let_agents_move(self) -> None:
        while not self.is_paused and (seat := self._game.to_move) != PERSON:
            try:
                action = self._choice_for(self._game.view(), self.host.names[seat])
            except InvalidInput as error:
                self._agent_fault = f"{error}. This game cannot go on."
                return
            self._step(action)

    def _step(self, action: int) -> None:
        earlier, before = self._game.clone(), self.latest_view
        self._game.step(action)
        self.serial += 1
        if self.latest_view.hands_played > before.hands_played:
            self.hand_ends.append(game_at_hand_end(earlier, action).view(PERSON))
            self.is_paused = True
        after = self.view
        self.steps.append(Step(before, action, after, credits_after(self.credits, before, after)))
        if self.is_paused:
            self.last_showdown = self.steps[-1]
        self.save()
