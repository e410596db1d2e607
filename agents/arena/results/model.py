"""One typed model holds the results of a round robin, a mixed table or `rummy exploit`.

The arena builds a `Document`, a results file stores it, and every report reads it. To report a new
figure, add a field to `Result` or `Standing`, with None as its default, since stored files lack it.
A field is written to the JSON and the CSV. With `_column` as its metadata, it is also shown in the
text tables and on the web page. A field named `X_ci` is the 95% confidence interval of `X`.
"""

import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

from msgspec import Meta

from rummy_env import InvalidInput, Setup

FORMAT = 2
SPLITS = ("by_seat", "by_dealer")

_MAX_NUMBER = 10**15

Number = Annotated[float, Meta(gt=-_MAX_NUMBER, lt=_MAX_NUMBER)]
Share = Annotated[float, Meta(ge=0, le=1 + 1e-9)]
Count = Annotated[int, Meta(ge=0, lt=_MAX_NUMBER)]
Seed = Annotated[int, Meta(ge=0)]
Interval = tuple[Number, Number]
Measure = Literal["points", "win_rate", "adjusted_points", "points_lost"]


class Column(NamedTuple):
    """A column of a text table or of the web page shows one field of each row."""

    name: str
    heading: str
    format: str


def _column(format: str, heading: str, match_heading: str = "") -> dict[str, str]:
    return {"format": format, "hand": heading, "match": match_heading or heading}


_EPISODES = _column(",", "hands", "matches")
_WINS = _column(".1%", "won")
_POINTS = _column("+z,.2f", "points/hand", "points/match")
_ADJUSTED = _column("+z,.2f", "adjusted/hand", "adjusted/match")
_LOST = _column("z,.2f", "lost/hand")
_CALLS, _REFUSED = _column(",", "model calls"), _column(",", "refused")
_PROMPT_TOKENS, _COMPLETION_TOKENS = _column(",", "tokens in"), _column(",", "tokens out")


def columns_of(row_type: type, rows: Sequence[object], setup: Setup) -> list[Column]:
    """Return the columns of `row_type` for which at least one of the rows has a value."""
    return [
        Column(each.name, each.metadata[setup.episode], each.metadata["format"])
        for each in dataclasses.fields(row_type)
        if each.metadata and any(getattr(row, each.name, None) is not None for row in rows)
    ]


def check_intervals(where: str, figures: Mapping[str, Any]) -> None:
    for key, ends in figures.items():
        if key.endswith("_ci") and ends and ends[0] > ends[1]:
            raise InvalidInput(f"{where}.{key} must be [low, high]")


class Estimates(TypedDict):
    win_rate: Share
    win_rate_ci: Interval
    mean_points: Number
    mean_points_ci: Interval


class Split(Estimates):
    """A split has the figures of the `n` episodes that an agent played from one place."""

    n: Count


class Histogram(TypedDict):
    edges: list[Number]
    counts: list[Count]


class Members(TypedDict, total=False):
    """Where groups play, these keys say which of their members met."""

    member: str | None
    opponent_member: str | None


class Episode(Members):
    deal: Count
    side: Count
    points: Number
    actions: NotRequired[str | None]
    error: NotRequired[str | None]


class Forfeit(Members):
    """A forfeit names the `opponent` in a round robin, and the `seating` at a mixed table."""

    opponent: NotRequired[str]
    seating: NotRequired[list[str]]
    seed: Seed
    deal: Count
    side: Count
    error: str


class Precision(TypedDict):
    measure: str
    target: Number
    reached: Number


class SequentialTest(TypedDict):
    verdict: Literal["better", "not better", "undecided"]
    deals: Count
    measure: Measure
    margin: Number
    alpha: Share
    beta: Share


class JudgeName(TypedDict):
    name: str
    version: Count | None


