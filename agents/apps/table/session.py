"""A session is one game of a human against agents. It shows only what the human's views hold."""

import functools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agents.apps.pages.beliefs import belief_meaning, believed_hands
from agents.apps.pages.panels import Data, sheet_data
from agents.apps.table.advice import values_data
from agents.apps.table.config import HUMAN, TableConfig
from agents.apps.table.saving import RecordFile
from rummy_env import GameRecord, IllegalMove, InvalidInput, View, Views
from rummy_env.cards import cards_less
from rummy_env.display.guide import Guide, Offer, guide_for
from rummy_env.display.narration import card_owners_after, narrate
from rummy_env.display.table_melds import CardOwners
from rummy_env.errors import printable
from rummy_env.following.seat_log import as_last_view
from rummy_env.lowlevel import checked_actions, end_episodes, game_at_hand_end, release


class Transition(NamedTuple):
    before: View
    action: int
    after: View
    card_owners: CardOwners
    """These belong to the view `after`."""


def _report(name: str, error: BaseException) -> None:
    print(printable(f"rummy: {name} failed: {type(error).__name__}: {error}"), file=sys.stderr)


class Session:
    """Agents move as soon as they can, but a new hand waits for `deal_next`.

    Args:
        tag: This goes into the name of the record's file.
        resume: The session starts where the record in this file stops.
    """

    def __init__(self, config: TableConfig, tag: str = "", resume: Path | None = None) -> None:
        self.config, self.file = config, RecordFile(config, tag)
        record = resume and self.file.load(resume)  # A refused record must not use up a seed.
        self._game, self._agents = config.deal()
        self.transitions: list[Transition] = []
        """These are the moves of the hand that is shown."""
        self.hand_ends: list[Transition] = []
        """These are the last moves of the finished hands."""
        self.is_paused = False
        """This is true while a finished hand is still shown."""
        self.revision = 0
        """This rises with every change, so that a stale or repeated request can be detected."""
        self.agent_error: str | None = None
        self._hints: dict[int, tuple[Offer, int]] = {}
        """The current revision may have a hint, and the first action of that hint."""
        self._seats_asked: set[int] = set()
        if record:
            self._game = next(record.steps())
            for _, action in record.replay().moves:
                if self.is_paused:
                    self._start_hand()
                self._step(action)
        self._run_agents()

    @property
    def record(self) -> GameRecord:
        """Return the record. It has every card, so never show it to the human directly."""
        return GameRecord(self._game, self.config.names)

    @property
    def card_owners(self) -> CardOwners:
        return self.transitions[-1].card_owners if self.transitions else ()

    @property
    def view(self) -> View:
        """Return the view that is shown, which may be that of a finished hand."""
        return self.hand_ends[-1].after if self.is_paused else self.latest_view

    @property
    def latest_view(self) -> View:
        return self._game.view(HUMAN)

    @property
    def guide(self) -> Guide:
        return guide_for(self.view)

    @property
    def is_over(self) -> bool:
        return self._game.is_over

    @property
    def has_begun(self) -> bool:
        """Return whether there is anything to save: a move by the human, or a hand's score."""
        return bool(self.hand_ends) or any(seat == HUMAN for seat, _ in self._game.moves)

    @property
    def is_humans_turn(self) -> bool:
        return not self.is_paused and self._game.to_move == HUMAN

    @property
    def error(self) -> str | None:
        return self.agent_error or self.file.error

    def play(self, moves: Sequence[str]) -> None:
        """Make all of these text moves, or raise `IllegalMove` and make none."""
        self.check_turn()
        trial, before = self._game.clone(), self.view
        for move in moves:
            view = trial.view(HUMAN)
            # An error after a draw would reveal the card drawn, and then undo the draw.
            if (view.to_move, view.stock_size, view.hands_played) != (
                (HUMAN, before.stock_size, before.hands_played)
            ):
                raise IllegalMove("a draw or a discard must be the last of the moves sent together")
            trial.play(move)
        for _, action in trial.moves[len(self._game.moves) :]:
            self._step(action)
        self._run_agents()

    def deal_next(self) -> None:
        if self.is_over or not self.is_paused:
            raise IllegalMove("the game is over" if self.is_over else "this hand is not over")
        self._start_hand()
        self._run_agents()

    def catch_up(self, revision: object) -> None:
        """Deal the next hand if a page has already seen it.

        A record does not say whether that hand was dealt, so a resumed game may be a step behind.
        """
        if self.is_paused and not self.is_over and revision == self.revision + 1:
            self.deal_next()

    def hint(self) -> Offer:
        """Return the hint agent's move. It is cached, since that agent may be stochastic."""
        self.check_turn()
        if self.revision not in self._hints:
            actions: list[int] = []

            def choose(view: View) -> int:
                actions.append(self._ask(view, self.config.hint_agent))
                return actions[-1]

            self._hints = {self.revision: (self.guide.advice(choose), actions[0])}
        return self._hints[self.revision][0]

    def hint_values(self) -> Callable[[], Data]:
        """Return the slow work of valuing the moves. It needs the session no more."""
        self.hint()
        _, hinted = self._hints[self.revision]
        return functools.partial(values_data, self.config.judge, self.view, hinted)

    def belief(self) -> Data:
        """Return the other `hands` as the judge expects them, and the `meaning` of the numbers."""
        (hands,) = believed_hands([self.view])
        return {"hands": hands, "meaning": belief_meaning(self.config.setup)}

    def score_sheet(self) -> Data:
        ends = [end.after for end in self.hand_ends]
        return sheet_data(self.latest_view, ends, self.config.names)

    def log(self) -> list[tuple[int, str]]:
        """Return (seat, what it did) for each turn of this hand."""
        return narrate(transition[:3] for transition in self.transitions)

    def recent_entries(self, log: list[tuple[int, str]]) -> list[tuple[int, str]]:
        """Return what the others did since the human's last finished turn."""
        if self.is_humans_turn and log and log[-1][0] == HUMAN:
            log = log[:-1]
        own = [index for index, (seat, _) in enumerate(log) if seat == HUMAN]
        return log[own[-1] + 1 :] if own else log

    def new_cards(self) -> list[str]:
        """Return the cards that the human has gained since last discarding."""
        cards: list[str] = []
        for before, action, after, _ in self.transitions:
            cards += cards_less(after.hand, before.hand)
            if before.to_move == HUMAN and self.config.setup.actions[action].kind == "discard":
                cards.clear()
        return [] if self.is_paused else cards

    def save(self) -> None:
        if self.has_begun:
            self.file.save(self._game)

    def close(self) -> None:
        """Tell the agents that the game is over for them, and end their programs."""
        agents, self._agents = self._agents, []
        for seat, agent in enumerate(agents):
            try:
                if seat in self._seats_asked or (seat != HUMAN and self.is_over):
                    end_episodes(agent, as_last_view(self._game.view(seat)))
            except (Exception, SystemExit) as error:  # The game's result stands.
                _report(self.config.names[seat] if seat != HUMAN else self.config.hint_agent, error)
            finally:
                release(agent)

    def check_turn(self) -> None:
        if self.is_paused:
            raise IllegalMove("the game is over" if self.is_over else "this hand is over")
        if not self.is_humans_turn:
            raise IllegalMove("it is not your turn")

    def _start_hand(self) -> None:
        self.is_paused, self.transitions = False, []
        self.revision += 1

    def _ask(self, view: View, name: str) -> int:
        agent = self._agents[view.seat]
        self._seats_asked.add(view.seat)
        try:
            return int(checked_actions(agent, name, Views.of([view]), np.zeros(1, int))[0])
        except Exception as error:  # The message may name the agent's cards, so no page gets it.
            _report(name, error)
            raise InvalidInput(f"{name} failed to move; the terminal says why") from error

    def _run_agents(self) -> None:
        while not self.is_paused and (seat := self._game.to_move) != HUMAN:
            try:
                action = self._ask(self._game.view(), self.config.names[seat])
            except InvalidInput as error:
                self.agent_error = f"{error}. This game cannot go on."
                break
            self._step(action)
        if self.is_over or self.agent_error:
            self.close()

    def _step(self, action: int) -> None:
        earlier, before = self._game.clone(), self.latest_view
        self._game.step(action)
        self.revision += 1
        self.is_paused = self.latest_view.hands_played > before.hands_played
        after = (game_at_hand_end(earlier, action) if self.is_paused else self._game).view(HUMAN)
        owners = card_owners_after(self.card_owners, before, after)
        self.transitions.append(Transition(before, action, after, owners))
        if self.is_paused:
            self.hand_ends.append(self.transitions[-1])
        self.save()
