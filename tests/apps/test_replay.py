import itertools
import json
import re
import shutil
from urllib.parse import unquote

import numpy as np
import pytest

import agents
import rummy_env
from agents.apps.replay.steps import replay_steps
from agents.players.names import weights_folder
from agents.players.network.checkpoint import files_of
from rummy_env import Batch, Game, GameRecord, load_records, save_records
from tests.support.games import GAMES
from tests.support.guided import each_variant, position
from tests.support.pages import data_in

HOSTILE = "</script><img src=x onerror=alert(1)>$data"


def played(name, seed=1, max_moves=None, **options):
    game, expert = Game(name, seed=seed, **options), agents.load("expert", name, seed=0)
    while not game.is_over and len(game.moves) != max_moves:
        game.step(expert.choose(game.view()))
    return game


def near_gin(**options):
    """Seat 0 draws 4s and goes gin, for 25 and the other's 77."""
    hands = ["As 2s 3s 7h 7d 7c 9c Tc Jc Kd", "2h 4d 6c 8s 8h 9d Ts Qh Qs Kc"]
    game = Game.from_position("gin", hands=hands, discard="5h", stock="4s", **options)
    game.play("draw stock")
    game.play("knock Kd")
    return game


@pytest.fixture
def replay(tmp_path):
    def written(*arguments, **options):
        agents.write_replay(tmp_path / "page.html", *arguments, **options)
        return data_in(tmp_path / "page.html")

    return written


def cards_drawn(data, step, side, shape="wide"):
    _, _, *parts = data["frames"][step][side][shape]
    return set(re.findall(r"#card-(\w+)", "".join(data["parts"][part] for part in parts)))


@each_variant("gin", among=rummy_env.GAMES)
@pytest.mark.usefixtures("few_cost_worlds")
def test_each_side_shows_its_hands_and_its_belief_and_ppo_its_choice(replay, name):
    game = played(name, max_moves=4)
    data, ppo = replay(game), agents.load("ppo", name)
    (judge,) = data["judges"]
    for number, step in enumerate(GameRecord(game).steps()):
        hands = [set(step.hand(seat)) for seat in range(game.setup.players)]
        for shape in ("wide", "narrow"):
            for side, expected in enumerate([set.union(*hands), *hands]):
                assert expected <= cards_drawn(data, number, side, shape)
        for seat in range(len(hands)):
            believed = data["beliefs"]["seats"][str(seat)][number]
            shown = [[each or 0 for each in hand["hundredths"]] for hand in believed]
            assert shown == pytest.approx(100 * agents.belief([step.view(seat)])[0], abs=0.501)
            assert [hand["seat"] for hand in believed] == [
                *range(seat + 1, len(hands)),
                *range(seat),
            ]
        if number < len(game.moves):
            moves = judge["opinions"][str(number)]["moves"]
            assert moves[0]["action"] == ppo.choose(step.view())
            assert game.moves[number][1] in [move["action"] for move in moves]
            assert sum(move["probability"] for move in moves) == pytest.approx(1, abs=0.02)
    assert "mover" not in data["steps"][-1]


@each_variant("gin", among=GAMES)
def test_a_seats_page_is_the_same_whatever_the_cards_that_it_cannot_see(replay, name, request):
    game = Game(name, seed=0)
    while "draw stock" not in map(game.action_name, game.legal_actions()):
        game.play("pass")
    seat = (game.to_move + 1) % game.setup.players
    worlds = [game.view(seat).sample_world(seed) for seed in (1, 3)]
    for world in worlds:
        world.play("draw stock")
    assert worlds[0].hand(game.to_move) != worlds[1].hand(game.to_move)
    page = replay(worlds[0], seat=seat)
    assert page == replay(worlds[1], seat=seat)
    assert list(page["beliefs"]["seats"]) == [str(seat)]
    assert ("even odds" in page["beliefs"]["meaning"]) == (name == "trio")
    request.getfixturevalue("few_cost_worlds")
    movers = [replay(world, seat=game.to_move) for world in worlds]
    assert all(movers[0][part] != movers[1][part] for part in ("parts", "beliefs"))


