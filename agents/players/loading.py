"""From a name to an agent."""

import importlib.util
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents.players.adapters import sb3, simple_gin_bot
from agents.players.adapters.own import OwnAgent
from agents.players.importing import Source
from agents.players.labels import short
from agents.players.network import checkpoint, pretrained
from agents.players.network.agent import PPOAgent
from agents.players.network.opinions import NetworkAgent
from agents.players.scripted.agent import ScriptedAgent, baseline_names
from agents.players.search.flat import SETTINGS, SearchAgent
from agents.players.search.guided import DEFAULT_WORLDS, NetworkSearchAgent
from agents.players.versions import (
    SEARCH,
    TEMPERATURE,
    is_versioned,
    number_in,
    policy_in,
    split_name,
    temperature_in,
    version_named,
)
from rummy_env import Agent, InvalidInput, Setup
from rummy_env.errors import as_path, flag, one_of, optional_seed

VERSIONED = (ScriptedAgent, SearchAgent, NetworkSearchAgent, pretrained.PretrainedAgent)
OUR_AGENTS = (*VERSIONED, NetworkAgent)
_CLASS_AND_WEIGHTS = re.compile(r"([^\0]+?:[\w.]+)@(.+)")
_SETTINGS_AT_THE_END = re.compile(r":\s*\w+\s*=[^:/\\]*$")


def baselines(game: str) -> tuple[str, ...]:
    """The names of a game's scripted agents, weakest first."""
    return baseline_names(Setup(game).game)


def load(
    name: str | os.PathLike[str] | Callable[..., Any] | object,
    game: str | Setup,
    *,
    seed: int | None = None,
    other_rules: bool = False,
    policy: Callable[..., Any] | str | None = None,
    **options: Any,
) -> Agent:
    """An agent for a game.

    Args:
        name: A baseline's name; "ppo", the pretrained agent; "search", or with settings
            "search:worlds=64,seed=1,threads=2"; "search:policy=ppo", a search on that or any
            other network; a run folder (its best checkpoint); a checkpoint;
            an earlier version of a baseline, "ppo" or "search", as in "expert:version=1";
            "openspiel", the simple gin bot of OpenSpiel;
            "sb3:model.zip" for a stock MaskablePPO model that you trust; "module:object" or
            "file.py:object" for an agent, a class, a function of a View, or a function of an
            observation and a mask; or such a class, object or function itself; or a policy or a
            bot of OpenSpiel's, or a list with one for each seat.
            "file.py:Net@runs/mine" is a network of your own, with its trained weights.
            A network samples from its policy if its name gives a temperature, as in
            "ppo:temperature=1", "runs/mine:temperature=0.5" or "sb3:model.zip:temperature=1".
        game: One of `rummy_env.GAMES`, or a `Setup`.
        seed: For the agent's own random choices.
        other_rules: Let a checkpoint play under rules that it was not trained on. Without it,
            that is an error, except for "ppo" under rules where a benchmark shows it beating
            "expert".
        policy: The class of the network, for a run or checkpoint that was trained with your own.
        **options: The rules that it is to play under, to check a checkpoint against now rather
            than at its first move.
    """
    setup = game if isinstance(game, Setup) else Setup(game, **options)
    seed, other_rules = optional_seed(seed), flag("other_rules", other_rules)
    knows_rules = isinstance(game, Setup) or bool(options)
    if policy is not None:
        path, temperature = _path_and_temperature(str(as_path("a run or checkpoint", name)))
        agent = _trained(path, path, policy, setup, knows_rules, other_rules, temperature)
        return agent.with_seed(seed)
    if isinstance(name, OUR_AGENTS):
        return name if seed is None else name.with_seed(seed)
    if not isinstance(name, str | os.PathLike):
        return OwnAgent._of(name).with_seed(seed)
    text, (word, settings) = str(name), split_name(name)
    if policy_in(name)[0] is not None:
        return _search_on_network(
            text, setup if knows_rules else setup.game, other_rules
        ).with_seed(seed)
    if is_versioned(name, setup.game):
        ours = _versioned(text, setup.game, seed, other_rules)
        named = [f"version={ours.version}"] * ("version" in settings) + _temperature_named(ours)
        ours.name = f"{word}:{','.join(named)}" if named else word
        if knows_rules and isinstance(ours, pretrained.PretrainedAgent):
            ours.agent_for(setup).network_for(setup)
        return ours
    if word == simple_gin_bot.NAME and not settings:
        return simple_gin_bot.OpenSpielAgent(setup.game)
    if word == sb3.PREFIX and ":" in text:
        file, temperature = _path_and_temperature(text.partition(":")[2].strip())
        model = sb3.SB3Agent(file, setup.game, temperature, other_rules)
        model.name = ":".join([model.name, *_temperature_named(model)])
        if knows_rules:
            model._observation_for(setup)
        return model.with_seed(seed)
    path, temperature = _path_and_temperature(text)
    _refuse_bare_code(path)
    policy, weights = class_and_weights(path)
    if policy or (path and checkpoint.names_one(Path(path))):
        agent = _trained(path, weights, policy, setup, knows_rules, other_rules, temperature)
        return agent.with_seed(seed)
    if path != text:
        raise InvalidInput(f"{path!r:.200} is no run folder or checkpoint, so has no temperature")
    if source := Source.parse(text):
        return OwnAgent.imported(source).with_seed(seed)
    names = ", ".join(baselines(setup.game))
    raise InvalidInput(
        f"unknown {setup.game} agent {text!r:.200}; choose from {names}, "
        "ppo, search, openspiel (gin), a run folder, a checkpoint, module:object, "
        "file.py:object, file.py:Net@run, or sb3:model.zip"
    )


