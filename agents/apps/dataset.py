"""Agents' decisions as a Parquet file, for imitation and offline learning."""

import contextlib
import importlib.util
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.arena import MAX_EPISODES, Entrant, enter
from agents.arena.run.seeds import given_or_fresh
from agents.files import versions
from rummy_env import GameRecord, IllegalMove, InvalidInput, Setup
from rummy_env.envs.single_agent import FORCED_ACTION
from rummy_env.errors import as_path, flag, shown, whole_number
from rummy_env.files import replacing, writing
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    RNG,
    SeatedGames,
    States,
    Status,
    check_observes,
    deal_events,
    game_from_states,
    history_requested,
    unset_records,
)
from rummy_env.records.files import as_lines

FORMAT = 1
USUAL_HANDS = 1000
_GAMES_AT_ONCE = 256
_ROWS_AT_ONCE = 2048


class _Episode(NamedTuple):
    number: int
    start: States
    actions: Array
    names: list[str]


def write_dataset(
    path: str | os.PathLike[str],
    game: str,
    agents: Sequence[Any],
    *,
    hands: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    records: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    other_rules: bool = False,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> int:
    """Play games and write a row for each decision. Returns the number of rows.

    Args:
        path: The Parquet file. It appears only once it is whole.
        game: One of `rummy_env.GAMES`.
        agents: Anything that `load` takes, agents, or (name, agent) pairs. In episode e, side s
            is played by agent (e + s) modulo their number.
        hands: How many single hands, 1,000 by default.
        matches: How many whole matches, instead of hands.
        seed: Fixes the deals and the agents' own random choices; by default a fresh one, which
            the metadata keeps.
        records: A file for the records of the same games, in the same order.
        overwrite: Replace files that exist.
        other_rules: Let checkpoints play under rules that they were not trained on.
        progress: Told how many more episodes have been written.
        **options: `preset`, `players`, `reward`, `observation` and any rule.
    """
    if importlib.util.find_spec("pyarrow") is None:
        raise InvalidInput("pyarrow not installed; install rummy-env with the extra [data]")
    from agents.apps.dataset_table import Table

    if (hands is not None and matches is not None) or "episode" in options:
        raise InvalidInput("give hands or matches, not both, and no episode")
    setup = Setup(game, episode="hand" if matches is None else "match", **options)
    check_observes(setup, "a data set")
    if matches is None:
        count = whole_number("hands", USUAL_HANDS if hands is None else hands, 1, MAX_EPISODES)
    else:
        count = whole_number("matches", matches, 1, MAX_EPISODES)
    if progress is not None and not callable(progress):
        raise InvalidInput(f"progress must be a function of a count, not {shown(progress)}")
    path, records = as_path("path", path), None if records is None else as_path("records", records)
    seed = given_or_fresh(seed)
    _check_free([file for file in (path, records) if file], flag("overwrite", overwrite))
    if not isinstance(agents, list | tuple) or not agents:
        raise InvalidInput(f"give a list of one agent or more, not {shown(agents)}")
    players = enter(setup, agents, other_rules=other_rules)
    metadata = _metadata(setup, players, count, seed)
    with contextlib.ExitStack() as stack:
        record_file = None
        if records is not None:
            draft = stack.enter_context(replacing(records))
            record_file = stack.enter_context(draft.open("wb"))
        file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
        table = Table(file, setup, metadata)
        stack.enter_context(table.writer)
        for episode in _episodes(setup, players, count, seed):
            for columns in _rows(episode):
                table.add(columns)
            if records and record_file:
                with writing(records):
                    record_file.write(as_lines(_record(episode)))
                    record_file.flush()
            if progress:
                progress(1)
        table.flush()
    return table.rows


def _check_free(paths: list[Path], overwrite: bool) -> None:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InvalidInput("the data set and the records need a file each")
    for path in paths:
        with writing(path):
            exists = path.is_file()
        if exists and not overwrite:
            raise InvalidInput(f"{path} exists; name another file, or pass --overwrite")


def _metadata(setup: Setup, players: list[Entrant], count: int, seed: int) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "game": setup.game,
        "encoding": setup.version,
        "options": setup.options,
        "agents": [str(player.name) for player in players],
        "agent_versions": [player.version for player in players],
        "episodes": count,
        "seed": seed,
        "actions": [action.name for action in setup.actions],
        "layout": {name: [part.start, part.stop] for name, part in setup.layout.items()},
        "versions": versions("pyarrow"),
    }


