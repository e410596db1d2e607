"""Fit the weights with which the searches infer an opponent's hand, on hands that an agent plays.

python benchmarks/fit_clues.py gin expert
python benchmarks/fit_clues.py gin ppo

The method is maximum likelihood: the weights are updated until sampled hands show the same clues
as real ones. The weights are constants of a private module, so this script imports that module.
"""

import sys

import numpy as np

import agents
import rummy_env
from agents.players.scripted.inference import Clues, clues_in, evidence_of, make_plausible
from rummy_env.families.one_deck.melds import PLAIN, Melding
from rummy_env.games.rummy.table import melding_with_table
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.lowlevel import states_of

GAME, AGENT = sys.argv[1:]
POSITIONS, ROUNDS = (6000, 25) if AGENT == "expert" else (30_000, 20)
FITTED = Clues._fields.index("outs") if AGENT == "expert" else len(Clues._fields)


@kernel
def plain(public: Record) -> Melding:
    return PLAIN


melding_for = {"gin": plain, "rummy": melding_with_table}[GAME]


@entry_point("clues")
def opponent_clues(states: Array, weights: Clues, resample: bool, out: Array) -> None:
    for index in range(len(states)):
        state = states[index]
        play, melding = state.public.play, melding_for(state.public)
        if resample:
            make_plausible(state, play.to_move, melding, weights)
        evidence = evidence_of(state.public, 1 - play.to_move, melding)
        clues = clues_in(state.hands[1 - play.to_move], evidence, melding, True)
        for column in range(out.shape[1]):
            out[index, column] = clues[column]


def measure_clues(states: Array, weights: Array, resample: bool) -> Array:
    out = np.empty((len(states), len(weights)))
    opponent_clues(states, Clues(*weights.tolist()), resample, out)
    return out


def main() -> None:
    episode = "match" if (GAME, AGENT) == ("gin", "ppo") else "hand"
    batch = rummy_env.Batch(GAME, POSITIONS, seed=0, observation="none", episode=episode)
    agent = agents.load(AGENT, batch.setup, seed=0)
    batch.reset()
    for _ in range(200):
        batch.step(agent.act(batch.views()))
    states = states_of(batch).records
    if GAME == "rummy":
        states = states[states["public"]["play"]["stocks_used"] == 0]
    weights = np.zeros(FITTED)
    real = measure_clues(states, weights, False).mean(axis=0)
    for _ in range(ROUNDS):
        one, other = measure_clues(states, weights, True), measure_clues(states, weights, True)
        covariance = np.cov((one - other).T) / 2
        weights += 0.4 * np.linalg.solve(covariance, real - other.mean(axis=0)).clip(-1, 1)
    print(Clues(*weights.round(2).tolist()))
    print("real:", real.round(2), "sampled:", other.mean(axis=0).round(2))


if __name__ == "__main__":
    main()
