"""The kinds of move that an agent hardly ever makes, and what making them would gain.

python benchmarks/blind_spots.py [AGENT [GAME...]]

The agent plays itself. Wherever it passes over such a kind, the hand is played out twice from the
real cards: after its own move, and after its likeliest move of that kind.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

import agents
import rummy_env

GAMES_AT_ONCE, STEPS = 1024, 400
RARE = 0.02
"""The share of its chances below which a kind is tried."""
MAX_TRIALS = 3000
"""Of each kind."""


def presets_of(game: str) -> tuple[str, ...]:
    """Those with weights of their own."""
    presets = rummy_env.Setup(game).presets
    return presets if game in ("rummy", "kalooki") else presets[:1]


def decisions(agent: Any, setup: rummy_env.Setup) -> Iterator[tuple[rummy_env.Batch, Any, Any]]:
    """The games at each step, the agent's actions, and for each kind the games that offer it as a
    choice, with its actions."""
    batch = rummy_env.Batch(setup.game, GAMES_AT_ONCE, seed=0, **setup.options)
    kinds = np.array([action.kind for action in setup.actions])
    batch.reset()
    for _ in range(STEPS):
        views = batch.views()
        actions, legal, offers = agent.act(views), views.action_mask != 0, {}
        for kind in dict.fromkeys(kinds.tolist()):
            own = kinds == kind
            offers[kind] = legal[:, own].any(axis=1) & legal[:, ~own].any(axis=1), own
        yield batch, actions, offers
        batch.step(actions)


def points_after(games: rummy_env.Batch, actions: Any, agent: Any) -> Any:
    seats, step = games.views().seat, games.step(actions)
    paid = step.reward + games.play_out(agent, where=step.end_reason == 0)
    return paid[np.arange(len(seats)), seats]


def report(agent: Any, setup: rummy_env.Setup) -> None:
    made, offered = Counter[str](), Counter[str]()
    for _, actions, offers in decisions(agent, setup):
        for kind, (is_offered, own) in offers.items():
            offered[kind] += is_offered.sum()
            made[kind] += own[actions[is_offered]].sum()
    rare, gains = (
        [kind for kind in +offered if made[kind] < RARE * offered[kind]],
        defaultdict(list),
    )
    rng = np.random.default_rng(0)
    for batch, actions, offers in decisions(agent, setup) if rare else ():
        for kind in rare:
            is_offered, own = offers[kind]
            is_picked = rng.random(len(batch)) < MAX_TRIALS / offered[kind]
            if len(rows := np.flatnonzero(is_offered & ~own[actions] & is_picked)):
                views = batch.views()[rows]
                chances = agent.opinion(views).probabilities + views.action_mask
                gains[kind].append(
                    (batch.take(rows), (chances * own).argmax(axis=1), actions[rows])
                )
    shares = ", ".join(f"{kind} {made[kind] / offered[kind]:.1%}" for kind in +offered)
    print(f"{setup.game} ({setup.preset}), made when on offer: {shares}")
    for kind, parts in gains.items():
        games = [part.game(row) for part, _, _ in parts for row in range(len(part))]
        tried, usual = (
            points_after(rummy_env.Batch.of(games), np.concatenate(actions), agent)
            for actions in list(zip(*parts, strict=True))[1:]
        )
        gain, half = np.mean(tried - usual), 1.96 * np.std(tried - usual) / np.sqrt(len(games))
        print(
            f"  {kind}: {made[kind]:,} of {offered[kind]:,}; "
            f"making it would gain {gain:+.1f} ± {half:.1f} points",
            flush=True,
        )


if __name__ == "__main__":
    for game in sys.argv[2:] or rummy_env.GAMES:
        for preset in presets_of(game):
            setup = rummy_env.Setup(game, preset=preset, observation="none")
            report(agents.load(sys.argv[1] if sys.argv[1:] else "ppo", setup), setup)
