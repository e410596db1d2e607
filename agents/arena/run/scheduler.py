"""Handing out the blocks that are still to be played, and keeping what comes back."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from agents.arena.run.journal import Journal
from agents.arena.run.play import Job, Outcome
from agents.arena.run.schedule import AnyBlock, Block, SeatedBlock
from agents.arena.run.workers import Workers
from rummy_env import Setup
from rummy_env.lowlevel import generators

Part = TypeVar("Part", Block, SeatedBlock)


class Ledger:
    """Keeps each block's outcome under the block, so that none can count twice."""

    def __init__(
        self,
        setup: Setup,
        seed: int,
        workers: Workers,
        *,
        journal: Journal | None = None,
        bar: Any = None,
        is_strict: bool = False,
        move_seconds: float | None = None,
    ) -> None:
        self._setup, self._seed, self._workers = setup, seed, workers
        self._journal, self._bar, self._terms = journal, bar, (is_strict, move_seconds)
        self._outcomes = dict(journal.earlier) if journal else {}

    def play(self, blocks: Sequence[AnyBlock]) -> None:
        """Play those that have not been played yet."""
        rngs = generators(self._seed, max(block.stop for block in blocks))
        jobs = [
            Job(self._setup, block, self._seed, rngs[block.start : block.stop], *self._terms)
            for block in blocks
            if block not in self._outcomes
        ]
        if self._bar is not None:
            self._bar.total = sum(block.size for block in blocks)
            self._bar.update(self._bar.total - sum(job.block.size for job in jobs) - self._bar.n)
        self._workers(jobs, self._deliver)

    def _deliver(self, job: Job, outcome: Outcome) -> None:
        self._outcomes[job.block] = outcome
        if self._journal:
            self._journal.add(job.block, outcome)
        if self._bar is not None:
            self._bar.update(job.block.size)

    def outcomes_of(self, blocks: Iterable[Part]) -> dict[Part, Outcome]:
        return {block: self._outcomes[block] for block in blocks}
