"""Running a round robin."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tqdm import tqdm

import rummy_env
from agents.arena import cluster
from agents.arena.entrants import Entrant, Team, enter_teams, listed
from agents.arena.journal import Journal
from agents.arena.play import Job, Outcome
from agents.arena.precision import MEASURES, Precision
from agents.arena.results import Meeting, Result
from agents.arena.schedule import Block, blocks_of, count_deals, pairings, setup_for
from agents.arena.standings import Tournament
from agents.arena.suites import SUITES, agent_versions, terms_of
from agents.arena.tables import forfeit_notes
from agents.arena.workers import Workers, on_ray, on_threads
from rummy_env import InvalidInput, Setup
from rummy_env.engine.rng import generators
from rummy_env.errors import as_path, flag, one_of, real_number, shown, whole_number
from rummy_env.jit import Array
from rummy_env.threads import cores

_MOST_HANDS_FOR_PRECISION = 10**7
_MOST_MOVE_SECONDS = 86_400


class _RoundRobin:
    """Keeps each block's outcome under the block, so that none can count twice."""

    def __init__(
        self,
        setup: Setup,
        teams: Sequence[Team],
        seed: int,
        workers: Workers,
        *,
        journal: Journal | None = None,
        bar: Any = None,
        is_strict: bool = False,
        move_seconds: float | None = None,
    ) -> None:
        self._setup, self._teams, self._seed, self._workers = setup, teams, seed, workers
        self._journal, self._bar, self._terms = journal, bar, (is_strict, move_seconds)
        self._outcomes = dict(journal.earlier) if journal else {}
        self.played: dict[tuple[int, int], dict[Block, Outcome]] = {}

    def play(self, deals: int, pairs: Sequence[tuple[int, int]]) -> None:
        """Play those blocks of the first `deals` deals that have not been played yet."""
        setup, rngs = self._setup, generators(self._seed, deals)
        due = {pair: list(blocks_of(setup, self._teams, *pair, deals)) for pair in pairs}
        blocks = [block for own in due.values() for block in own]
        jobs = [
            Job(setup, block, self._seed, rngs[block.start : block.stop], *self._terms)
            for block in blocks
            if block not in self._outcomes
        ]
        if self._bar is not None:
            self._bar.total = sum(block.size for block in blocks)
            self._bar.update(self._bar.total - sum(job.block.size for job in jobs) - self._bar.n)
        self._workers(jobs, self._deliver)
        self.played = {pair: {b: self._outcomes[b] for b in own} for pair, own in due.items()}

    def _deliver(self, job: Job, outcome: Outcome) -> None:
        self._outcomes[job.block] = outcome
        if self._journal:
            self._journal.add(job.block, outcome)
        if self._bar is not None:
            self._bar.update(job.block.size)

    def meetings(self) -> Iterator[Meeting]:
        for (first, second), outcomes in self.played.items():
            yield Meeting(self._setup, self._teams[first], self._teams[second], outcomes)

    def finish(self, deals: int, precision: Precision | None) -> Tournament:
        pairs = pairings(self._setup, len(self._teams))
        if precision is None:
            self.play(deals, pairs)
            return Tournament(self._setup, self._teams, self._seed, self.played)

        def samples_from(count: int) -> Iterator[Array]:
            self.play(count, pairs)
            for meeting in self.meetings():
                samples = meeting.wins if precision.measure == "win_rate" else meeting.points
                yield samples.mean(axis=(0, 1))  # No number of deals narrows a group's own spread.

        reached = precision.play(samples_from, deals)
        done = Tournament(self._setup, self._teams, self._seed, self.played)
        done.precision = {"measure": precision.measure, "target": precision.target}
        done.precision["reached"] = reached
        return done