def test_a_hand_in_a_match_is_scored_before_the_next_is_dealt(replay):
    game = near_gin(episode="match", target_score=500)
    data = replay(GameRecord(game, ["Ann", "Bo"]), [])
    assert [(step["hand"], step["isScored"]) for step in data["steps"]] == [
        *[(1, False)] * 2,
        (1, True),
        (2, False),
    ]
    ann, bo = data["frames"][2][2]["showdown"]["sides"]
    assert (ann["name"], ann["points"], bo["points"]) == ("Ann", 102, 0)
    assert sorted(line["points"] for line in ann["lines"]) == [25, 77]
    assert {"As", "4s", "Qh"} <= cards_drawn(data, 2, 2)
    assert set(game.hand(1)) <= cards_drawn(data, 3, 2)
    assert [sheet["totals"] for sheet in data["sheets"].values()] == [[0, 0], [102, 0]]
    assert ["4♠" in frame["description"] for frame in data["frames"][0]] == [True, True, False]


def test_a_belief_follows_a_rival_s_turn_and_ends_with_the_hand(replay):
    beliefs = replay(near_gin(episode="match", target_score=500), ["greedy"], seat=1)["beliefs"]
    sizes = [[hand["size"] for hand in hands] for hands in beliefs["seats"]["1"]]
    assert sizes[:3] == [[10], [11], []] and sizes[3] != []


def test_every_seat_hears_a_pass_on_a_call(replay):
    hands = ["7h 2c", "Ks Qs", "7c 7d"]
    game = position("kalooki", "draw stock", "discard 7h", "pass", hands=hands)
    assert replay(game, [], seat=0)["frames"][2][0]["description"] == "passed"


@pytest.mark.exhaustive
def test_a_seat_that_is_out_of_an_indian_pool_has_no_hand_to_guess(replay):
    pool = {"episode": "match", "match_format": "pool", "pool_limit": 30}
    game = Game("indian", seed=0, players=3, **pool)
    while not any(game.view().eliminated):
        game.play("drop")
    out = game.view().eliminated.index(True)
    viewer, rival = {0, 1, 2} - {out}
    hands = replay(game, ["greedy"], seat=viewer)["beliefs"]["seats"][str(viewer)][-1]
    assert [hand["seat"] for hand in hands] == [rival]


def test_a_game_that_was_over_when_its_record_began_is_one_step(replay):
    batch = Batch("gin", 1, seed=0, autoreset=False)
    step = batch.reset()
    while not step.terminated.all():
        step = batch.step(batch.random_actions())
    assert replay(batch.game(0))["steps"] == [{"hand": 1, "isScored": True}]


@pytest.mark.parametrize(
    ("name", "episode"),
    [("rummy", "hand"), pytest.param("gin", "match", marks=pytest.mark.exhaustive)],
)
def test_a_value_is_what_ppo_goes_on_to_get_in_its_stated_unit(name, episode):
    """In self-play, the outcome rises one for one with the first hand's values."""
    size, ppo = 600, agents.load("ppo", name)
    batch = Batch(name, size, seed=0, episode=episode, autoreset=False, threads=1)
    batch.reset()
    states, seen, earned = batch._states, [], np.zeros((size, 2))
    rows = states.all_rows
    while len(rows):
        views, is_first = states.look(rows), states.match["hands_played"][rows] == 0
        opinion = ppo.opinion(views)
        seen.append((rows[is_first], views.seat[is_first], opinion.values[is_first]))
        earned[rows] += states.advance(rows, opinion.probabilities.argmax(axis=1)).rewards
        rows = rows[states.match["status"][rows] == 0]
    games, seats, values = map(np.concatenate, zip(*seen, strict=True))
    outcomes = {"points": earned, "% of a match": 100.0 * states.match["winners"]}[
        opinion.value_unit
    ]
    assert np.polyfit(values, outcomes[games, seats], 1)[0] == pytest.approx(1, abs=0.4)


def test_weights_keep_their_unit_beside_another_runs_config(replay, tmp_path):
    for file in files_of(weights_folder(1) / "gin-standard"):
        shutil.copy(file, tmp_path)
    shutil.copy(weights_folder(1) / "rummy-classic" / "config.toml", tmp_path)
    shipped, moved = replay(near_gin(), ["ppo:version=1", tmp_path])["judges"]
    assert shipped["unit"]["name"] == moved["unit"]["name"] == "% of a match"
    assert shipped["opinions"]["1"]["moves"] == moved["opinions"]["1"]["moves"]


def test_other_agents_give_their_choice_or_their_error(replay):
    def picky(view):
        return "draw discard" if len(view.hand) == 10 else 1 / 0

    with pytest.warns(UserWarning, match="picky failed at 1 decision"):
        (judge,) = replay(near_gin(), [picky])["judges"]
    (choice,) = judge["opinions"]["0"]["moves"]
    assert (judge["unit"], "probability" in choice) == (None, False)
    assert near_gin().setup.actions[choice["action"]].name == "draw discard"
    assert judge["opinions"]["1"]["error"].startswith("ZeroDivisionError")


