"""What the command line fixes for every game of one `rummy play`."""

import contextlib
import itertools
import secrets
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import numpy as np

from agents.apps.pages.defaults import default_agent, fallback_note
from agents.apps.pages.panels import told_apart
from agents.apps.pages.warming import show_a_hand
from agents.arena.entrants import Entrant, enter
from agents.files import write_atomically
from agents.players.loading import load
from agents.players.network.opinions import NetworkAgent
from rummy_env import Agent, Game, InvalidInput, Setup
from rummy_env.errors import printable, whole_number
from rummy_env.lowlevel import compile_views, first_views, spec_of

PERSON = 0
"""The person's seat. The first dealer is drawn at random, so no seat is better."""


class TableConfig:
    """Deals the games, seats the agents and keeps the records.

    Args:
        opponents: One name for all the other seats, or one for each.
        adviser: The agent that gives hints.
        seed: The first game's, as in `Game`; each later game takes the next number.
        note: What the person should know of the choice of agents.
    """

    def __init__(
        self,
        setup: Setup,
        opponents: Sequence[str],
        adviser: str,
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
        self.setup, self.records, self.adviser = setup, records, adviser
        self.note, self._other_rules = note, other_rules
        self._opponents = list(opponents) * (others // len(opponents))
        first_seed = secrets.randbits(62) if seed is None else whole_number("seed", seed, 0)
        self._seeds = itertools.count(first_seed)
        self._agents = {
            name: load(name, setup, other_rules=other_rules)
            for name in dict.fromkeys([*opponents, adviser])
        }
        self.names = told_apart(["You", *map(printable, self._opponents)])

    @property
    def title(self) -> str:
        title, preset = spec_of(self.setup).title, self.setup.preset
        is_plain = len(self.setup.presets) == 1 or preset in title.lower()
        return title if is_plain else f"{title} ({preset})"

    def deal(self) -> tuple[Game, list[Agent]]:
        """A new game and an agent for each seat; the person's is the adviser."""
        seed = next(self._seeds)
        seeds = np.random.SeedSequence(seed).generate_state(self.setup.players).tolist()
        seated = zip([self.adviser, *self._opponents], seeds, strict=True)
        agents = [self._agents[name].with_seed(own_seed) for name, own_seed in seated]
        return Game(self.setup.game, seed=seed, **self.setup.options), agents

    def warm_up(self) -> None:
        """Compile all that a game needs now, so that nobody waits in mid-hand."""
        show_a_hand(self.setup)
        compile_views(first_views(self.setup))
        for name, agent in self._agents.items():
            Entrant(name, agent).warm_up(self.setup)

    def reviewer(self) -> tuple[Entrant, str]:
        """Whose opinions a replay shows: the adviser's network, or else the default agent; and
        why that is not `ppo`, if it is not."""
        adviser, setup, other_rules = self._agents[self.adviser], self.setup, self._other_rules
        network = getattr(adviser, "policy", adviser)
        if isinstance(network, NetworkAgent):
            return Entrant(printable(network.name), network), ""
        (usual,) = enter(setup, [default_agent(setup, other_rules)], other_rules=other_rules)
        return usual, fallback_note(setup, other_rules)

    def save_anew(self, content: bytes, mark: str = "") -> Path:
        """Under a name that no file has yet. No empty file ever stands under it."""
        stem = f"{self.setup.game}-{datetime.now():%Y%m%d-%H%M%S}{'-' * bool(mark)}{mark}"
        self.records.mkdir(parents=True, exist_ok=True)
        for copy in itertools.count(1):
            path = self.records / (f"{stem}.jsonl" if copy == 1 else f"{stem}-{copy}.jsonl")
            claim = path.with_name(f".{path.name}.claim")  # Against another table's process.
            with contextlib.suppress(FileExistsError), contextlib.ExitStack() as claimed:
                claim.touch(exist_ok=False)
                claimed.callback(claim.unlink)
                if not path.exists():
                    write_atomically(path, content)
                    break
        return path
