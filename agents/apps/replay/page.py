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
from agents.apps.pages.beliefs import belief_meaning, believed_hands
from agents.apps.pages.panels import PERSON, Data, result_sentence, sheet_data, unique_names
from agents.apps.replay.costs import costs_data, judge_among
from agents.apps.replay.opinions import default_judge, move_data, opinions_data
from agents.apps.replay.steps import ReplayStep, Viewpoint, frame_data, replay_steps
from agents.arena.results.tables import heading
from agents.files import write_atomically
from agents.outputs import REPLAY, check_writable
from agents.players.entrants import Entrant, enter
from rummy_env import Follower, Game, GameRecord, InvalidInput
from rummy_env.display.picture.cards import deck
from rummy_env.errors import as_path, flag, whole_number

GENERATOR = "rummy-env replay"
OF_A_REPORT = f"{GENERATOR}, of a report"


def write_replay(
    path: str | os.PathLike[str],
    game: Game | GameRecord | Follower,
    agents: Sequence[Any] | None = None,
    *,
    seat: int | None = None,
    step: int | None = None,
    other_rules: bool = False,
    progress: bool = False,
) -> None:
    """Write a game, finished or not, as one self-contained web page.

    Args:
        path: The HTML file is written here.
        game: This is the game to show. A `GameRecord` also gives the players' names. A
            `Follower` is shown from its own seat.
        agents: The page shows these agents' opinions of each decision. Give anything that `load`
            takes, agents, or (name, agent) pairs. The default is `ppo`, or `expert` where `ppo`
            refuses the rules. The first network among them, or else that default, finds the
            costliest moves. With an empty list, the page has no opinions, costs or beliefs.
        seat: Write only what this seat saw, so that the file has nothing that it cannot know.
        step: The page opens at this step, counted from 1.
        other_rules: Let checkpoints play under rules that they were not trained on.
        progress: Show a progress bar on a terminal.
    """
    path, progress = as_path("path", path), flag("progress", progress)
    record = game if isinstance(game, GameRecord | Follower) else GameRecord(game)
    setup = record.setup
    if isinstance(record, Follower):
        if seat is not None and whole_number("seat", seat, 0) != record.seat:
            raise InvalidInput(f"only the cards of seat {record.seat} are known, not of {seat}")
        seat = record.seat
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
    steps, costs = replay_steps(record), None
    opens_at = 0 if step is None else whole_number("step", step, 1, len(steps)) - 1
    if entrants:
        seats = range(setup.players) if seat is None else [viewpoints[0].seat]
        costs = costs_data(judge_among(entrants, setup, other_rules), record, steps, seats)
    names = names_in(record)
    data = replay_data(steps, names, viewpoints, entrants, caption=note, progress=progress)
    write_atomically(path, replay_page(data | {"costs": costs, "opens_at": opens_at}))


def names_in(game: GameRecord | Follower) -> Sequence[str] | None:
    if isinstance(game, GameRecord):
        return game.names
    return [PERSON if seat == game.seat else "Seat" for seat in range(game.setup.players)]


def replay_data(
    steps: Sequence[ReplayStep],
    names: Sequence[str] | None,
    viewpoints: Sequence[Viewpoint],
    entrants: Sequence[Entrant],
    *,
    hands: range | None = None,
    caption: str = "",
    with_beliefs: bool = True,
    progress: bool = False,
) -> Data:
    """Return a replay that opens on the first viewpoint, and shows only `hands` if they are given.
    A caller may add the `costs` of moves, and the index of the step that it `opens_at`."""
    setup = steps[0].views[0].setup
    names = unique_names(names or ["Seat"] * setup.players)
    sees_all = any(viewpoint.sees_all for viewpoint in viewpoints)
    seats = range(setup.players) if sees_all else [viewpoint.seat for viewpoint in viewpoints]
    shown = [step for step in steps if hands is None or step.hand in hands]
    judges = [opinions_data(entrant, shown, seats) for entrant in entrants]
    parts, frames = dict[str, int](), list[list[Data]]()
    bar = tqdm(shown, unit="step", leave=False, disable=None if progress else True, delay=1)
    for step, after in zip(bar, [*shown[1:], shown[-1]], strict=True):
        frames.append(
            [frame_data(viewpoint, step, after, names, parts) for viewpoint in viewpoints]
        )
    return {
        "title": heading(setup),
        "caption": caption,
        "result": result_sentence(steps[-1].scored or steps[-1].views[0], names),
        "names": names,
        "viewpoints": [
            {"seat": viewpoint.seat, "seesAll": viewpoint.sees_all} for viewpoint in viewpoints
        ],
        "steps": [_step_data(step, seats) for step in shown],
        "frames": frames,
        "parts": list(parts),
        "sheets": _sheets(steps, names),
        "judges": judges,
        "beliefs": _beliefs(shown, viewpoints) if with_beliefs and entrants else None,
    }


def _beliefs(steps: Sequence[ReplayStep], viewpoints: Sequence[Viewpoint]) -> Data:
    """Give only the viewpoints' own beliefs, since a seat's belief gives its hand away."""
    seats = {
        seat: believed_hands([step.views[seat] for step in steps])
        for seat in sorted({viewpoint.seat for viewpoint in viewpoints})
    }
    return {"seats": seats, "meaning": belief_meaning(steps[0].views[0].setup)}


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
    ends, sheets = [step.scored for step in steps if step.scored], {}
    for count, end in enumerate(ends, start=1):
        sheets[end.hands_played] = sheet_data(end, ends[:count], names)
    for step in steps:  # Of a hand whose end is not among the steps, only the totals are known.
        if not step.scored and step.hand - 1 not in sheets:
            sheets[step.hand - 1] = sheet_data(step.views[0], [], names)
    return dict(sorted(sheets.items()))


def replay_page(data: Data, generator: str = GENERATOR) -> str:
    start = 'unpack(byId("data").textContent).then((data) => new Replay(data));\n'
    values = {"generator": generator, "title": data["title"], "data": packed(data)}
    return render("replay.html", __package__, **viewer(start), **values)


def viewer(own_script: str, own_style: str = "") -> Data:
    """Return the `markup`, `style` and `script` that show replays on a page, and a `policy` that
    allows only them and the page's own style."""
    style = asset("table.css") + asset("replay.css", __package__)
    script = asset("panels.js") + asset("beliefs.js")
    script += asset("opinions.js", __package__) + asset("replay.js", __package__) + own_script
    styles = " ".join(f"'{_hash(each)}'" for each in (style, own_style) if each)
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src {styles}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    markup = render("viewer.html", __package__, deck=deck())
    return {"markup": markup, "style": style, "script": script, "policy": policy}


def packed(data: Data) -> str:
    content = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    return base64.b64encode(content).decode()


def _hash(code: str) -> str:
    """Return the hash by which a Content-Security-Policy allows one script or style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
