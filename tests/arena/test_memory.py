"""Agents that remember: what they are told, and which games one instance sees."""

import threading

import numpy as np
import pytest

import agents
from rummy_env import Agent, CannotPlay, IllegalMove, Setup
from rummy_env.lowlevel import FailedViews
from tests.support.remembering import BatchDiary, Diary, registered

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
