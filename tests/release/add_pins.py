"""Pin what is new, and leave every old pin as it is: python -m tests.release.add_pins"""

import functools

from tests.release import pinning
from tests.release.agent_versions import FOLDER, SHIPPED_PRESETS, plays
from tests.release.game_versions import PRESETS, encoding
from tests.release.interface import INTERFACE


def main():
    games = {name: functools.partial(encoding, *game) for name, game in PRESETS.items()}
    players = {
        f"{FOLDER}/{name}": functools.partial(plays, *game)
        for name, game in SHIPPED_PRESETS.items()
    }
    for name, current in (INTERFACE | games | players).items():
        path, now = pinning.FOLDER / f"{name}.json", current()
        old = pinning.read(name) if path.exists() else {}
        if (new := pinning.extended(old, now)) != old:
            path.write_text(pinning.as_text(new) + "\n")
            print(f"added to {path.name}")
        for fault in pinning.broken(old, now, name):
            print(f"still broken: {fault}")


if __name__ == "__main__":
    main()
