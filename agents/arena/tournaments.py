"""Running a round robin, or one table of different agents."""

import contextlib
import functools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from tqdm import tqdm

import rummy_env
from agents import parallel
from agents.arena.entrants import Entrant, Team, enter_table, enter_teams, listed
from agents.arena.results.finished import Finished
from agents.arena.results.matchups import Meeting, Result
from agents.arena.results.mixed_table import Table, samples_of
from agents.arena.results.standings import Tournament, samples_by_pair
from agents.arena.results.tables import forfeit_notes
from agents.arena.run.journal import Journal
from agents.arena.run.schedule import (
    blocks_of,
    count_deals,
    pairings,
    seated_blocks,
    setup_for,
)
from agents.arena.run.scheduler import Ledger
from agents.arena.run.seatings import seatings_of
from agents.arena.run.seeds import given_or_fresh
from agents.arena.run.stopping import MEASURES, Precision
from agents.arena.run.workers import on_ray, on_threads
from agents.arena.suites import SUITES, agent_versions, terms_of
from rummy_env import InvalidInput, Setup
from rummy_env.errors import as_path, flag, one_of, real_number, shown, whole_number
from rummy_env.jit import Array
from rummy_env.threads import cores

_MAX_HANDS_FOR_PRECISION = 10**7
_MAX_MOVE_SECONDS = 86_400

Done = TypeVar("Done", bound=Finished)


class _Conduct:
    """The checked arguments that say how play is run, whoever plays."""

    def __init__(
        self,
        *,
        seed: int | None,
        precision: float | None,
        precision_of: str,
        workers: int | None,
        ray: bool | str,
        state: str | os.PathLike[str] | None,
        resume: bool,
        strict: bool,
        progress: bool,
        move_seconds: float | None,
        on_finish: Callable[[Any], object] | None,
    ) -> None:
        self._is_seed_given, self.seed = seed is not None, given_or_fresh(seed)
        self._goal = None if precision is None else Precision(precision, precision_of)
        self._count = cores() if workers is None else whole_number("workers", workers, 1, 1024)
        self._resumes, self._is_strict = flag("resume", resume), flag("strict", strict)
        self._shows_bar, self._ray = flag("progress", progress), parallel.checked_address(ray)
        self._folder = None if state is None else as_path("state", state)
        one_of("measure of precision", precision_of, MEASURES)
        if move_seconds is not None:
            move_seconds = real_number("move_seconds", move_seconds, 0.001, _MAX_MOVE_SECONDS)
        if on_finish is not None and not callable(on_finish):
            raise InvalidInput(
                f"on_finish must be a function of the result, not {shown(on_finish)}"
            )
        if self._resumes and state is None:
            raise InvalidInput("resume needs state, the folder that holds the progress")
        self._move_seconds, self._on_finish = move_seconds, on_finish

    def run(
        self,
        setup: Setup,
        teams: Sequence[Team],
        deals: int,
        play: Callable[[Ledger, int], Done],
        samples: Callable[[Done, str], Iterable[Array]],
        **identity: Any,
    ) -> Done:
        """`play` gives the result of the first so many deals, and `samples` those figures of it
        that a precision is about. `identity` tells its progress from that of other play."""
        journal, ray = self._journal(setup, teams, deals, identity), self._ray
        self.seed = journal.seed if journal else self.seed
        is_quiet = not self._shows_bar or None
        with _saving(journal):
            with (
                parallel.connected(ray, self._count) if ray else contextlib.nullcontext(),
                tqdm(unit=setup.episode, leave=False, disable=is_quiet, delay=1) as bar,
            ):
                ledger = Ledger(
                    setup,
                    self.seed,
                    on_ray(teams) if ray else on_threads(setup, teams, self._count),
                    journal=journal,
                    bar=None if bar.disable else bar,
                    is_strict=self._is_strict,
                    move_seconds=self._move_seconds,
                )
                done = self._play_enough(functools.partial(play, ledger), samples, deals)
            done._move_seconds = self._move_seconds
            if self._on_finish is not None:
                self._on_finish(done)
        return done

    def _play_enough(
        self,
        play: Callable[[int], Done],
        samples: Callable[[Done, str], Iterable[Array]],
        deals: int,
    ) -> Done:
        if (goal := self._goal) is None:
            return play(deals)
        latest = functools.lru_cache(maxsize=1)(play)
        played, reached = goal.play(lambda count: samples(latest(count), goal.measure), deals)
        done = latest(played)
        done.precision = {"measure": goal.measure, "target": goal.target, "reached": reached}
        return done

    def _journal(
        self, setup: Setup, teams: Sequence[Team], deals: int, more: dict[str, Any]
    ) -> Journal | None:
        if self._folder is None:
            return None
        identity = {
            "release": rummy_env.__version__,
            "game": setup.game,
            "options": setup.options,
            "seed": self.seed if self._is_seed_given else None,
            "deals": deals,
            "precision": self._goal and vars(self._goal),
        } | ({"move_seconds": self._move_seconds} if self._move_seconds else {})
        return Journal(self._folder, identity | more, teams, self._resumes)


