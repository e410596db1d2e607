"""Agents that remember: what they are told, and which games one instance sees."""

import inspect
import itertools
import random
import threading

import numpy as np
import pytest

import agents
from rummy_env import (
    GAMES,
    Agent,
    CannotPlay,
    Event,
    IllegalMove,
    InvalidInput,
    Setup,
    load_records,
)
from rummy_env.lowlevel import FailedViews
from tests.support.remembering import BatchDiary, Diary, registered
from tests.support.sweeps import quick_for

MINI = {"preset": "mini", "seed": 1}


@pytest.mark.parametrize("kind", [Diary, BatchDiary])
@pytest.mark.parametrize("more", [{}, {"strict": True}, {"move_seconds": 60}])
def test_the_last_views_have_the_tournaments_points(kind, more):
    diary = kind()
    done = agents.tournament("gin", [diary, "greedy"], hands=12, **MINI, **more)
    diary.check(12)
    seen = [view.points[view.seat] - view.points[1 - view.seat] for view in diary.last.values()]
    assert sorted(seen) == sorted(done.outcomes()["points"][:12]) and any(seen)
    assert not diary.closed and not any(view.is_truncated for view in diary.last.values())


@pytest.mark.parametrize("kind", [Diary, BatchDiary])
def test_both_sides_are_told_of_a_forfeit_and_nobody_is_asked_twice(kind):
    class Failing(kind):
        def choose(self, view):
            action = super().choose(view)
            if len(self.calls) == 3:
                raise RuntimeError("third call")
            return action

    failing, other = Failing(), Diary()
    done = agents.tournament("gin", [failing, other], hands=16, **MINI)
    forfeits = done.standings[0].forfeits
    assert forfeits == 1 if kind is Diary else forfeits >= 3
    for diary in (failing, other):
        diary.check(16)
        assert sum(view.is_truncated for view in diary.last.values()) == forfeits
        for views in diary.asked.values():
            assert len({view.observation.tobytes() for view in views}) == len(views)


def test_an_error_in_episode_ended_forfeits_that_episode():
    class Failing(Diary):
        def episode_ended(self, view):
            super().episode_ended(view)
            if len(self.last) == 2:
                raise KeyError("second")

    done = agents.tournament("gin", ["greedy", Failing()], hands=10, **MINI)
    result = done.results[1]
    assert (result.forfeits, result.hands, result.end_reasons["forfeit"]) == (1, 10, 0.1)
    assert result.worst[0]["points"] == Setup("gin", preset="mini").worst_reward
    assert result.worst[0]["error"] == "KeyError: 'second'"
    with pytest.raises(KeyError, match="second"):
        agents.tournament("gin", ["greedy", Failing()], hands=10, strict=True, **MINI)


def test_act_can_fail_some_views_each_with_its_reason():
    class Partial(BatchDiary):
        def act(self, views):
            is_first, actions = not self.calls, super().act(views)
            if is_first:
                raise FailedViews(actions, {0: IllegalMove("no reply"), 2: OSError("it died")})
            return actions

    partial = Partial()
    standing = agents.tournament("gin", [partial, "greedy"], hands=24, **MINI).standings[0]
    partial.check(24)
    errors = [forfeit["error"] for forfeit in standing.first_forfeits]
    assert errors == ["IllegalMove: no reply", "OSError: it died"]
    with pytest.raises(IllegalMove, match="Partial broke the rules: no reply"):
        agents.tournament("gin", [Partial(), "greedy"], hands=24, strict=True, **MINI)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_an_agent_that_cannot_play_stops_the_tournament_which_resumes(tmp_path, is_wrapped):
    class Client(BatchDiary):
        is_down = True

        def act(self, views):
            if self.is_down and views.seat[0] == 1:
                error = CannotPlay("the server is down")
                raise FailedViews(views.seat, {0: error}) if is_wrapped else error
            return super().act(views)

    def play(client, **more):
        return agents.tournament("gin", [client, "greedy"], hands=8, **MINI, **more).outcomes()

    with pytest.raises(CannotPlay, match=r"the server is down; .* --resume"):
        play(Client(), state=tmp_path)
    Client.is_down = False
    resumed = play(client := Client(), state=tmp_path, resume=True)
    client.check(4)
    np.testing.assert_equal(resumed, play(Client()))


