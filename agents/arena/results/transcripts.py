"""This module gives the transcripts of a tournament's language models, and saves them."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.arena.results.model import changed_rules
from agents.arena.run.counting import BlockResult
from agents.arena.run.schedule import AnyBlock
from agents.arena.run.transcripts import unpacked
from agents.files import output_file
from agents.players.entrants import Competitor
from rummy_env import Setup

FORMAT = 1


def transcripts_in(
    setup: Setup,
    competitors: Sequence[Competitor],
    seed: int,
    blocks: Mapping[AnyBlock, BlockResult],
) -> Iterator[dict[str, Any]]:
    """Yield one for each seat that a language model held, in the order of the records."""
    shared = {"format": FORMAT, "kind": "transcript", "game": setup.game, "preset": setup.preset}
    shared |= {"episode": setup.episode, "rules": " ".join(changed_rules(setup)), "seed": seed}

    def transcripts_of(block: AnyBlock) -> Iterator[dict[str, Any]]:
        members = [competitors[number].members[place] for number, place in block.members]
        names = [str(members[role].name) for role in block.roles(setup)]
        content = blocks[block].transcripts
        for own in unpacked(content) if content else ():
            yield shared | {"agent": names[own["seat"]], "players": list(names)} | own

    for _, seatings in itertools.groupby(blocks, lambda block: (block.members, block.start)):
        found = itertools.chain.from_iterable(map(transcripts_of, seatings))
        yield from sorted(found, key=lambda transcript: transcript["deal"])


def write_transcripts(path: Path, transcripts: Iterable[dict[str, Any]]) -> None:
    with output_file(path) as draft, draft.open("w", encoding="ascii") as file:
        file.writelines(f"{json.dumps(transcript)}\n" for transcript in transcripts)
