"""These compiled passes each work on some nodes of the public tree.

A node is a public state: what both seats have seen. The downward pass carries the exploited agent's
information states, each with its reach probability from the deal, the draws and that agent's
policy. The upward pass returns a counterfactual value for each hand of the best responder.
Pairs of hands that share a card are ruled out only when that card is shown.
"""

from typing import NamedTuple

import numpy as np

from agents.players.solved.hands import JOB, first_hand, hand_index
from rummy_env.cards import BOARD_BITS, bit, holds
from rummy_env.families.one_deck.piles import face_down, stack
from rummy_env.jit import Array, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, each_bit
from rummy_env.lowlevel import Kind, Logs, fill_view, hooks, make_move, write_rewards

INFO_STATE = np.dtype(
    [("hand", "i8"), ("reach", "f8"), ("dealt", "i8"), ("draws", "i8"), ("member", "i8")]
)
"""This is an information state of the exploited agent. `draws` has its cards from the stock, the
latest in the lowest bits. A mixture knows its `member`, so each member has its own reach."""

MOVE = np.dtype(
    [
        ("node", "i8"),  # It is an index into `Decisions.nodes`.
        ("action", "i8"),
        ("hand", "i8"),  # The action is legal with this hand.
        ("gained", "i8"),  # All see these cards enter the hand, and the `lost` ones leave it.
        ("lost", "i8"),
        ("is_draw", "?"),  # It draws from the stock.
        ("continues", "?"),
        ("is_showdown", "?"),
    ],
    align=True,
)

SHOWDOWN = np.dtype([("hand", "i8"), ("other_hand", "i8"), ("reward", "f8")])
SHOWDOWN_BITS = 19
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_CARD_BITS = (BOARD_BITS - 1).bit_length()
NO_INDEX = -1


class Nodes(NamedTuple):
    """Node i has the information states, hands and values from its start up to the next node's."""

    states: Array
    """Their hidden cards are any that fit."""
    info_starts: Array
    info_states: Array
    hand_starts: Array
    hands: Array
    """These are all the hands that the responder may hold."""
    values: Array


class Decisions(NamedTuple):
    """These nodes have the same mover, and a row for each of its information states or hands."""

    nodes: Array
    starts: Array
    hands: Array
    masks: Array
    probabilities: Array
    """This is the exploited agent's policy. For the responder it has no rows."""


class Showdowns(NamedTuple):
    """The engine scores showdowns in these scratch arrays, and `table` caches the results."""

    states: Array
    rewards: Array
    table: Array


@entry_point(JOB)
def fill_views(states: Array, decisions: Decisions, views: Array) -> None:
    """Fill the zeroed masks, and a view for each row. If there is only one view, reuse it."""
    is_kept = len(views) == len(decisions.hands)
    for index in range(len(decisions.nodes)):
        state, first = states[decisions.nodes[index]], decisions.starts[index]
        for row in range(first, decisions.starts[index + 1]):
            view = views[row if is_kept else 0]
            if is_kept or row == first:
                clear_record(view)
                fill_view(state, state.public.play.to_move, view)
            view.hand = decisions.hands[row]
            hooks.legal(view, decisions.masks[row])


@entry_point(JOB)
def personalize_logs(info_states: Array, seat: int, logs: Logs) -> None:
    """Write each information state's own deal and draws into its copy of its node's log."""
    length = logs.rows.shape[1]
    for index in range(len(info_states)):
        count, draws = logs.counts[index], info_states[index].draws
        for number in range(count - 1, max(count - length, 0) - 1, -1):
            row = logs.rows[index, number % length]
            if row.kind == Kind.DEALT:
                for card in range(BOARD_BITS):
                    row.cards[card] = holds(info_states[index].dealt, card)
            elif row.is_private and row.seat == seat:
                row.card, draws = draws & (BOARD_BITS - 1), draws >> _CARD_BITS


