"""This module turns a name, a path or a user's object into an agent."""

import importlib.util
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.players.adapters import sb3, simple_gin_bot
from agents.players.adapters.own import OwnAgent
from agents.players.adapters.program import Command, ProgramAgent
from agents.players.adapters.text import ServerAgent
from agents.players.exploiter.agent import Exploiter, checked_worlds
from agents.players.exploiter.victim import Victim
from agents.players.importing import Source
from agents.players.names import PRETRAINED, SEARCH, AgentSpec, Kind, parse, short_label
from agents.players.network import checkpoint, pretrained
from agents.players.network.agent import PPOAgent
from agents.players.network.opinions import NetworkAgent
from agents.players.scripted.agent import ScriptedAgent, baseline_names
from agents.players.search.flat import OPTION_RANGES, SearchAgent
from agents.players.search.guided import DEFAULT_WORLDS, NetworkSearchAgent
from agents.players.solved.solution import load_solution
from agents.players.solved.storage import is_solution
from rummy_env import Agent, InvalidInput, Setup
from rummy_env.errors import as_path, flag, optional_seed

VERSIONED = (ScriptedAgent, SearchAgent, NetworkSearchAgent, pretrained.PretrainedAgent)


def baselines(game: str) -> tuple[str, ...]:
    """Return the names of a game's scripted agents, weakest first."""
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
    """Load an agent for a game.

    Args:
        name: The name says which agent to load. A built-in agent is a baseline such as "expert",
            the pretrained "ppo", or "search". It may have options, as in "expert:version=1",
            "search:worlds=64,seed=1,threads=2" or "search:policy=ppo" (a search on any network,
            which also takes your own belief, as in "search:policy=ppo,belief=file.py:mine").
            A path names a checkpoint, or a run folder for its best checkpoint, or a solution.
            "file.py:Net@runs/mine" is a network of your own, with its trained weights.
            "sb3:model.zip" is a standard MaskablePPO model that you trust.
            A network samples from its policy if its name gives a temperature, as in
            "ppo:temperature=1", "runs/mine:temperature=0.5" or "sb3:model.zip:temperature=1".
            "exploiter:victim=runs/mine" is a search that knows its opponents' policy, and never
            their cards. It also takes `worlds` and `seed`.
            "openspiel" is OpenSpiel's simple gin bot.
            "exec:node bot.js" is a program that speaks the line protocol. It starts at its first
            move, and ends with the agent's `close()`, or at the latest with your process.
            "llm:MODEL,base_url=http://127.0.0.1:8000/v1" is a language model behind an
            OpenAI-compatible server. Without `base_url`, the address is that in OPENAI_BASE_URL.
            "module:object" or "file.py:object" names an agent, a class, a function of a View, or a
            function of an observation and a mask. You can also pass any of those directly, or an
            OpenSpiel policy or bot, or a list with one of these for each seat.
        game: The game is one of `rummy_env.GAMES`, or a `Setup`.
        seed: The seed fixes the agent's own random choices.
        other_rules: If true, a checkpoint may play under rules that it was not trained on.
            Otherwise that is an error, except for "ppo" under rules where a benchmark shows that
            it beats "expert".
        policy: Give the network's class if the run or checkpoint was trained with your own.
        **options: If you give the rules here, a checkpoint is checked against them at once, and
            not at its first move.
    """
    setup = game if isinstance(game, Setup) else Setup(game, **options)
    seed, other_rules = optional_seed(seed), flag("other_rules", other_rules)
    rules = setup if isinstance(game, Setup) or options else None
    if policy is not None:
        spec = parse(as_path("a run or checkpoint", name), setup.game)
        if spec.network_class:
            raise InvalidInput(f"{spec} already names its class, so leave out policy")
        return _load_checkpoint(spec, policy, rules, other_rules).with_seed(seed)
    if isinstance(name, (*VERSIONED, Exploiter, NetworkAgent, ProgramAgent)):
        return name if seed is None else name.with_seed(seed)
    if not isinstance(name, str | os.PathLike):
        return OwnAgent._of(name).with_seed(seed)
    return _load_spec(parse(name, setup.game), rules, other_rules).with_seed(seed)