@pytest.mark.parametrize("is_safe", [False, True])
def test_a_class_has_an_instance_for_each_seating_which_is_closed(is_safe):
    kind = registered(Diary, instances := [])
    kind.thread_safe = is_safe
    agents.tournament("gin", [kind, "greedy", "random"], hands=6, workers=2, **MINI)
    played = [each for each in instances if each.calls]
    assert len(played) == 4
    for diary in played:
        diary.check(3)
        assert len({view.seat for view in diary.last.values()}) == diary.closed == 1


def test_an_agent_that_times_itself_gets_batches_on_the_callers_thread():
    class Punctual(Agent):
        def act(self, views):
            calls.append((len(views), self.seconds, threading.current_thread()))
            return views.action_mask.argmax(axis=1)

        def _with_move_seconds(self, seconds):
            self.seconds = seconds
            return self

    calls = []
    agents.tournament("gin", [Punctual, "greedy"], hands=20, move_seconds=7, **MINI)
    sizes, limits, threads = map(set, zip(*calls, strict=True))
    assert max(sizes) > 1 and limits == {7} and threads == {threading.current_thread()}


def test_payoffs_are_the_mean_points_in_the_order_of_entry():
    names = ["random", "expert", "greedy"]
    done = agents.tournament("gin", names, hands=20, seed=1)
    outcomes, expected = done.outcomes(), np.zeros((3, 3))
    columns = outcomes["agent"], outcomes["opponent"], outcomes["points"]
    for agent, opponent, points in zip(*columns, strict=True):
        expected[names.index(agent), names.index(opponent)] += points / 20
    assert done.payoffs() == pytest.approx(expected) and expected[1, 0] > 0


def test_in_order_one_instance_plays_all_of_a_seatings_deals_one_after_another(monkeypatch):
    monkeypatch.setattr("agents.arena.run.schedule.SMALL_BLOCK", 4)
    kind = registered(BatchDiary, instances := [])
    done = agents.tournament("gin", [kind, "greedy"], hands=20, in_order=True, **MINI)
    outcomes = done.outcomes()
    for side, diary in enumerate(instances[1:]):
        diary.check(10)
        in_turn = [key for key, _ in itertools.groupby(key for _, key in diary.calls)]
        assert in_turn == list(diary.last) and diary.closed == 1
        seen = [view.points[side] - view.points[1 - side] for view in diary.last.values()]
        assert seen == outcomes["points"][:20][outcomes["side"][:20] == side].tolist()
    assert len(instances) == 3 and done.document()["in_order"] and "in order" in str(done)


class Cheat:
    """It fails if it ever holds both seats, and plays by how many episodes it has seen."""

    def __init__(self):
        self.seats, self.episodes = set(), 0

    def choose(self, view):
        self.seats.add(view.seat)
        assert len(self.seats) == 1
        return view.legal_actions()[self.episodes % len(view.legal_actions())]

    def episode_ended(self, view):
        self.episodes += 1


@pytest.mark.parametrize("play", [agents.tournament, agents.evaluate_table])
def test_in_order_an_object_is_copied_for_each_seating(play):
    cheat, terms = Cheat(), {"hands": 12, "in_order": True, "strict": True, **MINI}
    by_object, by_class = (play("gin", [each, "greedy"], **terms) for each in (cheat, Cheat))
    np.testing.assert_equal(by_object.outcomes(), by_class.outcomes())
    assert not cheat.episodes


