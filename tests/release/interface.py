"""What programs and scripts can rely on, as pins."""

import argparse
import dataclasses
import inspect
import tomllib
from pathlib import Path

import gymnasium
import pettingzoo

import agents
import rummy_env
from agents.cli import _COMMANDS
from agents.cli.arguments import Parser
from rummy_env.families.packs.view import Meld

_PROTOCOLS = ("__len__", "__iter__", "__getitem__", "__eq__", "__hash__", "__copy__", "__str__")
NOT_MADE_BY_USERS = (
    "Analysis",
    "Review",
    *("View", "Views", "Step", "Event", "Action", "Meld"),
    *("Result", "Standing", "Tournament", "Difference", "Table", "Minibatch", "Rollout"),
    *("BestResponse", "Solution"),
)


def is_ours(cls):
    return cls.__module__.partition(".")[0] in ("rummy_env", "agents")


def signature(function):
    """A new argument is an addition only if it has a default and moves no other."""
    found = inspect.signature(function).parameters.values()
    parameters = [p for p in found if p.name not in ("self", "cls")]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    pins = {"(needs)": [p.name for p in named if p.default is p.empty]}
    for number, p in enumerate(parameters, start=1):
        if p not in named:
            pins["*" if p.kind is p.VAR_POSITIONAL else "**"] = "any"
            continue
        place = "keyword" if p.kind is p.KEYWORD_ONLY else f"argument {number}"
        pins[p.name] = place if p.default is p.empty else f"{place} = {p.default!r}"
    return pins


def members(cls, example=None):
    """Those that we wrote. An example shows the attributes that are set on each object."""
    names = {name for base in cls.__mro__ if is_ours(base) for name in vars(base)}
    names |= set(getattr(example, "__dict__", ()))
    if dataclasses.is_dataclass(cls):
        names = {name for name in names if not name.startswith("_")}
        names |= {field.name for field in dataclasses.fields(cls)}
    pins = {}
    for name in sorted(names):
        member = getattr(cls, name, None)
        if name in _PROTOCOLS:
            pins[name] = "method"
        elif not name.startswith("_"):
            pins[name] = signature(member) if callable(member) else "attribute"
    return pins


def _class(cls, example=None):
    pins = {}
    if issubclass(cls, tuple):  # Users unpack it, so it cannot even grow.
        pins["(fields)"] = list(cls._fields)
    base = next(b for b in cls.__mro__[1:] if not is_ours(b) or hasattr(rummy_env, b.__name__))
    if base.__name__ not in ("object", "ABC", "tuple"):
        pins["(is a)"] = base.__name__
    if cls.__name__ not in NOT_MADE_BY_USERS and inspect.isfunction(cls.__init__):
        pins["(made with)"] = signature(cls.__init__)
    return pins | members(cls, example)


def names():
    game, batch = rummy_env.Game("gin", seed=0), rummy_env.Batch("gin", 1)
    batch.reset()
    aec = rummy_env.raw_env("gin")
    aec.reset()
    examples = [game, game.setup, batch, batch.views(), rummy_env.GameRecord(game)]
    examples.append(agents.tournament("gin", ["random", "greedy"], hands=2, workers=1))
    by_class = {type(example): example for example in examples} | {rummy_env.View: game.view()}
    pins = {}
    for package in (rummy_env, agents):
        for name in package.__all__:
            found = getattr(package, name)
            if inspect.isclass(found):
                pin = _class(found, by_class.get(found))
            else:
                pin = signature(found) if callable(found) else dict.fromkeys(found, True)
            pins[f"{package.__name__}.{name}"] = pin
    for cls in (rummy_env.RummyEnv, rummy_env.RummyVectorEnv, agents.RummyVecEnv):
        key = f"{cls.__module__.partition('.')[0]}.{cls.__name__}"
        pins[key] |= {"setup": "attribute"} if hasattr(cls("gin"), "setup") else {}
    network = agents.load("ppo", "gin")
    return pins | {
        "a network": {
            name: signature(getattr(network, name)) for name in ("opinion", "action_probabilities")
        },
        "an opinion": members(type(network.opinion(batch.views()))),
        "what raw_env returns": _class(type(aec), aec),
        "what load returns": {"name": agents.load("greedy", "gin").name},
        "an item of Setup.actions": _class(type(game.setup.actions[0])),
        "an item of View.melds": _class(Meld),
    }


def _flag(action):
    kind = "repeats, " if isinstance(action, argparse._AppendAction) else ""
    values = {None: "a value", 0: "no value"}.get(action.nargs, f"{action.nargs} values")
    is_unset = action.default is None or action.default is False or action.default == []
    return f"{kind}{values}" + ("" if is_unset else f", by default {action.default}")


def commands():
    pins = {}
    for command, module in _COMMANDS.items():
        parser = Parser(add_help=False)
        module.add_arguments(parser)
        words = [action for action in parser._actions if not action.option_strings]
        flags = {flag: action for action in parser._actions for flag in action.option_strings}
        pins[command] = {
            "(words)": [_flag(action) for action in words],
            "(needs)": [flag for flag, action in flags.items() if action.required],
            **{flag: _flag(action) for flag, action in flags.items()},
            **{
                f"{flag} {choice}": "a choice"
                for flag, action in flags.items()
                for choice in action.choices or ()
            },
        }
    return pins


def registries():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    return {
        "gymnasium": {
            name: spec.kwargs["game"]
            for name, spec in gymnasium.registry.items()
            if spec.namespace == "rummy_env" and spec.kwargs["game"] in rummy_env.GAMES
        },
        "pettingzoo": {
            name: spec.kwargs["game"]
            for name, spec in pettingzoo.aec_registry.items()
            if name.startswith("rummy_env/") and spec.kwargs["game"] in rummy_env.GAMES
        },
        "baselines": {
            game: dict.fromkeys(agents.baselines(game), True) for game in rummy_env.GAMES
        },
        "scripts": dict.fromkeys(project["scripts"], True),
        "extras": {extra: True for extra in project["optional-dependencies"] if extra != "dev"},
    }


INTERFACE = {"names": names, "commands": commands, "registries": registries}
