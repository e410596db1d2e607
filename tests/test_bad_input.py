"""Every public callable and every flag, given wrong types, shapes and sizes.

They are found by looking, so a new one is tried without a word here, unless it needs an argument
that `good_values` lacks. A wrong value is refused with the product's own error, in one short line.
"""

import contextlib
import dataclasses
import functools
import inspect
import io
import random
import shutil

import numpy as np
import pytest
import torch
from gymnasium import spaces

import agents
import rummy_env
from agents.cli import _COMMANDS, main
from agents.cli.arguments import Parser
from agents.players.network.opinions import NetworkAgent
from agents.training.config.settings import SETTINGS
from rummy_env import GAMES, Batch, Game, IllegalMove, InvalidInput, Setup
from tests.release.add_samples import SAMPLES, TINY
from tests.release.interface import NOT_MADE_BY_USERS, is_ours
from tests.support.hidden import hands_of
from tests.support.runs import learner_of

pytestmark = pytest.mark.filterwarnings("ignore")

LONGEST_MESSAGE = 1250
NESTED_TRIES = 12
OPTIONS = ("preset", "episode", "reward", "observation", "players", "max_turns", "no_such_option")
TABLES = ("rules", "mix", "policy_kwargs", "agent_versions")
MORE_NAMES = {"settings": (*SETTINGS, *TABLES, "players", "no_setting")}
TAKES_ANYTHING = {"value", "values"}
"""What `set_attr` keeps for the user."""
CALLBACKS = {"on_finish", "progress", "closure", "lr_schedule", "agent", "judge", "belief"}
"""What a user's own function raises is passed on as it is."""


class Stranger:
    """No argument means one of these."""


def wrong_values():
    game, batch = Game("gin", seed=1), Batch("gin", 3, seed=1)
    batch.reset()
    return [
        *(Stranger(), None, True, 1j, b"gin", Stranger, len),
        *("", "no\x1b[2J\nsuch", "x" * 100_000, "\0", "\ud800", f"{__file__}/below a file"),
        *(-1, 2.5, float("nan"), float("inf"), 2**63, -(2**63), 10**400, 10**5000),
        *([], [1], [None, None], [[0], [0, 0]], [10**5000] * 2, ("a", "b"), range(10**20)),
        *({1: 2}, {"a": []}, {1, 2}),
        *(np.array(0.5), np.zeros((2, 2), int), np.array(["a", "b"]), np.full(2, np.nan)),
        *(game, game.view(), batch.views(), game.setup),
    ]


def spoilt(good, wrong, rng):
    """A good list or table with one wrong part, or else a list of wrong values."""
    if isinstance(good, dict) and good:
        key = rng.choice(list(good))
        return good | {key: spoilt(good[key], wrong, rng)}
    if isinstance(good, list | tuple) and good:
        at = rng.randrange(len(good))
        part = spoilt(good[at], wrong, rng) if rng.random() < 0.5 else rng.choice(wrong)
        return type(good)([*good[:at], part, *good[at + 1 :]])
    return rng.choice(wrong) if rng.random() < 0.5 else rng.sample(wrong, 2)


def after_reset(thing):
    thing.reset()
    return thing


@functools.cache
def finished_tournament():
    return agents.tournament("gin", ["random", "greedy"], hands=2, workers=1)


@functools.cache
def finished_table():
    return agents.evaluate_table("gin", ["random", "greedy"], hands=2, workers=1)


def in_its_second_hand():
    game = Game("gin", seed=0, episode="match", max_turns=1)
    while not game.view().hands_played:
        game.step(game.legal_actions()[0])
    return game


def following():
    follower = rummy_env.Follower("gin", 0)
    for event in Game("gin", seed=0).events(0):
        follower.see(event)
    return follower


def _agent(name):
    return lambda: agents.load(name, "gin")


@functools.cache
def a_minibatch():
    seen = []
    learner = learner_of(**TINY, loss=lambda batch: seen.append(batch) or agents.ppo_loss(batch))
    learner.update(0, learner.begin())
    return seen[0]


