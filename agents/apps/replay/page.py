"""These functions put a replay's page together."""

import base64
import gzip
import hashlib
import json
import os
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from agents.apps.pages import asset, render
from agents.apps.pages.panels import Data, result_sentence, sheet_data, unique_names
from agents.apps.replay.opinions import default_judge, move_data, opinions_data, regrets_data
from agents.apps.replay.steps import ReplayStep, Viewpoint, frame_data, replay_steps
from agents.arena.results.tables import heading
from agents.files import write_atomically
from agents.outputs import REPLAY, check_writable
from agents.players.entrants import Entrant, enter
from rummy_env import Game, GameRecord
from rummy_env.display.picture.cards import deck
from rummy_env.errors import as_path, flag, whole_number

GENERATOR = "rummy-env replay"
OF_A_REPORT = f"{GENERATOR}, of a report"


def write_replay(
    path: str | os.PathLike[str],
    game: Game | GameRecord,
    agents: Sequence[Any] | None = None,
    *,
    seat: int | None = None,
    other_rules: bool = False,
    progress: bool = False,
) -> None:
    """Write a game, finished or not, as one self-contained web page.

    Args:
        path: The HTML file is written here.
        game: This is the game to show. A `GameRecord` also gives the players' names.
        agents: The page shows these agents' opinions of each decision. Give anything that `load`
            takes, agents, or (name, agent) pairs. The default is `ppo`, or `expert` where `ppo`
            refuses the rules.
        seat: Write only what this seat saw, so that the file has nothing that it cannot know.
        other_rules: Let checkpoints play under rules that they were not trained on.
        progress: Show a progress bar on a terminal.
    """
    path, progress = as_path("path", path), flag("progress", progress)
    record = game if isinstance(game, GameRecord) else GameRecord(game)
    setup = record.setup
    if seat is None:
        viewpoints = [Viewpoint(0, sees_all=True), *map(Viewpoint, range(setup.players))]
    else:
        viewpoints = [Viewpoint(whole_number("seat", seat, 0, setup.players - 1))]
    if agents is None:
        judge, note = default_judge(setup, flag("other_rules", other_rules))
        entrants = [judge]
    else:
        entrants, note = enter(setup, agents, other_rules=other_rules), ""
    check_writable(path, REPLAY)
    page = replay_page(
        replay_steps(record), record.names, viewpoints, entrants, caption=note, progress=progress
    )
    write_atomically(path, page)


def replay_page(
    steps: Sequence[ReplayStep],
    names: Sequence[str] | None,
    viewpoints: Sequence[Viewpoint],
    entrants: Sequence[Entrant],
    *,
    hands: range | None = None,
    caption: str = "",
    review_seat: int | None = None,
    generator: str = GENERATOR,
    progress: bool = False,
) -> str:
    """Return a page that opens on the first viewpoint, and shows only `hands` if they are given.
    With a `review_seat`, it opens at that seat's costliest move, as judged by the first entrant."""
    setup = steps[0].views[0].setup
    names = unique_names(names or ["Seat"] * setup.players)
    sees_all = any(viewpoint.sees_all for viewpoint in viewpoints)
    seats = range(setup.players) if sees_all else [viewpoint.seat for viewpoint in viewpoints]
    shown = [step for step in steps if hands is None or step.hand in hands]
    judges = [opinions_data(entrant, shown, seats) for entrant in entrants]
    regrets = None if review_seat is None else regrets_data(entrants[0], shown, review_seat)
    parts, frames = dict[str, int](), list[list[Data]]()
    bar = tqdm(shown, unit="step", leave=False, disable=None if progress else True, delay=1)
    for step, after in zip(bar, [*shown[1:], shown[-1]], strict=True):
        frames.append(
            [frame_data(viewpoint, step, after, names, parts) for viewpoint in viewpoints]
        )
    data = {
        "caption": caption,
        "result": result_sentence(steps[-1].scored or steps[-1].views[0], names),
        "regrets": regrets,
        "names": names,
        "viewpoints": [
            {"seat": viewpoint.seat, "seesAll": viewpoint.sees_all} for viewpoint in viewpoints
        ],
        "steps": [_step_data(step, seats) for step in shown],
        "frames": frames,
        "parts": list(parts),
        "sheets": _sheets(steps, names),
        "judges": judges,
    }
    return _html(heading(setup), data, generator)


def _step_data(step: ReplayStep, seats: Sequence[int]) -> Data:
    """Give the action only for these seats, since its name can reveal more than the others saw."""
    data: Data = {"hand": step.hand, "isScored": step.scored is not None}
    if step.action is not None:
        data["mover"], view = step.mover, step.views[step.mover]
        if step.mover in seats:
            data["played"] = move_data(view, step.action)
    return data


def _sheets(steps: Sequence[ReplayStep], names: Sequence[str]) -> dict[int, Data]:
    """Return the score sheet for each number of finished hands."""
    first, ends = steps[0], [step.scored for step in steps if step.scored]
    sheets = {first.hand - 1: sheet_data(first.views[0], [], names)}
    for count, end in enumerate(ends, start=1):
        sheets[end.hands_played] = sheet_data(end, ends[:count], names)
    return sheets


def _html(title: str, data: Data, generator: str) -> str:
    style = asset("table.css") + asset("replay.css", __package__)
    script = asset("panels.js") + "".join(
        asset(name, __package__) for name in ("opinions.js", "replay.js")
    )
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    return render(
        "replay.html",
        __package__,
        generator=generator,
        title=title,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        deck=deck(),
        data=base64.b64encode(packed).decode(),
    )


def _hash(code: str) -> str:
    """Return the hash by which a Content-Security-Policy allows one script or style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
