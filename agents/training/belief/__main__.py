"""Train a game's belief, as those that ship with the package were trained.

python -m agents.training.belief gin --out gin.safetensors
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import safetensors.numpy

from agents.files import versions, write_atomically
from agents.outputs import check_writable
from agents.players.names import newest_versions, pinned
from agents.training.belief.fitting import fit
from rummy_env import InvalidInput, Setup
from rummy_env.errors import check_memory, real_number, whole_number

_MIN_EXAMPLES, _MAX_EXAMPLES = 1000, 10**8
_BYTES_PER_EXAMPLE = 4000


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m agents.training.belief", description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--preset", help="needed where a preset runs on another game's code")
    parser.add_argument("--out", type=Path, required=True, help="the new file of weights")
    parser.add_argument("--examples", type=int, default=300_000, help="(default: %(default)s)")
    parser.add_argument("--player", default="ppo", help="it plays most seats (default: ppo)")
    parser.add_argument(
        "--baselines",
        type=float,
        default=0.2,
        help="the share of seats that expert and greedy play (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(argv)
    try:
        setup = Setup(arguments.game, preset=arguments.preset)
        count = whole_number("--examples", arguments.examples, _MIN_EXAMPLES, _MAX_EXAMPLES)
        check_memory(f"{count:,} examples", count * _BYTES_PER_EXAMPLE)
        seed = whole_number("--seed", arguments.seed, 0, 2**63)
        share = real_number("--baselines", arguments.baselines, 0, 1)
        players, newest = defaultdict[str, float](float), newest_versions(setup.game)
        players[pinned(arguments.player, setup.game, newest)] = 1 - share
        for name in ("expert", "greedy"):
            players[pinned(name, setup.game, newest)] += share / 2
        if arguments.out.exists():
            raise InvalidInput(f"{arguments.out} exists; name another file")
        check_writable(arguments.out)
        arrays = fit(setup, players, count, seed, _report)
    except InvalidInput as error:
        parser.error(str(error))
    recipe = {"encoding": setup.version, "players": players, "examples": count, "seed": seed}
    metadata = {"recipe": json.dumps(recipe | {"versions": versions()})}
    write_atomically(arguments.out, safetensors.numpy.save(arrays, metadata))


def _report(examples: int, held: float, next_card: float) -> None:
    print(f"{examples:,} examples: log loss {held:.4f} a card, {next_card:.4f} a draw", flush=True)


if __name__ == "__main__":
    main()