def duel(setup: Setup, entrant: Entrant, rival: Entrant, episodes: int, seed: int) -> Result:
    """One ordered pair on this thread. An agent's failure is raised."""
    teams = [Team(entrant.name, (entrant,)), Team(rival.name, (rival,))]
    ledger = Ledger(setup, seed, on_threads(setup, teams, 1), is_strict=True)
    blocks = list(blocks_of(setup, teams, 0, 1, count_deals(setup, episodes)))
    ledger.play(blocks)
    return Meeting(setup, teams[0], teams[1], ledger.outcomes_of(blocks)).result()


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
        seed: Fixes the deals and the agents' own random choices; by default a fresh one, which the
            result keeps as `seed`.
        suite: "v1" or "v2" fixes the rules, the count and the seed, and adds its opponents. Bare
            names then mean the versions that it was published with. In "v2", `preset` and
            `players` choose a table.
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
        terms = terms_of(suite, game, given)
        hands, matches, seed = terms.hands, terms.matches, terms.seed
        options = {"preset": terms.preset, "players": terms.players}
        agents = with_opponents(agents, terms.opponents)
        versions = agent_versions(suite, Setup(game).game)
    if precision is not None and hands is None and matches is None:
        hands = _MAX_HANDS_FOR_PRECISION
    setup, episodes = setup_for(game, hands, matches, options)
    conduct = _Conduct(
        seed=seed,
        precision=precision,
        precision_of=precision_of,
        workers=workers,
        ray=ray,
        state=state,
        resume=resume,
        strict=strict,
        progress=progress,
        move_seconds=move_seconds,
        on_finish=on_finish,
    )
    teams = enter_teams(setup, agents, other_rules=other_rules, versions=versions)
    pairs = pairings(setup, len(teams))

    def play(ledger: Ledger, deals: int) -> Tournament:
        due = {pair: list(blocks_of(setup, teams, *pair, deals)) for pair in pairs}
        ledger.play([block for own in due.values() for block in own])
        played = {pair: ledger.outcomes_of(own) for pair, own in due.items()}
        done = Tournament(setup, teams, conduct.seed, played)
        done.suite = suite
        return done

    return conduct.run(setup, teams, count_deals(setup, episodes), play, samples_by_pair)


def evaluate_table(
    game: str,
    agents: Sequence[Any],
    *,
    hands: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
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
    on_finish: Callable[[Table], object] | None = None,
    **options: Any,
) -> Table:
    """Seat different agents at one table, and play the same deals in every seating.

    Past 120 seatings, it plays a part of them in which any two agents take any two seats equally
    often. Forfeits give a warning.

    Args:
        game: One of `rummy_env.GAMES`.
        agents: One for each seat: anything that `load` takes, agents, or (name, agent) pairs. One
            that is listed twice holds two seats, and has one line in the results.
        hands: Single hands in all, 10,000 by default. Rounded up to whole deals in every seating.
        matches: Whole matches in all, instead of hands.
        seed: Fixes the deals and the agents' own random choices; by default a fresh one.
        precision: Play until the half-width of every agent's interval is at most this. `hands` or
            `matches` is then a limit.
        precision_of: "win_rate" or "points".
        workers: Threads, or a local Ray's processes; by default one a core.
        ray: True for a local Ray, or a cluster's address.
        state: A folder in which to keep the progress until play is over.
        resume: Go on from the progress in `state`.
        strict: Raise an agent's error or illegal move, where its side would forfeit.
        progress: Show a bar on a terminal.
        other_rules: As in `load`.
        move_seconds: As in `tournament`.
        on_finish: As in `tournament`.
        **options: `preset` and any rule. `players` is the number of agents.
    """
    entries = listed(agents)
    if len(entries) < 2:
        raise InvalidInput("name an agent for each seat: two or more")
    if precision is not None and hands is None and matches is None:
        hands = _MAX_HANDS_FOR_PRECISION
    setup, episodes = setup_for(game, hands, matches, {"players": len(entries)} | options)
    if setup.players != len(entries):
        raise InvalidInput(f"{len(entries)} agents cannot take {setup.players} players' seats")
    conduct = _Conduct(
        seed=seed,
        precision=precision,
        precision_of=precision_of,
        workers=workers,
        ray=ray,
        state=state,
        resume=resume,
        strict=strict,
        progress=progress,
        move_seconds=move_seconds,
        on_finish=on_finish,
    )
    teams, players = enter_table(setup, entries, other_rules=other_rules)
    seatings = seatings_of(players)

    def play(ledger: Ledger, deals: int) -> Table:
        blocks = list(seated_blocks(teams, seatings, deals))
        ledger.play(blocks)
        return Table(setup, teams, conduct.seed, seatings, ledger.outcomes_of(blocks))

    deals = count_deals(setup, episodes, len(seatings))
    done = conduct.run(setup, teams, deals, play, samples_of, table=players)
    if notes := forfeit_notes([vars(standing) for standing in done.standings]):
        warnings.warn("\n".join(notes), stacklevel=2)
    return done


def with_opponents(agents: Sequence[Any], opponents: Sequence[str]) -> list[Any]:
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
