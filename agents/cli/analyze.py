"""Give the value of every legal move in a typed hand, a position or a recorded game."""

import argparse
import atexit
import contextlib
import dataclasses
import gc
import itertools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents.analysis.judge import Judge, default_agent
from agents.analysis.moves import (
    Analysis,
    Question,
    compared,
    default_worlds,
    options_for,
    question_about,
)
from agents.cli.arguments import (
    Parser,
    add_game_arguments,
    add_judge_arguments,
    add_other_rules_argument,
    options_given,
)
from agents.files import reading, versions, write_json
from agents.outputs import ANALYSIS, check_writable
from agents.players.names import PRETRAINED
from rummy_env import Follower, GameRecord, InvalidInput, Setup, View
from rummy_env.errors import printable, whole_number
from rummy_env.files import opened_text
from rummy_env.following.parser import LONGEST_TEXT
from rummy_env.following.typed import read_episodes
from rummy_env.lowlevel import departures

_FORMAT = 1
_STANDARD_INPUT = Path("-")

Rules = dict[str, Any]


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="a typed hand or position, - to read one from standard input, or a file of records",
    )
    parser.add_argument("--hand", metavar="CARDS", help='your cards, as in "4h 5h 6h Kd"')
    parser.add_argument(
        "--discard", metavar="CARDS", help="the up-card, or the whole pile with its top card last"
    )
    parser.add_argument(
        "--line",
        action="append",
        default=[],
        metavar="TEXT",
        help='another line, as in "stock: 20" or "seat 1 holds 7c"; may be repeated',
    )
    parser.add_count("--seat", 'the seat that is "I" in a typed hand (default: 0)')
    parser.add_count(
        "--game-number", "which of the file's games, from 1 (default: the last typed, or record 1)"
    )
    parser.add_count("--step", "the step to analyze, as its replay counts them (default: the end)")
    add_judge_arguments(parser)
    parser.add_count("--worlds", "the sampled worlds for each move (default: 256 to 2,048)")
    parser.add_file("--json", "write the values as JSON")
    add_other_rules_argument(parser)
    add_game_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    atexit.register(gc.freeze)  # Python would spend a tenth of our time collecting as it exits.
    if arguments.json:
        check_writable(arguments.json, ANALYSIS)
    options = options_given(arguments)
    rules = {name: options.pop(name) for name in dict(arguments.rule)}
    questions, notes = _questions(_reader(arguments, options), rules)
    setups = [question.setup for question in questions.values()]
    judge = arguments.judge
    if judge is None:
        # One judge serves both, or else a change of judge would pass for an effect of the rule.
        names = {default_agent(setup, arguments.other_rules) for setup in setups}
        judge = min(names, key=lambda name: name == PRETRAINED)
        if judge != PRETRAINED:
            both = " with and without the rule" if len(setups) > 1 else ""
            notes.append(
                f"ppo is not known to play well under these rules, so {judge} judges{both}."
            )
    judges = [
        Judge(setup, judge, unit=arguments.unit, other_rules=arguments.other_rules)
        for setup in setups
    ]
    worlds = arguments.worlds
    if worlds is None:
        worlds = min(default_worlds(question.views[0]) for question in questions.values())
    analyses = {
        label: question.answer(own, worlds, arguments.seed)
        for (label, question), own in zip(questions.items(), judges, strict=True)
    }
    print(compared(analyses) if len(analyses) > 1 else next(iter(analyses.values())))
    for note in notes:
        print(printable(note))
    if arguments.json:
        _write(arguments.json, list(analyses.values()), setups, arguments.seed)


def _questions(
    read: Callable[[Rules], Question], rules: Rules
) -> tuple[dict[str, Question], list[str]]:
    """Return the position without and with the rules, as far as it is legal, and notes on that."""
    if not rules:
        return {"": read({})}, []
    named = ", ".join(f"{name}={value}" for name, value in rules.items())
    questions, errors = dict[str, Question](), dict[str, InvalidInput]()
    for label, own in {f"without {named}": {}, f"with {named}": rules}.items():
        try:
            questions[label] = read(own)
        except InvalidInput as error:
            errors[label] = error
    if not questions:
        raise errors[f"with {named}"]
    (label, first), *others = questions.items()
    if label.startswith("without"):
        _with_rules(first.setup, rules)  # A wrong rule is an error, and no fact about the hand.
    if others and first.setup == others[0][1].setup:
        return {label: first}, [f"These rules have {named} already."]
    return questions, [
        f"This is the answer {label}. There is none {other}: {error}"
        for other, error in errors.items()
    ]


