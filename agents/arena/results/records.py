"""This module saves a tournament's games as records."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from agents.arena.run.counting import BlockResult
from agents.arena.run.play import Job
from agents.arena.run.schedule import AnyBlock
from agents.outputs import RECORDS, check_writable
from agents.players.entrants import Competitor
from rummy_env import GameRecord, InvalidInput, Setup
from rummy_env.errors import as_path
from rummy_env.lowlevel import generators


def checked_records_path(records: object) -> Path:
    """Refuse now a path that could not take the records once the games have been played."""
    path = as_path("records", records)
    check_writable(path, RECORDS)
    if path.exists() and not path.is_file():
        raise InvalidInput(f"cannot write records to {path}: it is not a plain file")
    return path


def records_in(
    setup: Setup,
    competitors: Sequence[Competitor],
    seed: int,
    blocks: Mapping[AnyBlock, BlockResult],
) -> Iterator[GameRecord]:
    """Yield each game once: pair by pair, then deal by deal, and then by side or by seating."""
    rngs = generators(seed, max(block.stop for block in blocks))

    def records_of(block: AnyBlock) -> Iterator[GameRecord]:
        entrants = [competitors[number].members[place] for number, place in block.members]
        names = [str(entrants[role].name) for role in block.roles(setup)]
        job, actions = (
            Job(setup, block, seed, rngs[block.start : block.stop]),
            blocks[block].actions,
        )
        assert actions is not None
        return (GameRecord(game, names) for game in job.games(entrants, actions))

    for _, seatings in itertools.groupby(blocks, lambda block: (block.members, block.start)):
        for same_deal in zip(*map(records_of, seatings), strict=True):
            yield from same_deal
