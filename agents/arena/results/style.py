"""A style describes how an agent plays, as opposed to how well it plays."""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np

from agents.arena.results.matchups import Matchup
from agents.players.entrants import Competitor
from agents.players.scripted.agent import ScriptedAgent, compile_play_out, play_out
from rummy_env import Setup
from rummy_env.lowlevel import States, spec_of, with_options

_TIMED_HANDS = 64


def style(
    setup: Setup, competitor: Competitor, matchups: Sequence[Matchup]
) -> dict[str, float | None]:
    """Measure a competitor's style, with only the labels that suit the game."""
    by_role = [(m.role, played) for m in matchups for played in m.blocks.values()]
    endings: Counter[str] = sum((Counter(matchup.endings) for matchup in matchups), Counter())
    own_counts = np.sum([played.endings[role] for role, played in by_role], axis=0)
    moves: Counter[str] = Counter()
    counts = np.sum([played.moves[role] for role, played in by_role], axis=0)
    for action, count in zip(setup.actions, counts.tolist(), strict=True):
        moves[action.kind] += count
    hands, habits = endings.total(), spec_of(setup).habits
    found = {
        label: _ratio(sum(int(own_counts[ending]) for ending in own), hands)
        for label, own in habits.own_endings.items()
    }
    found |= {label: moves[kind] / hands for label, kind in habits.counted_moves.items()}
    takes = sum(moves[kind] for kind in habits.pile_draws)
    found["takes discard"] = _ratio(takes, takes + sum(moves[kind] for kind in habits.other_draws))
    found["stalls"] = sum(endings[reason] for reason in spec_of(setup).stall_reasons) / hands
    turns = sum(played.turns for _, played in by_role)
    found["turns a hand"] = _ratio(turns, hands - endings["forfeit"])
    baselines = [each.agent for each in competitor.members if type(each.agent) is ScriptedAgent]
    if len(baselines) == len(competitor.members):
        times = [_seconds_per_move(setup, baseline) for baseline in baselines]
        found["ms a move"] = 1000 * float(np.mean(times))
    else:
        seconds = sum(played.seconds[role] for role, played in by_role)
        found["ms a move"] = _ratio(1000 * seconds, moves.total())
    return found


def _ratio(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def _seconds_per_move(setup: Setup, baseline: ScriptedAgent) -> float:
    """Time a baseline in separate hands against itself, since compiled play has no clock.

    The figure includes the time that the engine takes for each move.
    """
    hands = with_options(setup, episode="hand")
    states = States.undealt(hands, _TIMED_HANDS, seed=0)
    states.deal(states.all_rows)
    compile_play_out(hands)
    started = time.perf_counter()
    moves = play_out(states, [baseline] * setup.players, seed=0).moves.sum()
    return (time.perf_counter() - started) / int(moves)
