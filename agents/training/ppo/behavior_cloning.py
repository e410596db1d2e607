"""Imitating a teacher before PPO begins: an agent as it plays, or the moves in a data set."""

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
from agents.players.network.modules import check_finite, output_of, tensors
from agents.players.network.preprocessing import Columns, Senses
from agents.training.config.settings import Config
from agents.training.envs.games import Games, Opponent
from agents.training.ppo.learner import Learner
from agents.training.ppo.loss import IMPOSSIBLE
from rummy_env import Agent, InvalidInput, Setup
from rummy_env.errors import as_path, printable
from rummy_env.jit import Array
from rummy_env.lowlevel import ANY_TABLE, checked_actions, history_requested, layout_of, spec_of

_DATA_SET_FORMAT = 1


def examples_from(teacher: Any, config: Config, senses: Senses) -> Iterator[Columns]:
    """The network's arguments with the teacher's "action", without end. The teacher is checked
    at once."""
    if isinstance(teacher, str | os.PathLike) and str(teacher).lower().endswith(".parquet"):
        path = as_path("clone", teacher)
        return _read(path, _setup_of(path, senses), config, senses)
    agent = load(config.pinned(teacher), config.setup, other_rules=config.other_rules)
    return _watched(agent.with_seed(config.seed), config, senses)


def _watched(teacher: Agent, config: Config, senses: Senses) -> Iterator[Columns]:
    # The run's seed itself would deal the hands of any evaluation that has the same seed.
    seed = int(np.random.default_rng(config.seed).integers(2**63))
    games = Games(config.setup, config.n_envs, [Opponent(None, 1)], seed)
    games.start(max(senses.history, history_requested(teacher)))
    while True:
        steps = []
        for _ in range(config.n_steps):
            actions = checked_actions(teacher, "the teacher", games.views, games.states.all_rows)
            steps.append(senses(games.views) | {"action": actions})
            games.play(actions)
        yield {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}


def _setup_of(path: Path, senses: Senses) -> Setup:
    """That of a data set, if the network can learn from it."""
    if importlib.util.find_spec("pyarrow") is None:
        raise InvalidInput("pyarrow not installed; install rummy-env with the extra [data]")
    import pyarrow.parquet as pq

    with reading("data set", path):
        about = json.loads((pq.read_schema(path).metadata or {})[b"rummy_env"])
        check_format(about["format"], _DATA_SET_FORMAT)
        written, own = Setup(about["game"], **about["options"]), senses.setup
        is_same_game = spec_of(written) is spec_of(own) and about["encoding"] == own.version
        if not is_same_game or layout_of(written, own.observation).size != own.observation_size:
            raise InvalidInput(f"it is of {written}, and the run of {own}")
        if senses.history or senses.features is not None:
            raise InvalidInput("it has no history and no features of your own; clone an agent")
        convertible = ["features"] * (own.observation != ANY_TABLE)
        if written.observation not in (own.observation, *convertible):
            raise InvalidInput(
                f"it has the observation {written.observation}, and the network reads "
                f"{own.observation}; write it with {', or with '.join(['that', *convertible])}"
            )
        if not pq.read_metadata(path).num_rows:
            raise InvalidInput("it has no rows")
    return written


def _read(path: Path, written: Setup, config: Config, senses: Senses) -> Iterator[Columns]:
    import pyarrow.parquet as pq

    names = ["observation", "action_mask", "action"]
    while True:
        with reading("data set", path), pq.ParquetFile(path) as file:
            for batch in file.iter_batches(config.rollout_size, columns=names):
                observations, masks = (
                    batch[name].flatten().to_numpy().reshape(len(batch), -1) for name in names[:2]
                )
                observations = _converted(observations, written, senses.setup).copy()
                senses.hide_match(observations)
                actions = batch["action"].to_numpy().astype(np.int64)
                yield {"observation": observations, "mask": masks != 0, "action": actions}


def _converted(observations: Array, written: Setup, wanted: Setup) -> Array:
    """The features hold the other kinds."""
    if written.observation == wanted.observation:
        return observations
    count, cards = len(observations), len(wanted.cards)
    blocks = {name: observations[:, part] for name, part in written.layout.items()}
    if wanted.observation == "cards":
        names = np.broadcast_to(np.arange(1, cards + 1, dtype=np.float32) / cards, (count, cards))
        planes = np.hstack([names, *(blocks[name] for name in list(wanted.card_layout)[1:])])
        marks = np.stack([blocks[name][:, :cards] > 0 for name in spec_of(wanted).token_planes])
        rank = np.where(marks.any(0), marks.argmax(0), len(marks))
        order = rank.argsort(axis=1, kind="stable")[:, : wanted.card_shape[0], None]
        rows = np.take_along_axis(planes.reshape(count, -1, cards).swapaxes(1, 2), order, 1)
        is_used = np.take_along_axis(rank[:, :, None], order, 1) < len(marks)
        blocks["cards"] = (rows * is_used).reshape(count, -1)
    return np.hstack([blocks[name] for name in wanted.layout])


def imitate(learner: Learner, examples: Iterator[Columns], config: Config, optimizer: Any) -> None:
    """Cross-entropy on the decisions that offer a choice. It has an optimiser of its own."""
    network, rng = learner.policy.network.train(), np.random.default_rng(config.seed)
    parameters = [each for each in network.parameters() if each.requires_grad]
    optimizer, seen = optimizer(parameters, lr=config.clone_learning_rate), 0
    interval = 0.5 if sys.stderr.isatty() else 15
    title = printable(f"Imitating {config.clone}")
    with tqdm(total=config.clone_steps, desc=title, unit="", mininterval=interval) as bar:
        while seen < config.clone_steps:
            columns, agreed = next(examples), 0
            order = rng.permutation(np.flatnonzero(columns["mask"].sum(1) > 1))
            for start in range(0, len(order), config.batch_size):
                rows = order[start : start + config.batch_size]
                batch = tensors({name: c[rows] for name, c in columns.items()}, learner.device)
                logits = output_of(network, batch).logits.masked_fill(~batch["mask"], IMPOSSIBLE)
                loss = torch.nn.functional.cross_entropy(logits, batch["action"])
                check_finite(f"{type(network).__name__}'s logits", loss)
                for group in optimizer.param_groups:
                    group["lr"] = config.clone_learning_rate * (1 - seen / config.clone_steps)
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(parameters, config.max_grad_norm)
                optimizer.step()
                agreed += int((logits.argmax(1) == batch["action"]).sum())
            seen += len(columns["action"])
            bar.set_postfix_str(f"agrees in {agreed / max(len(order), 1):.1%}", refresh=False)
            bar.update(min(seen, config.clone_steps) - bar.n)
    network.eval()
