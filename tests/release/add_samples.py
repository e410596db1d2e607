"""Write the samples that are missing, and no others: python -m tests.release.add_samples

A sample stands for the files that users have kept, so it is never written again. A new format
number gets a new sample beside the old one.
"""

import contextlib
import json
import shutil
import tempfile
import warnings
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

import agents
from agents.apps.table.config import TableConfig
from agents.apps.table.store import SessionStore
from agents.arena.run.journal import Journal
from agents.cli import main as rummy
from agents.files import write_json
from agents.training.config.settings import Config
from rummy_env import Game, GameRecord, Setup, save_records
from tests.release.game_versions import digest
from tests.support.games import VARIANTS
from tests.support.hidden import hands_of
from tests.support.model_server import first_move
from tests.support.players import play_on

SAMPLES = Path(__file__).with_name("samples")
TINY = {"card_width": 8, "trunk_width": 6, "n_envs": 4, "n_steps": 8, "batch_size": 16}
TINY |= {"steps": 64, "evaluations": 2, "eval_hands": 4, "threads": 1, "device": "cpu"}
JOURNALED = {"game": "gin", "agents": ["random", "greedy"], "hands": 6, "seed": 3, "workers": 1}
_NOT_READ_AGAIN = shutil.ignore_patterns("tensorboard", ".lock", "curve.png")


def opinion(checkpoint, policy=None):
    """Return a network's logits and value in one position, to show what its weights mean."""
    game = Game.from_position(
        "gin",
        hands=["Ac 2c 3c 4d 5d 7h 7s 9s Jh Kd", "Ad 2d 3h 4h 5s 6s 8c 8d Tc Qs"],
        discard="7d",
    )
    game.play("draw discard")
    view = game.view()
    agent = agents.load(checkpoint, "gin", other_rules=True, policy=policy)
    logits, values = agent.network_for(view.setup)(view._views)
    return [*logits[0, view.legal_actions()].tolist(), values.item()]


def first_observations(record):
    """Return a digest of what each seat sees at a record's start, to show what its facts mean."""
    start = next(record.steps())
    return digest([start.view(seat).observation for seat in range(record.setup.players)])


def _write_json(path, content):
    path.write_text(json.dumps(content, indent=1) + "\n")


def _run(path):
    agents.train("gin", out=path, opponent="self", **TINY)
    _write_json(path.with_suffix(".opinion.json"), opinion(path))


def _tables_run(path):
    tables = [{"episode": "match", "reward": "win", "share": 0.3}]
    agents.train("gin", out=path, opponent="self", observation="any_table", tables=tables, **TINY)
    _write_json(path.with_suffix(".opinion.json"), opinion(path))


def _rules_run(path):
    tables = [{"episode": "match", "reward": "win", "rules": {"target_score": 30}, "share": 0.3}]
    agents.train("gin", out=path, opponent="self", observation="any_rules", tables=tables, **TINY)
    _write_json(path.with_suffix(".opinion.json"), opinion(path))


class Sampled(torch.nn.Module):
    """This is the network of the sample "own-run". It must stay as it is."""

    observation, history = "cards", 2

    def __init__(self, setup, width):
        super().__init__()
        self.inner = torch.nn.Linear(setup.observation_size + 10, width)
        self.out = torch.nn.Linear(width, len(setup.actions) + 1)

    def forward(self, observation, mask, history):
        out = self.out(self.inner(torch.cat([observation, history.flatten(1) / 100], 1)))
        return out[:, 1:], out[:, 0]


def _own_run(path):
    settings = {name: value for name, value in TINY.items() if "width" not in name}
    policy = "tests.release.add_samples:Sampled"
    agents.train(
        "gin", out=path, policy_kwargs={"width": 2}, policy=policy, optimizer="adam", **settings
    )
    _write_json(path.with_suffix(".opinion.json"), opinion(path, Sampled))


def zip_opinion(path):
    opinion = agents.load(f"sb3:{path}", "gin").opinion([Game("gin", seed=0).view()])
    return [opinion.probabilities.max().item(), opinion.values.item()]


def _card_policy(path):
    games = agents.RummyVecEnv("gin", 2, observation="cards")
    kwargs = {"card_width": 2, "trunk_width": 2, "optimizer_class": torch.optim.Adam}
    model = MaskablePPO(agents.CardPolicy, games, 0.01, 8, 16, policy_kwargs=kwargs, seed=0).learn(
        16
    )
    model.save(path)
    _write_json(path.with_suffix(".opinion.json"), zip_opinion(path))


def _sweep(path):
    agents.sweep(path, [1], {"gamma": [0.5]}, **TINY)


def _checkpoint_and_config(path):
    """Save an MLP that was trained under rules of its own."""
    settings = TINY | {
        "policy": "mlp",
        "observation": "planes",
        "episode": "match",
        "trunk_width": 3,
    }
    run = agents.train("gin", out="mlp", rules={"target_score": 20, "max_turns": 8}, **settings)
    shutil.copy(run / "config.toml", "config.toml")
    _copy_best(run, path)


def _checkpoint_without_config(path):
    run = agents.train(
        "gin", out="runs/a", opponent="greedy", episode="match", reward="win", **TINY
    )
    _copy_best(run, path)


def _copy_best(run, path):
    for suffix in (".safetensors", ".json"):
        shutil.copy(run / f"best{suffix}", path.with_suffix(suffix))
    _write_json(path.with_suffix(".opinion.json"), opinion(path))


def _config_with_agent_versions(path):
    path.write_text(Config.of({"game": "rummy", "opponent": "expert", **TINY}).toml())


