"""A data set is a Parquet file of agents' decisions, for imitation and offline learning."""

import contextlib
import importlib.util
import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from agents.arena import MAX_EPISODES, Entrant, enter
from agents.arena.run.schedule import given_or_fresh
from agents.files import versions
from agents.seeds import next_seed
from rummy_env import Event, GameRecord, IllegalMove, InvalidInput, Setup
from rummy_env.envs.single_agent import FORCED_ACTION
from rummy_env.errors import as_path, flag, shown, whole_number
from rummy_env.files import replacing, writing
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    CARD_COUNT,
    RNG,
    Logs,
    SeatedGames,
    States,
    Status,
    check_observes,
    deal_events,
    game_from_states,
    history_length,
    history_requested,
    logs_at,
    unset_records,
    with_history,
)
from rummy_env.records.files import as_lines

FORMAT = 1
DEFAULT_HANDS = 1000
_BATCH_SIZE = 256
_ROW_GROUP_SIZE = 2048


class _Episode(NamedTuple):
    number: int
    start: States
    actions: Array
    names: list[str]
    logs: Logs | None
    """These have the events of the deal, if anyone asked for a history."""


class _Extras(NamedTuple):
    """These columns are written only on request."""

    hidden: bool
    history: int

    def shapes(self, setup: Setup) -> dict[str, tuple[int, int]]:
        hidden = {"hidden": (setup.players - 1, CARD_COUNT)} if self.hidden else {}
        return hidden | ({"history": (self.history, len(Event.FIELDS))} if self.history else {})


