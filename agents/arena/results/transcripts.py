"""This module gives the transcripts of a tournament's language models, and saves and reads them."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from agents.arena.results.model import changed_rules
from agents.arena.run.counting import BlockResult
from agents.arena.run.schedule import AnyBlock, dealt_game
from agents.arena.run.transcripts import unpacked
from agents.files import check_format, output_file, reading
from agents.players.entrants import Competitor
from rummy_env import GameRecord, IllegalMove, InvalidInput, Setup
from rummy_env.errors import one_of, whole_number
from rummy_env.files import opened_text

FORMAT = 1


class _Played(TypedDict):
    """These keys of a transcript tell its game."""

    game: str
    preset: str
    episode: str
    rules: str
    encoding: str
    seed: int
    deal: int
    seat: int
    players: list[str]
    actions: str
    points: float
    forfeiting_seat: int | None


def transcripts_in(
    setup: Setup,
    competitors: Sequence[Competitor],
    seed: int,
    blocks: Mapping[AnyBlock, BlockResult],
) -> Iterator[dict[str, Any]]:
    """Yield one for each seat that a language model held, in the order of the records."""
    shared = {"format": FORMAT, "kind": "transcript", "game": setup.game, "preset": setup.preset}
    shared |= {"episode": setup.episode, "rules": " ".join(changed_rules(setup)), "seed": seed}
    shared["encoding"] = setup.version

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


def games_in_transcripts(path: Path) -> Iterator[GameRecord]:
    """Yield the game of each transcript in a file, by dealing it again and making its moves."""
    with reading("file of transcripts", path), opened_text(path) as file:
        for number, line in enumerate(file, start=1):
            if not (line := line.lstrip("\ufeff").strip()):  # Joined files may have several marks.
                continue
            try:
                yield _game_of({key.casefold(): value for key, value in json.loads(line).items()})
            except KeyError as error:
                raise InvalidInput(f"line {number} is no transcript: it lacks {error}") from None
            except (InvalidInput, IllegalMove, ValueError, TypeError, AttributeError) as error:
                raise InvalidInput(f"line {number}: {error}") from None


def _game_of(entry: Mapping[str, Any]) -> GameRecord:
    check_format(msgspec.convert(entry["format"], int, strict=False), FORMAT)
    if "calls" in entry and "actions" not in entry:
        raise InvalidInput(
            "this transcript was written by an earlier release, without the game's moves; give the "
            "tournament's records instead, or run it again"
        )
    transcript = msgspec.convert(entry, _Played, strict=False)
    options = {"preset": transcript["preset"], "episode": transcript["episode"]}
    options |= dict(rule.split("=", 1) for rule in transcript["rules"].split())
    setup = Setup(transcript["game"], **options)
    one_of("encoding", transcript["encoding"], [setup.version])
    game = dealt_game(setup, transcript["seed"], transcript["deal"])
    seat = whole_number("seat", transcript["seat"], 0, setup.players - 1)
    points = sum(game.step(int(word))[seat] for word in transcript["actions"].split())
    is_whole = game.is_over and abs(points - transcript["points"]) < 0.01
    if not is_whole and transcript["forfeiting_seat"] is None:
        raise InvalidInput("its actions do not lead to its points, so it was edited")
    return GameRecord(game, transcript["players"])
