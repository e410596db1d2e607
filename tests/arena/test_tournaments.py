import dataclasses
import hashlib
import json
import random
import re
import threading
from collections import Counter

import numpy as np
import pytest

import agents
from agents.arena import duel, enter, suites
from agents.arena.run import journal
from agents.arena.run.play import Job
from agents.players.names import parse, pinned
from rummy_env import IllegalMove, InvalidInput, Setup
from tests.support.games import GAMES


class Plain(agents.Agent):
    """A baseline as a user's agent, with no randomness in it."""

    def __init__(self, name="expert", game="gin"):
        self.player = agents.load(name, game)

    def choose(self, view):
        return self.player.with_seed(0).choose(view)


class Fast(agents.Agent):
    def __init__(self):
        self.threads, self.greedy = set(), agents.load("greedy", "gin")

    def act(self, views):
        self.threads.add(threading.get_ident())
        return self.greedy.with_seed(0).act(views)


def untimed(done):
    document = done.document()
    for agent in document["agents"]:
        assert agent["style"].pop("ms a move") > 0
    return document


def replayed(done, deal, side, mine, other):
    """A plain game of one deal. Gives the game, the side's points, and who made which moves."""
    game, earned, moves = done.game(deal), 0, []
    while not game.is_over:
        is_mine = game.to_move % game.setup.sides == side
        action = (mine if is_mine else other).choose(game.view())
        moves.append((is_mine, game.setup.actions[action].kind))
        earned += game.step(action)[side]
    return game, earned, moves


def test_style_histogram_and_worst_deals_agree_with_plain_games():
    mine, other = Plain("greedy"), Plain("expert")
    done = agents.tournament("gin", [other, mine], hands=60, seed=3)
    played = {(d, s): replayed(done, d, s, mine, other) for d in range(30) for s in (0, 1)}
    ends = Counter(game.end_reason for game, _, moves in played.values() if moves[-1][0])
    kinds = Counter(kind for *_, moves in played.values() for is_mine, kind in moves if is_mine)
    assert ends["knock"] and ends["undercut"]
    assert untimed(done)["agents"][1]["style"] == pytest.approx(
        {
            "knocks": (ends["knock"] + ends["undercut"]) / 60,
            "gin": (ends["gin"] + ends["big_gin"]) / 60,
            "undercut": ends["undercut"] / 60,
            "takes discard": kinds["draw discard"] / (kinds["draw discard"] + kinds["draw stock"]),
            "stalls": 0,
            "turns a hand": np.mean([game.view(0).turn for game, *_ in played.values()]),
        }
    )
    result, points = done.results[1], [earned for _, earned, _ in played.values()]
    assert np.histogram(points, result.histogram["edges"])[0].tolist() == result.histogram["counts"]
    assert sum(result.histogram["counts"]) == 60
    assert [played[w["deal"], w["side"]][1] for w in result.worst] == sorted(points)[:3]
    assert [w["points"] for w in result.worst] == sorted(points)[:3]


@pytest.mark.parametrize(
    ("game", "entrants", "options"),
    [
        ("gin", ["random", "expert", "ppo"], {"hands": 40}),
        ("gin", [("ours", ["greedy", "random"]), "patient"], {"matches": 2}),
        (
            "rummy",
            ["random", "greedy", lambda _, mask: mask.argmax()],
            {"hands": 6, "players": 3, "max_turns": 30},
        ),
    ],
)
def test_the_worst_episodes_actions_earn_their_points(game, entrants, options):
    done = agents.tournament(game, entrants, seed=5, **options)
    worst = [episode for result in done.document()["results"] for episode in result["worst"]]
    assert len(worst) == 3 * len(done.results)
    for episode in worst:
        again = done.game(episode["deal"])
        rewards = [again.step(int(action)) for action in episode["actions"].split()]
        assert again.is_over
        assert np.sum(rewards, axis=0)[episode["side"]] == pytest.approx(episode["points"])


def test_compiled_play_has_the_style_of_python_play():
    def run(first):
        done = agents.tournament("rummy", [("one", first), "expert"], hands=30, players=3)
        return re.sub(r'version": \w+', "", json.dumps(untimed(done)))

    assert run("expert") == run(Plain("expert", "rummy"))


@pytest.mark.exhaustive_beyond("gin")
@pytest.mark.parametrize("name", GAMES)
def test_every_game_rates_expert_over_random_and_has_a_style(name):
    expert, beginner = agents.tournament(name, ["expert", "random"], hands=24).standings
    assert expert.rating == pytest.approx(-beginner.rating)
    assert expert.rating > 0
    assert 0 < expert.style["takes discard"] < 1
    assert expert.style["turns a hand"] > 0
    for label in {"gin", "goes out"} & expert.style.keys():
        assert expert.style[label] > beginner.style[label]