class _ParquetWriter:
    """This collects rows, and writes them one row group at a time. It needs pyarrow."""

    def __init__(self, file: BinaryIO, setup: Setup, metadata: dict[str, Any]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        types = {
            "episode": pa.int64(),
            "seat": pa.int8(),
            "agent": pa.string(),
            "step": pa.int32(),
            "move": pa.int32(),
            "observation": pa.list_(pa.float32(), setup.observation_size),
            "action_mask": pa.list_(pa.int8(), len(setup.actions)),
            "action": pa.int16(),
            "reward": pa.float32(),
            "terminated": pa.bool_(),
            "truncated": pa.bool_(),
            "forced": pa.bool_(),
            "final_observation": pa.list_(pa.float32()),
        }
        extra_types = {"hidden": pa.int8(), "history": pa.int16()}
        for name, shape in metadata.get("shapes", {}).items():
            types[name] = pa.list_(extra_types[name], math.prod(shape))
        self._schema = pa.schema(types, {"rummy_env": json.dumps(metadata)})
        self.writer = pq.ParquetWriter(file, self._schema, compression="zstd")
        self._parts: list[dict[str, Any]] = []
        self.rows = self._written = 0

    def add(self, columns: dict[str, Any]) -> None:
        self._parts.append(columns)
        self.rows += len(columns["step"])
        if self.rows - self._written >= _ROW_GROUP_SIZE:
            self.flush()

    def flush(self) -> None:
        import pyarrow as pa

        if not self._parts:
            return
        arrays = []
        for field in self._schema:
            parts = [part[field.name] for part in self._parts]
            if isinstance(parts[0], list):
                arrays.append(pa.array([item for part in parts for item in part], field.type))
            elif (values := np.concatenate(parts)).ndim == 1:
                arrays.append(pa.array(values, field.type))
            else:
                arrays.append(pa.FixedSizeListArray.from_arrays(values.ravel(), type=field.type))
        self.writer.write_batch(pa.record_batch(arrays, schema=self._schema))
        self._parts, self._written = [], self.rows


def write_dataset(
    path: str | os.PathLike[str],
    game: str,
    agents: Sequence[Any],
    *,
    hands: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    records: str | os.PathLike[str] | None = None,
    hidden: bool = False,
    history: int = 0,
    overwrite: bool = False,
    other_rules: bool = False,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> int:
    """Play games, write a row for each decision, and return the number of rows.

    Args:
        path: The Parquet file appears here, but only once it is complete.
        game: This is one of `rummy_env.GAMES`.
        agents: Give anything that `load` takes, agents, or (name, agent) pairs. In episode e,
            side s is played by agent (e + s) modulo their number.
        hands: Play this many single hands. The default is 1,000.
        matches: Play this many whole matches, instead of hands.
        seed: This fixes the deals and the agents' own random choices. By default a fresh one is
            drawn, and the metadata keeps it.
        records: The records of the same games are written to this file, in the same order.
        hidden: Add a column with the cards that the other seats held. It is a target for a belief
            or an input for a critic; no agent that plays may read it.
        history: Add a column with the seat's last N events, as in `View.history`.
        overwrite: Replace files that exist.
        other_rules: Let checkpoints play under rules that they were not trained on.
        progress: This is called with the number of episodes written since its last call.
        **options: These are `preset`, `players`, `reward`, `observation` and any rule.
    """
    if importlib.util.find_spec("pyarrow") is None:
        raise InvalidInput("pyarrow not installed; install rummy-env with the extra [data]")
    if (hands is not None and matches is not None) or "episode" in options:
        raise InvalidInput("give hands or matches, not both, and no episode")
    setup = Setup(game, episode="hand" if matches is None else "match", **options)
    check_observes(setup, "a data set")
    extras = _Extras(flag("hidden", hidden), history_length(history))
    unit, given = ("hands", hands) if matches is None else ("matches", matches)
    count = whole_number(unit, DEFAULT_HANDS if given is None else given, 1, MAX_EPISODES)
    if progress is not None and not callable(progress):
        raise InvalidInput(f"progress must be a function of a count, not {shown(progress)}")
    path, records = as_path("path", path), None if records is None else as_path("records", records)
    seed = given_or_fresh(seed)
    _check_outputs([file for file in (path, records) if file], flag("overwrite", overwrite))
    if not isinstance(agents, list | tuple) or not agents:
        raise InvalidInput(f"give a list of one agent or more, not {shown(agents)}")
    players = enter(setup, agents, other_rules=other_rules)
    with contextlib.ExitStack() as stack:

        def open_draft(target: Path) -> BinaryIO:
            return stack.enter_context(stack.enter_context(replacing(target)).open("wb"))

        record_file = records and open_draft(records)
        metadata = _metadata(setup, players, count, seed)
        if shapes := extras.shapes(setup):
            metadata["shapes"] = shapes
        parquet = _ParquetWriter(open_draft(path), setup, metadata)
        stack.enter_context(parquet.writer)
        for episode in _episodes(setup, players, count, seed, extras.history):
            for columns in _rows(episode, extras):
                parquet.add(columns)
            if records and record_file:
                with writing(records):
                    record_file.write(as_lines(_record(episode)))
                    record_file.flush()
            if progress:
                progress(1)
        parquet.flush()
    return parquet.rows


def _check_outputs(paths: list[Path], overwrite: bool) -> None:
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
        "search_versions": [player.search_version for player in players],
        "episodes": count,
        "seed": seed,
        "actions": [action.name for action in setup.actions],
        "layout": {name: [part.start, part.stop] for name, part in setup.layout.items()},
        "versions": versions("pyarrow"),
    }


def _episodes(
    setup: Setup, players: list[Entrant], count: int, seed: int, history: int
) -> Iterator[_Episode]:
    # The streams are spawned, so that an evaluation with the same seed gets other deals.
    deal_rng, agent_rng = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    agents = [player.agent.with_seed(next_seed(agent_rng)) for player in players]
    names = [str(player.name) for player in players]
    for first in range(0, count, _BATCH_SIZE):
        numbers = np.arange(first, min(first + _BATCH_SIZE, count))
        rngs = deal_rng.integers(2**64, size=len(numbers), dtype=np.uint64).view(RNG)
        dealt = States.undealt(setup, len(numbers), rngs)
        dealt.keep_history(max(history, *map(history_requested, agents)))
        dealt.deal(dealt.all_rows)
        seating = (numbers[:, None] + np.arange(setup.players) % setup.sides) % len(players)
        played = _RecordedGames(dealt.take(dealt.all_rows), agents, seating, names).play()
        logs, dealt.logs = dealt.logs, None
        for row, actions in enumerate(played):
            seated = [names[index] for index in seating[row]]
            actions = actions[actions >= 0].astype(np.int64)
            yield _Episode(
                first + row,
                dealt.take([row]),
                actions,
                seated,
                logs and logs_at(logs, np.array([row])),
            )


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


def _replay(episode: _Episode) -> tuple[States, Array]:
    """Return the state before each move and after the last, and each move's rewards."""
    game, count = episode.start.take([0]), len(episode.actions)
    trajectory = unset_records(game.records.dtype, count + 1)
    # Bytes are copied, because numpy would copy a record field by field.
    current, kept = game.records.view(np.uint8), trajectory.view(np.uint8).reshape(count + 1, -1)
    move_rewards = np.zeros((count + 1, game.setup.players))
    for move in range(count):
        kept[move] = current
        move_rewards[move] = game.advance(game.all_rows, episode.actions[move : move + 1]).rewards
    kept[count] = current
    return States(game.setup, trajectory), move_rewards


def _histories(episode: _Episode, seat: int, moves: Array, length: int) -> Iterator[Array]:
    """Yield the seat's history before each of these moves."""
    game, made = episode.start.take([0]), 0
    game.logs = episode.logs and logs_at(episode.logs, game.all_rows)
    for move in moves.tolist():
        for action in episode.actions[made:move, None]:
            game.advance(game.all_rows, action)
        made = move
        yield with_history(game.look(game.all_rows, seat), length).history[0]


def _rows(episode: _Episode, extras: _Extras) -> Iterator[dict[str, Any]]:
    """Yield each seat's decisions, with the rewards that the Gymnasium environment would give."""
    (trajectory, move_rewards), end = _replay(episode), len(episode.actions)
    actions, status = np.append(episode.actions, FORCED_ACTION), trajectory.match["status"][end]
    for seat, name in enumerate(episode.names):
        moves = np.flatnonzero(trajectory.to_move[:end] == seat)
        if is_forced := not len(moves):
            moves = np.array([end])
        rewards = np.add.reduceat(move_rewards[:, seat], np.append(0, moves[1:]))
        histories = _histories(episode, seat, moves, extras.history)
        for first in range(0, len(moves), _ROW_GROUP_SIZE):
            steps = np.arange(first, min(first + _ROW_GROUP_SIZE, len(moves)))
            part, is_last = moves[steps], steps == len(moves) - 1
            views = trajectory.look(part, seat)
            masks = views.action_mask
            masks[:, FORCED_ACTION] |= is_forced
            final = trajectory.look(np.array([end]), seat).observation[0] if is_last[-1] else None
            columns = {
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
            if extras.hidden:
                columns["hidden"] = np.roll(trajectory.take(part).hands(), -seat, axis=1)[:, 1:]
            if extras.history:
                columns["history"] = np.stack([next(histories) for _ in part])
            yield columns


def _record(episode: _Episode) -> GameRecord:
    game = game_from_states(episode.start.take([0]), deal_events)
    for action in episode.actions.tolist():
        game.step(action)
    return GameRecord(game, episode.names)
