"""One loop seats agents at many games. The environments, the arena and the trainer share it."""

from collections.abc import Sequence

import numpy as np

from rummy_env.core.agent import Agent, checked_actions, end_episodes, exit_error, remembers
from rummy_env.core.states import MoveResults, States
from rummy_env.core.view import Views
from rummy_env.engine import drivers
from rummy_env.engine.records import Status
from rummy_env.jit import Array

NO_AGENT = drivers.NO_AGENT
_EVENTS_BETWEEN_COPIES = 128


class SeatedGames:
    """This holds many games, and says which agent plays each seat of each.

    In each round of `run_agents`, an agent is asked once about all the games that wait for it, so
    a network can batch them and a slow player can answer them concurrently. Every move, the
    caller's too, goes through `move`, which is thus the place to see a hand or an episode end.

    Args:
        states: These are the games.
        agents: These are the players, in the order in which they are asked.
        seating: For each game and seat, this has an index into `agents`, or `NO_AGENT`.
        names: An error calls each agent by its name here, or else "the opponent".
    """

    caller: Agent | None = None
    """If the caller's moves come from an agent, it is told when those seats' episodes end."""

    def __init__(
        self, states: States, agents: Sequence[Agent], seating: Array, names: Sequence[str] = ()
    ) -> None:
        self.states, self.agents, self.seating, self.names = states, agents, seating, names

    def run_agents(self, rows: Array) -> None:
        """Let the agents move in these games, until each is over or waits for the caller."""
        while True:
            waiting, movers = np.empty(len(rows), np.intp), np.empty(len(rows), np.intp)
            count = drivers.find_waiting(self.states.records, self.seating, rows, waiting, movers)
            if not count:
                return
            rows = waiting[:count]
            self.move(rows, self._ask_all(rows, movers[:count]))

    def _ask_all(self, rows: Array, movers: Array) -> Array:
        if len(self.agents) == 1:
            return self.ask(0, rows)
        actions = np.empty(len(rows), np.int64)
        for index in np.bincount(movers).nonzero()[0].tolist():
            is_own = movers == index
            actions[is_own] = self.ask(index, rows[is_own])
        return actions

    def ask(self, index: int, rows: Array) -> Array:
        """Return one agent's legal actions in these games."""
        return checked_actions(self.agents[index], self._name(index), self.states.look(rows), rows)

    def _name(self, index: int) -> str:
        if index == NO_AGENT:
            return "the agent"
        return self.names[index] if self.names else "the opponent"

    def move(self, rows: Array, actions: Array) -> None:
        """Make a legal move in each of these games."""
        logs = self.states.logs
        earlier = logs and logs.counts[rows] // _EVENTS_BETWEEN_COPIES
        results = self.states.advance(rows, actions)
        if logs:
            self._offer_events(rows[logs.counts[rows] // _EVENTS_BETWEEN_COPIES != earlier])
        (ended,) = results.reasons.nonzero()
        if len(ended):
            rewards, reasons, statuses = results
            own = MoveResults(rewards.take(ended, axis=0), reasons[ended], statuses[ended])
            if self._anyone_remembers():
                self._end_episodes(rows[ended[own.statuses != Status.PLAYING.value]])
            self.on_hand_end(rows[ended], own)

    def _offer_events(self, rows: Array) -> None:
        """A seat that is out of play can see more events between two turns than a log holds. An
        agent that needs them all, as a program does, copies them in its method `keep_events`."""
        for index, agent in [*enumerate(self.agents), (NO_AGENT, self.caller)] if len(rows) else ():
            if keep_events := getattr(agent, "keep_events", None):
                games, seats = np.nonzero(self.seating[rows] == index)
                keep_events(self.states.look(rows[games], seats))

    def cut_off(self, rows: Array) -> None:
        """Stop those of these dealt games that are still in play, and unseat their agents."""
        if self._anyone_remembers():
            is_live = self.states.match["status"][rows] == Status.PLAYING.value
            self._end_episodes(rows[is_live], is_cut_off=True)
        self.seating[rows] = NO_AGENT

    def _anyone_remembers(self) -> bool:
        return any(map(remembers, self.agents)) or remembers(self.caller)

    def _end_episodes(self, rows: Array, is_cut_off: bool = False) -> None:
        seating = self.seating[rows]
        for index in np.unique(seating).tolist():
            if remembers(self.caller if index == NO_AGENT else self.agents[index]):
                games, seats = np.nonzero(seating == index)
                views = self.states.look(rows[games], seats)
                last = views._stopped(Status.TRUNCATED.value) if is_cut_off else views
                self.tell(index, rows[games], last)

    def tell(self, index: int, rows: Array, views: Views) -> None:
        """Give one agent its last views of these games."""
        try:
            end_episodes(self.caller if index == NO_AGENT else self.agents[index], views)
        except SystemExit as error:
            raise exit_error(self._name(index), error) from error

    def on_hand_end(self, rows: Array, results: MoveResults) -> None:
        """A subclass collects its rewards here. It may also deal again, or change `seating`."""
