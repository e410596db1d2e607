"""This module decides which blocks are still to be played, and which games to be judged."""

import contextlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from agents.analysis.judge import Judge
from agents.arena.run.counting import BlockResult
from agents.arena.run.journal import Journal
from agents.arena.run.judging import Part, failure_of, parts_of, with_judged
from agents.arena.run.model_play import play_with_models
from agents.arena.run.play import Job, Series
from agents.arena.run.schedule import AnyBlock, Block, SeatedBlock, Terms
from agents.arena.run.workers import Workers
from agents.players.entrants import Competitor, members_of
from rummy_env import CannotPlay, Setup
from rummy_env.lowlevel import generators

BlockT = TypeVar("BlockT", Block, SeatedBlock)


@dataclass
class Scheduler:
    """A scheduler hands blocks to the workers. It keeps each result, so no block counts twice."""

    setup: Setup
    competitors: Sequence[Competitor]
    seed: int
    workers: Workers
    terms: Terms
    journal: Journal | None = None
    bar: Any = field(default_factory=lambda: tqdm(disable=True))

    def __post_init__(self) -> None:
        resumed = self.journal.resumed if self.journal else {}
        self._results: dict[AnyBlock, BlockResult] = {
            job.block: replace(resumed[job.block], dealers=job.dealt().match["dealer"].copy())
            for job in self._jobs(list(resumed))
        }
        self._judged = dict(self.journal.judged) if self.journal else {}
        unrecorded = [
            block
            for block, result in self._results.items()
            if result.actions is None or (self.terms.is_judged and not len(result.actions))
        ]
        if self.terms.keeps_actions and unrecorded:
            message = f"playing again {len(unrecorded)} block(s) that were saved without records"
            warnings.warn(message, stacklevel=1)
            for block in unrecorded:
                del self._results[block]

    def play(self, blocks: Sequence[BlockT]) -> dict[BlockT, BlockResult]:
        """Return each block's result, after playing the blocks that have none yet."""
        work = self._unfinished(blocks)
        left = sum(job.block.size for series in work for job in series)
        self.bar.total = sum(block.size for block in blocks)
        self.bar.update(self.bar.total - left - self.bar.n)
        entrants = members_of(self.competitors)
        models = {member for member, entrant in entrants.items() if entrant.text_agents}
        plain = [series for series in work if models.isdisjoint(series[0].block.members)]
        with contextlib.closing(self.workers.play(plain)) as finished:
            for job, result in finished:
                self._keep(job.block, result)
                self.bar.update(job.block.size)
        if slow := [series for series in work if not models.isdisjoint(series[0].block.members)]:
            finished = play_with_models(slow, entrants, self.journal, self.bar.update)
            with contextlib.closing(finished):
                for job, result in finished:
                    self._keep(job.block, result)
        return {block: self._results[block] for block in blocks}

    def judge(self, judge: Judge, blocks: Sequence[AnyBlock]) -> None:
        """Add a judge's figures to the results of blocks that have been played."""
        new = [block for block in blocks if self._results[block].judged is None]
        entrants = members_of(self.competitors)
        plays_like = {member: judge.plays_like(each.agent) for member, each in entrants.items()}
        parts, keys = dict[str, Part](), dict[AnyBlock, list[str]]()
        for job in self._jobs(new):
            block, actions = job.block, self._results[job.block].actions
            assert actions is not None
            is_judge = [plays_like[block.members[role]] for role in block.roles(self.setup)]
            own = {part.key: part for part in parts_of(job, actions, is_judge)}
            parts |= own
            keys[block] = list(own)
        self._judge_parts(judge, [part for key, part in parts.items() if key not in self._judged])
        for block, own_keys in keys.items():
            judged = np.concatenate([self._judged[key] for key in own_keys], axis=None)
            self._results[block] = with_judged(self.setup, self._results[block], judged)

    def _judge_parts(self, judge: Judge, parts: Sequence[Part]) -> None:
        total = sum(len(part.actions) for part in parts)
        shown = {"unit": self.setup.episode, "leave": False, "disable": self.bar.disable}
        with (
            tqdm(desc="judging", total=total, delay=1, **shown) as bar,
            contextlib.closing(self.workers.judge(judge, parts)) as finished,
        ):
            try:
                for part, judged in finished:
                    self._judged[key := part.key] = judged
                    if self.journal:
                        self.journal.add_judged(key, judged)
                    bar.update(len(judged))
            except Exception as error:  # The judge may be the user's own code.
                raise CannotPlay(failure_of(judge, error)) from error

    def _jobs(self, blocks: Sequence[AnyBlock]) -> list[Job]:
        rngs = generators(self.seed, max((block.stop for block in blocks), default=0))
        return [Job(self.setup, b, self.seed, rngs[b.start : b.stop], self.terms) for b in blocks]

    def _keep(self, block: AnyBlock, result: BlockResult) -> None:
        self._results[block] = result
        if self.journal:
            self.journal.add(block, result)

    def _unfinished(self, blocks: Sequence[AnyBlock]) -> list[Series]:
        """In order, a seating is played whole, since no journal holds what its agents remember."""
        work: dict[object, list[Job]] = {}
        for job in self._jobs(blocks):
            seating = (job.block.members, *job.block.roles(self.setup))
            work.setdefault(seating if self.terms.in_order else job.block, []).append(job)
        return [own for own in work.values() if any(job.block not in self._results for job in own)]
