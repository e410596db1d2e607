import pytest

from agents.training.settings import Config, overlay, read_settings
from rummy_env import GAMES, InvalidInput, Setup

CLEAN = '# café\ngame = "rummy"\nsteps = 5000\nplayers = 3\n\n[rules]\nace_mode = "wrap"\n'


def read(tmp_path, content):
    path = tmp_path / "config.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Config.of(read_settings(path))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.upper(),
        CLEAN.replace("5000", "5e3").replace("ace_mode", "ace-mode"),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    config = read(tmp_path, content)
    assert config.setup == Setup("rummy", players=3, ace_mode="wrap")
    assert (config.steps, config.minutes) == (5000, None)


@pytest.mark.parametrize(("game", "preset"), [(g, p) for g in GAMES for p in Setup(g).presets])
def test_a_written_config_reads_back(tmp_path, game, preset):
    config = Config.of({"game": game, "preset": preset, "opponent": 'a "run"\\folder'})
    assert read(tmp_path, config.toml()) == config


def test_a_mix_reads_back_and_gives_way_to_a_single_opponent(tmp_path):
    config = read(tmp_path, "opponent = 'SELF'\n[Mix]\nSelf = 2\n'runs/My Run' = 1\ngreedy = 0")
    assert config.mix == {"self": 2, "runs/My Run": 1}
    assert read(tmp_path, config.toml()) == config
    assert Config.of(overlay(config.settings(), {"opponent": "greedy"})).mix is None


def test_flags_win_and_a_budget_replaces_the_other():
    base = {"steps": 5, "seed": 1, "rules": {"gin_bonus": 1, "wall_size": 3}}
    config = Config.of(overlay(base, {"minutes": 2, "rules": {"gin_bonus": 7}}))
    assert (config.steps, config.minutes, config.seed) == (None, 2, 1)
    assert (config.rules["gin_bonus"], config.rules["wall_size"]) == (7, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("stepz = 5", "unknown setting 'stepz'; choose from game"),
        ("", "holds no settings"),
        ("steps = 'many'", "steps must be a whole number"),
        ("gamma = 2", "gamma must be a number from 0 to 1"),
        ("minutes = nan", "minutes must be a number"),
        ("steps = 5\nminutes = 1", "not both"),
        ("seed = 1\nSEED = 2", "given twice"),
        ("format = 2", "upgrade rummy-env"),
        ("game = gin", "line 1"),
        ("rules = 3", "must be a table"),
        ("[rules]\npreset = 'eaai'", "preset is not a rule"),
        ("[mix]\nself = 1", "choose the opponent self"),
        ("opponent = 'self'\n[mix]\nself = -1", "the share of self must be a number"),
        ("opponent = 'self'\n[mix]\nself = 0", "share is more than 0"),
        ("opponent = 'self'\nmix = 3", "mix must be a table"),
        ("other_rules = 1", "true or false"),
        ("n_steps = 2", "must exceed the players"),
        ("observation = 'planes'", "choose the policy mlp"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(tmp_path, content)
