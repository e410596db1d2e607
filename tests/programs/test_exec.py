"""`exec:COMMAND`: what a program is told, and what happens when it fails."""

import copy
import io
import json
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import agents
from agents.players.adapters.program import agent as agent_module
from agents.players.adapters.program.launching import Command
from agents.players.adapters.program.process import Process, ProgramError, StderrEcho
from rummy_env import Batch, Follower, Game, IllegalMove, InvalidInput, Setup, load_records
from tests.support.games import BUILT_IN
from tests.support.hidden import cards_in_sight, every_card, permuted
from tests.support.programs import Program
from tests.support.sweeps import quick_for

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the test program forks")


def first_legal(view):
    return view.legal_actions()[0]


def evaluate(*players, **options):
    return agents.tournament("gin", players, seed=0, workers=1, max_turns=6, **options)


def check_episode(hello, messages):
    """A follower that is told only the events must agree with the rest of each message."""
    follower = Follower(hello["game"], messages[0]["seat"], **hello["options"])
    for message in messages:
        for event in message["events"]:
            follower.see(event)
        view = follower.view()
        if message["type"] == "turn":
            assert message["moves"] == [view.action_name(a) for a in view.legal_actions()]
            for name, value in message["view"].items():
                own = [m._asdict() for m in view.melds] if name == "melds" else getattr(view, name)
                assert json.loads(json.dumps(own)) == value, name
        elif view.is_over:
            assert message["points"] == (view.totals if view.hands_played > 1 else view.points)
    return follower


@pytest.mark.parametrize("variant", quick_for(["gin"], BUILT_IN))
def test_a_program_is_told_its_episodes_and_plays_as_the_same_function(variant, program):
    game, preset = BUILT_IN[variant]
    options = {"preset": preset, "hands": 2, "seed": 1, "workers": 1, "strict": True}
    played, _ = agents.evaluate(game, [program.name("chatty"), "greedy"], **options)
    expected, _ = agents.evaluate(game, [first_legal, "greedy"], **options)
    assert (played.worst, played.mean_points) == (expected.worst, expected.mean_points)
    hellos, episodes = program.entries("hello"), program.episodes()
    sides = Setup(game, preset=preset).sides  # With more than two, each agent plays alone in turn.
    assert len(hellos) == len(program.entries("exit")) == (2 if sides == 2 else 2 * sides)
    assert (hellos[0]["protocol"], hellos[0]["game"]) == (1, game)
    for messages in episodes:
        assert [message["type"] for message in messages][:-1].count("end") == 0
        assert messages[-1]["type"] == "end"
    for messages in episodes[:2]:
        assert check_episode(hellos[0], messages).view().is_over


def test_a_seat_that_is_out_of_play_misses_no_event_of_indian(program):
    def stay(view):
        moves = map(view.action_name, view.legal_actions())
        return next(move for move in moves if move.startswith(("draw stock", "discard")))

    players = [program.name("drop"), stay, ("other", lambda view: stay(view))]
    agents.evaluate_table("indian", players, hands=1, max_turns=300, seed=0, workers=1, strict=True)
    for *_, end in program.episodes():
        discards = [event for event in end["events"] if ": discard" in event]
        assert len(discards) > 256 and len(end["events"]) > agent_module.HISTORY


@pytest.mark.parametrize("variant", quick_for(["gin"], BUILT_IN))
def test_no_message_depends_on_hidden_cards(variant, tmp_path):
    name, preset = BUILT_IN[variant]
    start = Game(name, seed=3, preset=preset, max_turns=6)
    game, seen, rng = start.clone(), set(), random.Random(0)
    while not game.is_over and len(game.moves) < 10:
        seen |= cards_in_sight(game, 0)
        names = list(map(game.view().action_name, game.legal_actions()))
        game.play(next((n for n in names if n.startswith(("draw stock", "discard"))), names[0]))
        if game.is_over:  # A showdown would leave nothing to shuffle.
            break
        moves, seen = game.moves, seen | cards_in_sight(game, 0)
    twin = permuted(start, set(every_card(start)) - seen - {"Jk", "3h", "3d"}, rng)
    assert twin.hand(1) != start.hand(1)
    transcripts = []
    for number, world in enumerate([start, twin]):
        program = Program(tmp_path / str(number))
        agent = agents.load(program.name(), name)
        for seat, action in moves:
            if seat == 0:
                agent.choose(world.view())
            world.step(action)
        agent.episode_ended(world.view(0))
        agent.close()
        transcripts.append([entry | {"pid": 0} for entry in program.entries()])
    assert transcripts[0] == transcripts[1]
    assert {entry["type"] for entry in transcripts[0]} >= {"hello", "turn", "end"}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("hang", "no move within 1 s"),
        ("die", r"exited with status 3, after writing 'out of \x1b[2Jcheese'"),
        ("crash", "killed by SIGKILL"),
        ("long_line", "flooded its output"),
        ("many_lines", "flooded its output"),
        ("stderr", "flooded its standard error"),
        ("text", "no JSON object: 'thinking...'"),
        ("bytes", "no JSON object"),
        ("nested", "no JSON object"),
        ("other_id", 'without the turn\'s "id"'),
        ("number", '"move" is missing or is not text'),
        ("illegal", "it played 'discard Zz'"),
    ],
)
def test_a_failure_costs_one_game_and_the_others_are_told_again(fault, reason, program, capsys):
    seconds = 1 if fault == "hang" else None
    done = evaluate(program.name(fault, 5), "greedy", hands=6, move_seconds=seconds)
    assert done.results[0].forfeits == 1
    assert reason in str(done)
    _, second, _ = [entry["pid"] for entry in program.entries("start")]
    hello = program.entries("hello")[1]
    retold = [messages for messages in program.episodes() if messages[0]["pid"] == second]
    assert sorted(messages[-1]["truncated"] for messages in retold) == [False, False, True]
    for messages in retold:
        check_episode(hello, messages)
    assert len(errors := capsys.readouterr().err) < 200_000 and "\x1b" not in errors