@dataclass(frozen=True, kw_only=True)
class Result:
    """A result says how `agent` did on one side, against `opponent` on all the other sides."""

    agent: str
    opponent: str
    n: Count = field(metadata=_EPISODES)
    """This many hands or matches were played."""
    win_rate: Share = field(metadata=_WINS)
    """Winners split one win, and all sides split a draw, so equal agents score 1 / sides."""
    win_rate_ci: Interval
    mean_points: Number = field(metadata=_POINTS)
    """The agent earned this mean zero-sum reward per hand or match, in points."""
    mean_points_ci: Interval
    adjusted_points: Number | None = field(default=None, metadata=_ADJUSTED)
    """With a judge, this estimates the same as `mean_points`, with less luck and without bias."""
    adjusted_points_ci: Interval | None = None
    points_lost: Number | None = field(default=None, metadata=_LOST)
    """With a judge, its side's moves lost this much a hand against the judge's own. This is a
    figure for a hand also where matches were played."""
    points_lost_ci: Interval | None = None
    hands: Count
    end_reasons: dict[str, Share]
    """Each way of ending a hand maps to the fraction of hands that ended so."""
    stall_rate: Share = field(metadata=_column(".1%", "stalled"))
    """A rule against endless play stopped this fraction of the hands."""
    truncated_rate: Share
    """This fraction of the matches was cut off at `max_hands`."""
    histogram: Histogram = field(default_factory=lambda: Histogram(edges=[0], counts=[]))
    """The histogram has the `edges` and `counts` of the agent's points per episode."""
    forfeits: Count | None = None
    """The agent lost this many episodes by raising an error or by playing an illegal move."""
    worst: list[Episode] = field(default_factory=list)
    """The agent's worst episodes have a `deal`, a `side`, `points` and, if forfeited, `error`."""
    no_winner_rate: Share | None = field(
        default=None, metadata=_column(".1%", "no winner", "hands nobody won")
    )
    """Nobody won this fraction of the hands."""
    version: Count | None = None
    """Only a baseline, `ppo` or `search` has a version. The same holds for `opponent_version`."""
    opponent_version: Count | None = None
    met_in_training: bool | None = None
    """The agent's network, or one that it started from, had this built-in opponent as a training
    opponent or as a teacher."""
    calls: Count | None = field(default=None, metadata=_CALLS)
    """The agent's language model gave this many replies. Other agents have no such counts."""
    prompt_tokens: Count | None = field(default=None, metadata=_PROMPT_TOKENS)
    completion_tokens: Count | None = field(default=None, metadata=_COMPLETION_TOKENS)
    refused_replies: Count | None = field(default=None, metadata=_REFUSED)
    """This many of the replies gave no legal move."""
    failed_calls: Count | None = None
    """This many further calls got no reply, and were repeated. They have no effect on a score."""
    by_seat: list[Split] = field(default_factory=list)
    """For each side that the agent played, this has `n`, `win_rate`, `mean_points` and their
    intervals. A side is one seat, unless there are partners."""
    by_dealer: list[Split] = field(default_factory=list)
    """This has the same for the episodes in which its side dealt first, then for those in which it
    sat next after the dealer, and so on."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A standing says how one agent, group or partnership did overall.

    A figure that does not apply is None. Only a round robin gives ratings and styles, and only a
    mixed table gives `n`, `win_rate` and `seats`.
    """

    name: str
    members: list[str] | None = None
    """A group lists the names of its members."""
    partners: list[str] | None = None
    """A partnership lists the names of its agents."""
    n: Count | None = field(default=None, metadata=_EPISODES)
    """This many hands or matches were played, counted once for each seat or partnership held."""
    win_rate: Share | None = field(default=None, metadata=_WINS)
    """Its side took this share of the wins. Equal agents score 1 / sides."""
    win_rate_ci: Interval | None = None
    mean_points: Number | None = field(default=None, metadata=_POINTS)
    """Its side earned this mean zero-sum reward per hand or match, which ranks play by hands."""
    mean_points_ci: Interval | None = None
    adjusted_points: Number | None = field(default=None, metadata=_ADJUSTED)
    """With a judge, this estimates the same as `mean_points`, with less luck and without bias."""
    adjusted_points_ci: Interval | None = None
    points_lost: Number | None = field(default=None, metadata=_LOST)
    """With a judge, its moves lost this much a hand against the judge's own. A side adds up its
    seats, but an agent at a mixed table has the figure of one seat."""
    points_lost_ci: Interval | None = None
    rating: Number | None = field(default=None, metadata=_column("+z,.0f", "rating"))
    """Ratings are a Bradley-Terry fit to the wins, on the Elo scale, with a mean of 0."""
    rating_ci: Interval | None = None
    seats: Count | None = field(default=None, metadata=_column("d", "seats"))
    """The agent holds this many seats at a time."""
    version: Count | None = None
    """Only a baseline, `ppo` or `search` has a version. A group has `member_versions`."""
    member_versions: list[Count | None] | None = None
    search_version: Count | None = None
    """A search on a network has this version of its own, and its `version` is its network's."""
    forfeits: Count | None = None
    first_forfeits: list[Forfeit] = field(default_factory=list)
    """Up to five forfeits are listed, each with its `seed`, `deal`, `side` and `error`, and with
    the `opponent` in a round robin or the `seating` at a mixed table."""
    style: dict[str, Number | None] = field(default_factory=dict)
    """The style describes how the agent plays, such as how often it knocks."""
    calls: Count | None = field(default=None, metadata=_CALLS)
    """The agent's language model gave this many replies in all its games."""
    prompt_tokens: Count | None = field(default=None, metadata=_PROMPT_TOKENS)
    completion_tokens: Count | None = field(default=None, metadata=_COMPLETION_TOKENS)
    refused_replies: Count | None = field(default=None, metadata=_REFUSED)
    """This many of the replies gave no legal move."""
    failed_calls: Count | None = None
    """This many further calls got no reply, and were repeated. They have no effect on a score."""
    by_seat: list[Split] = field(default_factory=list)
    """At a mixed table, an agent's figures are split as in a `Result`, for each single seat."""
    by_dealer: list[Split] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Difference:
    """A difference says how much better `agent` did than `other`, compared deal by deal."""

    agent: str
    other: str
    against: str | None
    """Only their play against this opponent is compared, unless it is None."""
    measure: Measure
    deals: Count
    """Each of these deals is one paired sample."""
    mean: Number
    mean_ci: Interval
    p_value: Share
    """The test is two-sided, and is not corrected for multiple comparisons."""