def duel(setup: Setup, entrant: Entrant, rival: Entrant, episodes: int, seed: int) -> Result:
    """One ordered pair on this thread. An agent's failure is raised."""
    teams = [Team(entrant.name, (entrant,)), Team(rival.name, (rival,))]
    match = _RoundRobin(setup, teams, seed, on_threads(setup, teams, 1), is_strict=True)
    match.play(count_deals(setup, episodes), [(0, 1)])
    return next(match.meetings()).result()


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
    workers: int | None = None,
    ray: bool | str = False,
    state: str | os.PathLike[str] | None = None,
    resume: bool = False,
    strict: bool = False,
    progress: bool = False,
    other_rules: bool = False,
    move_seconds: float | None = None,
    on_finish: Callable[[Tournament], object] | None = None,
    **options: Any,
) -> Tournament:
    """Play every ordered pair of agents on the same duplicate deals, and rate them.

    Args:
        game: One of `rummy_env.GAMES`.
        agents: Anything that `load` takes, agents, (name, agent) pairs, or for one method's
            training seeds (name, list of agents).
        hands: Single hands a pair, 10,000 by default. Rounded up to whole rotations of the seats.
        matches: Whole matches a pair, instead of hands.
        seed: Fixes the deals and the agents' own random choices; 0 by default.
        suite: "v1" fixes the rules, the count and the seed, and adds its opponents. Bare names
            then mean version 1.
        precision: Play until every interval's half-width is at most this. `hands` or `matches`
            is then a limit.
        precision_of: "win_rate" or "points".
        workers: Threads, or a local Ray's processes; by default one a core.
        ray: True for a local Ray, or a cluster's address.
        state: A folder in which to keep the progress until the tournament is over.
        resume: Go on from the progress in `state`.
        strict: Raise an agent's error or illegal move, where it would forfeit.
        progress: Show a bar on a terminal.
        other_rules: As in `load`.
        move_seconds: An agent forfeits if it takes longer over a move. It is then asked about one
            game at a time. Baselines and our networks are not timed.
        on_finish: Given the result while the progress is still in `state`: write your files here,
            and a failure to write loses no play.
        **options: `preset`, `players` and any rule.
    """
    versions = None
    if suite is not None:
        suite = one_of("suite", suite, SUITES)
        given = {"hands": hands, "matches": matches, "seed": seed, "precision": precision} | options
        if fixed := [name for name, value in given.items() if value is not None]:
            raise InvalidInput(f"the suite {suite} fixes its own terms; leave out {fixed[0]}")
        terms = terms_of(suite, game)
        hands, matches, seed = terms.hands, terms.matches, terms.seed
        options = {"preset": terms.preset, "players": terms.players}
        agents = _with_opponents(agents, terms.opponents)
        versions = agent_versions(suite, Setup(game).game)
    if precision is not None and hands is None and matches is None:
        hands = _MOST_HANDS_FOR_PRECISION
    setup, episodes = setup_for(game, hands, matches, options)
    deals, seed = count_deals(setup, episodes), whole_number("seed", 0 if seed is None else seed, 0)
    goal = None if precision is None else Precision(precision, precision_of)
    count = cores() if workers is None else whole_number("workers", workers, 1, 1024)
    resume, strict, progress = (
        flag("resume", resume),
        flag("strict", strict),
        flag("progress", progress),
    )
    ray, folder = cluster.checked_address(ray), None if state is None else as_path("state", state)
    one_of("measure of precision", precision_of, MEASURES)
    if move_seconds is not None:
        move_seconds = real_number("move_seconds", move_seconds, 0.001, _MOST_MOVE_SECONDS)
    if on_finish is not None and not callable(on_finish):
        raise InvalidInput(f"on_finish must be a function of a Tournament, not {shown(on_finish)}")
    if resume and state is None:
        raise InvalidInput("resume needs state, the folder that holds the progress")
    teams = enter_teams(setup, agents, other_rules=other_rules, versions=versions)
    journal = None
    if folder is not None:
        identity = {
            "release": rummy_env.__version__,
            "game": setup.game,
            "options": setup.options,
            "seed": seed,
            "deals": deals,
            "precision": goal and vars(goal),
        } | ({"move_seconds": move_seconds} if move_seconds else {})
        journal = Journal(folder, identity, teams, resume)
    with _saving(journal):
        with (
            cluster.connected(ray, count) if ray else contextlib.nullcontext(),
            tqdm(unit=setup.episode, leave=False, disable=not progress or None, delay=1) as bar,
        ):
            done = _RoundRobin(
                setup,
                teams,
                seed,
                on_ray(teams) if ray else on_threads(setup, teams, count),
                journal=journal,
                bar=None if bar.disable else bar,
                is_strict=strict,
                move_seconds=move_seconds,
            ).finish(deals, goal)
        done.suite, done._move_seconds = suite, move_seconds
        if on_finish is not None:
            on_finish(done)
    return done


def _with_opponents(agents: Sequence[Any], opponents: Sequence[str]) -> Sequence[Any]:
    """They come last and in order, so that an agent's figures do not depend on who else plays."""
    others = [
        a for a in listed(agents) if not (isinstance(a, str) and a.strip().lower() in opponents)
    ]
    return [*others, *opponents]


@contextlib.contextmanager
def _saving(journal: Journal | None) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if journal and journal.save() and isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt("saved; go on by adding --resume") from None
        raise
    if journal:
        journal.discard()


def evaluate(game: str, agents: Sequence[Any], **arguments: Any) -> list[Result]:
    """The `results` of `tournament`, which takes the same arguments. Forfeits give a warning."""
    done = tournament(game, agents, **arguments)
    if any("forfeit" in result.end_reasons for result in done.results):
        notes = forfeit_notes([vars(standing) for standing in done.standings])
        warnings.warn("\n".join(notes), stacklevel=2)
    return done.results