def test_a_program_that_never_plays_is_not_started_for_ever(program):
    done = evaluate(program.name("text"), "greedy", hands=60)
    assert done.results[0].forfeits == 60
    assert len(program.entries("start")) == 2 * agent_module.MAX_FAILED_STARTS


def test_there_is_a_time_limit_by_default(program, monkeypatch):
    monkeypatch.setattr(agent_module.ProgramAgent.__init__, "__defaults__", (0.1,))
    monkeypatch.setattr(agent_module, "MIN_START_SECONDS", 0.1)
    with pytest.warns(match="flush"), pytest.raises(IllegalMove, match=r"no move within 0\.2 s"):
        agents.load(program.name("hang"), "gin").choose(Game("gin").view())


def test_a_program_that_never_reads_cannot_block_us():
    process = Process(Command.parse("sleep 600"), StderrEcho())
    process.start_timer(0.1, "too slow")
    with pytest.raises(ProgramError, match="too slow"):
        process.write(b"x" * 2**22)
    process.stop()


def test_copies_of_a_game_and_of_the_agent_are_told_apart(program):
    agent, game = agents.load(program.name(), "gin"), Game("gin", seed=0)
    twin = game.clone()
    game.play("pass")
    game.play("pass")
    twin.play("draw discard")
    for each in (agent, agent, other := copy.deepcopy(agent)):
        each.choose(game.view())
    agent.choose(twin.view())
    agent.close()
    other.close()
    whole, copied, branch = program.episodes()
    assert whole[0]["events"] == copied[0]["events"] and whole[1]["events"] == []
    assert branch[0]["events"] == list(map(str, twin.events(twin.to_move)))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("exec:", "give a command"),
        ("exec:no-such-program x", "there is no program 'no-such-program'"),
        ("exec:node 'bot.js", "No closing quotation"),
        (f"exec:{ROOT / 'examples' / 'bot.js'}", "name its interpreter"),
    ],
)
def test_a_bad_command_is_refused_at_once(name, message):
    with pytest.raises(InvalidInput, match=message):
        agents.load(name, "gin")


def test_no_shell_reads_the_command():
    assert Command.parse("a 'b c' $HOME;d >e #f").words == ("a", "b c", "$HOME;d", ">e", "#f")


def test_a_batch_must_keep_events(program):
    batch = Batch("gin", 2, seed=0)
    batch.reset()
    with pytest.raises(InvalidInput, match="history=512"):
        agents.load(program.name(), "gin").act(batch.views())


def test_a_program_plays_at_the_table(program, rummy, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\ndraw stock\nquit\n"))
    flags = ["--game=rummy", "--rule=first_dealer=0", f"--records={tmp_path / 'records'}"]
    name = program.name()
    status, out, _ = rummy("play", "--terminal", f"--opponent={name}", f"--hint={name}", *flags)
    (record,) = load_records(*(tmp_path / "records").iterdir())
    assert status == 0 and "Type: draw stock" in out and record.moves[0] == (1, "draw stock")
    opponent, hint = program.episodes()
    assert opponent[0]["pid"] != hint[0]["pid"]
    assert opponent[-1]["truncated"] and len(program.entries("exit")) == 2


def test_only_the_user_starts_a_training_opponent(program, tiny, tmp_path):
    name, out = program.name("crash", 40), tmp_path / "run"
    with pytest.warns(match="started again, since it was killed"):
        agents.train("gin", out=out, opponent=name, steps=256, evaluations=1, **tiny)
    assert program.entries("end") and not program.survivors()
    program.log.unlink()
    with pytest.raises(InvalidInput, match="never chooses what is run"):
        agents.train(out=out, resume=True, steps=512)
    (tmp_path / "mix.toml").write_text(f"[mix]\n{json.dumps(name)} = 1")
    for config in (out / "config.toml", tmp_path / "mix.toml"):
        with pytest.raises(InvalidInput, match="a file never starts one"):
            agents.train(out=tmp_path / "other", config=config)
    agents.load(out, "gin")
    assert not program.entries()


def test_a_changed_script_has_another_fingerprint(tmp_path):
    (script := tmp_path / "bot.py").write_text("a")
    agent = agents.load(f"exec:{sys.executable} {script}", "gin")
    before = agent.digest()
    script.write_text("b")
    assert agent.digest() != before


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("number", "flag"), [(signal.SIGINT, "--workers=2"), (signal.SIGTERM, "--processes")]
)
def test_no_program_outlives_the_command(number, flag, program):
    code = "import signal, sys, agents.cli as c; signal.signal(2, signal.default_int_handler); "
    words = ["evaluate", program.name("hang"), "greedy", "--hands=4", "--workers=2", flag]
    with subprocess.Popen([sys.executable, "-c", code + "c.main()", *words], cwd=ROOT) as command:
        try:
            wait_until(lambda: program.entries("orphan"))
            command.send_signal(number)
            command.wait(20)
        finally:
            command.kill()
    wait_until(lambda: not program.survivors())


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_javascript_bot_beats_random():
    name = f"exec:node '{ROOT / 'examples' / 'bot.js'}'"
    result, _ = agents.evaluate("gin", [name, "random"], hands=20, strict=True)
    assert result.mean_points_ci[0] > 0
