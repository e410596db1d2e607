"""Find the kinds of move that an agent almost never makes, and measure what they would gain.

python benchmarks/blind_spots.py [AGENT [GAME...]]

The agent plays against itself. Where it could make such a move but does not, the hand is played
out twice with the real cards: after its own move, and after its most likely move of that kind.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

import agents
import rummy_env

N_ENVS, STEPS = 1024, 400
RARE = 0.02
"""A kind is tested if the agent chooses it in less than this share of its opportunities."""
MAX_TRIALS = 3000
"""Each kind is tested about this many times at most."""


def presets_of(game: str) -> tuple[str, ...]:
    """Return the presets that have their own pretrained weights."""
    presets = rummy_env.Setup(game).presets
    return presets if game in ("rummy", "kalooki") else presets[:1]


def decisions(agent: Any, setup: rummy_env.Setup) -> Iterator[tuple[rummy_env.Batch, Any, Any]]:
    """Yield the batch, the agent's actions and the choices at each step.

    The choices give two masks for each kind: the games where it is optional, and its actions.
    """
    batch = rummy_env.Batch(setup.game, N_ENVS, seed=0, **setup.options)
    kinds = np.array([action.kind for action in setup.actions])
    batch.reset()
    for _ in range(STEPS):
        views = batch.views()
        actions, legal, choices = agent.act(views), views.action_mask != 0, {}
        for kind in dict.fromkeys(kinds.tolist()):
            is_kind = kinds == kind
            choices[kind] = legal[:, is_kind].any(axis=1) & legal[:, ~is_kind].any(axis=1), is_kind
        yield batch, actions, choices
        batch.step(actions)


def points_after(games: rummy_env.Batch, actions: Any, agent: Any) -> Any:
    seats, step = games.views().seat, games.step(actions)
    rewards = step.reward + games.play_out(agent, where=step.end_reason == 0)
    return rewards[np.arange(len(seats)), seats]


def report(agent: Any, setup: rummy_env.Setup) -> None:
    chosen, offered = Counter[str](), Counter[str]()
    for _, actions, choices in decisions(agent, setup):
        for kind, (is_offered, is_kind) in choices.items():
            offered[kind] += is_offered.sum()
            chosen[kind] += is_kind[actions[is_offered]].sum()
    rare = [kind for kind in +offered if chosen[kind] < RARE * offered[kind]]
    trials = defaultdict(list)
    rng = np.random.default_rng(0)
    for batch, actions, choices in decisions(agent, setup) if rare else ():
        for kind in rare:
            is_offered, is_kind = choices[kind]
            is_picked = rng.random(len(batch)) < MAX_TRIALS / offered[kind]
            if len(rows := np.flatnonzero(is_offered & ~is_kind[actions] & is_picked)):
                views = batch.views()[rows]
                scores = agent.opinion(views).probabilities + views.action_mask
                trials[kind].append(
                    (batch.take(rows), (scores * is_kind).argmax(axis=1), actions[rows])
                )
    shares = ", ".join(f"{kind} {chosen[kind] / offered[kind]:.1%}" for kind in +offered)
    print(f"{setup.game} ({setup.preset}), chosen when legal: {shares}")
    for kind, parts in trials.items():
        games = [part.game(row) for part, _, _ in parts for row in range(len(part))]
        forced, usual = (
            points_after(rummy_env.Batch.of(games), np.concatenate(actions), agent)
            for actions in list(zip(*parts, strict=True))[1:]
        )
        gain, margin = np.mean(forced - usual), 1.96 * np.std(forced - usual) / np.sqrt(len(games))
        print(
            f"  {kind}: {chosen[kind]:,} of {offered[kind]:,}; "
            f"making it would gain {gain:+.1f} ± {margin:.1f} points",
            flush=True,
        )


if __name__ == "__main__":
    for game in sys.argv[2:] or rummy_env.GAMES:
        for preset in presets_of(game):
            setup = rummy_env.Setup(game, preset=preset, observation="none")
            report(agents.load(sys.argv[1] if sys.argv[1:] else "ppo", setup), setup)
