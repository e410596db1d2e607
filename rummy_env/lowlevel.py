"""This is the engine's low-level interface, for compiled players, trainers and arenas.

It gives the arrays behind the public classes. Nothing here checks its arguments or copies what it
returns, and `States` shows every card, so never hand one to an agent. These names may change in
any release.

A name with an underscore is private to `rummy_env`. Other packages come through this module.
"""

import copy
import functools

import numpy as np

from rummy_env.core.agent import (
    Agent,
    DuckAgent,
    FailedViews,
    SeededAgent,
    as_agent,
    check_actions,
    checked_actions,
    checked_answer,
    end_episodes,
    episode_ended_of,
    exit_error,
    illegal_actions,
    illegal_move,
    remembers,
    split_answer,
)
from rummy_env.core.batch import Batch
from rummy_env.core.batch_step import NO_ACTIONS
from rummy_env.core.game import Game, as_action, game_at_hand_end, game_from_states
from rummy_env.core.keys import NO_EPISODE, NUMBERS_PER_DEAL, new_episodes
from rummy_env.core.registry import DEFAULT_GAME, REGISTRY, game_module
from rummy_env.core.retracing import Pasts, look_alike, retrace
from rummy_env.core.seating import NO_AGENT, SeatedGames
from rummy_env.core.setup import Setup, at_table, check_observes, departures, with_options
from rummy_env.core.start import deal_events
from rummy_env.core.states import MoveResults, States, as_actions, game_count, random_actions
from rummy_env.core.view import (
    View,
    Views,
    as_view,
    concatenate,
    each_view,
    event_logs,
    with_history,
)
from rummy_env.core.worlds import sample_worlds
from rummy_env.engine import drivers, hooks
from rummy_env.engine.match import fill_view, make_move, write_rewards
from rummy_env.engine.records import (
    NOBODY,
    STILL_PLAYING,
    Scoring,
    Status,
    as_bytes,
    blank_records,
    copied_records,
    unset_records,
)
from rummy_env.engine.rng import RNG, generators, random_below, random_word, shuffle
from rummy_env.engine.spec import TURNS_COUNTED, GameSpec, TreeSize
from rummy_env.engine.staging import keep_freed_memory
from rummy_env.errors import IllegalMove
from rummy_env.events.hands import CARD_COUNT
from rummy_env.events.history import history_length, history_requested
from rummy_env.events.recording import fill_locations, new_locations
from rummy_env.events.rows import MAX_SEATS, Kind, Logs, joined_rows, logs_at
from rummy_env.following.follower import moves_seen
from rummy_env.jit import Array
from rummy_env.observations.layouts import (
    ANY_RULES,
    ANY_TABLE,
    OBSERVATIONS,
    POOLED,
    WITH_ROWS,
    Layout,
)


def spec_of(setup: Setup) -> GameSpec:
    """Return all that the game declares about itself."""
    return setup._spec


def records_of(views: View | Views) -> Array:
    """Return a record for each view, as compiled code reads it."""
    return views._records


def masks_of(views: View | Views) -> Array:
    """Return the action masks, with a row for each view."""
    return views._masks


def deals_of(views: Views) -> tuple[Array, Array]:
    """Return a number that episodes share if they were dealt together, and each one's place among
    them, which leaves room to add a seat. The number is negative for `NO_EPISODE`."""
    return np.divmod(views._episodes, NUMBERS_PER_DEAL)


def states_of(batch: Batch) -> States:
    """Return a batch's own states."""
    batch.views()
    return batch._states


def layout_of(setup: Setup, observation: str) -> Layout:
    """Return the layout of one kind of observation, which can `encode` view records."""
    return setup._layouts[observation]


def own_instance(agent: Agent, seed: int, copies: bool = False) -> Agent:
    """Return a seeded agent for one seating, which the caller must `release`.

    A class or a program gives a new instance. With `copies`, any other agent is copied.
    """
    return agent._own_instance(seed, copies)


def release(agent: Agent) -> None:
    """Free what an agent from `own_instance` holds, such as a process."""
    agent._release()


def self_timed(agent: Agent, seconds: float) -> Agent | None:
    """Return an agent that enforces a time limit for each move itself, or None if it cannot."""
    return agent._with_move_seconds(seconds)


def mover_masks(views: View | Views) -> Array:
    """Return the action masks, or raise `IllegalMove` if any seat is not to move."""
    if not views._masks.any(axis=1).all():
        raise IllegalMove("an agent was given the view of a seat that is not to move")
    return views._masks


def as_first_hands_of_matches(views: Views) -> Views:
    """Return views of single hands that are observed as the first hands of matches."""
    twin = copy.copy(views)
    twin._records = copied_records(views._records, np.arange(len(views)))
    twin._records["public"]["is_match"] = True
    return twin


def has_history(views: Views) -> bool:
    return views._history > 0


def without_history(views: Views) -> Views:
    """Return the same views with no events, so that their worlds need none made up."""
    return Views(views.setup, views._records, views._masks, views._seats, views._episodes)


def start_of(game: Game) -> tuple[States, bool]:
    """Return a copy of a game's state before its first move, and whether that is a fresh deal."""
    states = game._start.states.copy()
    has_begun = states.match["hands_played"][0] or states.records["public"]["play"]["turn"][0]
    return states, not (game._start.is_position or has_begun)


def last_points(views: Views, with_bonuses: bool = True) -> Array:
    """Return each seat's zero-sum points for each game's last hand, whatever the reward is. The
    bonuses are those of a match that the hand has ended."""
    points = np.zeros((len(views), views.setup.players))
    records = copied_records(views._records, np.arange(len(views)))
    if not with_bonuses:
        records["public"]["match"]["bonuses"] = 0
    drivers.point_rewards(records, points)
    return points


@functools.lru_cache(maxsize=64)
def first_views(setup: Setup) -> Views:
    """Return the view of one fresh deal. This also compiles dealing, looking and checked moves."""
    states = States.undealt(setup, 1, seed=0)
    states.deal(states.all_rows)
    views = states.look(states.all_rows)
    actions = random_actions(generators(0, 1), views.action_mask)
    check_actions(views, actions, states.all_rows)
    states.advance(states.all_rows, actions)
    return views


def compile_views(views: Views) -> None:
    """Compile all that an agent can ask of a view, so that it does not count against a clock."""
    views.encode("planes")
    views.encode(views.setup.observation)
    worlds = States.determinized(views, seed=0)
    views.setup._spec.compile_helpers(worlds.records, views._records)
    game = game_from_states(worlds.take([0]))
    game.step(game.legal_actions()[0])
    game._states.last_rewards()