def test_a_missed_gin_is_the_costliest_move_whoever_gives_opinions(replay):
    """In the last turn, gin scores 25 and the rival's deadwood, and a discard scores nothing."""
    hands = ["As 2s 3s 7h 7d 7c 9c Tc Jc Kd", "2h 4d 6c 8s 8h 9d Ts Qh Qs Kc"]
    game = Game.from_position("gin", hands=hands, discard="5h", stock="4s", max_turns=1)
    game.play("draw stock")
    game.play("discard 2s")
    for opinions in (None, ["ppo:temperature=1", lambda view: view.legal_actions()[0]]):
        worst = replay(game, opinions, other_rules=True)["costs"]["moves"][0]
        assert (worst["step"], worst["instead"]["cards"]) == (1, ["Kd"])
        assert 25 < worst["interval"][0] < worst["cost"] < worst["interval"][1]
    assert replay(game, seat=1)["costs"]["moves"] == []
    bare = replay(game, [])
    assert bare["costs"] is None and bare["beliefs"] is None


@pytest.mark.usefixtures("few_cost_worlds")
def test_the_usual_agent_is_expert_where_ppo_cannot_play_and_the_page_says_so(replay):
    unmeasured = played("rummy", max_moves=1, rummy_multiplier=4)
    for game, name, note in [
        (played("rummy", max_moves=1, players=3), "ppo", ""),
        (played("trio", max_moves=1), "expert", "There is no ppo for this table"),
        (
            unmeasured,
            "expert",
            "No benchmark has shown ppo to be as good as expert under these rules",
        ),
    ]:
        data = replay(game)
        assert (data["judges"][0]["name"], data["caption"].split(",")[0]) == (name, note)
    (judge,) = replay(unmeasured, other_rules=True)["judges"]
    assert (judge["name"], "other rules" in judge["unit"]["meaning"]) == ("ppo", True)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_records("games.jsonl", [near_gin(), played("gin", max_moves=1, preset="oklahoma")])
    return tmp_path


