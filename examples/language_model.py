"""This plays gin through text. To use a real language model, send it the prompt in `model`.

To play a hundred hands: python language_model.py 100
"""

import re
import sys

import agents
import rummy_env

RANKS = "A23456789TJQK"


def model(prompt: str) -> str:
    """Reply from the prompt alone, as a model would: keep low cards, and knock when possible."""
    moves = prompt.split("LEGAL MOVES\n")[1].split("\n\n")[0].splitlines()
    if "draw discard" in moves:
        upcard = re.findall(r"Pile, top last: (.*)", prompt)[0].split()[-1]
        moves.sort(key=lambda move: (move == "draw discard") == (upcard[0] in "A23"))
        return f"The up-card is {upcard}.\nMOVE: {moves[-1]}"
    best = max(moves, key=lambda move: (move.startswith("knock"), RANKS.find(move[-2])))
    return f"High cards are a risk, so I will **{best}**."


def player() -> agents.Agent:
    """Return the agent, for `rummy evaluate examples/language_model.py:player greedy`."""
    return agents.TextAgent(model, attempts=3)


if __name__ == "__main__":
    print(agents.TextAgent.prompt(rummy_env.Game("gin", seed=0).view()), end="\n\n")
    hands = int(sys.argv[1]) if sys.argv[1:] else 10
    result, _ = agents.evaluate("gin", [player(), "greedy"], hands=hands)
    print(f"{result.mean_points:+.1f} points per hand against greedy")