def class_and_weights(name: str) -> tuple[str | None, str]:
    """The two parts of "file.py:Net@runs/mine", unless a file has that very name."""
    parts = _CLASS_AND_WEIGHTS.fullmatch(name)
    if not parts or checkpoint.names_one(Path(name)) or not Source.parse(parts[1]):
        return None, name
    return parts[1], parts[2]


def _trained(
    name: str,
    path: str,
    policy: Any,
    setup: Setup,
    knows_rules: bool,
    other_rules: bool,
    temperature: float,
) -> PPOAgent:
    saved = checkpoint.load(as_path("a run or checkpoint", path))
    terms = (name, saved, other_rules, temperature)
    if isinstance(saved.architecture, checkpoint.OwnArchitecture):
        if policy is None:
            label = saved.architecture.policy
            raise InvalidInput(
                f"{path} holds the weights of the network {label}, and a checkpoint runs no code; "
                f"name the class, as in {label}@{path}, or in Python give policy={short(label)}"
            )
        if importlib.util.find_spec("torch") is None:
            raise InvalidInput(f"{name} needs torch; install rummy-env with the extra [train]")
        from agents.players.network.torch_agent import OwnNetworkAgent

        agent: PPOAgent = OwnNetworkAgent(policy, *terms)
    elif policy is not None:
        raise InvalidInput(f"{path} holds one of our own networks, so name no class for it")
    else:
        agent = PPOAgent(*terms)
    agent.name = ":".join([name, *_temperature_named(agent)])
    agent.check_game(setup.game)
    if knows_rules:
        agent.network_for(setup)
    return agent


def _versioned(
    name: str, game: str, seed: int | None, other_rules: bool
) -> ScriptedAgent | SearchAgent | pretrained.PretrainedAgent:
    word, settings = split_name(name)
    if word == SEARCH:
        return SearchAgent.parse(name, game, seed)
    version = version_named(name, game)
    if word == pretrained.NAME:
        temperature = temperature_in(settings)
        ppo = pretrained.PretrainedAgent(
            game, version, other_rules=other_rules, temperature=temperature
        )
        return ppo.with_seed(seed)
    return ScriptedAgent(word, game, seed, version)


def _search_on_network(name: str, game: str | Setup, other_rules: bool) -> NetworkSearchAgent:
    named, rest = policy_in(name)
    _, settings = split_name(rest)
    for key in settings:
        one_of("setting of a search on a network", key, ["policy", "worlds", "seed"])
    worlds, seed = (number_in(settings, key, *SETTINGS[key]) for key in ("worlds", "seed"))
    policy = load(str(named), game, other_rules=other_rules)
    if not isinstance(policy, NetworkAgent):
        raise InvalidInput(
            f"search cannot have the policy {named!r:.200}; give ppo, a run folder or a checkpoint"
        )
    return NetworkSearchAgent(
        f"{SEARCH}:policy={policy.name}", policy, worlds or DEFAULT_WORLDS, seed
    )


def _path_and_temperature(text: str) -> tuple[str, float]:
    """From "runs/mine:temperature=1", unless a file has that very name."""
    found = _SETTINGS_AT_THE_END.search(text)
    if not found or checkpoint.names_one(Path(text)):
        return text, 0.0
    _, settings = split_name(found[0])
    for key in settings:
        one_of("network setting", key, [TEMPERATURE])
    return text[: found.start()], temperature_in(settings)


def source_of(agent: Agent) -> Source | None:
    """Where a user's agent or network class was imported from, if it was named as text."""
    code = agent._source if isinstance(agent, OwnAgent) else getattr(agent, "_policy", None)
    return code if isinstance(code, Source) else None


def temperature_of(agent: Agent) -> float:
    return agent.temperature if isinstance(agent, NetworkAgent) else 0.0


def _temperature_named(agent: Agent) -> list[str]:
    """As a setting in its name, if it has one."""
    temperature = temperature_of(agent)
    return [f"{TEMPERATURE}={temperature}".removesuffix(".0")] if temperature else []


def usual_agent(setup: Setup) -> str:
    """The name of the agent to use when none is given: `ppo` if it accepts these rules."""
    return pretrained.NAME if pretrained.is_known_to_play_well(setup) else "expert"


def strongest_agent(setup: Setup) -> str:
    """The name of a search on `ppo`, if that accepts these rules."""
    return f"{SEARCH}:policy={pretrained.NAME}" if usual_agent(setup) == pretrained.NAME else SEARCH


def _refuse_bare_code(text: str) -> None:
    suffix = Path(text.strip()).suffix.lower()
    if suffix == ".zip" and not Path(text).is_dir():
        raise InvalidInput(
            f"{text} was not opened: a stable-baselines3 zip holds pickles, which can run any "
            f"code; if you trust it, write {sb3.PREFIX}:{text}"
        )
    if suffix == ".py" and not Path(text).is_dir():
        raise InvalidInput(f"name the class or function in {text}, as in {text}:MyAgent")
