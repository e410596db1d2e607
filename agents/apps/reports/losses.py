"""This module replays each agent's worst losses from the actions in a results document."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from agents.apps.pages import in_full
from agents.apps.replay.opinions import default_judge
from agents.apps.replay.page import OF_A_REPORT, replay_data, replay_page
from agents.apps.replay.steps import Viewpoint, replay_steps
from agents.arena.results.model import Document, Episode, Result
from agents.arena.run.counting import WORST_NAMED
from agents.arena.run.schedule import dealt_game
from agents.players.entrants import Entrant
from rummy_env import GameRecord, IllegalMove, InvalidInput
from rummy_env.errors import one_of
from rummy_env.records.files import as_lines

_MAX_STEPS = 250
"""For a longer match, only the costliest hand is drawn, so that a report stays quick."""


class Loss(NamedTuple):
    """A loss is one of a result's `worst` episodes, replayed."""

    agent_index: int
    rank: int
    """The agent's worst loss has rank 1."""
    player: str
    """For a group, `player` and `opponent` name the member that played."""
    opponent: str
    episode: Episode
    record: GameRecord
    costliest_hand: int
    opponent_group: str | None

    @property
    def is_forfeit(self) -> bool:
        return not self.record.replay().is_over

    def file(self, page: Path, suffix: str) -> Path:
        """Return a path beside the report. It has no agent's name, since a name can be any text."""
        return replay_folder(page) / f"agent{self.agent_index + 1}-loss{self.rank}{suffix}"


def replay_folder(page: Path) -> Path:
    """Name the folder after the page. Only .html is removed, so `run.1` and `run.2` differ."""
    return page.with_name(f"{page.name.removesuffix('.html')}-replays")


def worst_losses(document: Document) -> list[Loss]:
    """Replay each agent's worst losses. Raise InvalidInput if the actions do not fit the deal."""
    by_agent: list[list[tuple[Episode, Result]]] = [[] for _ in document.agents]
    for (index, _), result in document.pairs.items():
        lost = (each for each in result.worst if each["points"] < 0)
        by_agent[index] += [(each, result) for each in lost if each.get("actions") is not None]
    losses = []
    for index, episodes in enumerate(by_agent):
        episodes.sort(key=lambda each: (each[0]["points"], not each[0].get("error")))
        for rank, (episode, result) in enumerate(episodes[:WORST_NAMED], start=1):
            player = episode.get("member") or result.agent
            opponent = episode.get("opponent_member") or result.opponent
            try:
                record, hand = _replay_actions(document, episode, player, opponent)
            except (InvalidInput, IllegalMove) as error:
                raise InvalidInput(
                    f"cannot replay deal {episode['deal']} of {player} against {opponent}: "
                    f"{error}; --no-replays leaves it out"
                ) from None
            group = result.opponent if episode.get("opponent_member") else None
            losses.append(Loss(index, rank, player, opponent, episode, record, hand, group))
    return losses


def _replay_actions(
    document: Document, episode: Episode, player: str, opponent: str
) -> tuple[GameRecord, int]:
    """Return the episode's record, and the number of the hand that cost most."""
    setup, side = document.setup, episode["side"]
    one_of("encoding", document.encoding or setup.version, [setup.version])
    words = (episode["actions"] or "").split()
    if side >= setup.sides or not all(word.isdecimal() and len(word) < 9 for word in words):
        raise InvalidInput("it needs a side of this game, and actions that are whole numbers")
    game, by_hand = dealt_game(setup, document.seed, episode["deal"]), {1: 0.0}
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
    """Yield a page and a record for each loss.

    A loser that is among the `networks` annotates its own replay. No agent is ever loaded by a name
    from the results, since that could run code.
    """
    if not losses:
        return
    default, note = default_judge(losses[0].record.setup, other_rules)
    for loss in tqdm(losses, unit="replay", leave=False, disable=None, delay=1):
        yield loss.file(page, ".jsonl"), as_lines(loss.record)
        own = networks.get(loss.player, default)
        entrants = list({entrant.name: entrant for entrant in (own, default)}.values())
        yield loss.file(page, ".html"), _replay(loss, seed, entrants, page, note)


def earlier_replays(page: Path) -> list[Path]:
    files = replay_folder(page).glob("agent*")
    return [file for file in files if re.fullmatch(r"agent\d+-loss\d+\.(html|jsonl)", file.name)]


def _replay(loss: Loss, seed: int, entrants: Sequence[Entrant], page: Path, note: str) -> str:
    steps, hands, seat = replay_steps(loss.record), None, loss.episode["side"]
    lost = -loss.episode["points"]
    points = "1 point" if lost == 1 else f"{in_full(lost)} points"
    where = f"against {loss.opponent}, in deal {loss.episode['deal']} of seed {seed}"
    caption = (
        f"{loss.player} lost {points} {where}. Those are zero-sum points, which set a side's score "
        "against the others', so they may differ from the score sheet."
    )
    if loss.is_forfeit:
        caption = f"{loss.player} forfeited at the last step {where}; that counts as {points} lost."
        if error := loss.episode.get("error"):
            caption += f" The error: {error}"
    if len(steps) > _MAX_STEPS and steps[-1].hand > 1:
        record = loss.file(page, ".jsonl").relative_to(page.parent).as_posix()
        hands = range(loss.costliest_hand, loss.costliest_hand + 1)
        caption += (
            f" This is the costliest of the {steps[-1].hand} hands, hand {loss.costliest_hand}. "
            f"For the whole match, in the report's folder: rummy replay {shlex.quote(record)}"
        )
    data = replay_data(
        steps,
        loss.record.names,
        [Viewpoint(seat, sees_all=True), Viewpoint(seat)],
        entrants,
        hands=hands,
        caption=f"{caption} {note}".rstrip(),
        with_beliefs=False,
    )
    return replay_page(data, OF_A_REPORT)