def test_equals_at_a_table_of_three_are_rated_alike():
    done = agents.tournament("rummy", ["expert"] * 3, hands=30, players=3)
    assert [standing.rating for standing in done.standings] == pytest.approx([0] * 3, abs=1e-6)


def fails_with_two_kings(view):
    return sum(card.startswith("K") for card in view.hand) >= 2


class Raises(Plain):
    def choose(self, view):
        if fails_with_two_kings(view):
            raise KeyError("kings")
        return super().choose(view)


class Cheats(Plain):
    def choose(self, view):
        return view.action_mask.argmin() if fails_with_two_kings(view) else super().choose(view)


class RaisesInBatches(Raises):
    def act(self, views):
        return [self.choose(view) for view in views]


class ReturnsNothing(Plain):
    def choose(self, view):
        return None if fails_with_two_kings(view) else super().choose(view)


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        (Raises, "KeyError: 'kings'"),
        (RaisesInBatches, "KeyError: 'kings'"),
        (Cheats, "IllegalMove: cannot"),
        (ReturnsNothing, "IllegalMove: an action is a whole number"),
    ],
)
def test_a_failure_forfeits_its_own_hand_and_no_other(kind, error):
    done = agents.tournament("gin", [Plain(), kind()], hands=16, seed=2)
    points, failed = [], []
    for deal, side in np.ndindex(8, 2):
        try:
            points.append(replayed(done, deal, side, Raises(), Plain())[1])
        except KeyError:
            points.append(Setup("gin").worst_reward)
            failed.append((deal, side))
    (fair, faulty), (won, lost) = done.standings, done.results
    assert 0 < len(failed) < 16
    assert (fair.forfeits, won.forfeits) == (0, 0)
    assert faulty.forfeits == lost.forfeits == len(failed)
    assert lost.mean_points == -won.mean_points == pytest.approx(np.mean(points))
    assert lost.end_reasons["forfeit"] == len(failed) / 16
    assert len(faulty.first_forfeits) == min(5, len(failed))
    for forfeit in faulty.first_forfeits:
        assert (forfeit["deal"], forfeit["side"]) in failed
        assert (forfeit["seed"], forfeit["opponent"]) == (2, "Plain")
        assert forfeit["error"].startswith(error)


def test_a_class_that_answers_in_text_is_told_to_give_a_number():
    class Wordy:
        def choose(self, view):
            return "pass"

    with pytest.warns(UserWarning, match="an action is a whole number, not 'pass'"):
        agents.evaluate("gin", [Wordy, "greedy"], hands=2)


def test_the_other_seats_share_a_forfeit():
    done = agents.tournament("rummy", [lambda view: -1, "random"], matches=6, players=3)
    worst = Setup("rummy", players=3, episode="match").worst_reward
    assert [(r.mean_points, r.win_rate) for r in done.results] == [(worst, 0), (-worst / 2, 0.5)]
    assert [standing.forfeits for standing in done.standings] == [12, 0]


def test_a_failure_that_does_not_recur_is_still_a_forfeit():
    class Flaky(Fast):
        def act(self, views):
            if not self.threads:
                self.threads.add(0)
                raise TimeoutError
            return super().act(views)

    with pytest.warns(UserWarning, match="Flaky forfeited 1 time.*TimeoutError"):
        assert agents.evaluate("gin", [Flaky(), "greedy"], hands=20)[0].forfeits == 1


def test_training_and_strict_tournaments_raise():
    with pytest.raises(IllegalMove, match="Cheats broke the rules"):
        duel(Setup("gin"), *enter(Setup("gin"), [Cheats(), "greedy"]), 40, seed=0)
    with pytest.raises(KeyError, match="kings"):
        agents.tournament("gin", [Raises(), "greedy"], hands=40, strict=True)


