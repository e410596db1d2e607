"""This module splits played blocks into small parts, which the workers judge.

Judging follows the play, so it changes no game and delays no call of a language model. The parts
depend only on the games, so the figures are the same for any number of workers.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.analysis.judge import Judge, default_agent
from agents.analysis.judging import judge_episodes
from agents.arena.run.counting import BlockResult, actions_by_game
from agents.arena.run.play import Job
from agents.arena.run.schedule import dealt_states
from agents.players.entrants import Entrant, enter, repeatable
from agents.players.importing import digest
from rummy_env import InvalidInput, Setup
from rummy_env.errors import flag
from rummy_env.jit import Array
from rummy_env.lowlevel import generators, history_requested

JUDGED = np.dtype([("points_lost", "<f8"), ("luck", "<f8"), ("hands", "<i4")])
"""A seat has these totals for an episode. `hands` counts those that it was dealt into."""

_MOVES_IN_A_PART = 512
"""So many take a few seconds. Fewer would make the judge's batches small, and slow."""


class Part(NamedTuple):
    """A part holds some games of one block, with all that is needed to judge them."""

    deal_rngs: Array
    actions: Sequence[Array]
    is_judge: Sequence[bool]
    """This says of each seat whether the judge's own network played it."""
    seed: int

    @property
    def key(self) -> str:
        """Digest the games, so that their figures are found again in a longer or a resumed run."""
        actions = [own.tolist() for own in self.actions]
        content = self.deal_rngs.tobytes() + repr((actions, self.is_judge)).encode()
        return f"{self.seed:x}-{digest(content)}"

    def judged_by(self, judge: Judge, check: Callable[[], None] = lambda: None) -> Array:
        """Return the records by game and seat. `check` may raise to cancel."""
        starts = dealt_states(judge.setup, self.deal_rngs, history_requested(judge.agent))
        found = judge_episodes(judge, starts, self.actions, self.is_judge, self.seed, check)
        judged = np.empty(found.luck.shape, JUDGED)
        judged["points_lost"], judged["luck"] = found.points_lost, found.luck
        judged["hands"] = found.hands
        return judged


def parts_of(job: Job, actions: Array, is_judge: Sequence[bool]) -> Iterator[Part]:
    """Split a block's games in order. `actions` are those of its result."""
    games = actions_by_game(actions)
    lengths = np.array([len(own) + 1 for own in games])
    numbers = (np.cumsum(lengths) - lengths) // _MOVES_IN_A_PART
    for rows in np.split(np.arange(len(games)), np.flatnonzero(np.diff(numbers)) + 1):
        # All seatings share the seed, so that games which mirror each other get mirrored luck.
        entropy = np.random.SeedSequence(job.seed, spawn_key=[job.block.start + int(rows[0])])
        seed = entropy.generate_state(1, np.uint64).item()
        yield Part(job.deal_rngs[rows], [games[row] for row in rows], is_judge, seed)


def with_judged(setup: Setup, result: BlockResult, judged: Array) -> BlockResult:
    """Add the records of all a block's games to its result.

    A forfeit loses the worst score, in place of what that seat's moves lost. Otherwise an agent
    that fails at its first move would look perfect.
    """
    judged = judged.reshape(-1, setup.players)
    for row, seat in result.forfeiting_seats:
        judged["points_lost"][row, seat] = -setup.worst_reward
    return dataclasses.replace(result, judged=judged)


def is_asked_for(judge: Any) -> bool:
    return judge is not None and judge is not False


def load_judge(
    setup: Setup,
    given: Any,
    players: Sequence[Entrant],
    other_rules: bool,
    versions: Mapping[str, int] | None = None,
) -> Judge:
    """Load a judge, or the default one for True, and try it on the first move of a deal.

    So a judge that fails is refused before any play, and Ctrl-C can stop the compiling.
    """
    if given is True:
        given = default_agent(setup, flag("other_rules", other_rules))
    (entrant,) = enter(setup, [given], other_rules=other_rules, versions=versions)
    judge = Judge(setup, repeatable(Judge(setup, entrant).entrant), threads=1)
    rngs = generators(0, 1)
    view = dealt_states(setup, rngs).look(np.arange(1))[0]
    moves = [np.array([action]) for action in view.legal_actions()[:2]]
    plays = any(judge.plays_like(player.agent) for player in players)
    is_judge = [plays and seat != view.seat for seat in range(setup.players)]
    try:
        Part(rngs.repeat(len(moves)), moves, is_judge, seed=0).judged_by(judge)
    except Exception as error:  # The judge may be the user's own code.
        raise InvalidInput(failure_of(judge, error)) from error
    return judge


def failure_of(judge: Judge, error: Exception) -> str:
    return f"the judge {judge.name} failed with {type(error).__name__}: {error}"
