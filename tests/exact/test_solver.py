"""The solver, against OpenSpiel's CFR+ and best response, our own best response, and the arena."""

import json
import pickle
import signal
from pathlib import Path

import numpy as np
import pyspiel
import pytest
import safetensors
import safetensors.numpy
from open_spiel.python.algorithms.gambit import export_gambit

import agents
from agents.analysis.exact import solver
from agents.analysis.exact.cfr import TreeSolver
from agents.arena.run.fingerprints import fingerprint
from agents.players.entrants import Entrant
from rummy_env import Batch, CannotPlay, Game, InvalidInput
from tests.support.hidden import hands_of
from tests.support.spiel import AsPolicy, best_response_values, spiel_game

pytestmark = pytest.mark.xdist_group("exact")

PAIRS = {"preset": "mini", "ranks": 3, "suits": 2, "hand_size": 2, "knock_limit": 3, "max_turns": 2}
MELDS = PAIRS | {"ranks": 5, "hand_size": 3, "knock_limit": 6, "big_gin_bonus": 15}
SINGLES = {"preset": "mini", "ranks": 2, "suits": 2, "hand_size": 1, "knock_limit": 2}
FLAGS = ["--preset=mini", *(f"--rule={n}={value}" for n, value in MELDS.items() if n != "preset")]
ROUNDING = 1e-5


@pytest.fixture(scope="module")
def solution():
    return agents.solve("gin", **MELDS)


@pytest.fixture
def saved(solution, tmp_path):
    solution.save(tmp_path / "melds.solution")
    return tmp_path / "melds.solution"


@pytest.mark.parametrize("rules", [PAIRS, SINGLES | {"first_upcard_offer": True}])
def test_the_value_is_what_open_spiels_solver_finds(rules):
    tree = pyspiel.load_efg_game(export_gambit(spiel_game(rules)))  # Its C++ is quick on a copy.
    theirs = pyspiel.CFRPlusSolver(tree)
    for _ in range(200):
        theirs.evaluate_and_update_policy()
    policy = theirs.average_policy()
    value, _ = pyspiel.expected_returns(tree.new_initial_state(), policy, -1, True)
    error = pyspiel.nash_conv(tree, policy)
    assert error < 0.005 and abs(value) > 0.1
    assert agents.solve("gin", target=1e-5, **rules).value == pytest.approx(value, abs=error + 2e-5)


def test_open_spiels_best_response_wins_what_the_solver_says():
    solution, game = agents.solve("gin", max_iterations=3, **PAIRS), spiel_game(PAIRS)
    first, second = best_response_values(game, AsPolicy(game, solution))
    assert first + second > 0.02
    assert solution.value_bounds == pytest.approx((-second, first), abs=ROUNDING)


@pytest.mark.parametrize(
    "rules",
    [
        MELDS,
        MELDS | {"reward": "win", "first_dealer": 0},
        PAIRS | {"first_dealer": "random", "first_upcard_offer": True, "max_turns": 3},
        PAIRS | {"ranks": 2, "suits": 4, "spade_doubles": True, "knock_limit": "upcard"},
        PAIRS | {"ranks": 4, "wall_size": 2, "wall_knock": True, "undercut_on_tie": False},
        SINGLES | {"allow_discard_taken": True, "repetition_draws": True, "max_takes": 3},
        PAIRS | {"knock_limit": 0},  # Nobody can ever score.
        PAIRS | {"max_turns": 1},  # The dealer never moves.
    ],
)
def test_the_exact_best_response_confirms_the_figures(rules):
    solution = agents.solve("gin", target=0.002, **rules)
    first, second = agents.best_response(solution, "gin", **rules).values
    assert solution.value_bounds == pytest.approx((-second, first), abs=ROUNDING)
    assert solution.exploitability == pytest.approx((first + second) / 2, abs=ROUNDING)
    assert solution.exploitability <= 0.002
    assert -second - ROUNDING <= solution.value <= first + ROUNDING


def test_chunks_of_the_tree_do_not_change_the_solution(solution, monkeypatch):
    monkeypatch.setattr("agents.analysis.exact.tree._CHUNK_POSITIONS", 200)
    monkeypatch.setattr("agents.analysis.exact.payoffs._CHUNK_PAIRS", 1000)
    again = agents.solve("gin", **MELDS)
    assert agents.exploitability(again, "gin", **MELDS) <= solver.TARGET
    assert again.value == pytest.approx(solution.value, abs=2 * solver.TARGET)


def test_it_samples_its_probabilities_and_wins_its_value():
    rough = agents.solve("gin", max_iterations=2, **MELDS)  # It still mixes nearly everywhere.
    player = pickle.loads(pickle.dumps(rough)).with_seed(0)
    batch = Batch("gin", 20_000, seed=0, autoreset=False, history=player.history, **MELDS)
    step, points = batch.reset(), 0
    while (is_live := step.action_mask.any(axis=1)).any():
        actions = np.zeros(len(batch), np.int64)
        actions[is_live] = player.act(batch.views()[is_live])
        step = batch.step(actions)
        points += step.reward[:, 0].astype(float)
    assert points.mean() == pytest.approx(rough.value, abs=4 * points.std() / len(points) ** 0.5)
    batch.reset()
    once, again, other = (player.with_seed(seed).act(batch.views()[:500]) for seed in (1, 1, 2))
    assert (once == again).all() and (once != other).any()


def test_a_saved_solution_plays_by_its_path(solution, saved, rummy):
    loaded = agents.load(saved.rename(saved.with_name("any name")), "gin", **MELDS)
    assert (loaded.value, loaded.value_bounds) == (solution.value, solution.value_bounds)
    status, out, _ = rummy("exploit", loaded.name, "--exact", *FLAGS)
    assert status == 0 and f"is {solution.exploitability:.4f}" in out
    players = [loaded.name, "random"]
    result, _ = agents.evaluate("gin", players, matches=40, strict=True, **MELDS)
    assert result.mean_points > 0


