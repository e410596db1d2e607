"""Some seeded play that goes through each of a game's kernels, for comparing compilers."""

import json

import agents
from rummy_env import Batch
from tests.support.games import VARIANTS, short_match


def transcript(variant, steps=80):
    """The moves with their masks and rewards, and some observations."""
    name, preset = VARIANTS[variant]
    options = {"episode": "match"} if variant == "european" else short_match(name)
    batch = Batch(name, 1, seed=1, preset=preset, observation="planes", **options)
    players = [agents.load(baseline, name, seed=2) for baseline in ("expert", "greedy")]
    step, moves, observations = batch.reset(), [], []
    for number in range(steps):
        views = batch.views()
        if number % 27 == 0:
            world = views[0].sample_world(number)
            moves.append([world.hand(seat) for seat in range(world.setup.players)])
            observations.append(
                [*views.encode("features")[0].tolist(), *views.encode("cards")[0].tolist()]
            )
        actions = players[step.seat[0] % 2].act(views)
        step = batch.step(actions)
        moves.append([actions.tolist(), views[0].legal_actions(), step.reward.tolist()])
    return moves, observations


def show(variant):
    print(json.dumps(transcript(variant)))
