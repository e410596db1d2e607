"""Behavior cloning imitates a teacher before PPO begins. The teacher is an agent or a data set."""

import importlib.util
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from agents.files import check_format, reading
from agents.players.loading import load
from agents.players.network.modules import call_network, check_finite, to_tensors
from agents.players.network.preprocessing import Columns, ObservationPreprocessor
from agents.seeds import next_seed
from agents.training.config.settings import Config
from agents.training.envs.games import Opponent, TrainingGames
from agents.training.ppo.distribution import IMPOSSIBLE
from agents.training.ppo.learner import Learner
from rummy_env import Agent, InvalidInput, Setup
from rummy_env.errors import as_path, printable
from rummy_env.jit import Array
from rummy_env.lowlevel import POOLED, checked_actions, history_requested, layout_of, spec_of

_DATA_SET_FORMAT = 1


def teacher_batches(
    teacher: Any, config: Config, preprocessor: ObservationPreprocessor
) -> Iterator[Columns]:
    """Check the teacher, and return endless batches of the network's inputs with its "action"."""
    if isinstance(teacher, str | os.PathLike) and str(teacher).lower().endswith(".parquet"):
        path = as_path("clone", teacher)
        return _read_data_set(path, _check_data_set(path, preprocessor), config, preprocessor)
    agent = load(config.pinned(teacher), config.setup, other_rules=config.other_rules)
    return _play_teacher(agent.with_seed(config.seed), config, preprocessor)


def _play_teacher(
    teacher: Agent, config: Config, preprocessor: ObservationPreprocessor
) -> Iterator[Columns]:
    # The run's seed itself would deal the hands of any evaluation that has the same seed.
    seed = next_seed(np.random.default_rng(config.seed))
    games = TrainingGames(config.setup, config.n_envs, [Opponent(None, 1)], seed)
    games.caller = teacher
    games.reset(max(preprocessor.history, history_requested(teacher)))
    while True:
        steps = []
        for _ in range(config.n_steps):
            actions = checked_actions(teacher, "the teacher", games.views, games.states.all_rows)
            steps.append(preprocessor(games.views) | {"action": actions})
            games.step(actions)
        yield {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}


def _check_data_set(path: Path, preprocessor: ObservationPreprocessor) -> Setup:
    """Return a data set's setup, or raise `InvalidInput` if the network cannot learn from it."""
    if importlib.util.find_spec("pyarrow") is None:
        raise InvalidInput("pyarrow not installed; install rummy-env with the extra [data]")
    import pyarrow.parquet as pq

    with reading("data set", path):
        metadata = json.loads((pq.read_schema(path).metadata or {})[b"rummy_env"])
        check_format(metadata["format"], _DATA_SET_FORMAT)
        stored, own = Setup(metadata["game"], **metadata["options"]), preprocessor.setup
        is_same_game = spec_of(stored) is spec_of(own) and metadata["encoding"] == own.version
        if not is_same_game or layout_of(stored, own.observation).size != own.observation_size:
            raise InvalidInput(f"it is of {stored}, and the run of {own}")
        if preprocessor.history or preprocessor.features is not None:
            raise InvalidInput("it has no history and no features of your own; clone an agent")
        convertible = [] if own.observation in POOLED else ["features"]
        if stored.observation not in (own.observation, *convertible):
            raise InvalidInput(
                f"it has the observation {stored.observation}, and the network reads "
                f"{own.observation}; write it with {', or with '.join(['that', *convertible])}"
            )
        if not pq.read_metadata(path).num_rows:
            raise InvalidInput("it has no rows")
    return stored


def _read_data_set(
    path: Path, stored: Setup, config: Config, preprocessor: ObservationPreprocessor
) -> Iterator[Columns]:
    import pyarrow.parquet as pq

    names = ["observation", "action_mask", "action"]
    while True:
        with reading("data set", path), pq.ParquetFile(path) as file:
            for batch in file.iter_batches(config.rollout_size, columns=names):
                observations, masks = (
                    batch[name].flatten().to_numpy().reshape(len(batch), -1) for name in names[:2]
                )
                observations = _convert_observations(observations, stored, preprocessor.setup)
                preprocessor.hide_match_score(observations)
                actions = batch["action"].to_numpy().astype(np.int64)
                yield {"observation": observations, "mask": masks != 0, "action": actions}


def _convert_observations(observations: Array, stored: Setup, target: Setup) -> Array:
    """Return a new array with the kind of observation that the network reads."""
    if stored.observation == target.observation:
        return observations.copy()
    count, cards = len(observations), len(target.cards)
    blocks = {name: observations[:, part] for name, part in stored.layout.items()}
    if target.observation == "cards":
        names = np.broadcast_to(np.arange(1, cards + 1, dtype=np.float32) / cards, (count, cards))
        planes = np.hstack([names, *(blocks[name] for name in list(target.card_layout)[1:])])
        marks = np.stack([blocks[name][:, :cards] > 0 for name in spec_of(target).token_planes])
        rank = np.where(marks.any(0), marks.argmax(0), len(marks))
        order = rank.argsort(axis=1, kind="stable")[:, : target.card_shape[0], None]
        rows = np.take_along_axis(planes.reshape(count, -1, cards).swapaxes(1, 2), order, 1)
        is_used = np.take_along_axis(rank[:, :, None], order, 1) < len(marks)
        blocks["cards"] = (rows * is_used).reshape(count, -1)
    return np.hstack([blocks[name] for name in target.layout])


def imitate(learner: Learner, batches: Iterator[Columns], config: Config, optimizer: Any) -> None:
    """Minimise the cross-entropy on decisions that offer a choice, with a separate optimizer."""
    network, rng = learner.policy.network.train(), np.random.default_rng(config.seed)
    parameters = [each for each in network.parameters() if each.requires_grad]
    optimizer, seen = optimizer(parameters, lr=config.clone_learning_rate), 0
    interval = 0.5 if sys.stderr.isatty() else 15
    title = printable(f"Imitating {config.clone}")
    with tqdm(total=config.clone_steps, desc=title, unit="", mininterval=interval) as bar:
        while seen < config.clone_steps:
            columns, correct = next(batches), 0
            order = rng.permutation(np.flatnonzero(columns["mask"].sum(1) > 1))
            for start in range(0, len(order), config.batch_size):
                rows = order[start : start + config.batch_size]
                batch = to_tensors({name: c[rows] for name, c in columns.items()}, learner.device)
                logits = call_network(network, batch).logits.masked_fill(~batch["mask"], IMPOSSIBLE)
                loss = torch.nn.functional.cross_entropy(logits, batch["action"])
                check_finite(f"{type(network).__name__}'s logits", loss)
                for group in optimizer.param_groups:
                    group["lr"] = config.clone_learning_rate * (1 - seen / config.clone_steps)
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(parameters, config.max_grad_norm)
                optimizer.step()
                correct += int((logits.argmax(1) == batch["action"]).sum())
            seen += len(columns["action"])
            bar.set_postfix_str(f"accuracy {correct / max(len(order), 1):.1%}", refresh=False)
            bar.update(min(seen, config.clone_steps) - bar.n)
    network.eval()
