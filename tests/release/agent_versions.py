"""How each version of our agents plays, as pins."""

import numpy as np

import agents
from agents.arena.suites import agent_versions, suite_config
from rummy_env import Batch, Setup
from tests.release.game_versions import digest

FOLDER = "agents"
SHIPPED_PRESETS = {
    "gin": ("gin", "standard"),
    "rummy": ("rummy", "classic"),
    "rummy-online": ("rummy", "online"),
    "rummy500": ("rummy500", "standard"),
    "three_thirteen": ("three_thirteen", "standard"),
    "indian": ("indian", "standard"),
    "kalooki51": ("kalooki51", "standard"),
    "kalooki": ("kalooki", "jamaican"),
    "kalooki-european": ("kalooki", "european"),
    "canasta": ("canasta", "classic"),
}
"""By the name of their pin file."""


def moves_of(name, game, preset):
    """A digest of its moves against itself, on fixed deals. Search is slow, and networks round."""
    sizes = {"search": (2, 12), "exploiter": (4, 24), "ppo": (4, 60)}
    size, steps = sizes.get(kind := name.partition(":")[0], (128, 150))
    if name.startswith("search"):
        name += ",worlds=8" if ":" in name else ":worlds=8"
    batch = Batch(game, size, seed=5, preset=preset, history=512 * (kind == "exploiter"))
    agent, played = agents.load(name, batch.setup, seed=3), []
    batch.reset()
    for _ in range(steps):
        played.append(agent.act(batch.views()))
        batch.step(played[-1])
    return digest([np.array(played)])


def worlds_of(version, game, preset):
    """A digest of the hands that a belief samples, at the smallest and the largest table."""
    hands = []
    for players in np.array(Setup(game, preset=preset).table_sizes)[[0, -1]].tolist():
        batch = Batch(game, 8, seed=5, preset=preset, players=players)
        agent = agents.load("expert:version=1", batch.setup, seed=3)
        batch.reset()
        for _ in range(40):
            batch.step(agent.act(batch.views()))
        hands.append(agents.plausible_worlds(batch.views(), 8, seed=3, version=version).hands())
    return digest(hands)


def suite_points(game):
    """Of the suite v1, which means version 1 by a bare name."""
    results = agents.evaluate(game, ["random"], suite="v1")
    return {f"{each.agent} against {each.opponent}": round(each.mean_points, 6) for each in results}


def suite_terms(suite, game, preset):
    """At each table size."""
    terms = {
        str(players): repr(tuple(suite_config(suite, game, {"preset": preset, "players": players})))
        for players in Setup(game, preset=preset).table_sizes
    }
    return terms | {"versions": agent_versions(suite, game)}


def plays(game, preset):
    from agents.players.names import newest_versions

    versions = [(name, n + 1) for name, last in newest_versions(game).items() for n in range(last)]
    names = [f"{name}:version={number}" for name, number in versions]
    names += [f"search:policy=ppo:version={n}" for name, n in versions if name == "ppo" and n > 1]
    names.append("search:version=2,policy=ppo:version=2")
    if game == "gin":  # It knows no game, and compiling it for each would be slow.
        names.append("exploiter:version=1,worlds=32,victim=ppo:version=2")
    pins = {name: moves_of(name, game, preset) for name in names}
    pins["belief:version=1"] = worlds_of(1, game, preset)
    for suite in ("v2", "v3"):
        pins[f"terms of the suite {suite}"] = suite_terms(suite, game, preset)
    is_mended = (game, preset) in [("rummy", "classic"), ("three_thirteen", "standard")]
    return pins | ({"suite v1": suite_points(game)} if is_mended else {})
