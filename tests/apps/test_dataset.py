import itertools
import json
import sys
import tracemalloc

import numpy as np
import pyarrow.parquet as pq
import pytest

import agents
import rummy_env
from agents.apps import dataset
from rummy_env import Agent, IllegalMove, InvalidInput, Setup, load_records


@pytest.fixture
def files(tmp_path):
    return tmp_path / "data.parquet", tmp_path / "games.jsonl"


def as_the_aec_env_tells_it(record):
    """Each seat's rows, from what `last()` says before and after each of its moves."""
    env = rummy_env.env(record.setup.game, **record.setup.options)
    env.reset(options={"game": next(record.steps())})
    rows, early = {agent: [] for agent in env.agents}, dict.fromkeys(env.agents, 0.0)
    moves = enumerate(record.replay().moves)
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        mine, is_over = rows[agent], terminated or truncated
        if is_over and not mine:
            mask = np.eye(len(seen["action_mask"]))[0]
            mine.append({**seen, "action_mask": mask, "action": 0, "forced": True})
        early[agent] += reward
        if mine:
            final = seen["observation"] if is_over else None
            mine[-1] |= {"reward": early[agent], "final_observation": final}
            mine[-1] |= {"terminated": terminated, "truncated": truncated}
            early[agent] = 0.0
        move, (_, action) = (None, (None, None)) if is_over else next(moves)
        if not is_over:
            mine.append({**seen, "action": action, "move": move, "forced": False})
        env.step(action)
    return [
        row | {"seat": seat, "step": step, "agent": record.names[seat]}
        for seat, agent in enumerate(rows)
        for step, row in enumerate(rows[agent])
    ]


def checked_rows(files, game, players, /, **options):
    count = agents.write_dataset(files[0], game, players, records=files[1], **options)
    table = pq.read_table(files[0])
    due = [
        row | {"episode": episode}
        for episode, record in enumerate(load_records(files[1]))
        for row in as_the_aec_env_tells_it(record)
    ]
    assert count == len(table) == len(due)
    for name in table.column_names:
        for found, row in zip(table[name].to_numpy(), due, strict=True):
            wanted = row.get(name, found) if row["forced"] else row[name]
            assert np.array_equal(found, np.float32(wanted) if name == "reward" else wanted), name
    return due


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(dataset, "_BATCH_SIZE", 2)
    monkeypatch.setattr(dataset, "_ROW_GROUP_SIZE", 8)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("gin", {"hands": 3}),
        ("gin", {"matches": 1, "reward": "win", "observation": "planes", "target_score": 30}),
        ("rummy", {"matches": 1, "players": 3, "num_deals": 2}),
        ("gin", {"hands": 1, "observation": "cards"}),
        pytest.param("canasta", {"hands": 1}, marks=pytest.mark.exhaustive),
        pytest.param(
            "kalooki51",
            {"matches": 1, "players": 3, "elimination_score": 30},
            marks=pytest.mark.exhaustive,
        ),
    ],
)
def test_each_seat_gets_what_the_environment_gives_it(game, options, files, small_parts):
    rows = checked_rows(files, game, ["expert", "greedy"], seed=0, **options)
    assert any(row["reward"] for row in rows)
    assert pq.ParquetFile(files[0]).num_row_groups > 1


def test_a_match_that_is_cut_off_is_truncated_for_every_seat(files):
    rows = checked_rows(files, "gin", ["greedy"], matches=1, max_hands=2, target_score=1000)
    assert [row["seat"] for row in rows if row["truncated"]] == [0, 1]
    assert not any(row["terminated"] for row in rows)


@pytest.mark.parametrize(
    "length",
    [{"hands": 40}, pytest.param({"matches": 20, "num_deals": 2}, marks=pytest.mark.exhaustive)],
)
def test_a_seat_is_rewarded_for_a_hand_that_ends_before_it_moves(files, length):
    rows = checked_rows(
        files, "rummy", ["greedy"], players=6, hand_size=3, max_turns=5, seed=0, **length
    )
    assert sum(row["reward"] for row in rows) == pytest.approx(0, abs=1e-6)
    firsts = [row for row in rows if row["step"] == 0 and row["reward"]]
    assert any(row["forced"] == ("hands" in length) for row in firsts)


def test_agents_rotate_and_each_plays_its_own_seats(files, small_parts):
    class Extreme(Agent):
        def __init__(self, pick):
            self.pick = pick

        def choose(self, view):
            return self.pick(view.legal_actions())

    players = [("low", Extreme(min)), ("high", Extreme(max))]
    for row in checked_rows(files, "gin", players, hands=3, max_turns=6):
        name, agent = players[(row["episode"] + row["seat"]) % 2]
        assert (row["agent"], row["action"]) == (
            name,
            agent.pick(np.flatnonzero(row["action_mask"])),
        )