def test_a_tournament_can_tell_two_solutions_apart(solution, saved):
    players = [solution, agents.load(saved, "gin"), agents.solve("gin", max_iterations=1, **MELDS)]
    one, same, other = (fingerprint(Entrant("solution", player)) for player in players)
    assert one == same != other


def test_other_rules_and_positions_are_refused(solution, saved):
    with pytest.raises(CannotPlay, match=r"with max_turns=3; .* --preset mini .*--rule ranks=5"):
        agents.load(saved, "gin", other_rules=True, **MELDS | {"max_turns": 3})
    with pytest.raises(CannotPlay, match="cannot play canasta"):
        agents.load(saved, "canasta")
    with pytest.raises(CannotPlay, match="only its own rules"):
        solution.choose(Game("gin").view())
    with pytest.raises(InvalidInput, match="takes no option"):
        agents.load(f"{saved}:temperature=1", "gin")
    position = Game.from_position("gin", hands=hands_of(Game("gin", seed=0, **MELDS)), **MELDS)
    with pytest.raises(CannotPlay, match="cannot start from a position"):
        solution.choose(position.view())


def after_iterations(monkeypatch, count, happen):
    """Let something happen after so many iterations, summed over the trees."""
    iterate, done = TreeSolver.iterate, []

    def counted(self, reach):
        iterate(self, reach)
        done.append(self)
        if len(done) == count:
            happen()

    monkeypatch.setattr(TreeSolver, "iterate", counted)
    return done


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "crash"])
def test_a_resumed_run_loses_nothing_and_writes_the_same_file(ending, tmp_path, monkeypatch):
    terms = {"target": 0, "max_iterations": 50, **MELDS}
    agents.solve("gin", out=tmp_path / "whole", workers=3, **terms)

    def end():
        if ending == "crash":
            raise MemoryError
        signal.getsignal(getattr(signal, ending))()

    monkeypatch.setattr(solver, "_SAVE_SECONDS", 0 if ending == "crash" else 1e9)
    trees = MELDS["ranks"]
    done = after_iterations(monkeypatch, 20 * trees + 27, end)
    with pytest.raises(MemoryError if ending == "crash" else KeyboardInterrupt):
        agents.solve("gin", out=tmp_path / "parts", workers=1, **terms)
    assert agents.load(tmp_path / "parts", "gin").iterations == 20
    agents.solve("gin", out=tmp_path / "parts", workers=1, **terms)
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()
    assert ending == "crash" or len(done) == 50 * trees
    assert sorted(path.name for path in tmp_path.iterdir()) == ["parts", "whole"]


def test_no_other_file_is_replaced(solution, saved, monkeypatch):
    monkeypatch.setattr(solver, "build_trees", None)
    notes, before = saved.with_name("notes.txt"), saved.read_bytes()
    notes.write_text("mine")
    with pytest.raises(InvalidInput, match="exists and is not a solution"):
        agents.solve("gin", out=notes, **MELDS)
    with pytest.raises(InvalidInput, match="exists and is not a solution"):
        solution.save(notes)
    for other in (PAIRS, MELDS | {"reward": "win"}):
        with pytest.raises(InvalidInput, match="holds the solution of"):
            agents.solve("gin", out=saved, **other)
    assert agents.solve("gin", out=saved, **MELDS).value == solution.value  # No work is left.
    assert (notes.read_text(), saved.read_bytes()) == ("mine", before)


def edited(path, **changes):
    with safetensors.safe_open(path, framework="np") as file:
        description = json.loads(file.metadata()["solution"]) | changes
    arrays = safetensors.numpy.load_file(path)
    return safetensors.numpy.save(arrays, {"solution": json.dumps(description)})


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda path: path.read_bytes()[:-100], "is not a valid solution"),
        (lambda path: path.read_bytes()[:-1] + b"\xff", "does not match its checksum"),
        (lambda path: edited(path, value=9.0), "does not match its checksum"),
        (lambda path: edited(path, format=2), "upgrade rummy-env"),
    ],
)
def test_a_damaged_file_is_refused_and_kept(damage, fault, saved):
    saved.write_bytes(content := damage(saved))
    with pytest.raises(InvalidInput, match=fault):
        agents.load(saved, "gin")
    with pytest.raises(InvalidInput, match=fault):
        agents.solve("gin", out=saved, **MELDS)
    assert saved.read_bytes() == content


@pytest.mark.parametrize(
    ("game", "rules", "fault"),
    [
        ("gin", {}, r"too large for the solver.*positions.*preset mini"),
        ("gin", {"preset": "mini", "suits": 4, "max_turns": 3}, "pairs of hands"),
        ("gin", {"preset": "mini", "episode": "match"}, "single hands"),
        ("canasta", {}, "canasta is too large for the solver"),
    ],
)
def test_rules_too_large_are_refused_at_once(game, rules, fault, monkeypatch, tmp_path):
    monkeypatch.setattr(solver, "initial_states", None)
    with pytest.raises(InvalidInput, match=fault):
        agents.solve(game, out=tmp_path / "runs" / "large", **rules)
    assert not any(tmp_path.iterdir())


def test_the_command_goes_on_from_its_file(solution, rummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = rummy("solve", *FLAGS, "--max-iterations=2")
    assert status == 0 and "2 iterations" in out and "above the target" in out
    status, out, _ = rummy("solve", *FLAGS)
    (path,) = Path("runs").iterdir()
    assert status == 0 and str(path) in out and "above the target" not in out
    assert f"{solution.value:+.5f}" in out and agents.load(path, "gin").value == solution.value
