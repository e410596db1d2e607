"""A figure means what its reader takes it to mean."""

import random

import numpy as np
import pytest

import agents
from rummy_env import InvalidInput


@pytest.mark.parametrize(
    ("game", "players", "episodes"),
    [
        ("rummy", 6, {"hands": 24}),
        ("rummy", 3, {"matches": 12}),
        pytest.param("three_thirteen", 3, {"hands": 300}, marks=pytest.mark.exhaustive),
    ],
)
def test_the_sides_shares_of_the_wins_add_up_to_one(game, players, episodes):
    """Equal deterministic players get every side's share in turn."""
    rules = {"players": players, "max_turns": 2 * players, "max_hands": 2}
    first = ("first", lambda view: view.legal_actions()[0])
    done = agents.tournament(game, [first, first], **episodes, **rules)
    assert done.results[0].win_rate == pytest.approx(1 / players)
    assert f"par is {1 / players:.1%}" in str(done)


@pytest.mark.parametrize("episodes", [{"hands": 24}, {"matches": 12}])
@pytest.mark.parametrize("first", ["random", lambda view: view.legal_actions()[-1]])
def test_hands_without_a_winner_are_in_the_table(episodes, first):
    rules = {"max_hands": 2, "max_turns": 36}
    done = agents.tournament("rummy", [first, "greedy"], players=6, **rules, **episodes)
    result = done.results[0]
    unscored = sum(result.end_reasons[reason] for reason in ("stock", "stalemate", "max_turns"))
    assert result.no_winner_rate == pytest.approx(unscored) and 0.3 < unscored < 1
    assert str(done).splitlines()[2].endswith(f"{unscored:.1%}")


def test_hands_are_ranked_by_points_and_the_rating_stays_in_the_file():
    done = agents.tournament("gin", ["greedy", "expert", "patient"], hands=2000)
    by_points = sorted(done.standings, key=lambda standing: -standing.mean_points)
    ranked = [line.split()[0] for line in str(done).split("\n\n")[1].splitlines()[1:]]
    assert ranked == [standing.name for standing in by_points]
    assert max(done.document()["agents"], key=lambda agent: agent["rating"])["name"] != ranked[0]
    first, mean = done.standings[0], np.mean([result.mean_points for result in done.results[:2]])
    assert first.mean_points_ci[0] < mean == first.mean_points < first.mean_points_ci[1]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in (1, 2, 3))]
)
def test_few_deals_give_wide_intervals(seed):
    def flaky(view):
        return view.legal_actions()[0 if random.random() < 0.9 else 1000]

    entrants = ["expert", flaky, ("both", ["greedy", "random"])]
    done = agents.tournament("rummy", entrants, hands=8, players=4, seed=seed)
    assert min(np.ptp(standing.rating_ci) for standing in done.standings) > 400
    assert min(np.ptp(result.win_rate_ci) for result in done.results) > 0.8
    assert min(np.ptp(each.mean_points_ci) for each in [*done.results, *done.standings]) > 100


class Bot:
    def choose(self, view):
        return view.legal_actions()[0]


def test_one_name_stands_for_one_player():
    for entrants in [["greedy", ("greedy", ["expert", "patient"])], [("a", "greedy"), ("a", Bot)]]:
        with pytest.raises(InvalidInput, match="two different entrants are named"):
            agents.tournament("gin", entrants, hands=2)
    twice = ["greedy", agents.load("greedy", "gin"), Bot(), Bot(), ("Bot", "random")]
    names = [standing.name for standing in agents.tournament("gin", twice, hands=2).standings]
    assert names == ["greedy", "greedy", "Bot (2)", "Bot (3)", "Bot"]


def test_a_name_or_an_error_cannot_steer_the_terminal_or_forge_a_row():
    def failing(view):
        raise RuntimeError("\x1b[2J")

    plain = str(agents.tournament("gin", [("a", failing), "greedy"], hands=2))
    forged = str(agents.tournament("gin", [("a\nb\x1b[1A\u202e\x85", failing), "greedy"], hands=2))
    assert forged.count("\n") == plain.count("\n") and forged.replace("\n", "").isprintable()
    assert r"a\nb\x1b[1A" in forged and r"\x1b[2J" in forged
    assert str(InvalidInput("no file a\nb")) == r"no file a\nb"