@dataclass(frozen=True, kw_only=True)
class Document:
    """A document holds all the results of one evaluation. Its fields are the keys of the JSON."""

    format: int = FORMAT
    kind: Literal["round_robin", "table"] = "round_robin"
    game: str
    encoding: str | None = None
    preset: str
    episode: str
    rules: dict[str, Any]
    seed: Seed
    suite: str | None = None
    precision: Precision | None = None
    sprt: SequentialTest | None = None
    judge: JudgeName | None = None
    move_seconds: Number | None = None
    in_order: bool = False
    """Each seating played its episodes one after another, so an agent could adapt."""
    versions: dict[str, str] = field(default_factory=dict)
    counting: str = ""
    """This sentence says how wins were counted."""
    results: list[Result] = field(default_factory=list)
    """A round robin has a result for each ordered pair, and a mixed table has none."""
    agents: list[Standing] = field(default_factory=list)
    partnerships: list[Standing] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    judged_differences: list[Difference] = field(default_factory=list)
    """These are in a judge's measures, which earlier releases refuse among the `differences`."""
    init: dict[str, Any] | None = None
    """`rummy exploit` describes here the weights that it started from."""

    # A mixed table has the following for its whole play. The figures mean what they do in a Result.
    deals: Count = 0
    seatings: list[list[str]] = field(default_factory=list)
    n: Count | None = None
    hands: Count | None = None
    end_reasons: dict[str, Share] | None = None
    stall_rate: Share | None = None
    truncated_rate: Share | None = None

    @functools.cached_property
    def setup(self) -> Setup:
        return Setup(self.game, preset=self.preset, episode=self.episode, **self.rules)

    @property
    def ranked_by(self) -> str:
        """Name the figure that ranks the agents.

        Hands are ranked by points, because the agent that wins most hands may lose most points.
        """
        if self.setup.episode == "hand":
            return "mean_points"
        return "win_rate" if self.kind == "table" else "rating"

    def ranked(self, standings: Sequence[Standing]) -> dict[int, Standing]:
        """Return the standings by their indices, best first."""

        def rank(item: tuple[int, Standing]) -> tuple[bool, float]:
            score = getattr(item[1], self.ranked_by)
            return score is None, -(score or 0)

        return dict(sorted(enumerate(standings), key=rank))

    def standing_columns(self, standings: Sequence[Standing]) -> list[Column]:
        """Return the columns to show. Points and ratings may disagree, so only one is shown."""
        hidden = ("mean_points", "adjusted_points") if self.ranked_by == "rating" else ("rating",)
        shown = columns_of(Standing, standings, self.setup)
        return [column for column in shown if column.name not in hidden]

    @functools.cached_property
    def pairs(self) -> dict[tuple[int, int], Result]:
        """Return each result by the indices of its agent and its opponent in `agents`."""
        names = [standing.name for standing in self.agents]
        named = [(result.agent, result.opponent) for result in self.results]
        if named == list(itertools.permutations(names, 2)):  # Only order tells equal names apart.
            indices = itertools.permutations(range(len(names)), 2)
            return dict(zip(indices, self.results, strict=True))
        indices_of: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            indices_of.setdefault(name, []).append(index)
        pairs: dict[tuple[int, int], Result] = {}
        for (agent, opponent), result in zip(named, self.results, strict=True):
            for name in (agent, opponent):
                if name not in indices_of:
                    raise InvalidInput(f"its results name {name!r}, but its agents are {names}")
            candidates = itertools.product(indices_of[agent], indices_of[opponent])
            free = [pair for pair in candidates if pair[0] != pair[1] and pair not in pairs]
            if not free:
                raise InvalidInput(f"the result of {agent!r} against {opponent!r} is repeated")
            pairs[free[0]] = result
        return pairs


def counting_note(setup: Setup) -> str:
    """Say how the arena counts wins."""
    sides = setup.sides
    return f"Winners split one win, and all {sides} sides split a draw, so par is {1 / sides:.1%}."


def changed_rules(setup: Setup) -> list[str]:
    """Return the rules that differ from the preset's, as `--rule` takes them."""
    defaults = Setup(setup.game, preset=setup.preset).options
    return [
        f"{rule}={str(value).lower()}"
        for rule, value in dataclasses.asdict(setup.rules).items()
        if value != defaults[rule]
    ]
