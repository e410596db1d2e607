"""Find the presets and house rules under which `ppo` beats `expert`.

python benchmarks/house_rules.py agents/pretrained/house-rules.csv VERSION [GAME...]

The script adds the rows that the file lacks, so it can resume. `ppo` accepts only the rules that
pass here. Each version is tested under every preset, and from version 2 on also under every change
of one rule in `GRID`.
"""

import contextlib
import csv
import dataclasses
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leaderboard import setups_of

import agents
from rummy_env import GAMES, Game, InvalidInput, Setup

SEED = 2028
SAMPLE_SIZES = {"hand": (400, 1600, 6400, 51_200), "match": (64, 256, 1024, 8192)}
"""The sample grows until its 95% interval excludes an even result."""
SELF_PLAY_HANDS, SELF_PLAY_MATCHES, MAX_EXTRA_STALLS = 120, 20, 0.05
KEY = ("version", "game", "preset", "players", "episode", "rules")

GRID: dict[str, tuple[Any, ...]] = {
    "ace_mode": ("low", "high", "high_low", "wrap"),
    "ace_value": (11, 15),
    "bend_multiplier": (1, 4),
    "big_gin_bonus": (None, 25, 50),
    "box_bonus": (25,),
    "canastas_to_go_out": (1, 2),
    "card_values": ("simple",),
    "court_values": ("rank",),
    "deals": ("1", "1,2,3"),
    "deep_card_use": ("new_meld_only",),
    "discard_draw": ("free", "to_open", "must_use", "after_opening"),
    "draw_count": (1, 2),
    "elimination_score": (50, 300),
    "empty_stock": ("free", "ends_hand"),
    "extra_melds": (None, "any"),
    "first_drop": (10, 25),
    "first_round": (5, 11),
    "game_bonus": (100,),
    "gin_bonus": (10, 50),
    "joker_penalty": (15, 25, 50),
    "jokers_per_deck": (0, 1, 2),
    "kalooki_multiplier": (2,),
    "knock_limit": (0, 3, 5, 7, "upcard"),
    "last_round": (1, 5),
    "longest_run": (13, 14),
    "low_ace_value": (5, 15),
    "match_format": ("deals", "pool"),
    "max_calls": (0, 6),
    "max_jokers_per_meld": (1, 2),
    "max_melds_per_turn": (1, "unlimited"),
    "max_points": (None,),
    "max_set_size": (None,),
    "max_takes": (50,),
    "max_turns": (100, 1000),
    "max_wilds_per_meld": (1, 2),
    "middle_drop": (30, 50),
    "next_dealer": ("loser", "alternate", "left"),
    "num_deals": (1, 5),
    "num_decks": (1, 2, 3),
    "num_jokers": (0, 4, 8),
    "opening_points": (30, 40, 51),
    "recycle": ("flip",),
    "released_joker": ("keep",),
    "rummy_multiplier": (1, 2),
    "shutout_bonus": (200,),
    "stalemate_scoring": ("lowest_hand",),
    "stock_passes": (1, 3),
    "stock_rebuilds": (0, "unlimited"),
    "undercut_bonus": (10, 50),
    "unopened_penalty": (100,),
    "valid_loser_points": (2,),
    "wall_size": (0, 4),
    "wild_cards": (None,),
    "wild_limit": ("three_and_minority", "free_after_canasta"),
    "wild_penalty": (15, 25),
}
"""`values_of` also flips every boolean rule, and varies the hand size and the target score."""


def values_of(rule: str, usual: Any) -> tuple[Any, ...]:
    if isinstance(usual, bool):
        return (not usual,)
    if rule == "hand_size":
        return 7, usual - 3, usual + 3
    if rule == "target_score":
        return usual // 5, usual * (5 if usual <= 100 else 2)
    return GRID.get(rule, ())


def changes_from(trained: Setup, setup: Setup) -> dict[str, Any]:
    rules = dataclasses.asdict(setup.rules)
    return {rule: value for rule, value in rules.items() if value != getattr(trained.rules, rule)}


