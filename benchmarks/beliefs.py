"""Measure how well `agents.belief` reads the other hands, and how like them its worlds are.

python benchmarks/beliefs.py gin indian kalooki:european
python benchmarks/beliefs.py gin --rule episode=match
python benchmarks/beliefs.py gin:mini indian --rule players=2 --no-worlds

An agent plays all seats, and the games are stopped at regular steps. The log loss is for each copy
of each unseen card and each other seat, while the stock has not been rebuilt. The calibration error
is the mean gap between the probability and the frequency, in ten bins. Intervals are at 95%.
"""

import argparse
import functools
import time
from collections.abc import Callable, Iterator

import numpy as np

import agents
import rummy_env

GAMES, STOPS, STEPS_BETWEEN = 256, 16, 41
CARDS = {name: index for index, name in enumerate(rummy_env.Event.CARDS)}
BINS, TIMED_VIEWS, TIMED_WORLDS = 10, 32, 128
STOPS_WITH_MELDS = 4


def positions(setup: rummy_env.Setup, name: str, games: int) -> Iterator[rummy_env.Batch]:
    agent = agents.load(name, setup, seed=0, other_rules=True)
    batch = rummy_env.Batch(setup.game, games, seed=1, threads=1, **setup.options)
    batch.reset()
    for _ in range(STOPS):
        for _ in range(STEPS_BETWEEN):
            batch.step(agent.act(batch.views()))
        yield batch.take(slice(None))


def counted(cards: list[str]) -> np.ndarray:
    return np.bincount([CARDS[card] for card in cards], minlength=len(CARDS))


def with_interval(by_game: np.ndarray, digits: int) -> str:
    """One game's stops may fall in the same hand, but the games are independent."""
    error = 1.96 * by_game.std(ddof=1) / len(by_game) ** 0.5
    return f"{by_game.mean():+.{digits}f} ± {error:.{digits}f}"


def guesses(batch: rummy_env.Batch) -> tuple[np.ndarray, ...]:
    """Return each other seat's hidden cards, the belief's guess at them, and the unseen cards."""
    views, players = batch.views(), batch.setup.players
    rivals = (views.seat[:, None] + np.arange(1, players)) % players
    rows = np.arange(len(views))[:, None]
    known = np.array([[counted(cards) for cards in view.known] for view in views])[rows, rivals]
    unseen = np.array([counted(view.unseen) for view in views])[:, None].repeat(players - 1, 1)
    layout = rummy_env.Setup(
        views.setup.game, **views.setup.options | {"observation": "planes"}
    ).layout
    if rebuilds := layout.get("rebuilds") or layout.get("stocks_used"):
        unseen[views.encode("planes")[:, rebuilds].any(axis=1)] = 0
    return batch.hands()[rows, rivals] - known, agents.belief(views) - known, unseen


def report_odds(name: str, batches: list[rummy_env.Batch]) -> None:
    hidden, guess, unseen = map(np.array, zip(*map(guesses, batches), strict=True))
    unseen *= hidden.any(axis=(0, 1, 2))  # Canasta's red threes are never held.
    hidden *= unseen > 0
    even = hidden.sum(axis=3, keepdims=True) / unseen.sum(axis=3, keepdims=True).clip(1)
    learned = guess / unseen.clip(1)

    def log_loss(odds: np.ndarray) -> np.ndarray:
        odds = odds.clip(1e-9, 1 - 1e-9)
        losses = -hidden * np.log(odds) - (unseen - hidden) * np.log1p(-odds)
        return losses.sum(axis=(0, 2, 3)) * len(batches[0]) / unseen.sum()

    bins = (learned * BINS).astype(int).clip(0, BINS - 1).ravel()
    error = abs(np.bincount(bins, (learned * unseen - hidden).ravel())).sum() / unseen.sum()
    print(
        f"  {name}: log loss {log_loss(learned).mean():.4f}, even odds {log_loss(even).mean():.4f}"
        f", difference {with_interval(log_loss(learned) - log_loss(even), 4)}, "
        f"calibration error {error:.4f}"
    )


def melded_cards(batch: rummy_env.Batch) -> list[int]:
    """Count the cards in the best melds of the next seat's hand."""
    nexts = (batch.views().seat + 1) % batch.setup.players
    views = (batch.game(row).view(seat) for row, seat in enumerate(nexts.tolist()))
    return [sum(map(len, view.best_melds())) for view in views]


def microseconds(sample: Callable[..., rummy_env.Batch], views: rummy_env.Views) -> float:
    times = []
    for _ in range(5):
        started = time.process_time()
        sample(views, TIMED_WORLDS, 0, observation="none")
        times.append(time.process_time() - started)
    return 1e6 * min(times) / len(views) / TIMED_WORLDS


def report_worlds(batches: list[rummy_env.Batch], player: str) -> None:
    """Compare sampled worlds with the real games, by the next seat's melds and by what the mover
    scores when `player` plays on."""
    agent = agents.load(player, batches[0].setup, other_rules=True)

    def measured(worlds: list[rummy_env.Batch]) -> tuple[np.ndarray, np.ndarray]:
        melds = np.array([melded_cards(each) for each in worlds[:: STOPS // STOPS_WITH_MELDS]])
        movers = [(np.arange(len(each)), each.views().seat) for each in worlds]
        points = [
            w.take(slice(None)).play_out(agent)[at] for w, at in zip(worlds, movers, strict=True)
        ]
        return melds.mean(axis=0), np.mean(points, axis=0)

    real_melds, real_points = measured(batches)
    print(f"  real hands: {real_melds.mean():.2f} cards in melds")
    samplers: dict[str, Callable[..., rummy_env.Batch]] = {
        "uniform": rummy_env.Views.sample_worlds,
        "search's": functools.partial(agents.plausible_worlds, rivals="ppo"),
        "belief's": agents.plausible_worlds,
    }
    for name, sample in samplers.items():
        views = [batch.views() for batch in batches]
        melds, points = measured([sample(each, 1, seed) for seed, each in enumerate(views)])
        many, one = (microseconds(sample, views[-1][:count]) for count in (TIMED_VIEWS, 1))
        print(
            f"  {name} worlds less real: {with_interval(melds - real_melds, 2)} cards in melds, "
            f"{with_interval(points - real_points, 1)} points; "
            f"{many:.1f} µs a world, and {one:.1f} for a single view"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", metavar="GAME[:PRESET]", default=rummy_env.GAMES)
    parser.add_argument("--rule", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--player", default="ppo", help="the agent beside greedy and expert")
    parser.add_argument("--no-worlds", action="store_true", help="measure only the odds")
    parser.add_argument("--parallel", type=int, default=GAMES, help="the games that are played")
    arguments = parser.parse_args()
    for text in arguments.games:
        (game, _, preset), rules = text.partition(":"), dict(r.split("=") for r in arguments.rule)
        setup = rummy_env.Setup(game, preset=preset or None, observation="none", **rules)
        print(f"{text}, {setup.players} players")
        for name in ("greedy", "expert", arguments.player):
            report_odds(name, batches := list(positions(setup, name, arguments.parallel)))
        if not arguments.no_worlds:
            report_worlds(batches, arguments.player)


if __name__ == "__main__":
    main()