def test_canasta_partners_are_one_agent(files):
    agents.write_dataset(
        files[0], "canasta", ["greedy", "expert", "random"], hands=2, records=files[1]
    )
    names = [record.names for record in load_records(files[1])]
    assert names == [["greedy", "expert"] * 2, ["expert", "random"] * 2]


def test_the_seed_fixes_the_games_and_no_deal_repeats(files, small_parts):
    def written(seed):
        options = {"hands": 5, "max_turns": 4, "records": files[1], "overwrite": True}
        agents.write_dataset(files[0], "gin", ["random"], seed=seed, **options)
        hands = {tuple(next(record.steps()).hand(0)) for record in load_records(files[1])}
        return hands, files[0].read_bytes()

    first, other = written(1), written(2)
    assert first == written(1)
    assert len(first[0] | other[0]) == 10


def test_memory_does_not_grow_with_the_number_of_games(files, small_parts):
    def peak(hands):
        tracemalloc.start()
        agents.write_dataset(files[0], "gin", ["random"], hands=hands, max_turns=8, overwrite=True)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(60) < 1.5 * peak(6)


def test_the_command_writes_both_files_and_says_what_they_hold(rummy, files):
    flags = "--game rummy --players 3 --rule ace_mode=wrap --hands 2 --seed 5 --observation planes"
    status, out, _ = rummy(
        "dataset", "greedy", *flags.split(), "--out", files[0], "--records", files[1]
    )
    table = pq.read_table(files[0])
    about = json.loads(table.schema.metadata[b"rummy_env"])
    setup = Setup("rummy", players=3, ace_mode="wrap", observation="planes")
    assert status == 0 and f"{len(table)} rows from 2 episodes" in out
    assert Setup(about["game"], **about["options"]) == setup
    assert [about[key] for key in ("format", "encoding", "agents", "seed")] == [
        1,
        "rummy-v0",
        ["greedy"],
        5,
    ]
    assert len(table["observation"][0]) == setup.observation_size
    assert [record.setup for record in load_records(files[1])] == [setup] * 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("greedy", "exists"),
        ("nobody --overwrite", "nobody"),
        ("greedy --overwrite --hands 0", "hands must be"),
        ("greedy --overwrite --hands 1 --matches 1", "not allowed with"),
        ("greedy --overwrite --rule seed=1", "unknown gin rule 'seed'"),
        ("greedy --overwrite --reward fame", "unknown reward"),
        ("greedy --overwrite --records data.parquet", "a file each"),
        ("greedy --overwrite --records .", "not a plain file"),
    ],
)
def test_bad_input_is_one_line_and_overwrites_nothing(rummy, files, monkeypatch, flags, cause):
    monkeypatch.chdir(files[0].parent)
    files[0].write_text("mine")
    status, _, errors = rummy("dataset", *flags.split(), "--out", files[0])
    assert (status, errors.count("\n")) == (2, 1) and cause in errors
    assert [file.read_text() for file in files[0].parent.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        (lambda: 1 / 0, InvalidInput, "ZeroDivisionError"),
        (lambda: 999, IllegalMove, "no action 999"),
    ],
)
def test_an_agent_that_fails_late_is_named_and_leaves_no_file(
    files, small_parts, fault, error, cause
):
    calls, written = itertools.count(), []

    class Frail(Agent):
        def choose(self, view):
            return fault() if next(calls) > 100 else view.legal_actions()[0]

    with pytest.raises(error, match=f"Frail .*{cause}"):
        options = {"max_turns": 4, "records": files[1], "progress": written.append}
        agents.write_dataset(files[0], "gin", [Frail()], **options)
    assert written and not list(files[0].parent.iterdir())


def test_the_extra_is_named_when_pyarrow_is_missing(rummy, files, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    status, _, errors = rummy("dataset", "greedy", "--out", files[0])
    assert status == 2 and "[data]" in errors


@pytest.mark.parametrize(("game", "options"), [("gin", {"matches": 1}), ("rummy", {"hands": 3})])
def test_hidden_cards_and_histories_are_those_of_the_records(files, game, options):
    options = options | {"seed": 0} | ({"players": 3} if game == "rummy" else {"max_hands": 2})
    path, records = files
    agents.write_dataset(path, game, ["greedy"], records=records, hidden=True, history=9, **options)
    table = pq.read_table(path)
    shapes = json.loads(table.schema.metadata[b"rummy_env"])["shapes"]
    games = [[step.clone() for step in record.steps()] for record in load_records(records)]
    for row in table.select(["episode", "seat", "move", "hidden", "history"]).to_pylist():
        step, seat = games[row["episode"]][row["move"]], row["seat"]
        others = [(seat + place) % step.setup.players for place in range(1, step.setup.players)]
        counts = [[step.hand(s).count(card) for card in rummy_env.Event.CARDS] for s in others]
        assert np.reshape(row["hidden"], shapes["hidden"]).tolist() == counts
        history = rummy_env.Batch.of([step], history=9).views().history[0]
        assert np.reshape(row["history"], shapes["history"]).tolist() == history.tolist()
