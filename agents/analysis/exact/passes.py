"""The compiled passes over some nodes of the public tree.

A node is what both seats have seen. Down it go the hands that the agent may hold, each with the
chance that the deal, the draws and its own moves led there. Up it comes a value for each hand of
the responder's. Hands that share a card are set apart only when one is shown.
"""

from typing import NamedTuple

import numpy as np

from agents.analysis.exact.hands import JOB, first_hand, place_of
from rummy_env.cards import BOARD_BITS, bit, holds
from rummy_env.families.one_deck.piles import face_down, stack
from rummy_env.jit import Array, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, each_bit
from rummy_env.lowlevel import Kind, Logs, fill_view, hooks, make_move, pay

HOLDING = np.dtype([("hand", "i8"), ("weight", "f8"), ("dealt", "i8"), ("draws", "i8")])
"""A hand of the agent's. `draws` has its cards from the stock, the latest in the lowest bits."""

MOVE = np.dtype(
    [
        ("node", "i8"),  # among those that are being solved
        ("action", "i8"),
        ("hand", "i8"),  # one with which it is made
        ("gained", "i8"),  # cards that come into the hand, and leave it, for all to see
        ("lost", "i8"),
        ("is_draw", "?"),  # from the stock
        ("goes_on", "?"),
        ("is_showdown", "?"),
    ],
    align=True,
)

SHOWDOWN = np.dtype([("hand", "i8"), ("other_hand", "i8"), ("pays", "f8")])
SHOWDOWN_BITS = 19
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_CARD_BITS = (BOARD_BITS - 1).bit_length()
NO_PLACE = -1


class Nodes(NamedTuple):
    """Node i has the holdings, hands and values from its start up to the next node's."""

    states: Array
    """Their hidden cards are any that fit."""
    holding_starts: Array
    holdings: Array
    hand_starts: Array
    hands: Array
    """Every one that the responder may hold."""
    values: Array


class Choice(NamedTuple):
    """Some nodes with one mover, and a row for each of that seat's holdings or hands."""

    nodes: Array
    starts: Array
    hands: Array
    masks: Array
    chances: Array
    """The agent's. For the responder it has no rows."""


class Scoring(NamedTuple):
    """Room for the engine to score showdowns in, and those that it has scored."""

    states: Array
    rewards: Array
    showdowns: Array


@entry_point(JOB)
def look(states: Array, choice: Choice, views: Array) -> None:
    """Fill the cleared masks, and a view for each row; or all in one, if there is only that."""
    is_kept = len(views) == len(choice.hands)
    for index in range(len(choice.nodes)):
        state, first = states[choice.nodes[index]], choice.starts[index]
        for row in range(first, choice.starts[index + 1]):
            view = views[row if is_kept else 0]
            if is_kept or row == first:
                clear_record(view)
                fill_view(state, state.public.play.to_move, view)
            view.hand = choice.hands[row]
            hooks.legal(view, choice.masks[row])


@entry_point(JOB)
def retell(holdings: Array, seat: int, logs: Logs) -> None:
    """Put each holding's own deal and draws in its copy of its node's log."""
    length = logs.rows.shape[1]
    for index in range(len(holdings)):
        count, draws = logs.counts[index], holdings[index].draws
        for number in range(count - 1, max(count - length, 0) - 1, -1):
            row = logs.rows[index, number % length]
            if row.kind == Kind.DEALT:
                for card in range(BOARD_BITS):
                    row.cards[card] = holds(holdings[index].dealt, card)
            elif row.is_private and row.seat == seat:
                row.card, draws = draws & (BOARD_BITS - 1), draws >> _CARD_BITS


@entry_point(JOB)
def list_moves(choice: Choice, is_made: Array, moves: Array) -> int:
    """Each action that a node has in some row's mask. Returns how many. `is_made` is scratch."""
    count = 0
    for index in range(len(choice.nodes)):
        for action in range(len(is_made)):
            is_made[action] = 0
        for row in range(choice.starts[index], choice.starts[index + 1]):
            mask = choice.masks[row]
            for action in range(len(is_made)):
                is_made[action] |= mask[action]
        for action in range(len(is_made)):
            if is_made[action]:
                row = choice.starts[index]
                while not choice.masks[row, action]:
                    row += 1
                move, count = moves[count], count + 1
                move.node, move.action, move.hand = index, action, choice.hands[row]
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
def note_changes(before: Array, choice: Choice, after: Array, moves: Array) -> None:
    for index in range(len(moves)):
        move, state = moves[index], after[index]
        play = before[choice.nodes[move.node]].public.play
        hand = state.hands[play.to_move]
        move.is_draw = state.public.play.stock_size < play.stock_size
        move.gained, move.lost = 0 if move.is_draw else hand & ~move.hand, move.hand & ~hand


@kernel
def _add_draws(
    holding: Record, weight: float, hidden: int, places: Array, out: Array, count: int
) -> int:
    """With `places`, holdings of the same hand are merged. Returns the new count."""
    for card in each_bit(hidden & ~holding.hand):
        hand = holding.hand | bit(card)
        if len(places):
            place = place_of(hand, hidden)
            if places[place] != NO_PLACE:
                out[places[place]].weight += weight
                continue
            places[place] = count
        drawn, count = out[count], count + 1
        drawn.hand, drawn.weight, drawn.dealt = hand, weight, holding.dealt
        drawn.draws = holding.draws << _CARD_BITS | card
    return count


