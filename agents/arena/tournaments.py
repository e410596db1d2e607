"""This module runs a round robin, or one table of different agents."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from agents.arena.results.matchups import Matchup
from agents.arena.results.mixed_table import Table
from agents.arena.results.model import Result
from agents.arena.results.round_robin import Tournament
from agents.arena.results.tables import forfeit_notes
from agents.arena.run.judging import is_asked_for
from agents.arena.run.schedule import (
    Terms,
    blocks_of,
    count_deals,
    pairings,
    seated_blocks,
    seatings_of,
    setup_for,
)
from agents.arena.run.scheduler import Scheduler
from agents.arena.run.stopping import (
    JUDGED_MEASURES,
    MEASURES,
    Precision,
    SequentialTest,
    StoppingRule,
)
from agents.arena.run.workers import open_workers
from agents.arena.runner import Runner
from agents.arena.suites import SUITES, agent_versions, suite_config, with_opponents
from agents.parallel import Parallelism
from agents.players.entrants import (
    Competitor,
    Entrant,
    as_list,
    enter_competitors,
    enter_table,
)
from rummy_env import InvalidInput, Setup
from rummy_env.errors import one_of

_MAX_HANDS_TO_STOP = 10**7
_JUDGED_HANDS = 1000
"""Judging takes far longer than play, and makes each hand worth several."""


def _stopping_rule(
    precision: float | None,
    measure: str,
    sprt: float | str | None,
    alpha: float | None,
    beta: float | None,
    judge: Any,
) -> StoppingRule | None:
    measure = one_of("measure of precision", measure, MEASURES)
    if measure in JUDGED_MEASURES and not is_asked_for(judge):
        raise InvalidInput(f"a precision of {measure} needs a judge; add --judge")
    if sprt is not None:
        if precision is not None:
            raise InvalidInput("give a precision or sprt, not both")
        return SequentialTest(sprt, alpha, beta, is_asked_for(judge))
    if alpha is not None or beta is not None:
        raise InvalidInput("sprt_alpha and sprt_beta need sprt, the margin of the test")
    return None if precision is None else Precision(precision, measure)


def _default_hands(rule: StoppingRule | None, judge: Any) -> int | None:
    if rule:
        return _MAX_HANDS_TO_STOP
    return _JUDGED_HANDS if is_asked_for(judge) else None


def duel(setup: Setup, entrant: Entrant, opponent: Entrant, episodes: int, seed: int) -> Result:
    """Play one ordered pair on this thread. An agent's failure is raised."""
    competitors = [Competitor(each.name, (each,)) for each in (entrant, opponent)]
    blocks = list(blocks_of(setup, competitors, 0, 1, count_deals(setup, episodes)))
    with open_workers(setup, competitors, Parallelism(workers=1)) as workers:
        played = Scheduler(setup, competitors, seed, workers, Terms(is_strict=True)).play(blocks)
    return Matchup(setup, competitors[0], competitors[1], played).result()