def _load_spec(spec: AgentSpec, rules: Setup | None, other_rules: bool) -> Agent:
    """Load an unseeded agent. A network is checked against `rules`, if they are known."""
    match spec.kind:
        case Kind.BUILTIN if policy := spec.policy:
            return _load_guided_search(spec, policy, rules, other_rules)
        case Kind.BUILTIN:
            return _load_builtin(spec, rules, other_rules)
        case Kind.EXPLOITER:
            return _load_exploiter(spec, rules, other_rules)
        case Kind.OPENSPIEL:
            return simple_gin_bot.SimpleGinBot(spec.game)
        case Kind.SB3:
            spec.check_options("network setting", ["temperature"])
            model = sb3.SB3Agent(spec.target, spec.game, spec.temperature, other_rules)
            model.name = _display_name(spec)
            if rules:
                model.preprocessor_for(rules)
            return model
        case Kind.CHECKPOINT if is_solution(Path(spec.target)):
            if spec.options or spec.network_class:
                raise InvalidInput(f"{spec.target} is a solution, and takes no option or class")
            return load_solution(spec.target, spec.game, rules)
        case Kind.CHECKPOINT:
            _check_names_checkpoint(spec)
            return _load_checkpoint(spec, spec.network_class, rules, other_rules)
        case Kind.PYTHON:
            return OwnAgent.imported(Source.of("agent", spec.target))
        case Kind.PROGRAM:
            command = Command.parse(spec.target)
            command.executable()  # A missing program is an error now, and not a forfeit later.
            return ProgramAgent(str(spec), command)
        case Kind.LLM:
            return ServerAgent(spec)


def _load_builtin(spec: AgentSpec, rules: Setup | None, other_rules: bool) -> Agent:
    allowed = {PRETRAINED: ["temperature"], SEARCH: [*OPTION_RANGES, "policy"]}
    if spec.target == SEARCH and "belief" in spec.options:
        raise InvalidInput("only a search on a network takes a belief; add policy=ppo")
    spec.check_options(f"{spec.target} setting", [*allowed.get(spec.target, []), "version"])
    version = spec.version
    assert version is not None
    agent: Agent
    if spec.target == PRETRAINED:
        agent = pretrained.PretrainedAgent(
            spec.game, version, other_rules=other_rules, temperature=spec.temperature
        )
        if rules:
            agent.agent_for(rules).network_for(rules)
    elif spec.target == SEARCH:
        agent = SearchAgent(spec.game, version=version, **_search_options(spec))
    else:
        agent = ScriptedAgent(spec.target, spec.game, None, version)
    agent.name = _display_name(spec)
    return agent


def _load_guided_search(
    spec: AgentSpec, policy: AgentSpec, rules: Setup | None, other_rules: bool
) -> NetworkSearchAgent:
    allowed = ["policy", "worlds", "seed", "version", "belief"]
    spec.check_options("setting of a search on a network", allowed)
    options = _search_options(spec)
    network = None if policy.policy else _load_spec(policy, rules, other_rules)
    if not isinstance(network, NetworkAgent):
        raise InvalidInput(
            f"search cannot have the policy {str(policy)!r:.200}; "
            "give ppo, a run folder or a checkpoint"
        )
    version, belief = spec.search_version, _own_belief(spec)
    assert version is not None
    if belief and version == 1:
        raise InvalidInput("version 1 of a search on a network takes no belief; write version=2")
    shown = {key: spec.options[key] for key in ("version", "belief") if key in spec.options}
    name = str(replace(spec, options=shown | {"policy": network.name}))
    worlds = options.get("worlds", DEFAULT_WORLDS)
    return NetworkSearchAgent(name, network, worlds, options.get("seed"), version, belief)


def _own_belief(spec: AgentSpec) -> Source | None:
    """Import it now, so that a mistake is an error here, and not a forfeit later."""
    if "belief" not in spec.options:
        return None
    source = Source.of("belief", spec.options["belief"])
    if not callable(source.find()):
        raise InvalidInput(f"the belief {source.name} must be a function of views")
    return source


