import pickle
import random
import sys

import numpy as np
import pytest

import agents
from rummy_env import Batch, Game, IllegalMove, InvalidInput

LAST_MOVE = """
import functools

class Chooser:
    def choose(self, view):
        return view.legal_actions()[-1]

class Batched:
    def act(self, views):
        return [mask.nonzero()[0][-1] for mask in views.action_mask]

class ActsOnArrays:
    def act(self, observation, mask):
        return of_arrays(observation, mask)

class Callable:
    def __call__(self, view):
        return of_view(view)

def of_arrays(observation, mask, unused=None):
    return mask.nonzero()[0][-1]

def of_view(view):
    return view.legal_actions()[-1]

def by_name(view):
    return view.action_name(of_view(view))

def shouting(view):
    return f" {by_name(view).upper()} "

def factory():
    return lambda view: of_view(view)

instance = Chooser()
partial = functools.partial(of_arrays, unused=1)
"""
KINDS = "Chooser Batched ActsOnArrays Callable of_arrays of_view by_name shouting factory"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def views():
    batch = Batch("gin", 24, seed=0)
    batch.reset()
    for _ in range(5):
        batch.step(batch.random_actions())
    return batch.views()


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def last_moves(views):
    return [view.legal_actions()[-1] for view in views]


@pytest.mark.parametrize("kind", [*KINDS.split(), "instance", "partial", "instance.choose"])
def test_every_kind_of_object_plays_its_own_move(tmp_path, views, kind):
    write(tmp_path / "My Bots" / "bot-1.py", LAST_MOVE)
    agent = agents.load(f"My Bots/bot-1.py:{kind}", "gin", seed=0)
    assert list(agent.act(views)) == last_moves(views)
    assert agent.choose(views[3]) == last_moves(views)[3]


def test_a_function_in_a_module(tmp_path, views):
    write(tmp_path / "own_package" / "bots.py", LAST_MOVE)
    assert list(agents.load("own_package.bots:of_arrays", "gin").act(views)) == last_moves(views)


def test_a_function_gets_the_observation_and_a_mask_that_it_cannot_spoil(views):
    seen = []

    def vandal(observation, mask):
        seen.append((observation.copy(), mask.copy()))
        mask[:] = 1
        return 0

    masks = views.action_mask
    agents.load(vandal, "gin").act(views)
    np.testing.assert_array_equal([pair[0] for pair in seen], views.encode("features"))
    np.testing.assert_array_equal([pair[1] for pair in seen], masks)
    np.testing.assert_array_equal(views.action_mask, masks)
    planes = views.encode("planes")
    np.testing.assert_array_equal(seen[0][0][: planes.shape[1]], planes[0])


@pytest.mark.parametrize(
    ("answer", "message"),
    [(None, "not None"), (1.0, "not 1.0"), ("discard Zz", "Zz|zz"), ("discard 9c", "cannot")],
)
def test_an_answer_that_is_no_legal_action_says_why(answer, message):
    view = Game.from_position("rummy", hands=["9c 9d 2s", "Kh Qh 4c"], discard="5d").view()
    with pytest.raises(IllegalMove, match=message):
        agents.load(lambda view: answer, "rummy").choose(view)


def test_a_text_move_of_several_actions_is_refused():
    game = Game.from_position("rummy", hands=["6h 7h 8h 9h 2s Kc", "Kh Qh 4c"], discard="5d")
    game.play("draw stock")
    trial = game.clone()
    trial.play("meld 6h 7h 8h 9h")
    assert len(trial.moves) - len(game.moves) > 1
    with pytest.raises(IllegalMove, match="several actions"):
        agents.load(lambda view: "meld 6h 7h 8h 9h", "rummy").choose(game.view())


@pytest.mark.parametrize("generator", [random, np.random])
def test_global_generators_follow_the_seed_and_are_left_as_they_were(views, generator):
    def gambler(view):
        return generator.choice(view.legal_actions())

    def play(seed):
        agent = agents.load(gambler, "gin", seed=seed)
        return [agent.act(views).tolist() for _ in range(2)]

    generator.seed(5)
    expected = generator.random()
    generator.seed(5)
    first, second = play(1)
    assert generator.random() == expected
    assert first != second
    assert play(1) == [first, second] != play(2)


def test_an_objects_own_with_seed_is_used(views):
    class Seeded:
        def __init__(self, seed=0):
            self.seed = seed

        def with_seed(self, seed):
            return Seeded(seed)

        def act(self, observation, mask):
            return self.seed

    assert agents.load(Seeded, "gin", seed=7).choose(views[0]) == 7


