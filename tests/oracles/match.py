"""Matches: totals, bonuses, dealers and winners, from the points of each hand."""


def zero_sum(scores):
    """Each seat's score minus the mean of the others'."""
    return [s - (sum(scores) - s) / (len(scores) - 1) for s in scores]


def scorer(points):
    return points.index(max(points)) if any(points) else None


def leaders(totals):
    return [seat for seat, total in enumerate(totals) if total == max(totals)]


def sums(history):
    return [sum(column) for column in zip(*history, strict=True)]


def gin_dealer(rules, dealer, points):
    winner = scorer(points)
    if winner is None:
        return dealer
    return {"winner": winner, "loser": 1 - winner, "alternate": 1 - dealer}[rules["next_dealer"]]


def gin_result(rules, history):
    """(totals with bonuses, winners), or None while the match goes on."""
    totals = sums(history)
    if rules["target_score"] is None:
        return totals, leaders(totals)
    if max(totals) < rules["target_score"]:
        return None
    winner = scorer(totals)
    totals[winner] += rules["game_bonus" if totals[1 - winner] else "shutout_bonus"]
    for points in history:
        if any(points):
            totals[scorer(points)] += rules["box_bonus"]
    return totals, [winner]


def rummy_dealer(rules, dealer, points):
    if len(points) == 2 and rules["next_dealer"] == "winner_if_two":
        return scorer(points) if any(points) else dealer
    return (dealer + 1) % len(points)


def rummy_result(rules, history):
    """(totals, winners), or None while the match goes on."""
    totals = sums(history)
    if rules["num_deals"] is None:
        over = max(totals) >= rules["target_score"]
    else:
        over = len(history) == rules["num_deals"]
    return (totals, leaders(totals)) if over else None