def _load_exploiter(spec: AgentSpec, rules: Setup | None, other_rules: bool) -> Exploiter:
    spec.check_options("exploiter setting", ["victim", "worlds", "seed", "version"])
    spec.int_option("version", 1, Exploiter.version, "the version of the exploiter")
    worlds, seed = (
        checked_worlds(spec.int_option("worlds", 0, None)),
        spec.int_option("seed", 0, None),
    )
    if (name := parse(spec.options["victim"], spec.game)).kind is Kind.EXPLOITER:
        raise InvalidInput("the victim of an exploiter cannot be an exploiter")
    return Exploiter(Victim(str(name), _load_spec(name, rules, other_rules)), worlds, seed)


def _search_options(spec: AgentSpec) -> dict[str, int]:
    values = {key: spec.int_option(key, *limits) for key, limits in OPTION_RANGES.items()}
    return {key: value for key, value in values.items() if value is not None}


def _check_names_checkpoint(spec: AgentSpec) -> None:
    """Explain what is wrong with a name that fits no other kind and is no checkpoint either."""
    text, path = spec.target, Path(spec.target)
    suffix = "" if os.path.isdir(text) else Path(text.strip()).suffix.lower()  # noqa: PTH112
    if suffix == ".zip":
        raise InvalidInput(
            f"{text} was not opened: a stable-baselines3 zip holds pickles, which can run any "
            f"code; if you trust it, write {Kind.SB3}:{text}"
        )
    if suffix == ".py":
        raise InvalidInput(f"name the class or function in {text}, as in {text}:MyAgent")
    if spec.network_class or (text and checkpoint.names_one(path)):
        return
    if spec.options:
        spec.check_options("network setting", ["temperature"])
        raise InvalidInput(f"{text!r:.200} is no run folder or checkpoint, so has no temperature")
    raise InvalidInput(
        f"unknown {spec.game} agent {text!r:.200}; choose from {', '.join(baselines(spec.game))}, "
        "ppo, search, openspiel (gin), a run folder, a checkpoint, a solution, module:object, "
        "file.py:object, file.py:Net@run, sb3:model.zip, exploiter:victim=AGENT, llm:MODEL, "
        "or exec:COMMAND"
    )


def _load_checkpoint(
    spec: AgentSpec, policy: Any, rules: Setup | None, other_rules: bool
) -> PPOAgent:
    spec.check_options("network setting", ["temperature"])
    name, path = _display_name(spec), spec.target
    saved = checkpoint.load(as_path("a run or checkpoint", path))
    arguments = (name, saved, other_rules, spec.temperature)
    if isinstance(saved.architecture, checkpoint.OwnArchitecture):
        if policy is None:
            label = saved.architecture.policy
            raise InvalidInput(
                f"{path} holds the weights of the network {label}, and a checkpoint runs no code; "
                f"name the class, as in {label}@{path}, or in Python give "
                f"policy={short_label(label)}"
            )
        if importlib.util.find_spec("torch") is None:
            raise InvalidInput(f"{name} needs torch; install rummy-env with the extra [train]")
        from agents.players.network.modules import OwnNetworkAgent

        agent: PPOAgent = OwnNetworkAgent(policy, *arguments)
    elif policy is not None:
        raise InvalidInput(f"{path} holds one of our own networks, so name no class for it")
    else:
        agent = PPOAgent(*arguments)
    agent.check_game(spec.game)
    if rules:
        agent.network_for(rules)
    return agent


def _display_name(spec: AgentSpec) -> str:
    """Return the name with only its version and its temperature, in one spelling."""
    options = {"version": str(spec.version)} if "version" in spec.options else {}
    if spec.temperature:
        options["temperature"] = str(spec.temperature).removesuffix(".0")
    return str(replace(spec, options=options))


def source_of(agent: Agent) -> Source | None:
    """Return where a user's agent or network class was imported from, if it was named as text."""
    code = agent._source if isinstance(agent, OwnAgent) else getattr(agent, "_policy", None)
    return code if isinstance(code, Source) else None


def temperature_of(agent: Agent) -> float:
    return agent.temperature if isinstance(agent, NetworkAgent) else 0.0


def usual_agent(setup: Setup) -> str:
    """Return the default agent's name: `ppo` if it accepts these rules, or else `expert`."""
    return PRETRAINED if pretrained.is_known_to_play_well(setup) else "expert"


def strongest_agent(setup: Setup) -> str:
    """Return the name of a search, on `ppo` if that accepts these rules."""
    return f"{SEARCH}:policy={PRETRAINED}" if usual_agent(setup) == PRETRAINED else SEARCH