def _records(folder):
    """Record each game from the deal, from a position, and from a snapshot in a second hand."""
    observations = {}
    for variant, (name, preset) in VARIANTS.items():
        dealt = Game(name, preset=preset, seed=1, max_turns=6)
        position = Game.from_position(name, preset=preset, hands=hands_of(dealt))
        pool = {"match_format": "pool"} if name == "indian" else {}
        match = Game(name, preset=preset, seed=2, episode="match", **pool)
        while not _is_worth_a_snapshot(match.view()):
            play_on(match, len(match.moves), moves=1)
        world = match.view().sample_world(seed=3)
        for game, moves in [(dealt, None), (position, 4), (world, 12)]:
            play_on(game, 0, moves=moves)
        names = [f"Zoë {seat}" for seat in range(dealt.setup.players)]
        records = [GameRecord(dealt, names), GameRecord(position), GameRecord(world)]
        save_records(folder / f"{variant}.jsonl", records)
        observations[variant] = list(map(first_observations, records))
    _write_json(folder / "observations.json", observations)


def _is_worth_a_snapshot(view):
    assert not view.is_over
    return view.hands_played and view.turn > 3 and len(getattr(view, "table", "no table")) > 1


def write_results(path):
    words = ["--group", "scripted", "greedy", "patient", "--hands", "4", "--workers", "1"]
    assert rummy(["evaluate", "random", *words, "--rule", "max_turns=30", "--json", str(path)]) == 0


def write_table_results(path):
    """The table has partnerships, an agent in two seats, and forfeits."""
    faulty = ("faulty", lambda view: view.legal_actions()[0] if view.seat else -1)
    names = ["greedy", faulty, "random", "random"]
    with warnings.catch_warnings(action="ignore"):
        table = agents.evaluate_table("canasta", names, hands=24, seed=0, workers=1, max_turns=8)
    write_json(path, table.document())


def _exploit(path):
    settings = TINY | {"init": "run", "out": "answer", "matches": 2, "json": path}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    assert rummy(["exploit", "greedy", "--rule", "target_score=20", *flags]) == 0


def _journal(folder):
    """Save a journal as if the tournament had been stopped just before its end."""
    discard, Journal.discard = Journal.discard, Journal.save
    try:
        agents.tournament(**JOURNALED, state=folder)
    finally:
        Journal.discard = discard


def _table(folder):
    """Save a game of `rummy play` that stops after the person's first draw, and its key."""
    store = SessionStore(TableConfig(Setup("rummy"), ["greedy"], "greedy", folder, seed=4))
    key = store.open()
    store.find(key).play(["draw stock"])
    (folder / "key.txt").write_text(key)


def write_data_set(path):
    agents.write_dataset(path, "gin", ["greedy"], hands=1, max_turns=2)


def _timings(path):
    assert rummy(["bench", "--seconds=0.01", "--rounds=1", "--game=gin", f"--json={path}"]) == 0


def write_transcripts(path):
    model = agents.TextAgent(first_move, concurrency=1)
    agents.tournament("gin", [model, "greedy"], hands=4, seed=0, max_turns=2, transcripts=path)


def _solution(path):
    rules = {"ranks": 3, "suits": 2, "hand_size": 2, "knock_limit": 3, "max_turns": 2}
    agents.solve("gin", preset="mini", out=path, **rules)


COMMANDS = {
    "judged-results.json": "evaluate search:policy=ppo:version=2,version=2,worlds=4 greedy "
    "--hands 8 --sprt 5 --judge greedy --seed 0 --workers 1 --rule max_turns=100",
    "review.json": "review records/gin.jsonl --judge greedy --worlds 4",
    "analysis.json": "analyze records/gin.jsonl --game-number 1 --step 3 --judge greedy --worlds 8",
    "holes.json": "exploit greedy --preset mini --search --hands 8 --worlds 8 --seed 0",
    "exact.json": "exploit greedy --preset mini --rule max_turns=1 --exact",
}
"""Each of these commands writes its sample with --json, in the folder of the samples."""


def write_by_command(path):
    assert rummy([*COMMANDS[path.name].split(), f"--json={path}"]) == 0


_WRITERS = {
    "run": _run,
    "tables-run": _tables_run,
    "rules-run": _rules_run,
    "own-run": _own_run,
    "card-policy.zip": _card_policy,
    "sweep": _sweep,
    "checkpoint.safetensors": _checkpoint_and_config,
    "checkpoint-3.safetensors": _checkpoint_without_config,
    "records": _records,
    "results.json": write_results,
    "exploit.json": _exploit,
    "results-2.json": write_results,
    "exploit-2.json": _exploit,
    "table.json": write_table_results,
    "table-2.json": write_table_results,
    "config-with-agent-versions.toml": _config_with_agent_versions,
    "journal": _journal,
    "table": _table,
    "dataset.parquet": write_data_set,
    "timings.json": _timings,
    "timings-2.json": _timings,
    "transcripts.jsonl": write_transcripts,
    "tiny.solution": _solution,
    **dict.fromkeys(COMMANDS, write_by_command),
}


def main():
    SAMPLES.mkdir(exist_ok=True)
    for name, write in _WRITERS.items():
        if (SAMPLES / name).exists():
            continue
        # By relative paths, since some formats keep the names that they were given.
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
            write(Path(name))
            for path in Path().iterdir():
                if path.name in ("mlp", "answer", "runs") or (SAMPLES / path.name).exists():
                    continue
                if path.is_dir():
                    shutil.copytree(path, SAMPLES / path.name, ignore=_NOT_READ_AGAIN)
                else:
                    shutil.copy(path, SAMPLES)
                print(f"added {path}")


if __name__ == "__main__":
    main()