@functools.cache
def a_finished_hand():
    game, greedy = Game("gin", seed=0), agents.load("greedy", "gin", seed=0)
    while not game.is_over:
        game.step(greedy.choose(game.view()))
    return game


SLOW_TO_ACCEPT = ("train", "sweep", "evaluate", "best_response", "write_dataset", "write_replay")
TINY_GIN = {"ranks": 2, "suits": 2, "hand_size": 1, "wall_size": 0, "max_turns": 1}


@functools.cache
def a_best_response():
    return agents.best_response("greedy", "gin", **TINY_GIN)


@functools.cache
def a_solution():
    return agents.solve("gin", **TINY_GIN)


CARDS = Setup("gin", observation="cards")
TORCH_MODULES = ("CardNetwork", "CardPolicy")
"""Their methods take tensors and leave the checks to torch, as every module's do."""

OWNERS = {
    "Minibatch": a_minibatch,
    "SelfPlay": lambda: agents.SelfPlay("gin", 2, max_turns=2),
    "Soap": lambda: agents.Soap(torch.nn.Linear(1, 1).parameters()),
    "Batch": lambda: after_reset(Batch("gin", 2, seed=0)),
    "Event": lambda: Game("gin", seed=0).events(0)[0],
    "Follower": following,
    "Game": in_its_second_hand,
    "GameRecord": lambda: rummy_env.GameRecord(Game("gin", seed=0)),
    "RummyEnv": lambda: after_reset(rummy_env.RummyEnv("gin")),
    "RummyVecEnv": lambda: after_reset(agents.RummyVecEnv("gin", 2)),
    "RummyVectorEnv": lambda: after_reset(rummy_env.RummyVectorEnv("gin", 2)),
    "Setup": lambda: Setup("gin"),
    "Table": finished_table,
    "TextAgent": lambda: agents.TextAgent(lambda prompt: "pass"),
    "TextEnv": lambda: after_reset(agents.TextEnv("gin")),
    "Tournament": finished_tournament,
    "View": lambda: Game("gin", seed=0).view(),
    "Views": lambda: after_reset(Batch("gin", 2, seed=0)).views(),
    "raw_env": lambda: after_reset(rummy_env.raw_env("gin")),
    "Agent": _agent(lambda view: view.legal_actions()[0]),
    **{name: _agent(name) for name in ("random", "expert", "ppo", "search:worlds=2", "openspiel")},
    "search on a network": _agent("search:policy=ppo,worlds=2"),
    "BestResponse": a_best_response,
    "Solution": a_solution,
    "a mixture": lambda: agents.mixture({"random": 1, "expert": 1}, "gin"),
    "checkpoint": _agent(f"{SAMPLES / 'run'}:temperature=1"),
}
"""An object of each class that has methods, and of each kind of agent."""


def after_a_pass():
    game = Game("gin", seed=0, max_turns=1)
    game.play("pass")
    return game


