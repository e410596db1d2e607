"""Putting a replay's page together."""

import base64
import gzip
import hashlib
import json
import os
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from agents.apps.pages import asset, render
from agents.apps.pages.defaults import default_agent, fallback_note
from agents.apps.pages.panels import Data, sheet_data, told_apart, verdict_of
from agents.apps.replay.opinions import mind_data, move_data
from agents.apps.replay.regrets import regrets_data
from agents.apps.replay.sides import Parts, Side, frame_data
from agents.apps.replay.steps import Step, steps_of
from agents.arena.entrants import Entrant, enter
from agents.arena.results.tables import heading
from agents.files import write_atomically
from agents.outputs import REPLAY, check_writable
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
        path: The HTML file.
        game: A `GameRecord` also gives the players' names.
        agents: Whose opinions of each decision to show: anything that `load` takes, agents, or
            (name, agent) pairs. By default `ppo`, or `expert` where `ppo` refuses the rules.
        seat: Write only this seat's side, so that the file holds nothing that it cannot know.
        other_rules: As in `load`.
        progress: Show a bar on a terminal.
    """
    path, progress = as_path("path", path), flag("progress", progress)
    record = game if isinstance(game, GameRecord) else GameRecord(game)
    setup = record.setup
    if seat is None:
        sides = [Side(0, sees_all=True), *map(Side, range(setup.players))]
    else:
        sides = [Side(whole_number("seat", seat, 0, setup.players - 1))]
    named = [default_agent(setup, flag("other_rules", other_rules))] if agents is None else agents
    entrants = enter(setup, named, other_rules=other_rules)
    note = fallback_note(setup, other_rules) if agents is None else ""
    check_writable(path, REPLAY)
    page = replay_page(
        steps_of(record), record.names, sides, entrants, caption=note, progress=progress
    )
    write_atomically(path, page)


def replay_page(
    steps: Sequence[Step],
    names: Sequence[str] | None,
    sides: Sequence[Side],
    entrants: Sequence[Entrant],
    *,
    hands: range | None = None,
    caption: str = "",
    reviewed: int | None = None,
    generator: str = GENERATOR,
    progress: bool = False,
) -> str:
    """It opens on the first of the `sides`. With `hands`, it leaves out the others' steps. With a
    `reviewed` seat, it opens where that gave up most, as the first entrant judges."""
    setup = steps[0].views[0].setup
    names = told_apart(names or ["Seat"] * setup.players)
    sees_all = any(side.sees_all for side in sides)
    seats = range(setup.players) if sees_all else [side.seat for side in sides]
    shown = [step for step in steps if hands is None or step.hand in hands]
    minds = [mind_data(entrant, shown, seats) for entrant in entrants]
    regrets = None if reviewed is None else regrets_data(entrants[0], shown, reviewed)
    parts, frames = Parts(), list[list[Data]]()
    bar = tqdm(shown, unit="step", leave=False, disable=None if progress else True, delay=1)
    for step, after in zip(bar, [*shown[1:], shown[-1]], strict=True):
        frames.append([frame_data(side, step, after, names, parts) for side in sides])
    data = {
        "caption": caption,
        "verdict": verdict_of(steps[-1].scored or steps[-1].views[0], names),
        "regrets": regrets,
        "names": names,
        "sides": [{"seat": side.seat, "seesAll": side.sees_all} for side in sides],
        "steps": [_step_data(step, seats) for step in shown],
        "frames": frames,
        "parts": list(parts),
        "sheets": _sheets(steps, names),
        "minds": minds,
    }
    return _html(heading(setup), data, generator)


def _step_data(step: Step, seats: Sequence[int]) -> Data:
    """The action itself is given only for these seats: its name can tell more than was seen."""
    data: Data = {"hand": step.hand, "isScored": step.scored is not None}
    if step.action is not None:
        data["mover"], view = step.mover, step.views[step.mover]
        if step.mover in seats:
            data["played"] = move_data(view, step.action)
    return data


def _sheets(steps: Sequence[Step], names: Sequence[str]) -> dict[int, Data]:
    """The score sheet by the number of hands that are over."""
    first, ends = steps[0], [step.scored for step in steps if step.scored]
    sheets = {first.hand - 1: sheet_data(first.views[0], [], names)}
    for count, end in enumerate(ends, start=1):
        sheets[end.hands_played] = sheet_data(end, ends[:count], names)
    return sheets


def _html(title: str, data: Data, generator: str) -> str:
    style = asset("table.css") + asset("replay.css", __package__)
    script = asset("panels.js") + "".join(
        asset(name, __package__) for name in ("chart.js", "opinions.js", "replay.js")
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
    """As a Content-Security-Policy names the one script or style that may run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