def test_agents_are_unpickled_elsewhere_with_their_state(tmp_path, views, monkeypatch):
    counter = "class Counter:\n n = 0\n def choose(self, view):\n  self.n += 1\n  return self.n\n"
    write(tmp_path / "travellers.py", LAST_MOVE + counter)
    names = ["travellers.py:Counter", "travellers.py:factory", "travellers:of_arrays"]
    players = [agents.load(name, "gin", seed=0) for name in names]
    assert players[0].choose(views[0]) == 1
    content = pickle.dumps(players)
    # This is as a new process would be: in another folder, and with none of the user's modules.
    monkeypatch.chdir(tmp_path.parent)
    sys.path.remove(str(tmp_path))
    for name in ("travellers", type(players[0].player.player).__module__):
        del sys.modules[name]
    moves = [player.choose(views[0]) for player in pickle.loads(content)]
    assert moves == [2, *last_moves(views)[:1] * 2]


def test_files_of_one_name_are_different_agents_and_hide_no_module(tmp_path, views):
    for number in (1, 2):
        write(tmp_path / f"v{number}" / "random.py", f"def play(view): return {number}")
    players = [agents.load(f"v{number}/random.py:play", "gin") for number in (1, 2)]
    assert [player.choose(views[0]) for player in players] == [1, 2]
    assert sys.modules["random"] is random


def test_a_file_imports_its_own_neighbour_and_never_another_agents(tmp_path, views):
    for number in (1, 2):
        write(tmp_path / f"v{number}" / "own_weights.py", f"MOVE = {number}")
        write(tmp_path / f"v{number}" / "bot.py", "from own_weights import *\nf = lambda v: MOVE")
    assert agents.load("v1/bot.py:f", "gin").choose(views[0]) == 1
    with pytest.raises(InvalidInput, match=r"v2.own_weights.py is hidden by .*v1.own_weights.py"):
        agents.load("v2/bot.py:f", "gin")


def test_a_file_saved_on_windows_with_a_dataclass_and_a_script(tmp_path, views):
    text = (
        "from __future__ import annotations\r\nimport dataclasses\r\n@dataclasses.dataclass\r\n"
        "class Bot:\r\n move: int = 4\r\n def choose(self, view): return self.move\r\n"
        "if __name__ == '__main__': raise SystemExit\r\n"
    )
    (tmp_path / "BOT.PY").write_bytes(text.encode("utf-8-sig"))
    assert agents.load("BOT.PY:Bot", "gin").choose(views[0]) == 4


@pytest.mark.parametrize(
    ("code", "name", "message"),
    [
        ("", "bot.py", "as in bot.py:MyAgent"),
        ("", "absent.py:f", "there is no file"),
        ("", "bot.py:f", "bot.py has no attribute 'f'"),
        ("def f(:", "bot.py:f", "SyntaxError.*line 1"),
        ("\nraise OSError('a\\nb')", "bot.py:f", "OSError: a b (bot.py, line 2)"),
        ("import sys; sys.exit(0)", "bot.py:f", "SystemExit"),
        ("def f(a, b, c): pass", "bot.py:f", "a function of (view) or of (observation, mask)"),
        ("class F:\n def __init__(self, depth): pass", "bot.py:F", "depth"),
        ("class F: pass", "bot.py:F", "this F is not an agent"),
    ],
)
def test_bad_code_is_one_line_and_status_2(tmp_path, rummy, code, name, message):
    write(tmp_path / "bot.py", code)
    status, _, errors = rummy("evaluate", name, "greedy", "--hands", 2)
    assert (status, errors.count("\n")) == (2, 1)
    assert all(part in errors for part in message.split(".*"))


def test_a_file_that_failed_loads_once_it_is_mended(tmp_path, views):
    write(tmp_path / "bot.py", "1 / 0")
    with pytest.raises(InvalidInput, match="ZeroDivisionError"):
        agents.load("bot.py:of_view", "gin")
    write(tmp_path / "bot.py", LAST_MOVE)
    assert list(agents.load("bot.py:of_view", "gin").act(views)) == last_moves(views)


def test_the_same_strategy_scores_the_same_in_any_form(tmp_path):
    write(tmp_path / "bot.py", LAST_MOVE)
    results = [
        agents.evaluate("gin", [f"bot.py:{kind}", "greedy"], hands=8)[0]
        for kind in ("Batched", "of_arrays", "by_name")
    ]
    assert len({result.mean_points for result in results}) == 1
    assert results[0].agent == "bot.py:Batched"