def test_in_order_an_unfinished_seating_starts_again_on_resuming(monkeypatch, tmp_path):
    monkeypatch.setattr("agents.arena.run.schedule.SMALL_BLOCK", 2)

    class Stopping(Cheat):
        def episode_ended(self, view):
            ended.append(view.seat)
            if len(ended) == 11:
                raise KeyboardInterrupt
            super().episode_ended(view)

    def play(**more):
        return agents.tournament("gin", [Stopping, "greedy"], hands=12, **MINI, **more).outcomes()

    ended = []
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        play(state=tmp_path, in_order=True)
    resumed = play(state=tmp_path, resume=True, in_order=True)
    assert ended[11:] == [1] * 6
    np.testing.assert_equal(resumed, play(in_order=True))


@pytest.mark.exhaustive
def test_in_order_processes_play_as_threads_do(tmp_path):
    (tmp_path / "bots.py").write_text(inspect.getsource(Cheat) + "\ncheat = Cheat()\n")
    entrants = [f"{tmp_path}/bots.py:cheat", Cheat]
    terms = {"hands": 520, "in_order": True, "strict": True, "workers": 2, **MINI}
    alone, pooled = (agents.tournament("gin", entrants, processes=p, **terms) for p in (0, 1))
    np.testing.assert_equal(alone.outcomes(), pooled.outcomes())


def test_in_order_refuses_a_precision_and_an_object_that_cannot_be_copied():
    with pytest.raises(InvalidInput, match="independent deals"):
        agents.tournament("gin", [Cheat, "greedy"], in_order=True, precision=0.1)
    kind, locked = registered(Diary, instances := []), Cheat()
    locked.lock = threading.Lock()
    with pytest.raises(InvalidInput, match=r"Cheat cannot play in order: .* give its class"):
        agents.tournament("gin", [kind, "greedy", locked], in_order=True)
    assert not any(each.calls for each in instances)


def test_a_class_that_draws_in_its_constructor_follows_the_seed():
    class Quirky:
        def __init__(self):
            self.quirk = random.randrange(10**6)

        def choose(self, view):
            return view.legal_actions()[self.quirk % len(view.legal_actions())]

    runs = [agents.tournament("gin", [Quirky, "greedy"], hands=20, **MINI) for _ in range(2)]
    np.testing.assert_equal(*(each.outcomes() for each in runs))


@pytest.mark.parametrize("name", quick_for(["gin"], GAMES))
def test_every_seat_at_a_table_is_told_no_more_than_its_own_view_of_the_end(name, tmp_path):
    """In matches, with partners, and cut off by forfeits and by `max_hands`."""

    class Failing(Diary):
        history = 8

        def choose(self, view):
            action = greedy.choose(view)
            super().choose(view)
            return -1 if len(self.calls) == 4 else action

    greedy, path = agents.load("greedy", name, seed=0), tmp_path / "games.jsonl"
    diary, players = Failing(), Setup(name).players
    entries, terms = [diary, *["greedy"] * (players - 1)], {"max_hands": 2, "records": path}
    if players == 4:
        entries[2] = diary
    with pytest.warns(UserWarning, match="forfeited 1 time"):
        agents.evaluate_table(name, entries, matches=2, seed=3, **terms)
    ends = [(each.replay(), each.names) for each in load_records(path)]
    views = [g.view(s) for g, names in ends for s in range(players) if names[s] == "Failing"]
    diary.check(len(views))

    def facts(view):
        return view.seat, view.hand, view.totals, str(view).splitlines()[1:]

    assert sorted(map(facts, diary.last.values())) == sorted(map(facts, views))
    assert sum(not game.is_over for game, _ in ends) == 1
    for view in diary.last.values():
        dealt = view.history[view.history[:, 0] == Event.KINDS.index("dealt")]
        assert view.history.any() and not dealt[dealt[:, 3] >= 0, 1].any()
        assert np.isfinite(view.observation).all()


@pytest.mark.parametrize("name", quick_for(["greedy"], ["greedy", "search:worlds=2"]))
def test_our_own_agents_get_the_same_results_in_order(name):
    terms = {"hands": 6, **MINI}
    runs = (agents.tournament("gin", [name, "random"], in_order=o, **terms) for o in (0, 1))
    np.testing.assert_equal(*(each.outcomes() for each in runs))