def good_values(name, rules):
    """By the name of the argument: what makes a call right and quick."""
    game = Game("gin", seed=0, **rules)
    passing = [action.name for action in game.setup.actions].index("pass")
    values = {
        **{"game": "gin", "size": 2, "index": 0, "seat": 0, "deal": 0, "seed": 0},
        **{"action": passing, "actions": [passing] * 2, "move": "pass", "reply": "pass"},
        **{"view": game.view(), "views": [game.view()], "observation": "features"},
        **{"agent": "player_0", "agents": ["random", ("both", ["greedy", "patient"])]},
        **{"name": "random", "model": str, "path": "written", "out": "written", "games": [game]},
        **{"attr_name": "setup", "method_name": "view", "wrapper_class": int},
        **{"value": 1, "values": 1, "seeds": [1], "vary": {"gamma": [0.5]}},
        **{"count": 2, "indices": [0], "event": f"seat {game.to_move}: pass"},
        **{"hands": 2, "workers": 1, "rules": {"max_turns": 9}, "names": ["a", "b"]},
    }
    return values | {
        "CardNetwork": {"setup": CARDS},
        "CardPolicy": {
            "observation_space": spaces.Box(0, 1, (CARDS.observation_size,)),
            "action_space": spaces.Discrete(len(CARDS.actions)),
            "lr_schedule": lambda _: 0.1,
        },
        "GameRecord": {"game": game},
        "Soap": {"params": list(torch.nn.Linear(1, 1).parameters())},
        "mean": {"values": a_minibatch().weight},
        "ppo_loss": {"batch": a_minibatch()},
        "read_hands": {"text": game.information_state(0)},
        "rollout": {"agent": agents.load("random", "gin")},
        "analyze": {"worlds": 2},
        "review": {"games": [a_finished_hand()], "worlds": 2, "luck": False},
        "best_response": {"agent": "random"},
        "exploitability": {"agent": "random"},
        "solve": {"max_iterations": 1},
        "call": {"name": "setup"},
        "difference": {"agent": "random", "other": "greedy"},
        "earned": {"before": [game.view()], "after": [a_finished_hand().view(0)]},
        "evaluate_table": {"agents": ["random", ("mine", "greedy")]},
        "from_position": {"hands": hands_of(game)},
        "get_attr": {"name": "setup"},
        "load_network": {"name": "ppo"},
        "load_records": {"path": SAMPLES / "records" / "gin.jsonl"},
        "mixture": {"members": {"random": 1}},
        "of": {"games": [game]},
        "play_out": {"agent": agents.load("random", "gin")},
        "review_players": {"games": [after_a_pass()], "judge": "greedy", "worlds": 2},
        "world_weights": {"worlds": rummy_env.Views.of([game.view()]).sample_worlds(2)},
        "write_dataset": {"agents": ["random"]},
        "write_replay": {"game": game, "agents": ["random"]},
    }.get(name, {})


def parameters_of(function):
    return [p for p in inspect.signature(function).parameters.values() if p.name != "self"]


def is_called_by_users(name, value):
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    return callable(value) and not is_error and name not in (*NOT_MADE_BY_USERS, "Agent")


PUBLIC = {name: getattr(each, name) for each in (rummy_env, agents) for name in each.__all__}


def methods_of(cls):
    """The public ones that we wrote. A loaded agent promises those of `Agent`, or of a network."""
    is_loaded_agent = issubclass(cls, rummy_env.Agent) and cls not in PUBLIC.values()
    promised = NetworkAgent if issubclass(cls, NetworkAgent) else rummy_env.Agent
    bases = (promised if is_loaded_agent else cls).__mro__
    names = {name for base in bases if is_ours(base) for name in vars(base)}
    public = [name for name in sorted(names) if name == "__getitem__" or name[0] != "_"]
    return [name for name in public if callable(getattr(cls, name))]


class WorkBegan(BaseException):
    """The input was accepted. What follows takes too long to do a thousand times."""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    def stop(*_, **__):
        raise WorkBegan

    for work in (
        "agents.training.run.train._Run.finish",
        "agents.cli.bench.measure",
        "agents.apps.compiling.ProcessPoolExecutor",
        "agents.cli.play.TableConfig.warm_up",
        "agents.apps.reports.curves.write_curves",
        "agents.parallel.connected",
        "agents.parallel.ProcessPool",
        "agents.cli.openspiel.duel",
    ):
        monkeypatch.setattr(work, stop)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


def empty(folder):
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def outcome_of(function, arguments):
    """None if it took them."""
    try:
        result = function(**arguments)
        if inspect.isgenerator(result):
            next(result)
    except WorkBegan:
        return None
    except Exception as error:
        return error
    return None


def fault_in(error):
    if error is None:
        return None
    if not isinstance(error, InvalidInput | IllegalMove):
        return f"{type(error).__name__}: {error!s:.150}"
    text = str(error)
    return None if text.isprintable() and 0 < len(text) <= LONGEST_MESSAGE else repr(text[:150])


