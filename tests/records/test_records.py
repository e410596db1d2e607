import copy
import json
import pickle
import random
import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import rummy_env
from rummy_env import Batch, Game, GameRecord, InvalidInput, Setup, load_records, save_records
from rummy_env.core.snapshot import describe, read_facts
from rummy_env.core.states import States
from tests.support.games import BUILT_IN, VARIANTS, short_match
from tests.support.hidden import hands_of, stock_of
from tests.support.players import play_on

SAVED = Path(__file__).with_name("records_format_1.jsonl")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.jsonl"


def entries(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def sealed(lines):
    """One game's entries as text, with checks made as the manual says."""
    text, check = "", ""
    for entry in lines:
        entry = {key: value for key, value in entry.items() if key != "check"}
        said = json.dumps(entry, sort_keys=True, separators=(",", ":")).lower()
        check = f"{zlib.crc32((check + said).encode()):08x}"
        text += json.dumps(entry | {"check": check}) + "\n"
    return text


def played(name="gin", seed=0, **options):
    game = Game(name, seed=seed, **options)
    play_on(game, seed)
    return game


def assert_same(one, other):
    assert (one.setup, one.moves) == (other.setup, other.moves)
    assert (hands_of(one), stock_of(one)) == (hands_of(other), stock_of(other))
    for field in ("public", "deal_rng", "play_rng"):
        assert one._states.records[field] == other._states.records[field], field


def round_trip(path, game):
    """Checks it, and gives the kind of its start."""
    save_records(path, game)
    (record,) = load_records(path)
    assert_same(record.replay(), game)
    return next(iter(entries(path)[0]["start"]))


def load_until_error(path):
    loaded = []
    with pytest.raises(InvalidInput) as error:
        loaded.extend(load_records(path))
    assert "\n" not in str(error.value)
    return loaded, str(error.value)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_match_its_sampled_worlds_and_a_position_replay_exactly(variant, path):
    name, preset = VARIANTS[variant]
    match = short_match("kalooki51" if variant == "european" else name)
    options = {"preset": preset, "max_hands": 2, **match}
    game = Game(name, seed=3, **options)
    opening, worlds = game.clone(), []
    while not game.is_over:
        play_on(game, len(worlds), moves=23)
        worlds.append(game.view(len(worlds) % game.setup.players).sample_world(len(worlds)))
    assert round_trip(path, game) == "deal"
    ends = [entry for entry in entries(path) if "end" in entry]
    assert len(ends) == game.view().hands_played
    assert (ends[-1]["end"], ends[-1]["points"]) == (game.end_reason, game.points)

    for world in worlds[:: -max(1, len(worlds) // 5)]:
        play_on(world, 1, moves=12)
        assert round_trip(path, world) == "snapshot"

    facts = {"red_threes": ["3h", "", "", "3d 3d"]} if name == "canasta" else {}
    hands = [hand[:-3] if name in ("rummy", "rummy500") else hand for hand in hands_of(opening)]
    position = Game.from_position(
        name, hands=hands, to_move=1, totals=[5] * len(hands), seed=None, **facts, **options
    )
    play_on(position, 2, moves=12)
    assert round_trip(path, position) == "position"


def test_a_position_keeps_its_table(path):
    game = Game.from_position(
        "rummy", hands=["9c 9d 2s", "Kh Qh 4c"], table=[(1, "6h 7h 8h 9h")], preset="online"
    )
    game.play("draw stock")
    game.play("borrow 9h 9c 9d")
    assert round_trip(path, game) == "position"
    assert entries(path)[0]["start"]["position"]["table"] == [[1, "6h 7h 8h 9h"]]


@pytest.mark.parametrize(
    "twin", [Game.clone, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_of_an_unseeded_game_is_recorded_from_the_deal(twin, path):
    game = Game("gin")
    for move in ("pass", "pass", "draw stock"):  # No deal can end with these.
        game.play(move)
    other = twin(game)
    play_on(other, 1)
    assert round_trip(path, other) == round_trip(path, game) == "deal"
    assert entries(path)[-1]["result"] == "unfinished"


def test_every_episode_of_the_aec_env_is_recorded(path):
    env = rummy_env.env("rummy", players=3, max_turns=9)
    for seed in (None, 4, None):
        env.reset(seed=seed)
        game = env.unwrapped.game
        while not game.is_over:
            env.step(random.Random(len(game.moves)).choice(game.legal_actions()))
        assert round_trip(path, game) == "deal"


def test_a_batchs_game_is_recorded_from_where_it_was_taken(path):
    batch = Batch("gin", 3, seed=0, episode="match")
    batch.reset()
    assert round_trip(path, batch.game(2)) == "deal"
    for _ in range(7):
        batch.step(batch.random_actions())
    game = batch.game(2)
    play_on(game, 0)
    assert game.view().hands_played > 1
    assert round_trip(path, game) == "snapshot"
    assert_same(next(next(load_records(path)).steps()), batch.game(2))

    env = gymnasium.make("rummy_env/Gin-v0").unwrapped
    env.reset(seed=0)
    env.step(env.view().legal_actions()[0])
    assert round_trip(path, env.game) == "snapshot"


def test_a_record_gives_its_names_moves_and_every_step(path):
    game = Game("rummy", seed=1)
    steps, moves = [game.clone()], []
    while not game.is_over:
        play_on(game, len(steps), moves=1)
        seat, action = game.moves[-1]
        moves.append((seat, steps[-1].action_name(action)))
        steps.append(game.clone())
    save_records(path, GameRecord(game, ["Zoë", '=A1,"<b>"']))
    clean = path.read_text()
    path.write_text(clean.replace("\\u00eb", "e\\u0308"))
    assert next(load_records(path)).names[0] == "Zoe\u0308"
    path.write_text(clean)
    (record,) = load_records(path)
    assert (record.names, record.moves) == (["Zoë", '=A1,"<b>"'], moves)
    for replayed, step in zip(list(record.steps()), steps, strict=True):
        assert_same(replayed, step)


def test_a_record_does_not_follow_its_game():
    game = Game("gin", seed=0)
    record = GameRecord(game)
    play_on(game, 0)
    play_on(record.replay(), 0)
    assert record.moves == record.replay().moves == []


def test_a_truncated_match_says_so(path):
    save_records(path, played(episode="match", max_hands=1, target_score=1000))
    assert entries(path)[-1]["result"] == "truncated"


def test_files_of_format_1_still_load():
    """Never write this file again: it stands for those that users have kept."""
    lines = entries(SAVED)
    starts = [next(iter(line["start"])) for line in lines if "start" in line]
    assert starts == ["deal", "position", "snapshot", "snapshot"]
    totals = [line["totals"] for line in lines if "result" in line]
    assert [record.replay().totals for record in load_records(SAVED)] == totals


def field_names(dtype):
    fields = [name for name in dtype.names or () if name != "rules" and dtype[name].itemsize]
    return sorted(
        f"{name}.{rest}" for name in fields for rest in field_names(dtype[name].base) or [""]
    )


def test_the_facts_of_a_snapshot_keep_their_names():
    """If this fails, make `read_facts` read the old names too, before you change the number."""
    specs = [Setup(name, preset=preset)._spec for name, preset in BUILT_IN.values()]
    names = sorted({name for spec in specs for name in field_names(spec.dtypes.state)})
    names.remove("public.play.left_out.")  # It follows from the rules, and is in no snapshot.
    assert zlib.crc32(" ".join(names).encode()) == 0xC2104C07


def laid_out_anew(dtype):
    """Fields in the opposite order, wider numbers and longer arrays."""
    if dtype.subdtype:
        return np.dtype((laid_out_anew(dtype.base), tuple(size + 1 for size in dtype.shape)))
    if dtype.names:
        fields = [(name, laid_out_anew(dtype[name])) for name in dtype.names[::-1]]
        return np.dtype(fields, metadata=dict(dtype.metadata or {}))
    return np.dtype("i8", metadata=dict(dtype.metadata or {})) if dtype.kind == "i" else dtype


def test_a_snapshot_survives_another_layout_of_the_state(monkeypatch):
    game = Game("rummy", seed=2, episode="match")
    while not game.view().hands_played or game.view().turn < 12:
        play_on(game, len(game.moves), moves=1)
    snapshot, dtype = describe(game._states), laid_out_anew(game._states.records.dtype)
    monkeypatch.setattr(
        States, "undealt", lambda setup, *_, **__: States(setup, np.zeros(1, dtype))
    )
    restored = read_facts(game.setup, json.loads(json.dumps(snapshot)))
    assert restored.records.dtype == dtype
    assert restored.match["totals"][0, :2].tolist() == game.totals != [0, 0]
    assert describe(restored) == snapshot


@pytest.fixture(scope="module")
def two_games(tmp_path_factory):
    """Their lines, and how many are the first's."""
    path = tmp_path_factory.mktemp("records") / "two.jsonl"
    save_records(path, [played(seed=1), played(seed=2, max_turns=4)])
    lines = path.read_text().splitlines(keepends=True)
    return lines, next(at for at, line in enumerate(lines) if '"result"' in line) + 1


def test_a_cut_anywhere_names_its_line_and_keeps_the_games_before(two_games, path):
    lines, first = two_games
    for at in range(first, len(lines)):
        for kept in [lines[at][:20]] + [lines[at]] * (at < len(lines) - 1):
            path.write_text("".join(lines[:at]) + kept)
            loaded, error = load_until_error(path)
            assert f"line {at + 1}: " in error and "cut off" in error
            assert_same(loaded.pop().replay(), played(seed=1))
            assert not loaded


def test_any_line_that_is_edited_lost_or_doubled_is_named(two_games, path):
    lines, first = two_games
    for at in range(first, len(lines)):
        edited = json.dumps(json.loads(lines[at]) | {"seat": 7}) + "\n"
        cases = [([edited], at + 1), ([lines[at]] * 2, at + 2), ([], min(at + 1, len(lines) - 1))]
        for instead, blamed in cases:
            path.write_text("".join(lines[:at] + instead + lines[at + 1 :]))
            loaded, error = load_until_error(path)
            assert f"line {blamed}: " in error
            assert len(loaded) == 1 + (blamed > len(lines))


def test_a_move_changed_to_another_legal_one_is_caught_on_its_own_line(two_games, path):
    lines, _ = two_games
    assert '"pass"' in lines[2]
    path.write_text("".join(lines).replace('"pass"', '"draw discard"', 1))
    assert "line 3: it was edited" in load_until_error(path)[1]


@pytest.mark.parametrize(
    ("at", "change", "cause"),
    [
        (0, {"format": 2}, "format 2.*upgrade"),
        (0, {"game": "snap"}, "unknown game 'snap'"),
        (0, {"options": {"wall_size": 99}}, "wall_size cannot be 99"),
        (0, {"options": []}, "not valid"),
        (0, {"start": {}}, "lacks 'snapshot'"),
        (0, {"start": {"deal": "-1"}}, "not valid"),
        (0, {"names": ["one"]}, "names must be"),
        (1, {"discard": "Ac Ad"}, "the replay has discard"),
        (2, {"move": "knock"}, "cannot knock"),
        (2, {"seat": 5}, "not seat 5"),
        (-2, {"points": [999, 0]}, "the replay has points"),
        (-1, {"winners": [0, 1]}, "the replay has winners"),
    ],
)
def test_a_line_with_a_right_check_is_still_held_against_the_rules(
    two_games, path, at, change, cause
):
    lines = [json.loads(line) for line in two_games[0][: two_games[1]]]
    lines[at] |= change
    path.write_text(sealed(lines))
    with pytest.raises(InvalidInput, match=f"line {at % len(lines) + 1}: .*{cause}"):
        list(load_records(path))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(": 1,", ": 1.0,").encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", " \n\n").encode(),
        lambda text: text.replace('": ', '":').strip().encode(),
        lambda text: text.replace("discard", "Discard").replace('"seat"', '"SEAT"').encode(),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(two_games, path, save):
    path.write_bytes(save("".join(two_games[0])))
    first, second = load_records(path)
    assert_same(first.replay(), played(seed=1))
    assert_same(second.replay(), played(seed=2, max_turns=4))


def test_games_are_appended_but_not_to_a_damaged_file(two_games, path):
    save_records(path, played(seed=1), append=True)
    path.write_text(path.read_text().strip())
    save_records(path, played(seed=2, max_turns=4), append=True)
    assert path.read_text() == "".join(two_games[0])
    save_records(path, load_records(path), append=True)
    assert path.read_text() == "".join(two_games[0]) * 2
    path.write_text(cut := "".join(two_games[0][:-1]))
    with pytest.raises(InvalidInput, match="cannot append"):
        save_records(path, played(), append=True)
    assert path.read_text() == cut


def test_bad_input_is_named_and_loses_nothing(path):
    path.write_text("mine")
    with pytest.raises(InvalidInput, match="made from a Game"):
        save_records(path, [played(), Batch("gin", 1)])
    with pytest.raises(InvalidInput, match="exists and is not a file of records"):
        save_records(path, played())
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "mine")]
    assert "line 1: " in load_until_error(path)[1]
    path.write_text("\n")
    assert "is empty" in load_until_error(path)[1]
    with pytest.raises(InvalidInput, match="cannot write"):
        save_records(path.parent, played())
    with pytest.raises(InvalidInput, match=r"cannot read the records .*absent"):
        load_records(path.with_name("absent"))


@pytest.mark.parametrize("name", ["gin", "indian", "kalooki"])
def test_a_position_that_records_no_turn_is_at_turn_0_and_remembers_nothing(name, path):
    """Releases 0.1.0 and 0.2.0 wrote positions so, and played them so."""
    dealt = Game(name, seed=0)
    hands, totals = hands_of(dealt), [5] * dealt.setup.players
    cards = {"hands": hands, "discard": stock_of(dealt)[:9], "totals": totals}
    save_records(path, Game.from_position(name, episode="match", **cards))
    heading, hand, result = entries(path)
    kept = [*cards, "stock", "to_move", "hands_won", "wild"]
    position = heading["start"]["position"]
    heading["start"]["position"] = {key: position[key] for key in kept if key in position}
    path.write_text(sealed([heading, hand | {"hand": 1, "dealer": len(hands) - 1}, result]))
    (record,) = load_records(path)
    view = record.replay().view()
    assert (view.turn, view.hands_played, view.discard_turns) == (0, 0, {})
    assert not any(view.discarded + view.passed + view.known)
    if name == "indian":
        (game := record.replay()).play("drop")
        assert game.points[0] == -game.setup.rules.middle_drop


def test_a_file_in_another_encoding_is_refused_with_the_cause(path):
    save_records(path, GameRecord(Game("gin", seed=0), ["Zoe", "Bot"]))
    path.write_bytes(path.read_text().replace("Zoe", "Zoë").encode("cp1252"))
    with pytest.raises(InvalidInput, match=f"{path.name}: it is not text in the encoding UTF-8"):
        list(load_records(path))