@entry_point(JOB)
def list_moves(decisions: Decisions, is_legal: Array, moves: Array) -> int:
    """List and count each node's actions that are in any row's mask. `is_legal` is scratch."""
    count = 0
    for index in range(len(decisions.nodes)):
        for action in range(len(is_legal)):
            is_legal[action] = 0
        for row in range(decisions.starts[index], decisions.starts[index + 1]):
            mask = decisions.masks[row]
            for action in range(len(is_legal)):
                is_legal[action] |= mask[action]
        for action in range(len(is_legal)):
            if is_legal[action]:
                row = decisions.starts[index]
                while not decisions.masks[row, action]:
                    row += 1
                move, count = moves[count], count + 1
                move.node, move.action, move.hand = index, action, decisions.hands[row]
    return count


@entry_point(JOB)
def arrange(states: Array, moves: Array) -> None:
    """Give each mover the hand for its move."""
    for index in range(len(states)):
        state, hand = states[index], moves[index].hand
        play = state.public.play
        rest, other = face_down(play) & ~hand, 1 - play.to_move
        state.hands[play.to_move], state.hands[other] = hand, first_hand(play, other, rest)
        stack(state, rest & ~state.hands[other])


@entry_point(JOB)
def record_changes(before: Array, decisions: Decisions, after: Array, moves: Array) -> None:
    for index in range(len(moves)):
        move, state = moves[index], after[index]
        play = before[decisions.nodes[move.node]].public.play
        hand = state.hands[play.to_move]
        move.is_draw = state.public.play.stock_size < play.stock_size
        move.gained, move.lost = 0 if move.is_draw else hand & ~move.hand, move.hand & ~hand


@kernel
def _add_draws(
    info_state: Record, reach: float, hidden: int, merge_table: Array, out: Array, count: int
) -> int:
    """Add the information states after a draw, and return the new count. If the member has a row
    in `merge_table`, those of its states that have the same hand are merged."""
    member = info_state.member
    for card in each_bit(hidden & ~info_state.hand):
        hand = info_state.hand | bit(card)
        if member < len(merge_table):
            position = hand_index(hand, hidden)
            if merge_table[member, position] != NO_INDEX:
                out[merge_table[member, position]].reach += reach
                continue
            merge_table[member, position] = count
        drawn, count = out[count], count + 1
        drawn.hand, drawn.reach, drawn.dealt = hand, reach, info_state.dealt
        drawn.draws, drawn.member = info_state.draws << _CARD_BITS | card, member
    return count


@entry_point(JOB)
def propagate_reach(
    nodes: Nodes, decisions: Decisions, moves: Array, merge_table: Array, starts: Array, out: Array
) -> None:
    """Write the information states after each move, with their reach probabilities. `merge_table`
    is scratch space that is all NO_INDEX."""
    count, is_policy_node = 0, len(decisions.probabilities) > 0
    for index in range(len(moves)):
        move, starts[index] = moves[index], count
        if not move.continues:
            continue
        node = decisions.nodes[move.node]
        play, first = nodes.states[node].public.play, nodes.info_starts[node]
        hidden, draw_probability = face_down(play), 1 / play.stock_size if move.is_draw else 1.0
        for position in range(nodes.info_starts[node + 1] - first):
            info_state = nodes.info_states[first + position]
            row = decisions.starts[move.node] + position
            hand, reach = info_state.hand, info_state.reach * draw_probability
            if is_policy_node:
                if not decisions.masks[row, move.action]:
                    continue
                reach *= decisions.probabilities[row, move.action]
                if move.is_draw:
                    count = _add_draws(info_state, reach, hidden, merge_table, out, count)
                    continue
                hand = (hand | move.gained) & ~move.lost
            elif hand & move.lost:
                continue
            copy_record(out[count], info_state)
            out[count].hand, out[count].reach = hand, reach
            count += 1
        if is_policy_node and move.is_draw:
            for position in range(starts[index], count):
                drawn = out[position]
                if drawn.member < len(merge_table):
                    merge_table[drawn.member, hand_index(drawn.hand, hidden)] = NO_INDEX
    starts[len(moves)] = count


