"""The tests that run on every game need to know these facts about each."""

import functools

import rummy_env
from rummy_env import Setup
from rummy_env.core.registry import REGISTRY, Entry
from rummy_env.envs.ids import register_ids
from tests.oracles.cards import pack_of
from tests.oracles.match import zero_sum

REGISTRY["trio"] = Entry("tests.trio")
register_ids("trio")

GAMES = (*rummy_env.GAMES, "trio")

GIN_AND_RUMMY = ("gin", "rummy")
ONE_DECK = (*GIN_AND_RUMMY, "trio")
PENALTY_GAMES = ("three_thirteen", "kalooki51", "kalooki")

VARIANTS = {name: (name, Setup(name).preset) for name in GAMES} | {
    "european": ("kalooki", "european")
}
"""Each distinct game is given as (name, preset)."""
BUILT_IN = {variant: pair for variant, pair in VARIANTS.items() if variant != "trio"}

SHORT_MATCH = {
    "rummy500": {"target_score": 150},
    "three_thirteen": {"last_round": 3},
    "indian": {"match_format": "deals"},
    "kalooki51": {"num_deals": 2},
    "kalooki": {"deals": [1, 2]},
    "canasta": {"target_score": 1200},
}


def short_match(name):
    """Return options for a match of a few hands."""
    return {"episode": "match", **SHORT_MATCH.get(name, {})}


def other_rules(name):
    """Return options that differ from the defaults."""
    return {"preset": "online"} if name in ("gin", "rummy") else {"first_dealer": 1}


def endless_match(name):
    """Return options under which no seat can win a match in three hands that stop at the turn
    cap."""
    rules = {
        "indian": {"match_format": "pool"},
        "kalooki51": {"elimination_score": 10_000},
    }
    return {"episode": "match", **rules.get(name, {})}


@functools.lru_cache(16)
def observing(setup, kind):
    """Return the same setup with another kind of observation."""
    return Setup(setup.game, **setup.options | {"observation": kind})


def gym_id(name):
    return f"rummy_env/{name.title().replace('_', '')}-v0"


def whole_pack(setup):
    rules = setup.options
    decks = {"rummy500": 1 + (setup.players > 4), "canasta": 2}.get(setup.game, 1)
    decks = rules.get("num_decks", decks)
    jokers = rules.get("num_jokers", decks * rules.get("jokers_per_deck", 0))
    return sorted(pack_of(rules) * decks + ["Jk"] * (4 if setup.game == "canasta" else jokers))


def rewards_for(setup, scores):
    """Return what scores are worth to each seat, where nobody is eliminated."""
    if setup.game == "indian":
        return list(scores)
    if setup.game == "canasta":
        return zero_sum(scores[:2]) * (setup.players // 2)
    return zero_sum([-score if setup.game in PENALTY_GAMES else score for score in scores])