@pytest.mark.usefixtures("few_cost_worlds")
def test_the_command_picks_the_game_the_agents_and_the_seat(rummy, folder):
    status, output, _ = rummy("replay", "--agent", "expert", "greedy", "games.jsonl")
    assert (status, "--game-number" in output, "games.html" in output) == (0, True, True)
    assert [judge["name"] for judge in data_in(folder / "games.html")["judges"]] == [
        "expert",
        "greedy",
    ]
    assert rummy("replay", "games.jsonl")[0] == 0
    assert rummy("replay", "games.jsonl", "--game-number", 2, "--seat", 1)[0] == 0
    page = folder / "games-game2-seat1.html"
    assert re.search("<title>Replay of gin[^<]*oklahoma", page.read_text(encoding="utf-8"))
    assert data_in(page)["viewpoints"] == [{"seat": 1, "seesAll": False}]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name the file"),
        ("absent.jsonl", "cannot read"),
        ("games.html", "line 1"),
        ("games.jsonl", "games.html exists and is not a replay"),
        ("games.jsonl --out ./games.jsonl", "would replace the record"),
        ("games.jsonl --out other.jsonl", "other.jsonl exists and is not a replay"),
        ("games.jsonl --out .", "cannot write"),
        ("games.jsonl --game-number 3", "holds 2 game(s)"),
        ("games.jsonl --game-number 0", "--game-number must be"),
        ("games.jsonl --seat 2", "seat must be"),
        ("games.jsonl --out a/b.html --agent nobody", "unknown gin agent"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(rummy, folder, words, message):
    for name in ("games.html", "other.jsonl"):
        (folder / name).write_text("mine")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, _, errors = rummy("replay", *words.split())
    assert (status, errors.count("\n"), message in errors) == (2, 1, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def links_in(page):
    found = re.findall(r'href="([^#"]+)"', page.read_text(encoding="utf-8"))
    return [page.parent / unquote(link) for link in found]


def test_a_report_replays_the_worst_losses_and_runs_nothing_that_it_names(rummy, folder):
    (folder / "bot.py").write_text(
        "open('ran', 'w').close()\n"
        "def play(view):\n"
        "    return view.legal_actions()[0] if view.turn < 2 else -1\n"
    )
    run = str(weights_folder(1) / "gin-standard")
    flags = ["--hands", 4, "--json", "r.json", "--html", "a #1.html"]
    assert rummy("evaluate", "--group", HOSTILE, "bot.py:play", "greedy", *flags, run)[0] == 0
    (folder / "ran").unlink()
    (folder / "bot.py").rename("other.py")
    (folder / "r.json").write_text((folder / "r.json").read_text().replace("bot.py", "other.py"))
    assert rummy("report", "r.json", "--html", "out/b.html")[0] == 0
    assert not (folder / "ran").exists()
    first, again = links_in(folder / "a #1.html"), links_in(folder / "out" / "b.html")
    assert [path.name for path in first] == [path.name for path in again]
    assert set(again) == set((folder / "out" / "b-replays").iterdir())

    forfeit = data_in(folder / "a #1-replays" / "agent1-loss1.html")
    assert "bot.py:play forfeited" in forfeit["caption"]
    assert "mover" not in forfeit["steps"][-1] and not forfeit["steps"][-1]["isScored"]
    for replays, judges in [("a #1-replays", [run, "ppo"]), ("out/b-replays", ["ppo"])]:
        data = data_in(folder / replays / "agent2-loss1.html")
        assert [judge["name"] for judge in data["judges"]] == judges and data["beliefs"] is None
    worst = json.loads((folder / "r.json").read_text())["results"][1]["worst"][0]
    (record,) = load_records(folder / "out" / "b-replays" / "agent2-loss1.jsonl")
    side, points = worst["side"], record.replay().points
    assert (record.names[side], points[side] - points[1 - side]) == (run, worst["points"])


@pytest.mark.usefixtures("few_cost_worlds")
def test_commands_say_when_expert_stands_in_and_other_rules_bring_ppo_back(rummy, folder):
    rules = ["--game=rummy", "--rule=max_melds_per_turn=1", "--rule=hand_size=3", "--hands=2"]
    rummy("evaluate", "greedy", "expert", *rules, "--json=r.json")
    for flags, name in [([], "expert"), (["--other-rules"], "ppo")]:
        _, _, errors = rummy("report", "r.json", "--html=r.html", *flags)
        page, record, *_ = links_in(folder / "r.html")
        _, output, _ = rummy("replay", record, "--out=whole.html", *flags)
        pages = [data_in(page), data_in(folder / "whole.html")]
        assert [data["judges"][0]["name"] for data in pages] == [name] * 2
        for text in (errors, output, *(data["caption"] for data in pages)):
            assert ("the opinions of expert" in text) == (name == "expert")


@pytest.fixture(scope="module")
def results():
    """Of matches, with the actions of one loss alone."""
    document = agents.tournament("gin", ["greedy", "expert"], matches=4).document()
    for episode in [*document["results"][0]["worst"][1:], *document["results"][1]["worst"]]:
        del episode["actions"]
    return json.dumps(document)


def test_of_a_long_match_a_report_draws_the_costliest_hand(rummy, folder, results, monkeypatch):
    monkeypatch.setattr("agents.apps.reports.losses._MAX_STEPS", 10)
    (folder / "r.json").write_text(results)
    assert rummy("report", "r.json", "--html", "r.html")[0] == 0
    page, file = links_in(folder / "r.html")
    (record,) = load_records(file)
    ends = [step.scored for step in replay_steps(record) if step.scored]
    loser = record.names.index("greedy")
    leads = [0, *(end.totals[1 - loser] - end.totals[loser] for end in ends)]
    costs = [after - before for before, after in itertools.pairwise(leads)]
    assert len(costs) > 1
    assert {step["hand"] for step in data_in(page)["steps"]} == {1 + np.argmax(costs)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": -1}, "do not come to -1 points"),
        ({"actions": "0 0 0"}, "cannot replay deal"),
        ({"actions": "draw stock"}, "whole numbers"),
        ({"side": 2}, "a side of this game"),
    ],
)
def test_edited_actions_are_refused_unless_left_out(rummy, folder, results, change, message):
    document = json.loads(results)
    document["results"][0]["worst"][0] |= change
    (folder / "r.json").write_text(json.dumps(document))
    words = ["report", "r.json", "--html", "r.html", "--csv", "r.csv"]
    status, _, errors = rummy(*words)
    assert (status, errors.count("\n"), message in errors) == (2, 1, True)
    assert sorted(path.name for path in folder.iterdir()) == ["games.jsonl", "r.json"]
    assert rummy(*words, "--no-replays")[0] == 0