@routine
def _score(before: Record, action: int, hand: int, other_hand: int, cache: Showdowns) -> float:
    state, mover = cache.states[0], before.public.play.to_move
    copy_record(state, before)
    state.hands[mover], state.hands[1 - mover], cache.rewards[mover] = hand, other_hand, 0.0
    make_move(state, action)
    write_rewards(state.public, cache.rewards)
    return cache.rewards[mover]


@kernel
def _showdown_reward(
    before: Record, move: Record, hand: int, other_hand: int, cache: Showdowns
) -> float:
    """Return the mover's reward for a showdown."""
    shown = hand & ~move.lost
    mixed = (np.uint64(shown) * _HASH_FACTOR + np.uint64(other_hand)) * _HASH_FACTOR
    showdown = cache.table[mixed >> np.uint64(64 - SHOWDOWN_BITS)]
    if showdown.hand != shown or showdown.other_hand != other_hand:
        showdown.hand, showdown.other_hand = shown, other_hand
        showdown.reward = _score(before, move.action, hand, other_hand, cache)
    return showdown.reward


@entry_point(JOB)
def back_up_policy(
    nodes: Nodes, decisions: Decisions, moves: Array, after: Nodes, cache: Showdowns
) -> None:
    """Sum the children's values where the exploited agent moves. The values must start at 0."""
    for index in range(len(moves)):
        move = moves[index]
        node = decisions.nodes[move.node]
        first, last = nodes.hand_starts[node], nodes.hand_starts[node + 1]
        hands, values, state = nodes.hands[first:last], nodes.values[first:], nodes.states[node]
        hidden = face_down(state.public.play)
        for position in range(after.hand_starts[index], after.hand_starts[index + 1]):
            values[hand_index(after.hands[position], hidden)] += after.values[position]
        if not move.is_showdown:
            continue
        info_states = nodes.info_states[nodes.info_starts[node] : nodes.info_starts[node + 1]]
        for number in range(len(info_states)):
            row, held = decisions.starts[move.node] + number, info_states[number].hand
            if decisions.masks[row, move.action]:
                reach = info_states[number].reach * decisions.probabilities[row, move.action]
                for position in range(len(hands)):
                    if not hands[position] & held:
                        reward = _showdown_reward(state, move, held, hands[position], cache)
                        values[position] -= reach * reward


@kernel
def _value_after(hand: int, move: Record, hidden: int, values: Array) -> float:
    if not move.is_draw:
        return values[hand_index(hand, hidden)]
    total = 0.0
    for card in each_bit(hidden & ~hand):
        total += values[hand_index(hand | bit(card), hidden)]
    return total


@entry_point(JOB)
def back_up_best(
    nodes: Nodes, decisions: Decisions, moves: Array, after: Nodes, cache: Showdowns, best: Array
) -> None:
    """Take the best child's value where the responder moves. `best` gets each row's action, and
    must start as NO_INDEX."""
    for index in range(len(moves)):
        move = moves[index]
        node, first = decisions.nodes[move.node], decisions.starts[move.node]
        state, values = nodes.states[node], nodes.values[nodes.hand_starts[node] :]
        info_states = nodes.info_states[nodes.info_starts[node] : nodes.info_starts[node + 1]]
        later = after.values[after.hand_starts[index] : after.hand_starts[index + 1]]
        hidden = face_down(after.states[index].public.play)
        for row in range(first, decisions.starts[move.node + 1]):
            if not decisions.masks[row, move.action]:
                continue
            hand, value = decisions.hands[row], 0.0
            if len(later):
                value = _value_after(hand, move, hidden, later)
            for number in range(len(info_states) if move.is_showdown else 0):
                held = info_states[number].hand
                if not held & hand:
                    reward = _showdown_reward(state, move, hand, held, cache)
                    value += info_states[number].reach * reward
            if best[row] == NO_INDEX or value > values[row - first]:
                best[row], values[row - first] = move.action, value