def house_rules(trained: Setup, version: int) -> Iterator[Setup]:
    options: dict[str, Any] = {"players": trained.players, "episode": trained.episode}
    with_weights = [setup.preset for setup in setups_of([trained.game])]
    for preset in trained.presets:
        if preset not in with_weights:
            yield Setup(trained.game, preset=preset, **options)
    for rule, usual in dataclasses.asdict(trained.rules).items() if version > 1 else ():
        for value in values_of(rule, usual):
            with contextlib.suppress(InvalidInput):  # The game does not have that value.
                yield Setup(trained.game, preset=trained.preset, **options, **{rule: value})


def play(setup: Setup, names: list[str], **count: Any) -> agents.Result:
    rules = dataclasses.asdict(setup.rules)
    return agents.evaluate(
        setup.game, names, preset=setup.preset, seed=SEED, other_rules=True, **count, **rules
    )[0]


def lead_over(opponent: str, ppo: str, setup: Setup) -> dict[str, Any]:
    """Return the lead in points per hand, or in win rate above par if matches have many hands."""
    episodes = "matches" if setup.episode == "match" else "hands"
    for count in SAMPLE_SIZES[setup.episode]:
        result = play(setup, [ppo, opponent], **{episodes: count})
        measure, figures = "points", [result.mean_points, *result.mean_points_ci]
        if result.hands > result.n:
            rates = (result.win_rate, *result.win_rate_ci)
            measure, figures = "win_rate", [rate - 1 / setup.sides for rate in rates]
        lead, low, high = figures
        if low > 0 or high < 0:
            break
    return {"measure": measure, f"{opponent}_lead": lead, f"{opponent}_low": low}


def count_resignations(ppo: str, setup: Setup) -> int:
    """Count how often `ppo`, in self-play, drops a hand although that loses the whole match."""
    if not any(action.kind == "drop" for action in setup.actions):
        return 0
    agent, count = agents.load(ppo, setup, other_rules=True), 0
    for seed in range(SELF_PLAY_MATCHES):
        game = Game(setup.game, seed=SEED + seed, **setup.options)
        while not game.is_over:
            seat, action = game.to_move, agent.choose(game.view())
            game.step(action)
            view = game.view(seat)
            has_lost = view.eliminated[seat] or (view.is_over and seat not in view.winners)
            count += has_lost and setup.actions[action].kind == "drop"
    return count


def measure_case(setup: Setup, version: int) -> dict[str, Any]:
    ppo = f"ppo:version={version}"
    row = lead_over("expert", ppo, setup) | lead_over("greedy", ppo, setup)
    # An opponent that ends every hand would hide that `ppo` never does.
    own, usual = (play(setup, [name] * 2, hands=SELF_PLAY_HANDS) for name in (ppo, "expert"))
    row["extra_stalls"] = own.stall_rate - usual.stall_rate
    row["resignations"] = count_resignations(ppo, setup) if row["measure"] == "win_rate" else 0
    beats_both = min(row["expert_low"], row["greedy_low"]) > 0
    is_sound = row["extra_stalls"] <= MAX_EXTRA_STALLS and not row["resignations"]
    row["passed"] = "yes" if beats_both and is_sound else "no"
    return {name: f"{cell:.3g}" if isinstance(cell, float) else cell for name, cell in row.items()}


def tables(version: int, games: list[str]) -> Iterator[Setup]:
    """Yield each agent's own preset at every table that it plays, with the slowest last."""
    for episode, players in itertools.product(SAMPLE_SIZES, range(2, 9)):
        for usual in setups_of(games):
            if players in (usual.table_sizes if version > 1 else [usual.players]):
                yield Setup(usual.game, preset=usual.preset, players=players, episode=episode)


def main(path: Path, version: int, games: list[str]) -> None:
    rows = csv.DictReader(path.read_text().splitlines() if path.exists() else [])
    done = {tuple(row[name] for name in KEY) for row in rows}
    for trained in tables(version, games):
        for setup in house_rules(trained, version):
            changes = changes_from(trained, setup)
            rules = " ".join(f"{rule}={value}".lower() for rule, value in changes.items())
            table = (version, trained.game, trained.preset, trained.players, trained.episode)
            if not changes or (key := (*map(str, table), rules)) in done:
                continue
            row = dict(zip(KEY, key, strict=True)) | measure_case(setup, version)
            with path.open("a", newline="") as file:
                writer = csv.DictWriter(file, row, lineterminator="\n")
                if not done:
                    writer.writeheader()
                writer.writerow(row)
            done.add(key)
            print(*row.values(), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or list(GAMES))
