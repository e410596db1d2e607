"""A referee plays a Game and an oracle side by side, and fails as soon as they differ."""

from collections import Counter

import pytest

from tests.oracles import match
from tests.oracles.cards import deadwood, pack_of, value
from tests.oracles.gin import GinHand
from tests.oracles.memory import Memory
from tests.oracles.rummy import RummyHand
from tests.support.hidden import every_card, hands_of, state_bytes, stock_of


def _as_move(text):
    match text.split():
        case ["meld", *cards]:
            return "meld", frozenset(cards)
        case ["borrow", card, *cards]:
            return "borrow", card, frozenset(cards)
        case ["layoff", card, number]:
            return "layoff", card, int(number)
        case words:
            return tuple(words)


def _is_long(move):
    """Return whether it makes a meld of over three cards, which takes more than one action."""
    return move[0] in ("meld", "borrow") and len(move[-1]) + (move[0] == "borrow") > 3


class Referee:
    """`seen` counts what happened, so that a test can tell that it covered the rules."""

    def __init__(self, game, is_position=False):
        self.game, self.rules, self.players = game, game.setup.options, game.setup.players
        self.is_gin = game.setup.game == "gin"
        self.history, self.seen = [], Counter()
        self.totals, self.returns = [0] * self.players, [0] * self.players
        self.dealer = game.view().dealer
        if not is_position and self.rules["first_dealer"] != "random":
            assert self.dealer == self.rules["first_dealer"]
        self._start_hand(is_position)

    def _start_hand(self, is_position=False):
        view, hands = self.game.view(), hands_of(self.game)
        assert view.dealer == self.dealer
        if not is_position:
            assert {len(hand) for hand in hands} == {self.rules.get("hand_size", 10)}
            assert len(view.discard_pile) == 1
        assert every_card(self.game) == sorted(pack_of(self.rules))
        first = (self.dealer + 1) % self.players
        deal = self.rules, hands, view.discard_pile, stock_of(self.game), first
        self.hand = GinHand(*deal, not is_position) if self.is_gin else RummyHand(*deal, view.table)
        self.memory = Memory(self.players)

    def step(self, action):
        game, hand, seat = self.game, self.hand, self.hand.to_move
        self._check_legal_moves()
        by_text, text = game.clone(), game.action_name(action)
        rewards = game.step(action)
        assert by_text.play(text) == rewards
        assert state_bytes(by_text) == state_bytes(game)
        move, turns = _as_move(text), hand.turns
        self.memory.play(hand, move)
        self.seen["decisions"] += 1
        if hand.outcomes is None:
            assert not game.is_over and not any(rewards)
            self._check_cards()
        else:
            is_unfinished_turn = move[0] in ("pass", "draw")
            self._finish_hand(seat, turns + (not is_unfinished_turn), rewards)

    def _check_legal_moves(self):
        game, allowed = self.game, self.hand.moves()
        assert game.to_move == self.hand.to_move
        legal = {_as_move(game.action_name(action)) for action in game.legal_actions()}
        assert legal and legal == {move for move in allowed if not _is_long(move)}
        for move in filter(_is_long, allowed):
            trial, cards = game.clone(), [*move[1:-1], *sorted(move[-1])]
            trial.play(" ".join([move[0], *cards]))
            if move[-1] == self.hand.hands[game.to_move]:
                assert trial.view().hands_played == len(self.history) + 1
            else:
                assert set(trial.view().table[-1][1]) == set(cards)
                assert set(trial.view().hand) == self.hand.hands[game.to_move] - move[-1]
            self.seen[f"long {move[0]}"] += 1

    def _check_cards(self):
        view, hand, stock = self.game.view(), self.hand, stock_of(self.game)
        if not self.is_gin:
            if hand.shuffled:
                self.seen["reordered"] += stock != hand.stock
                hand.set_shuffled_stock(stock)
            assert [set(cards) for _, cards in view.table] == hand.table
        assert set(view.hand) == hand.hands[view.seat]
        assert view.hand_sizes == [len(cards) for cards in hand.hands]
        assert (view.discard_pile, stock, view.turn) == (hand.pile, hand.stock, hand.turns)

    def _finish_hand(self, seat, turns, rewards):
        game, hand = self.game, self.hand
        outcomes = {(reason, points): winner for reason, points, winner in hand.outcomes}
        outcome = game.end_reason, tuple(game.points)
        assert outcome in outcomes
        winner = outcomes[outcome]
        self.history.append(match.Result(*outcome, winner, seat, turns, self._shown(outcome[0])))
        self.seen.update(["hands", game.end_reason, *hand.events])
        totals, winners = self._ending() or (match.sums(self.history, self.players), None)
        is_truncated = winners is None and len(self.history) == self.rules["max_hands"]
        assert game.is_over == (winners is not None or is_truncated)
        assert game.view().is_truncated == is_truncated
        assert (game.totals, game.winners) == (totals, winners or [])
        self._check_rewards(rewards, totals, winners)
        self.totals = totals
        if game.is_over:
            assert game.legal_actions() == []
            assert [set(cards) for cards in hands_of(game)] == hand.hands
            assert every_card(game) == sorted(pack_of(self.rules))
            if self.rules["episode"] == "match":
                self.seen["truncated" if is_truncated else "match"] += 1
                self.seen["bonuses"] += totals != match.sums(self.history, self.players)
                self.seen["shared win"] += len(game.winners) > 1
        else:
            next_dealer = match.gin_dealer if self.is_gin else match.rummy_dealer
            self.dealer = next_dealer(self.rules, self.dealer, winner)
            self._start_hand()

    def _shown(self, reason):
        if reason in ("knock", "undercut", "tie", "gin", "big_gin"):
            return [deadwood(cards) for cards in self.hand.hands]
        if reason in ("out", "rummy") or self.rules.get("stalemate_scoring"):
            return [value(cards, self.rules["ace_value"]) for cards in self.hand.hands]
        return [0] * self.players

    def _ending(self):
        if self.rules["episode"] == "match":
            return (match.gin_ending if self.is_gin else match.rummy_ending)(
                self.rules, self.history
            )
        (result,) = self.history
        return list(result.points), [] if result.winner is None else [result.winner]

    def _check_rewards(self, rewards, totals, winners):
        if self.rules["reward"] == "win":
            expected = match.win_rewards(winners or [], self.players)
        else:
            expected = match.zero_sum([a - b for a, b in zip(totals, self.totals, strict=True)])
        assert rewards == pytest.approx(expected)
        assert sum(rewards) == pytest.approx(0)
        self.returns = [a + b for a, b in zip(self.returns, rewards, strict=True)]
        assert min(self.returns + rewards) >= self.game.setup.worst_reward