def test_the_command_names_a_forfeit_writes_every_report_and_exits_0(rummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot.py").write_text("def play(observation, mask):\n    return 1 / 0\n")
    flags = "--hands 4 --seed 7 --json r.json --csv r.csv --html r.html"
    status, out, _ = rummy("evaluate", "bot.py:play", "greedy", *flags.split())
    assert status == 0
    assert "bot.py:play forfeited 4 time(s), first against greedy with seed 7, deal 0" in out
    assert json.loads((tmp_path / "r.json").read_text())["agents"][0]["forfeits"] == 4
    assert "bot.py:play" in (tmp_path / "r.csv").read_text()
    assert "ZeroDivisionError" in (tmp_path / "r.html").read_text()


def test_a_group_is_the_mean_of_its_members_and_as_unsure_as_they_differ():
    members = ["greedy", "patient", "expert"]
    done = agents.tournament("gin", [("ours", members), "random"], hands=200)
    alone = [agents.evaluate("gin", [member, "random"], hands=200)[0] for member in members]
    points = [result.mean_points for result in alone]
    group = done.results[0]
    assert (group.agent, group.n, done.standings[0].members) == ("ours", 600, members)
    assert group.mean_points == pytest.approx(np.mean(points))
    students = 4.303 * np.std(points, ddof=1) / 3**0.5
    assert group.mean_points_ci[1] - group.mean_points == pytest.approx(students, rel=0.1)


def test_workers_change_nothing_and_only_safe_agents_leave_the_callers_thread():
    class Dice(Fast):
        def act(self, views):
            super().act(views)
            scores = np.random.random(views.action_mask.shape) + random.random()
            return (scores * views.action_mask).argmax(axis=1)

    def run(workers):
        dice, safe = Dice(), Fast()
        safe.thread_safe = True
        done = agents.tournament("gin", [dice, safe, "random"], hands=20, workers=workers)
        return untimed(done), dice.threads, safe.threads

    (one, *_), (three, dice, safe) = run(1), run(3)
    assert one == three
    assert dice == {threading.get_ident()} < safe


def test_networks_on_threads_play_as_on_one():
    one, four = (agents.evaluate("gin", ["ppo", "greedy"], hands=300, workers=n) for n in (1, 4))
    assert one == four


@pytest.mark.parametrize(("measure", "target"), [("win_rate", 0.01), ("points", 0.5)])
def test_precision_plays_just_enough_of_the_usual_deals(measure, target):
    def half_width(result):
        low, high = result.win_rate_ci if measure == "win_rate" else result.mean_points_ci
        return (high - low) / 2

    names = ["patient", "greedy"]
    result, _ = agents.evaluate("gin", names, precision=target, precision_of=measure)
    assert 0.85 * target < half_width(result) <= target
    assert result == agents.evaluate("gin", names, hands=result.n)[0]


def test_a_precision_out_of_reach_is_reported(rummy):
    _, out, _ = rummy("evaluate", "patient", "greedy", "--precision", "1%", "--hands", 100)
    assert "precision 0.01 of win_rate NOT reached" in out


@pytest.fixture
def blocks(monkeypatch):
    """The blocks that get played. Ctrl-C comes before the fourth."""
    played, play = [], Job.play

    def counted(job, *entrants):
        played.append(job.block)
        if len(played) == 4:
            raise KeyboardInterrupt
        return play(job, *entrants)

    monkeypatch.setattr(Job, "play", counted)
    return played


@pytest.mark.parametrize("damage", ["none", "windows", "cut off", "edited", "repeated"])
@pytest.mark.filterwarnings("ignore:.*damaged")
def test_an_interrupted_tournament_resumes(blocks, tmp_path, damage):
    def run(**more):
        names = ["greedy", "random", lambda view: view.legal_actions()[0] - view.turn]
        return untimed(agents.tournament("gin", names, hands=20, workers=1, **more))

    with pytest.raises(KeyboardInterrupt, match="--resume"):
        run(state=tmp_path)
    (path,) = tmp_path.iterdir()
    text = path.read_text()
    damaged = {
        "none": text,
        "windows": "\ufeff" + text.replace("\n", "\r\n\r\n"),
        "cut off": text[:-50],
        "edited": text.replace('"turns":', '"turns":1', 1),
        "repeated": text + text[text.index("\n") :],
    }
    path.write_bytes(damaged[damage].encode())
    with pytest.raises(InvalidInput, match="add --resume"):
        run(state=tmp_path)
    resumed = run(state=tmp_path, resume=True)
    assert len(blocks) == 4 + 3 + (damage in ("cut off", "edited"))
    assert not path.exists()
    assert resumed == run()


def test_progress_is_on_disk_before_any_interruption(tmp_path, monkeypatch):
    class Looks(Fast):
        def act(self, views):
            saved.extend(tmp_path.iterdir())
            return super().act(views)

    saved = []
    monkeypatch.setattr(journal, "SAVE_SECONDS", 0)
    agents.tournament("gin", [Looks(), "greedy"], hands=4, state=tmp_path)
    assert saved


def test_a_changed_agent_is_not_resumed(rummy, blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot.py").write_text("def play(observation, mask):\n    return mask.argmax()\n")
    words = ["evaluate", "bot.py:play", "greedy", "random", "--hands", 4, "--workers", 1]
    assert rummy(*words)[0] == 130
    (tmp_path / "bot.py").write_text("def play(observation, mask):\n    return 0\n")
    status, _, errors = rummy(*words, "--resume")
    assert status == 2
    assert "bot.py:play has changed" in errors


LATER_RULES = {
    *("stock_rebuilds", "first_upcard_free", "release_from_full_set"),
    *("empty_stock", "meld_after_last_red_three"),
}


def test_the_suites_settings_and_rules_are_pinned():
    def rules_of(game, options):
        """Those of release 0.1.0. A later rule's default is the play of before."""
        rules = dataclasses.asdict(Setup(game, preset=options[0], players=options[1]).rules)
        later = LATER_RULES | ({"ranks", "suits", "hand_size"} if game == "gin" else set())
        return {rule: value for rule, value in rules.items() if rule not in later}

    suite = sorted(suites.SUITES["v1"].items())
    options = [(game, options, rules_of(game, options)) for game, options in suite]
    assert len(options) == 8  # A later game needs a later suite.
    assert hashlib.sha256(json.dumps(options).encode()).hexdigest()[:12] == "7a4efdd5d97e"


def test_the_second_suite_has_every_table_and_the_first_ppo_where_it_can_play():
    def options(game, **table):
        return suites.suite_config("v2", game, table)

    everyone = ("greedy", "expert", "ppo:version=1", "ppo")
    assert options("canasta") == ("classic", 4, 4000, None, everyone, 2_000_001)
    assert options("rummy", preset="Online") == ("online", 2, 10_000, None, everyone, 2_000_001)
    european = options("kalooki", preset="european", players=2)
    assert european == ("european", 2, 10_000, None, ("greedy", "expert", "ppo"), 2_000_001)
    assert options("gin", players=2)[2:5] == (None, 2000, ("greedy", "patient", *everyone[1:]))
    assert suites.agent_versions("v2", "rummy") == {
        **dict.fromkeys(["random", "greedy"], 1),
        **dict.fromkeys(["expert", "ppo", "search"], 2),
    }


def test_the_third_suite_means_the_agents_of_its_release_at_every_table():
    everyone = ("greedy", "expert", "ppo:version=2", "ppo")
    online = suites.suite_config("v3", "rummy", {"preset": "online", "players": 3})
    assert online == ("online", 3, 4000, None, everyone, 3_000_001)
    assert suites.suite_config("v3", "canasta", {}) == (
        "classic",
        4,
        4000,
        None,
        everyone,
        3_000_001,
    )
    versions = suites.agent_versions("v3", "canasta")
    assert pinned("expert", "canasta", versions) == "expert:version=2"
    search = parse(pinned("search:policy=ppo", "canasta", versions), "canasta")
    assert (search.search_version, search.policy.version) == (2, 3)


def test_an_agents_suite_figures_do_not_depend_on_who_else_plays(rummy, tmp_path, monkeypatch):
    monkeypatch.setitem(suites.SUITES["v1"], "gin", suites.SuiteConfig("eaai", 2, hands=50))
    assert rummy("evaluate", "--suite", "V1", "random", "--json", tmp_path / "r.json")[0] == 0
    alone = json.loads((tmp_path / "r.json").read_text())
    assert (alone["suite"], alone["preset"], alone["seed"]) == ("v1", "eaai", 1_000_001)
    assert [agent["name"] for agent in alone["agents"]] == ["random", "greedy", "expert"]
    crowd = agents.evaluate("gin", ["expert", "patient", "random"], suite="v1")
    points = [r.mean_points for r in crowd if "patient" not in (r.agent, r.opponent)]
    assert points == [result["mean_points"] for result in alone["results"]]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate", "two agents"),
        ("evaluate random --suite v4", "choose from v1, v2, v3"),
        ("evaluate random --suite v1 --game rummy --players 3", "leave out players"),
        ("evaluate random --suite v2 --preset eaai", "choose from standard"),
        ("evaluate random --suite v2 --game canasta --players 3", "players cannot be 3"),
        ("evaluate random --suite v1 --seed 0", "leave out seed"),
        ("evaluate random --suite v1 --rule knock_limit=5", "leave out knock_limit"),
        ("evaluate random greedy --rule seed=5", "unknown gin rule"),
        ("evaluate random greedy --precision 0", "more than 0"),
        ("evaluate random greedy --precision nan", "more than 0"),
        ("evaluate random greedy --precision 2", "--precision-of points"),
        ("evaluate random greedy --workers 0", "workers must be"),
        ("evaluate random greedy --json r --csv r", "a file of their own"),
        ("evaluate random --group ours greedy", "needs two agents"),
        ("evaluate random --group ours greedy greedy", "same agent twice"),
        ("evaluate --ray random greedy expert", "or use --processes"),
        ("evaluate random greedy --ray", "replace --ray with --processes"),
        ("sweep --out s --seeds 1 1", "different values"),
        ("sweep --out s --seeds 1 --vary speed=1,2", "unknown setting"),
        ("sweep --out s --seeds 1 --vary gamma=1,2", "gamma must be"),
        ("sweep --out s --seeds 1 --vary gamma=x", "takes numbers"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(rummy, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    status, out, errors = rummy(*command.split())
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not list(tmp_path.iterdir())
