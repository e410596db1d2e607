"""Each agent's worst losses, played again from the actions in a results document."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from agents.apps.pages import in_full
from agents.apps.pages.defaults import default_agent, fallback_note
from agents.apps.replay.page import OF_A_REPORT, replay_page
from agents.apps.replay.sides import Side
from agents.apps.replay.steps import steps_of
from agents.arena.entrants import Entrant, enter
from agents.arena.results.document import Row, seating, setup_of
from agents.arena.results.model import Document, Episode, Pair
from agents.arena.run.play import WORST_NAMED
from agents.arena.run.schedule import dealt_game
from rummy_env import GameRecord, IllegalMove, InvalidInput
from rummy_env.errors import one_of
from rummy_env.records.files import as_lines

_MAX_STEPS = 250
"""Of a longer match, only the costliest hand is drawn, so that a report stays quick."""


class Loss(NamedTuple):
    place: int
    """The loser's, among the document's agents."""
    rank: int
    """1 for its worst."""
    player: str
    """The agent's name, or in a group the member's; and so is `opponent`."""
    opponent: str
    episode: Episode
    """One of a result's `worst`."""
    record: GameRecord
    costliest_hand: int
    opponent_group: str | None
    error: str | None
    """If it was forfeited, and the results keep why."""

    @property
    def is_forfeit(self) -> bool:
        return not self.record.replay().is_over

    def file(self, page: Path, suffix: str) -> Path:
        """In a folder beside the report's page. No name is in it, since a name can be anything."""
        return replay_folder(page) / f"agent{self.place + 1}-loss{self.rank}{suffix}"


def replay_folder(page: Path) -> Path:
    """Any other suffix stays in its name, so that `run.1` and `run.2` do not share a folder."""
    return page.with_name(f"{page.name.removesuffix('.html')}-replays")


def worst_losses(document: Document) -> list[Loss]:
    """Over all of an agent's opponents. Raises InvalidInput if the actions do not fit."""
    entrants, results = seating(document)
    episodes: list[list[tuple[Episode, Pair]]] = [[] for _ in entrants]
    for (place, _), result in results.items():
        episodes[place] += [
            (episode, result)
            for episode in result.get("worst") or ()
            if episode["points"] < 0 and episode.get("actions") is not None
        ]
    losses = []
    for place, lost in enumerate(episodes):
        told = [(*each, _error_in(entrants[place], *each)) for each in lost]
        told.sort(key=lambda each: (each[0]["points"], each[2] is None))
        for rank, (episode, result, why) in enumerate(told[:WORST_NAMED], start=1):
            player = episode.get("member") or result["agent"]
            opponent = episode.get("opponent_member") or result["opponent"]
            try:
                played = _played_again(document, episode, player, opponent)
            except (InvalidInput, IllegalMove) as error:
                raise InvalidInput(
                    f"cannot replay deal {episode['deal']} of {player} against {opponent}: "
                    f"{error}; --no-replays leaves it out"
                ) from None
            group = result["opponent"] if episode.get("opponent_member") else None
            losses.append(Loss(place, rank, player, opponent, episode, *played, group, why))
    return losses


def _error_in(entrant: Row, episode: Episode, result: Pair) -> str | None:
    """Results of release 0.2.0 and before keep errors only among an agent's first forfeits."""

    def place_of(entry: Row) -> list[object]:
        return [entry.get(key) for key in ("deal", "side", "member", "opponent_member")]

    forfeits = [
        f for f in entrant.get("first_forfeits") or () if f["opponent"] == result["opponent"]
    ]
    listed = (forfeit["error"] for forfeit in forfeits if place_of(forfeit) == place_of(episode))
    return episode.get("error") or next(listed, None)


def _played_again(
    document: Document, episode: Episode, player: str, opponent: str
) -> tuple[GameRecord, int]:
    setup, side = setup_of(document), episode["side"]
    one_of("encoding", document.get("encoding") or setup.version, [setup.version])
    words = (episode["actions"] or "").split()
    if side >= setup.sides or not all(word.isdecimal() and len(word) < 9 for word in words):
        raise InvalidInput("it needs a side of this game, and actions that are whole numbers")
    game, by_hand = dealt_game(setup, document["seed"], episode["deal"]), {1: 0.0}
    for word in words:
        hand = game.view().hands_played + 1
        by_hand[hand] = by_hand.get(hand, 0) + game.step(int(word))[side]
    if not game.is_over:  # It was forfeited, in the hand under way.
        by_hand = {game.view().hands_played + 1: setup.worst_reward}
    if abs(sum(by_hand.values()) - episode["points"]) > 0.01:
        raise InvalidInput(f"its actions do not come to {episode['points']:g} points")
    names = [player if seat % setup.sides == side else opponent for seat in range(setup.players)]
    return GameRecord(game, names), min(by_hand, key=by_hand.__getitem__)


def replay_files(
    page: Path,
    seed: int,
    losses: Sequence[Loss],
    networks: Mapping[str, Entrant],
    other_rules: bool,
) -> Iterator[tuple[Path, str | bytes]]:
    """A page and a record for each loss. A loser that is among the `networks` gives its own
    opinions; nothing is ever loaded by a name from the results."""
    if not losses:
        return
    setup = losses[0].record.setup
    (usual,) = enter(setup, [default_agent(setup, other_rules)], other_rules=other_rules)
    note = fallback_note(setup, other_rules)
    for loss in tqdm(losses, unit="replay", leave=False, disable=None, delay=1):
        yield loss.file(page, ".jsonl"), as_lines(loss.record)
        own = networks.get(loss.player, usual)
        entrants = list({entrant.name: entrant for entrant in (own, usual)}.values())
        yield loss.file(page, ".html"), _replay(loss, seed, entrants, page, note)


def earlier_replays(page: Path) -> list[Path]:
    files = replay_folder(page).glob("agent*")
    return [file for file in files if re.fullmatch(r"agent\d+-loss\d+\.(html|jsonl)", file.name)]


def _replay(loss: Loss, seed: int, entrants: Sequence[Entrant], page: Path, note: str) -> str:
    steps, hands, seat = steps_of(loss.record), None, loss.episode["side"]
    lost = -loss.episode["points"]
    points = f"{in_full(lost)} point{'s' * (lost != 1)}"
    where = f"against {loss.opponent}, in deal {loss.episode['deal']} of seed {seed}"
    caption = (
        f"{loss.player} lost {points} {where}. Those are zero-sum points, which set a side's score "
        "against the others', so they may differ from the score sheet."
    )
    if loss.is_forfeit:
        caption = f"{loss.player} forfeited at the last step {where}; that counts as {points} lost."
        caption += f" The error: {loss.error}" if loss.error else ""
    if len(steps) > _MAX_STEPS and steps[-1].hand > 1:
        record = loss.file(page, ".jsonl").relative_to(page.parent).as_posix()
        hands = range(loss.costliest_hand, loss.costliest_hand + 1)
        caption += (
            f" This is the costliest of the {steps[-1].hand} hands, hand {loss.costliest_hand}. "
            f"For the whole match, in the report's folder: rummy replay {shlex.quote(record)}"
        )
    sides = [Side(seat, sees_all=True), Side(seat)]
    return replay_page(
        steps,
        loss.record.names,
        sides,
        entrants,
        hands=hands,
        caption=f"{caption} {note}".rstrip(),
        generator=OF_A_REPORT,
    )
