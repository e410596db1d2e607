"""What was released stays. docs/compatibility.md says when a pin may change."""

import pytest

from agents.cli import main
from tests.release import pinning
from tests.release.agent_versions import FOLDER, SHIPPED_PRESETS, plays
from tests.release.game_versions import PRESETS, encoding
from tests.release.interface import INTERFACE, signature

PINNED_GAMES = sorted({path.stem for path in pinning.FOLDER.glob("*.json")} - set(INTERFACE))


@pytest.mark.parametrize("name", INTERFACE)
def test_the_interface_has_only_grown(name):
    assert not pinning.broken(pinning.read(name), INTERFACE[name]())


@pytest.mark.parametrize("name", sorted({*PINNED_GAMES, *PRESETS}))
def test_a_game_is_what_its_version_was(name):
    assert name in PRESETS, "a released version or preset is gone"
    assert name in PINNED_GAMES, "pin it with: python -m tests.release.add_pins"
    assert not pinning.broken(pinning.read(name), encoding(*PRESETS[name]))


@pytest.mark.parametrize("name", SHIPPED_PRESETS)
@pytest.mark.exhaustive_beyond("gin", "rummy")
def test_each_version_of_an_agent_plays_as_it_did(name):
    pinned, now = pinning.read(f"{FOLDER}/{name}"), plays(*SHIPPED_PRESETS[name])
    assert not pinning.broken(pinned, now)
    assert pinned.keys() == now.keys(), "pin it with: python -m tests.release.add_pins"


@pytest.mark.parametrize(
    ("later", "is_compatible"),
    [
        (lambda game, size=1, more=0, *, seed=None, extra=None: 0, True),
        (lambda game, more=0, size=1, *, seed=None: 0, False),
        (lambda game, size=1, *, seed=None, extra: 0, False),
        (lambda game, size=2, *, seed=None: 0, False),
        (lambda name, size=1, *, seed=None: 0, False),
        (lambda game, size=1: 0, False),
    ],
)
def test_a_pin_allows_additions_and_nothing_else(later, is_compatible):
    pinned, now = signature(lambda game, size=1, *, seed=None: 0), signature(later)
    assert (not pinning.broken(pinned, now)) == is_compatible
    extended = pinning.extended(pinned, now)
    assert not pinning.broken(pinned, extended) and extended.keys() >= now.keys()


def test_a_shortened_flag_is_refused_so_that_flags_can_be_added(capsys):
    assert main(["bench", "--sec", "1"]) == 2
    assert "--sec" in capsys.readouterr().err
