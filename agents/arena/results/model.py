"""The typed model of a results file. msgspec holds each file against it.

What is `NotRequired` may also be null. Format 1 lacks most of it, and people cut files down.
"""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta

FORMAT = 2
"""Format 1 counted a draw or a shared win as half a win for every seat, and had no versions."""

_LARGEST = 10**15

Number = Annotated[float, Meta(gt=-_LARGEST, lt=_LARGEST)]
Share = Annotated[float, Meta(ge=0, le=1 + 1e-9)]
Count = Annotated[int, Meta(ge=0, lt=_LARGEST)]
Seed = Annotated[int, Meta(ge=0)]
Interval = tuple[Number, Number]


class Estimates(TypedDict):
    win_rate: Share
    win_rate_ci: Interval
    mean_points: Number
    mean_points_ci: Interval


class Histogram(TypedDict):
    edges: Annotated[list[Number], Meta(min_length=2)]
    counts: list[Count]


class Episode(TypedDict):
    deal: Count
    side: Count
    points: Number
    actions: NotRequired[str | None]
    error: NotRequired[str | None]
    member: NotRequired[str | None]
    opponent_member: NotRequired[str | None]


class Pair(Estimates):
    """As `agents.Result`."""

    agent: str
    opponent: str
    n: Count
    hands: Count
    end_reasons: dict[str, Share]
    stall_rate: Share
    truncated_rate: Share
    no_winner_rate: NotRequired[Share | None]
    version: NotRequired[Count | None]
    opponent_version: NotRequired[Count | None]
    met_in_training: NotRequired[bool | None]
    forfeits: NotRequired[Count | None]
    histogram: NotRequired[Histogram | None]
    worst: NotRequired[list[Episode] | None]


class Forfeit(TypedDict):
    opponent: str
    seed: Seed
    deal: Count
    side: Count
    error: str
    member: NotRequired[str | None]
    opponent_member: NotRequired[str | None]


class Overall(TypedDict):
    """As `agents.Standing`."""

    name: str
    members: NotRequired[list[str] | None]
    rating: Number
    rating_ci: Interval
    mean_points: NotRequired[Number | None]
    mean_points_ci: NotRequired[Interval | None]
    version: NotRequired[Count | None]
    forfeits: Count
    first_forfeits: list[Forfeit]
    style: dict[str, Number | None]


class Precision(TypedDict):
    measure: str
    target: Number
    reached: Number


class Difference(TypedDict):
    """As `agents.Difference`."""

    agent: str
    other: str
    against: str | None
    measure: Literal["points", "win_rate"]
    deals: Count
    mean: Number
    mean_ci: Interval
    p_value: Share


class Document(TypedDict):
    format: int
    game: str
    encoding: NotRequired[str | None]
    preset: str
    episode: str
    rules: dict[str, Any]
    seed: Seed
    suite: NotRequired[str | None]
    precision: NotRequired[Precision | None]
    move_seconds: NotRequired[Number | None]
    versions: NotRequired[dict[str, str] | None]
    results: list[Pair]
    agents: NotRequired[list[Overall] | None]
    differences: NotRequired[list[Difference] | None]
