"""The table config holds what the command line fixes for every game of one `rummy play`."""

import functools
import itertools
import secrets
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from agents.analysis.judge import Judge
from agents.analysis.moves import analysis_by
from agents.apps.compiling import compile_display
from agents.apps.pages.panels import PERSON, unique_names
from agents.apps.replay.costs import judge_among
from agents.apps.replay.opinions import default_judge
from agents.players.adapters.program import ProgramAgent, without_forfeits
from agents.players.entrants import Entrant
from agents.players.loading import load
from agents.players.network.opinions import NetworkAgent
from rummy_env import Agent, Game, InvalidInput, Setup
from rummy_env.errors import printable, whole_number
from rummy_env.lowlevel import compile_views, first_views, own_instance, spec_of

HUMAN = 0
"""The human plays this seat. The first dealer is drawn at random, so no seat is better."""


class TableConfig:
    """A table config has the rules and the agents, and deals each new game.

    Args:
        opponents: Give one name for all the other seats, or one for each.
        hint_agent: This agent gives the hints.
        records: Games are saved in this folder.
        seed: The first game gets this seed, as in `Game`, and each later game the next number.
        note: This tells the human how the agents were chosen.
    """

    def __init__(
        self,
        setup: Setup,
        opponents: Sequence[str],
        hint_agent: str,
        records: Path,
        *,
        seed: int | None = None,
        other_rules: bool = False,
        note: str = "",
    ) -> None:
        others = setup.players - 1
        if len(opponents) not in (1, others):
            raise InvalidInput(
                f"{setup.players} players need one --opponent, or one for each of the "
                f"{others} other seats, not {len(opponents)}"
            )
        self.setup, self.records, self.hint_agent = setup, records, hint_agent
        self.note, self._other_rules = note, other_rules
        self._opponents = list(opponents) * (others // len(opponents))
        first_seed = secrets.randbits(62) if seed is None else whole_number("seed", seed, 0)
        self._seeds = itertools.count(first_seed)
        self._agents = {
            name: load(name, setup, other_rules=other_rules)
            for name in dict.fromkeys([*opponents, hint_agent])
        }
        self.names = unique_names([PERSON, *map(printable, self._opponents)])

    @property
    def title(self) -> str:
        title, preset = spec_of(self.setup).title, self.setup.preset
        is_plain = len(self.setup.presets) == 1 or preset in title.lower()
        return title if is_plain else f"{title} ({preset})"

    def deal(self) -> tuple[Game, list[Agent]]:
        """Return a new game and a new agent for each seat. The human's seat has the hint agent."""
        seed = next(self._seeds)
        seeds = np.random.SeedSequence(seed).generate_state(self.setup.players).tolist()
        seated = zip([self.hint_agent, *self._opponents], seeds, strict=True)
        agents = [own_instance(self._agents[name], own_seed) for name, own_seed in seated]
        return Game(self.setup.game, seed=seed, **self.setup.options), list(
            map(without_forfeits, agents)
        )

    def warm_up(self) -> None:
        """Compile all that a game needs, so that nobody waits in the middle of a hand."""
        compile_display(self.setup)
        compile_views(first_views(self.setup))
        for name, agent in self._agents.items():
            Entrant(name, agent).warm_up(self.setup)
        view = Game(self.setup.game, seed=0, **self.setup.options).view()  # It has its events.
        analysis_by(self.judge, view, worlds=2, seed=0)

    def interrupt_programs(self) -> None:
        for agent in self._agents.values():
            if isinstance(agent, ProgramAgent):  # The table takes only names, so no mixture.
                agent.interrupt()

    @functools.cached_property
    def judge(self) -> Judge:
        """This judge values the moves of a hint, and finds a replay's costliest moves."""
        return judge_among([self.commentator()[0]], self.setup, self._other_rules)

    def commentator(self) -> tuple[Entrant, str]:
        """Return the hint agent's network for a replay's opinions, or else `default_judge`."""
        agent = self._agents[self.hint_agent]
        network = getattr(agent, "policy", agent)
        if isinstance(network, NetworkAgent):
            return Entrant(printable(network.name), network), ""
        return default_judge(self.setup, self._other_rules)
