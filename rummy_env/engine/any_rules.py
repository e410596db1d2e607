"""The `any_rules` observation adds the rules and the cards outside the hand to `any_table`.

Rows for those cards would double a network's work. Instead, each row says where its card's
neighbours lie, and the numbers say where the cards of each rank lie. Both treat all suits alike.
"""

from typing import NamedTuple

import numpy as np

from rummy_env.engine.encoding import match_block, squash
from rummy_env.engine.match import is_dealt_in
from rummy_env.jit import Array, Record, kernel

LEAD = match_block(
    "lead",
    "how far my total is above, and below, the highest and the lowest of my opponents' totals; "
    "squashed at a typical score",
    4,
)


class Survey(NamedTuple):
    """This says how to sum some planes up. Its arrays are empty in any other observation."""

    sources: Array
    """Each row has the offsets of a plane and of its weights, or 0 for no weights."""
    planes: Array
    """This scratch space holds the weighted planes, and a zero behind each."""
    neighbours: Array
    """These cards lie beside each card in its suit. A missing one is the zero behind a plane."""
    ranks: Array
    """Each card has this rank."""
    rank_shares: Array
    """Each rank has this share for each of its cards."""
    by_rank: Array
    """This scratch space holds each plane's means by rank."""
    rules: Array


NO_SURVEY = Survey(
    sources=np.empty((0, 2), np.uint32),
    planes=np.empty((0, 0), np.float32),
    neighbours=np.empty((0, 0), np.uint8),
    ranks=np.empty(0, np.uint8),
    rank_shares=np.empty(0, np.float32),
    by_rank=np.empty((0, 0), np.float32),
    rules=np.empty(0, np.float32),
)


@kernel
def opponents_totals(view: Record) -> tuple[int, int]:
    """Return the lowest and the highest total of the opponents who are still in the match. If
    there are none, the first is greater."""
    public, lowest, highest = view.public, 2**31, -(2**31)
    for seat in range(public.rules.players):
        if (seat - view.seat) % public.sides and is_dealt_in(public, seat):
            total = public.match.totals[seat]
            lowest, highest = min(lowest, total), max(highest, total)
    return lowest, highest


@kernel
def encode_lead(view: Record, at: Record, scratch: Array) -> None:
    public, (lowest, highest) = view.public, opponents_totals(view)
    if lowest <= highest:
        for index, other in enumerate((highest, lowest)):
            lead = public.match.totals[view.seat] - other
            scratch[at.lead + 2 * index + (lead < 0)] = squash(abs(lead), public.half_points)


@kernel
def take_survey(survey: Survey, cards: int, scratch: Array) -> None:
    for index in range(len(survey.sources)):
        source, weights = scratch[survey.sources[index, 0] :], scratch[survey.sources[index, 1] :]
        plane, means = survey.planes[index], survey.by_rank[index]
        is_weighted = survey.sources[index, 1] != 0
        for card in range(np.uint64(cards)):
            plane[card] = source[card] * (weights[card] if is_weighted else np.float32(1))
        for rank in range(np.uint64(len(means))):
            means[rank] = 0
        for card in range(np.uint64(cards)):
            means[survey.ranks[card]] += plane[card]
        for rank in range(np.uint64(len(means))):
            means[rank] *= survey.rank_shares[rank]


@kernel
def survey_columns(survey: Survey) -> int:
    """Count what the survey adds to a row. A game without suits has it all in its rows already."""
    neighbours = survey.neighbours.shape[1]
    return len(survey.sources) * (neighbours + 1) if neighbours else 0


@kernel
def write_surroundings(survey: Survey, card: int, out: Array) -> None:
    """Write the columns `neighbours` and `rank_mates` of one row."""
    neighbours, column = survey.neighbours[card], np.uint64(0)
    for index in range(len(survey.sources)):
        plane = survey.planes[index]
        for neighbour in neighbours:
            out[column] = plane[neighbour]
            column += np.uint64(1)
    for index in range(len(survey.sources)):
        out[column + np.uint64(index)] = survey.by_rank[index, survey.ranks[card]]


@kernel
def write_survey(survey: Survey, out: Array) -> None:
    """Write the numbers `by_rank` and `rules`, with which an observation ends."""
    means = survey.by_rank.reshape(survey.by_rank.size)
    end = out[len(out) - len(means) - len(survey.rules) :]
    for index in range(np.uint64(len(means))):
        end[index] = means[index]
    end = end[len(means) :]
    for index in range(np.uint64(len(survey.rules))):
        end[index] = survey.rules[index]