def faults_of(label, give, good, names, folder):
    rng, wrong, faults = random.Random(label), wrong_values(), []
    assert outcome_of(give(), good) is None
    for name in names:
        nested = [spoilt(good.get(name), wrong, rng) for _ in range(NESTED_TRIES)]
        for number, value in enumerate([*wrong, *nested]):
            if name in CALLBACKS and callable(value):
                continue
            empty(folder)
            error = outcome_of(give(), good | {name: value})
            if fault := fault_in(error):
                faults.append(f"{label}: {name}, value {number}: {fault}")
            if isinstance(value, Stranger) and error is None and name not in TAKES_ANYTHING:
                faults.append(f"{label}: {name} takes any object")
    return faults


def faults_of_callable(name, give, folder):
    function = give()
    is_exact = name in ("best_response", "exploitability", "solve")
    owner = getattr(function, "__self__", None)
    is_tabular = isinstance(owner, agents.BestResponse | agents.Solution)
    values = good_values(name, TINY_GIN if is_tabular else {})
    parameters = parameters_of(agents.tournament if function is agents.evaluate else function)
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    wanted = ("hands", "workers", "vary", "names", "agents", "max_iterations")
    wanted += ("seat", "worlds", "luck") if name in ("analyze", "review") else ()
    good = {p.name: values[p.name] for p in named if p.default is p.empty or p.name in wanted}
    names = [p.name for p in named]
    for p in parameters:
        if p.kind is p.VAR_KEYWORD and p.name != "kwargs":  # Those go to the user's own method.
            more = MORE_NAMES.get(p.name, OPTIONS)
            names += more[-8:] if name == "sweep" else more  # `train` checks every setting.
            good |= TINY | {"rules": values["rules"]} if p.name == "settings" else {}
            good |= TINY_GIN if is_exact else {}
    return faults_of(name, give, good, dict.fromkeys(names), folder) if names else []


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.exhaustive] if name in SLOW_TO_ACCEPT else [])
        for name, value in PUBLIC.items()
        if is_called_by_users(name, value)
    ],
)
def test_a_function_or_class_refuses_wrong_values(name, scratch):
    faults = faults_of_callable(name, lambda: PUBLIC[name], scratch)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("owner", OWNERS)
def test_methods_refuse_wrong_values(owner, scratch):
    make, faults = OWNERS[owner], []
    for name in methods_of(type(make())):
        faults += faults_of_callable(name, lambda name=name: getattr(make(), name), scratch)
    assert not faults, "\n".join(faults)


def test_every_class_with_methods_has_an_owner():
    classes = [name for name, value in PUBLIC.items() if inspect.isclass(value)]
    assert {name for name in classes if methods_of(PUBLIC[name])} <= {*OWNERS, *TORCH_MODULES}


@pytest.mark.parametrize("name", GAMES)
def test_a_game_refuses_wrong_rules_and_positions(name, scratch):
    game = Game(name, seed=0)
    rules = [field.name for field in dataclasses.fields(game.setup.rules)]
    faults = faults_of(name, lambda: Setup, {"game": name}, rules, scratch)
    good = {"game": name, "hands": hands_of(game), "episode": "match"}
    parts = ["hands", "discard", "stock", "table", "totals", *game.setup._spec.position_facts]
    faults += faults_of(name, lambda: Game.from_position, good, parts, scratch)
    assert not faults, "\n".join(faults)


