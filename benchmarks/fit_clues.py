"""Fit the weights by which search reads a rival's hand, on hands that an agent plays.

python benchmarks/fit_clues.py gin expert
python benchmarks/fit_clues.py gin ppo

It is maximum likelihood: the weights move until sampled hands show the same clues as real ones.
"""

import sys

import numpy as np

import agents
import rummy_env
from agents.players.scripted.inference import Clues, clues_in, evidence_of, make_plausible
from rummy_env.families.one_deck.melds import PLAIN, Melding
from rummy_env.games.rummy.table import melding_with_table
from rummy_env.jit import Array, Record, entry_point, kernel

GAME, AGENT = sys.argv[1:]
POSITIONS, ROUNDS = (6000, 25) if AGENT == "expert" else (30_000, 20)
FITTED = Clues._fields.index("outs") if AGENT == "expert" else len(Clues._fields)


@kernel
def plain(public: Record) -> Melding:
    return PLAIN


melding_for = {"gin": plain, "rummy": melding_with_table}[GAME]


@entry_point("clues")
def rival_clues(states: Array, weights: Clues, resample: bool, found: Array) -> None:
    for index in range(len(states)):
        state = states[index]
        play, melding = state.public.play, melding_for(state.public)
        if resample:
            make_plausible(state, play.to_move, melding, weights)
        seen = evidence_of(state.public, 1 - play.to_move, melding)
        clues = clues_in(state.hands[1 - play.to_move], seen, melding, True)
        for place in range(found.shape[1]):
            found[index, place] = clues[place]


def measured(states: Array, weights: Array, resample: bool) -> Array:
    found = np.empty((len(states), len(weights)))
    rival_clues(states, Clues(*weights.tolist()), resample, found)
    return found


def main() -> None:
    episode = "match" if (GAME, AGENT) == ("gin", "ppo") else "hand"
    batch = rummy_env.Batch(GAME, POSITIONS, seed=0, observation="none", episode=episode)
    agent = agents.load(AGENT, batch.setup, seed=0)
    batch.reset()
    for _ in range(200):
        batch.step(agent.act(batch.views()))
    states = batch._states.records
    if GAME == "rummy":
        states = states[states["public"]["play"]["stocks_used"] == 0]
    weights = np.zeros(FITTED)
    real = measured(states, weights, False).mean(axis=0)
    for _ in range(ROUNDS):
        one, other = measured(states, weights, True), measured(states, weights, True)
        spread = np.cov((one - other).T) / 2
        weights += 0.4 * np.linalg.solve(spread, real - other.mean(axis=0)).clip(-1, 1)
    print(Clues(*weights.round(2).tolist()))
    print("real:", real.round(2), "sampled:", other.mean(axis=0).round(2))


if __name__ == "__main__":
    main()