def tournament(
    game: str,
    agents: Sequence[Any],
    *,
    hands: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    suite: str | None = None,
    precision: float | None = None,
    precision_of: str = "win_rate",
    sprt: float | str | None = None,
    sprt_alpha: float | None = None,
    sprt_beta: float | None = None,
    judge: Any = None,
    workers: int | None = None,
    processes: bool = False,
    ray: bool | str = False,
    state: str | os.PathLike[str] | None = None,
    resume: bool = False,
    strict: bool = False,
    progress: bool = False,
    other_rules: bool = False,
    move_seconds: float | None = None,
    in_order: bool = False,
    records: str | os.PathLike[str] | None = None,
    transcripts: str | os.PathLike[str] | None = None,
    on_finish: Callable[[Tournament], object] | None = None,
    **options: Any,
) -> Tournament:
    """Play every ordered pair of agents on the same duplicate deals, and rate them.

    Args:
        game: The game is one of `rummy_env.GAMES`.
        agents: Each entry is anything that `load` takes, an agent, or a (name, agent) pair. A pair
            (name, list of agents) enters one method's training seeds as a group.
        hands: Each pair plays this many single hands, by default 10,000, or 1,000 with a judge. The
            number is rounded up to whole rotations of the seats.
        matches: Each pair plays this many whole matches, instead of hands.
        seed: The seed fixes the deals and the agents' own random choices. By default a fresh one
            is drawn, and the result keeps it as `seed`.
        suite: The suite "v1", "v2" or "v3" fixes the rules, the count and the seed, and adds its
            opponents. Bare names then mean the versions that it was published with. From "v2" on,
            `preset` and `players` choose the rules.
        precision: Play stops once every interval's half-width is at most this. `hands` or
            `matches` is then a limit.
        precision_of: The precision applies to "win_rate" or "points", or with a judge also to
            "adjusted_points" or "points_lost".
        sprt: Play stops once a sequential test says whether the first of two agents is better. Give
            the smallest lead that matters: points an episode, such as 0.5, or a win rate above par,
            such as "2%". With a judge, the points are adjusted. `hands` or `matches` is a limit,
            and the result's `sprt` has the verdict.
        sprt_alpha: An agent without a lead is found "better" with at most this probability, by
            default 0.05.
        sprt_beta: An agent that leads by `sprt` is found "not better" with at most this
            probability, by default 0.05.
        judge: This agent, or anything that `load` takes, judges the games after they are played.
            The results then have `adjusted_points` and `points_lost`. True means "ppo", or "expert"
            under rules that "ppo" does not accept.
        workers: This many threads or processes play, by default one for each core.
        processes: If true, the workers are processes, so agents written in Python use all cores.
            Each agent must then be picklable, or be named as "file.py:object".
        ray: Play runs on the Ray cluster at this address.
        state: This folder keeps the progress until the tournament is over.
        resume: If true, play continues from the progress in `state`.
        strict: If true, an agent's error or illegal move is raised, and is not a forfeit.
        progress: If true, a terminal shows a progress bar.
        other_rules: This is passed to `load`.
        move_seconds: An agent forfeits if a move takes longer than this. It is then asked about
            one game at a time. Baselines and our networks are not timed. A language model's late
            call is repeated, and is no forfeit.
        in_order: If true, each seating of each pair plays its episodes one after another, so an
            agent can adapt to its opponent. Each seating has its own instance of a class, or its
            own deep copy of an object.
        records: Every game is saved to this file, which `rummy_env.load_records` reads.
        transcripts: The result's `transcripts()` are saved to this file, as one JSON object a line.
        on_finish: This function gets the result while the progress is still in `state`. Write your
            files in it, so that a failure to write loses no play.
        **options: These are `preset`, `players` and any rule.
    """
    versions = None
    if suite is not None:
        suite = one_of("suite", suite, SUITES)
        given = {"hands": hands, "matches": matches, "seed": seed, "precision": precision}
        config = suite_config(suite, game, given | {"sprt": sprt} | options)
        hands, matches, seed = config.hands, config.matches, config.seed
        options = {"preset": config.preset, "players": config.players}
        agents = with_opponents(as_list(agents), config.opponents)
        versions = agent_versions(suite, Setup(game).game)
    rule = _stopping_rule(precision, precision_of, sprt, sprt_alpha, sprt_beta, judge)
    if hands is None and matches is None:
        hands = _default_hands(rule, judge)
    setup, episodes = setup_for(game, hands, matches, options)
    runner = Runner(
        seed=seed,
        stopping_rule=rule,
        judge=judge,
        other_rules=other_rules,
        parallelism=Parallelism(workers, processes, ray),
        state=state,
        resume=resume,
        strict=strict,
        progress=progress,
        move_seconds=move_seconds,
        in_order=in_order,
        records=records,
        transcripts=transcripts,
        on_finish=on_finish,
        versions=versions,
    )
    competitors = enter_competitors(setup, agents, other_rules=other_rules, versions=versions)
    pairs = pairings(setup, len(competitors))

    def play(scheduler: Scheduler, deals: int) -> Tournament:
        cuts = rule.cuts(deals) if rule else []
        blocks = {pair: list(blocks_of(setup, competitors, *pair, deals, cuts)) for pair in pairs}
        played = scheduler.play([block for own in blocks.values() for block in own])
        by_pair = {pair: {block: played[block] for block in own} for pair, own in blocks.items()}
        result = Tournament(setup, competitors, scheduler.seed, by_pair)
        result.suite = suite
        return result

    return runner.run(setup, competitors, count_deals(setup, episodes), play)