def _with_rules(setup: Setup, rules: Rules) -> dict[str, Any]:
    """Return a setup's options with these rules, having checked them."""
    kept: Rules = {"preset": setup.preset, "episode": setup.episode, "players": setup.players}
    return Setup(setup.game, **kept | departures(setup) | rules).options


def _reader(arguments: argparse.Namespace, options: Rules) -> Callable[[Rules], Question]:
    """Read the input once, and return a function that gives its position under more rules."""
    path = arguments.file
    flags = [f"my hand: {arguments.hand}"] if arguments.hand is not None else []
    flags += [f"pile: {arguments.discard}"] if arguments.discard is not None else []
    flags += arguments.line
    if path is None and not flags:
        raise InvalidInput("name a file, or give a position with --hand; see rummy analyze --help")
    text = "" if path is None else _text_in(path)
    if text.lstrip("\ufeff \t\r\n").startswith("{"):
        given = [arguments.game, *options.values(), *flags]
        if path == _STANDARD_INPUT or any(value is not None for value in given):
            raise InvalidInput("name the file of records, with no flag but --rule for its game")
        view = _view_at(_record_in(path, arguments.game_number), arguments.step)
        if arguments.seat not in (None, view.seat):
            raise InvalidInput(f"seat {view.seat} moves at that step, not seat {arguments.seat}")
        return lambda rules: question_about(_under(view, rules) if rules else view)

    def read(rules: Rules) -> Question:
        own = options_for(arguments.unit, options | rules)
        is_named = path not in (None, _STANDARD_INPUT)
        with reading("hand", path) if is_named else contextlib.nullcontext():
            lines = "\n".join([text, *flags] if text else flags)
            episodes = read_episodes(lines, arguments.game, seat=arguments.seat, **own)
            number = len(episodes) if arguments.game_number is None else arguments.game_number
            episode = episodes[whole_number("--game-number", number, 1, len(episodes)) - 1]
            if arguments.step is None:
                return question_about(episode, arguments.seed)
            return question_about(_view_at(episode.exact_follower(), arguments.step))

    return read


def _text_in(path: Path) -> str:
    with reading("hand", path):
        if path == _STANDARD_INPUT:
            data = sys.stdin.buffer.read(4 * (LONGEST_TEXT + 2))
            return data.decode(json.detect_encoding(data))
        with opened_text(path) as file:
            return file.read(LONGEST_TEXT + 1)


def _record_in(path: Path, number: int | None) -> GameRecord | Follower:
    from agents.apps.games import games_in  # A typed hand is answered sooner without these.

    wanted = 1 if number is None else whole_number("--game-number", number, 1, sys.maxsize)
    for record in itertools.islice(games_in(path), wanted - 1, None):
        return record
    raise InvalidInput(f"{path} has no game {wanted}")


def _view_at(game: GameRecord | Follower, number: int | None) -> View:
    """Return the mover's view at a step of the game's replay, or the follower's own."""
    from agents.apps.replay.steps import replay_steps

    steps = replay_steps(game)
    if number is None and steps[-1].scored:
        raise InvalidInput(
            f"the game is over, so choose a move with --step, from 1 to {len(steps)}"
        )
    step = steps[-1 if number is None else whole_number("--step", number, 1, len(steps)) - 1]
    return step.views[step.mover]


def _under(view: View, rules: Rules) -> View:
    """Return the view that the same events would give under other rules."""
    follower = Follower(view.setup.game, view.seat, **_with_rules(view.setup, rules))
    follower.see("\n".join(map(str, view.sample_world(seed=0).events(view.seat))))
    return follower.view()


def _write(path: Path, analyses: list[Analysis], setups: list[Setup], seed: int) -> None:
    each = [
        {"game": setup.game, "options": setup.options, **dataclasses.asdict(analysis)}
        for analysis, setup in zip(analyses, setups, strict=True)
    ]
    write_json(path, {"format": _FORMAT, "versions": versions(), "seed": seed, "analyses": each})