def _episodes(setup: Setup, players: list[Entrant], count: int, seed: int) -> Iterator[_Episode]:
    # Spawned streams, so that an evaluation with the same seed is not played on the training deals.
    deals, chance = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    agents = [player.agent.with_seed(int(chance.integers(2**63))) for player in players]
    names = [str(player.name) for player in players]
    for first in range(0, count, _GAMES_AT_ONCE):
        numbers = np.arange(first, min(first + _GAMES_AT_ONCE, count))
        rngs = deals.integers(2**64, size=len(numbers), dtype=np.uint64).view(RNG)
        dealt = States.undealt(setup, len(numbers), rngs)
        dealt.keep_history(max(map(history_requested, agents)))
        dealt.deal(dealt.all_rows)
        seating = (numbers[:, None] + np.arange(setup.players) % setup.sides) % len(players)
        played = _RecordedGames(dealt.take(dealt.all_rows), agents, seating, names).play()
        dealt.logs = None  # Only the agents read them.
        for row, actions in enumerate(played):
            seated = [names[index] for index in seating[row]]
            actions = actions[actions >= 0].astype(np.int64)
            yield _Episode(first + row, dealt.take([row]), actions, seated)


class _RecordedGames(SeatedGames):
    """These games keep only their actions. Observations would be a thousand times as large."""

    def play(self) -> Array:
        """Return each game's actions, padded with -1."""
        self._steps: list[Array] = []
        self.run_agents(self.states.all_rows)
        return np.array(self._steps).T

    def ask(self, index: int, rows: Array) -> Array:
        try:
            return super().ask(index, rows)
        except (IllegalMove, InvalidInput):
            raise
        except Exception as error:  # The user's own code can fail in any way.
            name = self.names[index]
            raise InvalidInput(f"{name} raised {type(error).__name__}: {error}") from error

    def move(self, rows: Array, actions: Array) -> None:
        self._steps.append(np.full(len(self.seating), -1, np.int16))
        self._steps[-1][rows] = actions
        super().move(rows, actions)


def _retrace(episode: _Episode) -> tuple[States, Array]:
    """The state before each move and after the last, and what each move paid each seat."""
    game, count = episode.start.take([0]), len(episode.actions)
    trail = unset_records(game.records.dtype, count + 1)
    # As bytes, because numpy would copy a record field by field.
    now, kept = game.records.view(np.uint8), trail.view(np.uint8).reshape(count + 1, -1)
    paid = np.zeros((count + 1, game.setup.players))
    for move in range(count):
        kept[move] = now
        paid[move] = game.advance(game.all_rows, episode.actions[move : move + 1]).rewards
    kept[count] = now
    return States(game.setup, trail), paid


def _rows(episode: _Episode) -> Iterator[dict[str, Any]]:
    """Each seat's decisions in turn, paid as the Gymnasium environment pays its learner."""
    (trail, paid), end = _retrace(episode), len(episode.actions)
    actions, status = np.append(episode.actions, FORCED_ACTION), trail.match["status"][end]
    for seat, name in enumerate(episode.names):
        moves = np.flatnonzero(trail.to_move[:end] == seat)
        if is_forced := not len(moves):
            moves = np.array([end])
        rewards = np.add.reduceat(paid[:, seat], np.append(0, moves[1:]))
        for first in range(0, len(moves), _ROWS_AT_ONCE):
            steps = np.arange(first, min(first + _ROWS_AT_ONCE, len(moves)))
            part, is_last = moves[steps], steps == len(moves) - 1
            views = trail.look(part, seat)
            masks = views.action_mask
            masks[:, FORCED_ACTION] |= is_forced
            final = trail.look(np.array([end]), seat).observation[0] if is_last[-1] else None
            yield {
                "episode": np.full(len(steps), episode.number),
                "seat": np.full(len(steps), seat),
                "agent": [name] * len(steps),
                "step": steps,
                "move": part,
                "observation": views.observation,
                "action_mask": masks,
                "action": actions[part],
                "reward": rewards[steps].astype(np.float32),
                "terminated": is_last & (status == Status.TERMINATED),
                "truncated": is_last & (status == Status.TRUNCATED),
                "forced": np.full(len(steps), is_forced),
                "final_observation": [None] * (len(steps) - 1) + [final],
            }


def _record(episode: _Episode) -> GameRecord:
    game = game_from_states(episode.start.take([0]), deal_events)
    for action in episode.actions.tolist():
        game.step(action)
    return GameRecord(game, episode.names)
