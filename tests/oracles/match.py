"""A match's totals, bonuses, dealers and winners follow from the result of each hand."""

from typing import NamedTuple


class Result(NamedTuple):
    reason: str
    points: tuple
    winner: int | None
    ended_by: int
    turns: int
    shown: list
    """Each seat had to show this much deadwood."""


def zero_sum(scores):
    """Return each seat's score minus the mean of the others'."""
    return [s - (sum(scores) - s) / (len(scores) - 1) for s in scores]


def win_rewards(winners, players):
    losers = players - len(winners)
    if not winners or not losers:
        return [0] * players
    return [1 if seat in winners else -len(winners) / losers for seat in range(players)]


def sums(history, players):
    return [sum(result.points[seat] for result in history) for seat in range(players)]


def gin_dealer(rules, dealer, winner):
    if winner is None:
        return dealer
    return {"winner": winner, "loser": 1 - winner, "alternate": 1 - dealer}[rules["next_dealer"]]


def gin_ending(rules, history):
    """Return (totals with bonuses, winners), or None while the match goes on."""
    totals = sums(history, 2)
    if rules["target_score"] is None:
        return totals, [seat for seat in (0, 1) if seat == history[0].winner]
    if max(totals) < rules["target_score"]:
        return None
    winner = totals.index(max(totals))
    totals[winner] += rules["game_bonus" if totals[1 - winner] else "shutout_bonus"]
    for seat in (0, 1):
        totals[seat] += rules["box_bonus"] * sum(result.winner == seat for result in history)
    return totals, [winner]


def rummy_dealer(rules, dealer, winner):
    if rules["players"] == 2 and rules["next_dealer"] == "winner_if_two":
        return dealer if winner is None else winner
    return (dealer + 1) % rules["players"]


def rummy_ending(rules, history):
    """Return (totals, winners), or None while the match goes on."""
    totals = sums(history, rules["players"])
    if rules["num_deals"] is None:
        over = max(totals) >= rules["target_score"]
    else:
        over = len(history) == rules["num_deals"]
    return (totals, [s for s, total in enumerate(totals) if total == max(totals)]) if over else None