WRONG_WORDS = [
    *(
        "",
        " ",
        "no\x1b[2J\nsuch",
        "x" * 100_000,
        "\udcff",
        "=",
        "a=b",
        "a:b",
        "é.py:ß",
        f"{__file__}/below a file",
    ),
    *("-1", "0", "2.5", "1e9", "nan", "inf", "1e999", str(2**63), "9" * 400, "9" * 5000),
]
_TINY_FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in TINY.items()]
GOOD_WORDS = {
    "analyze": [str(SAMPLES / "records" / "gin.jsonl"), "--step=1", "--judge=greedy", "--worlds=2"],
    "bench": [],
    "compile": ["gin"],
    "dataset": ["random", "--out=data.parquet", "--hands=1", "--rule=max_turns=2"],
    "evaluate": ["random", "greedy", "--hands=2", "--workers=1", "--no-replays"],
    "evaluate --table": ["random", "greedy", "--hands=2", "--workers=1", "--table"],
    "exploit": ["greedy", *_TINY_FLAGS, f"--init={SAMPLES / 'run'}"],
    "exploit --exact": ["greedy", "--exact", *(f"--rule={k}={v}" for k, v in TINY_GIN.items())],
    "exploit --search": ["greedy", "--search", "--hands=2", "--worlds=4", "--preset=mini"],
    "openspiel": ["random"],
    "play": ["--opponent=random", "--hint=random", "--port=0"],
    "plot": [str(SAMPLES / "run")],
    "replay": [str(SAMPLES / "records" / "gin.jsonl"), "--out=page.html", "--agent=random"],
    "report": [str(SAMPLES / "results.json"), "--no-replays"],
    "review": [str(SAMPLES / "records" / "gin.jsonl"), "--judge=greedy", "--worlds=2", "--seat=0"],
    "serve": ["random", "--game=gin"],
    "solve": ["--max-iterations=1", *(f"--rule={k}={v}" for k, v in TINY_GIN.items())],
    "sweep": ["--out=sweep", "--seeds=1", *_TINY_FLAGS],
    "train": _TINY_FLAGS,
}


SAME_FLAGS_AS = {
    "sweep": "train",
    "exploit": "train",
    "evaluate --table": "evaluate",
    "exploit --exact": "train",
    "exploit --search": "train",
}


def flags_of(command):
    """Those that take a value. A positional argument is ""."""
    parser = Parser(add_help=False)
    _COMMANDS[command].add_arguments(parser)
    return ["".join(action.option_strings[:1]) for action in parser._actions if action.nargs != 0]


@pytest.mark.parametrize("is_sweep", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize(
    "use", [*_COMMANDS, "evaluate --table", "exploit --exact", "exploit --search"]
)
def test_a_command_refuses_wrong_words(use, is_sweep, scratch, capsys, monkeypatch):
    """The sweep gives each flag 12 wrong words, in one command that has it. The usual run gives
    each flag of every command one."""
    command = use.split()[0]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))

    def fault_of(words):
        empty(scratch)
        capsys.readouterr()
        try:
            status = main([command, *words])
        except WorkBegan:
            return None
        except Exception as error:
            return f"{type(error).__name__}: {error!s:.150}"
        last = "".join(capsys.readouterr().err.splitlines()[-1:])
        is_clear = last.startswith("rummy: error: ") and len(last) <= LONGEST_MESSAGE
        return None if status == 0 or (status == 2 and is_clear) else repr(last[:150])

    good, rng = GOOD_WORDS[use], random.Random(use)
    swept = flags_of(SAME_FLAGS_AS[use]) if is_sweep and use in SAME_FLAGS_AS else []
    with contextlib.suppress(WorkBegan):
        assert main([command, *good]) == 0
    faults = []
    for flag in (flag for flag in flags_of(command) if flag not in swept):
        for word in rng.sample(WRONG_WORDS, 12 if is_sweep else 1):
            words = [*good, f"{flag}={word}"] if flag else [word, *good[1:]]
            if fault := fault_of(words):
                faults.append(f"{flag} {word[:12]!r}: {fault}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train --n-envs 1e9", "n_envs must be a whole number from 2 to 1000000"),
        ("train --config huge.toml", "gamma must be a number from 0 to 1, not a number of over"),
    ],
)
def test_a_size_past_its_limit_is_named(words, cause, scratch, capsys):
    (scratch / "huge.toml").write_text(f"gamma = {'9' * 400}")
    assert main(words.split()) == 2 and cause in capsys.readouterr().err
    assert [path.name for path in scratch.iterdir()] == ["huge.toml"]


def test_a_long_message_keeps_its_cause_and_its_choices():
    with pytest.raises(IllegalMove, match=r"^unknown move 'xxx.* \.\.\. x+'; choose from draw"):
        Game("gin").play("x" * 100_000)