def evaluate_table(
    game: str,
    agents: Sequence[Any],
    *,
    hands: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    precision_of: str = "win_rate",
    sprt: float | str | None = None,
    sprt_alpha: float | None = None,
    sprt_beta: float | None = None,
    judge: Any = None,
    workers: int | None = None,
    processes: bool = False,
    ray: bool | str = False,
    state: str | os.PathLike[str] | None = None,
    resume: bool = False,
    strict: bool = False,
    progress: bool = False,
    other_rules: bool = False,
    move_seconds: float | None = None,
    in_order: bool = False,
    records: str | os.PathLike[str] | None = None,
    transcripts: str | os.PathLike[str] | None = None,
    on_finish: Callable[[Table], object] | None = None,
    **options: Any,
) -> Table:
    """Seat different agents at one table, and play the same deals in every seating.

    If there are more than 120 seatings, a subset is played in which any two agents take any two
    seats equally often. Forfeits give a warning. The arguments that are not listed here work as in
    `tournament`.

    Args:
        agents: Each seat gets one entry: anything that `load` takes, an agent, or a (name, agent)
            pair. An agent that is listed twice holds two seats, and has one line in the results.
        hands: This many single hands are played in total, by default 10,000, or 1,000 with a
            judge. The number is rounded up to whole deals in every seating.
        matches: This many whole matches are played in total, instead of hands.
        **options: These are `preset` and any rule. `players` is the number of agents.
    """
    entries = as_list(agents)
    if len(entries) < 2:
        raise InvalidInput("name an agent for each seat: two or more")
    rule = _stopping_rule(precision, precision_of, sprt, sprt_alpha, sprt_beta, judge)
    if hands is None and matches is None:
        hands = _default_hands(rule, judge)
    setup, episodes = setup_for(game, hands, matches, {"players": len(entries)} | options)
    if setup.players != len(entries):
        raise InvalidInput(f"{len(entries)} agents cannot take {setup.players} players' seats")
    runner = Runner(
        seed=seed,
        stopping_rule=rule,
        judge=judge,
        other_rules=other_rules,
        parallelism=Parallelism(workers, processes, ray),
        state=state,
        resume=resume,
        strict=strict,
        progress=progress,
        move_seconds=move_seconds,
        in_order=in_order,
        records=records,
        transcripts=transcripts,
        on_finish=on_finish,
    )
    competitors, players = enter_table(setup, entries, other_rules=other_rules)
    seatings = seatings_of(players)

    def play(scheduler: Scheduler, deals: int) -> Table:
        cuts = rule.cuts(deals) if rule else []
        played = scheduler.play(list(seated_blocks(competitors, seatings, deals, cuts)))
        return Table(setup, competitors, scheduler.seed, seatings, played)

    deals = count_deals(setup, episodes, len(seatings))
    result = runner.run(setup, competitors, deals, play, table=players)
    _warn_of_forfeits(result)
    return result


def evaluate(game: str, agents: Sequence[Any], **arguments: Any) -> list[Result]:
    """Run `tournament` with these arguments, and return its `results`. Forfeits give a warning."""
    result = tournament(game, agents, **arguments)
    if any("forfeit" in matchup.end_reasons for matchup in result.results):
        _warn_of_forfeits(result)
    return result.results


def _warn_of_forfeits(result: Tournament | Table) -> None:
    if notes := forfeit_notes(result.standings):
        warnings.warn("\n".join(notes), stacklevel=3)
