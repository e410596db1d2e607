"""Review each of our agents against `ppo`, and print the points that it loses by kind of move.

python benchmarks/points_lost.py FILE.csv [GAME...]

Each agent's total is added to the file. `agents/pretrained/points-lost.csv` is such a file, with
which a review sets a player among our agents. An agent plays until it has made enough decisions.
"""

import csv
import sys
from collections.abc import Iterator

from leaderboard import label, setups_of

import agents
from rummy_env import GAMES, Game, GameRecord, Setup, Views

JUDGE = "ppo:version=3"
STRONGER = ("search", "ppo:version=2", f"search:policy={JUDGE}")
"""These are reviewed after the baselines."""
DECISIONS = {"random": 600, "search": 1000}
"""These agents are slow, or slow to review."""
USUAL_DECISIONS, WORLDS, DEALS_AT_ONCE = 4000, 32, 5
HEADER = ["game", "preset", "players", "judge", "agent", "hands", "points_lost", "low", "high"]
COLUMNS = {
    "draw": ["draw", "call"],
    "discard": ["discard"],
    "meld": ["meld"],
    "end the hand": ["knock", "out", "declare", "drop"],
}


def hands_played(name: str, judge: str, setup: Setup) -> Iterator[GameRecord]:
    """Play each deal once from each side, against the judge on all other sides."""
    players = {each: agents.load(each, setup, seed=0) for each in (name, judge)}
    decisions = deals = 0
    while decisions < DECISIONS.get(name.partition(":")[0], USUAL_DECISIONS):
        tables = [
            (
                Game(setup.game, seed=deal, **setup.options),
                [name if seat % setup.sides == side else judge for seat in range(setup.players)],
            )
            for deal in range(deals, deals + DEALS_AT_ONCE)
            for side in range(setup.sides)
        ]
        while live := [(game, names) for game, names in tables if not game.is_over]:
            mover = live[0][1][live[0][0].to_move]
            games = [game for game, names in live if names[game.to_move] == mover]
            views = Views.of([game.view() for game in games])
            decisions += (views.action_mask.sum(axis=1) > 1).sum() if mover == name else 0
            for game, action in zip(games, players[mover].act(views), strict=True):
                game.step(action)
        deals += DEALS_AT_ONCE
        yield from (GameRecord(game, names) for game, names in tables)


def cells(review: agents.Review) -> list[str]:
    low, high = review.points_lost_ci
    digits = 1 if high - low < 20 else 0
    found = [f"{review.points_lost:z.{digits}f} ± {(high - low) / 2:.{digits}f}"]
    for kinds in COLUMNS.values():
        losses = [review.by_kind[kind].points_lost for kind in kinds if kind in review.by_kind]
        found.append(f"{sum(losses):z.{digits}f}" if losses else "")
    return found


def main(path: str, games: list[str]) -> None:
    print("| game | agent | hands | points lost |", " | ".join(COLUMNS), "|")
    print("|---" * (4 + len(COLUMNS)) + "|")
    with open(path, "a", encoding="utf-8", newline="", buffering=1) as file:  # noqa: PTH123
        rows = csv.writer(file, lineterminator="\n")
        if not file.tell():
            rows.writerow(HEADER)
        for setup in setups_of(games or GAMES):
            for name in [*agents.baselines(setup.game), *STRONGER]:
                records = list(hands_played(name, JUDGE, setup))
                review = agents.review(records, name, JUDGE, worlds=WORLDS, luck=False)
                figures = [f"{each:.2f}" for each in (review.points_lost, *review.points_lost_ci)]
                where = [setup.game, setup.preset, setup.players, JUDGE]
                rows.writerow([*where, name, len(records), *figures])
                row = [label(setup), f"`{name}`", f"{len(records):,}", *cells(review)]
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