@entry_point(JOB)
def pass_down(
    nodes: Nodes, choice: Choice, moves: Array, places: Array, starts: Array, out: Array
) -> None:
    """The holdings after each move. `places` is scratch that is all NO_PLACE, or is empty."""
    count, is_agents = 0, len(choice.chances) > 0
    for index in range(len(moves)):
        move, starts[index] = moves[index], count
        if not move.goes_on:
            continue
        node = choice.nodes[move.node]
        play, first = nodes.states[node].public.play, nodes.holding_starts[node]
        hidden, luck = face_down(play), 1 / play.stock_size if move.is_draw else 1.0
        for place in range(nodes.holding_starts[node + 1] - first):
            holding, row = nodes.holdings[first + place], choice.starts[move.node] + place
            hand, weight = holding.hand, holding.weight * luck
            if is_agents:
                if not choice.masks[row, move.action]:
                    continue
                weight *= choice.chances[row, move.action]
                if move.is_draw:
                    count = _add_draws(holding, weight, hidden, places, out, count)
                    continue
                hand = (hand | move.gained) & ~move.lost
            elif hand & move.lost:
                continue
            copy_record(out[count], holding)
            out[count].hand, out[count].weight = hand, weight
            count += 1
        if is_agents and move.is_draw and len(places):
            for place in range(starts[index], count):
                places[place_of(out[place].hand, hidden)] = NO_PLACE
    starts[len(moves)] = count


@routine
def _score(before: Record, action: int, hand: int, other_hand: int, scoring: Scoring) -> float:
    state, mover = scoring.states[0], before.public.play.to_move
    copy_record(state, before)
    state.hands[mover], state.hands[1 - mover], scoring.rewards[mover] = hand, other_hand, 0.0
    make_move(state, action)
    pay(state.public, scoring.rewards)
    return scoring.rewards[mover]


@kernel
def _pays(before: Record, move: Record, hand: int, other_hand: int, scoring: Scoring) -> float:
    """To the mover, for a showdown."""
    shown = hand & ~move.lost
    mixed = (np.uint64(shown) * _SPREAD + np.uint64(other_hand)) * _SPREAD
    showdown = scoring.showdowns[mixed >> np.uint64(64 - SHOWDOWN_BITS)]
    if showdown.hand != shown or showdown.other_hand != other_hand:
        showdown.hand, showdown.other_hand = shown, other_hand
        showdown.pays = _score(before, move.action, hand, other_hand, scoring)
    return showdown.pays


@entry_point(JOB)
def sum_up(nodes: Nodes, choice: Choice, moves: Array, after: Nodes, scoring: Scoring) -> None:
    """Where the agent moves. The values must come in cleared."""
    for index in range(len(moves)):
        move = moves[index]
        node = choice.nodes[move.node]
        state, first, last = (
            nodes.states[node],
            nodes.hand_starts[node],
            nodes.hand_starts[node + 1],
        )
        hands, values, hidden = (
            nodes.hands[first:last],
            nodes.values[first:],
            face_down(state.public.play),
        )
        for place in range(after.hand_starts[index], after.hand_starts[index + 1]):
            values[place_of(after.hands[place], hidden)] += after.values[place]
        if not move.is_showdown:
            continue
        holdings = nodes.holdings[nodes.holding_starts[node] : nodes.holding_starts[node + 1]]
        for number in range(len(holdings)):
            row, held = choice.starts[move.node] + number, holdings[number].hand
            if choice.masks[row, move.action]:
                weight = holdings[number].weight * choice.chances[row, move.action]
                for place in range(len(hands)):
                    if not hands[place] & held:
                        values[place] -= weight * _pays(state, move, held, hands[place], scoring)


@kernel
def _value_after(hand: int, move: Record, hidden: int, values: Array) -> float:
    if not move.is_draw:
        return values[place_of(hand, hidden)]
    total = 0.0
    for card in each_bit(hidden & ~hand):
        total += values[place_of(hand | bit(card), hidden)]
    return total


@entry_point(JOB)
def pick_best(
    nodes: Nodes, choice: Choice, moves: Array, after: Nodes, scoring: Scoring, best: Array
) -> None:
    """Where the responder moves. `best` gets each row's action, and must come in as NO_PLACE."""
    for index in range(len(moves)):
        move = moves[index]
        node, first = choice.nodes[move.node], choice.starts[move.node]
        state, values = nodes.states[node], nodes.values[nodes.hand_starts[node] :]
        holdings = nodes.holdings[nodes.holding_starts[node] : nodes.holding_starts[node + 1]]
        later = after.values[after.hand_starts[index] : after.hand_starts[index + 1]]
        hidden = face_down(after.states[index].public.play)
        for row in range(first, choice.starts[move.node + 1]):
            if not choice.masks[row, move.action]:
                continue
            hand, value = choice.hands[row], 0.0
            if len(later):
                value = _value_after(hand, move, hidden, later)
            for number in range(len(holdings) if move.is_showdown else 0):
                held = holdings[number].hand
                if not held & hand:
                    value += holdings[number].weight * _pays(state, move, hand, held, scoring)
            if best[row] == NO_PLACE or value > values[row - first]:
                best[row], values[row - first] = move.action, value
