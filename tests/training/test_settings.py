import pytest

from agents.players.network import checkpoint
from agents.training.config.settings import Config, overlay, read_settings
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
        (CLEAN.encode("cp1252"), "(?i)utf-8"),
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


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a." * 20000 + "a = 1", "dotted key of more than 16 parts"),
        ("seed = 1\n[ " + '"a\\" b" . ' * 20 + "a]", "dotted key"),
        ("a = [{b = 1, " + "'a'." * 20 + "a = 1}]", "dotted key"),
        ("#" * 250_001, "more than 250,000 characters"),
    ],
    ids=["key", "heading", "inline", "size"],
)
def test_a_costly_file_is_never_parsed(content, message, tmp_path, monkeypatch):
    monkeypatch.setattr("tomllib.loads", pytest.fail)
    with pytest.raises(InvalidInput, match=message):
        read(tmp_path, content)


def test_the_limits_fit_configs_and_hold_for_names_and_checkpoints(tmp_path):
    mix = {f"runs/league.{'v.' * 40}/generation-{number}/best": 0.5 for number in range(1000)}
    config = Config.of({"opponent": "self", "mix": mix})
    assert read(tmp_path, config.toml()) == config
    with pytest.raises(InvalidInput, match="policy has more than 4,096 characters"):
        read(tmp_path, f"policy = 'a:{'b' * 5000}'")
    (tmp_path / "big.json").write_text(" " * 2_000_001)
    with pytest.raises(InvalidInput, match="more than 2,000,000 characters"):
        checkpoint.load(tmp_path / "big")


@pytest.mark.parametrize("start", [{"init": "ppo"}, {"clone": "expert"}])
def test_trained_weights_get_gentler_defaults(start):
    gin, indian = (Config.of(start | {"game": game}) for game in ("gin", "indian"))
    assert (gin.learning_rate, gin.ent_coef, gin.kind_entropy) == (1e-3, 0.01, 3)
    assert indian.kind_entropy == 0
    assert Config.of(start | {"learning_rate": 8e-3}).learning_rate == 8e-3


def test_a_budget_in_minutes_replaces_a_games_default_steps():
    assert Config.of({"game": "canasta"}).steps == 3_000_000
    assert Config.of({"game": "canasta", "minutes": 2}).steps is None
