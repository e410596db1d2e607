"""A referee plays whole hands and matches of a game with jokers, and checks them by an oracle."""

import pytest

import agents
from rummy_env import Game
from tests.oracles import match
from tests.oracles.table_melds import minus
from tests.support.hidden import hands_of, stock_of
from tests.support.tables import melds_of, random_rules


def random_episode(choices, players, rng):
    options = random_rules(choices, rng) | {
        "players": players,
        "episode": rng.choice(["hand", "match", "match"]),
        "reward": rng.choice(["points", "points", "win"]),
        "max_hands": rng.choice([2, 6, 6]),
    }
    return options | ({"first_dealer": rng.randrange(players)} if rng.random() < 0.3 else {})


class TableReferee:
    """A game's referee fills in the rules. `seen` counts what happened."""

    oracle = None
    sign = 1

    def __init__(self, name, options, rng, seen):
        self.game = Game(name, seed=rng.randrange(2**32), **options)
        self.rules, self.rng, self.seen = self.oracle.rules_of(**options), rng, seen
        self.greedy = agents.load("greedy", self.game.setup, seed=rng.randrange(2**32))
        self.skill = rng.choice([0.7, 0.9, 1])
        self.seats = list(range(self.rules.players))
        self.totals = [0] * self.rules.players
        self.dealer = options.get("first_dealer", self.game.view().dealer)
        self.hands_played = 0

    def start_hand(self):
        """Return how many cards each seat is dealt."""
        return self.rules.hand_size

    def seat_to_act(self):
        return self.mover

    def check_step(self, before, move):
        """Check a move that does not end the hand."""

    def score(self, before, move):
        """Return (points, winners of the hand), and check the reason for its end."""
        raise NotImplementedError

    def move_on(self):
        """Return the match's winners or None, and set the next hand's dealer and seats."""
        raise NotImplementedError

    def left_of(self, seat):
        return next((s for s in self.seats if s > seat), self.seats[0])

    def run(self):
        while not self.game.is_over:
            self._check_deal()
            self._finish_hand(*self._play_hand())

    def _check_deal(self):
        view, hands, size = self.game.view(), hands_of(self.game), self.start_hand()
        assert (view.dealer, view.table, len(view.discard_pile)) == (self.dealer, [], 1)
        assert view.hand_sizes == [size * (seat in self.seats) for seat in range(len(hands))]
        places = [*hands, view.discard_pile, stock_of(self.game)]
        assert sorted(c for place in places for c in place) == sorted(self.oracle.shoe(self.rules))
        self.mover, self.turns, self.melds = self.left_of(self.dealer), 0, ()

    def _play_hand(self):
        game, rng = self.game, self.rng
        while True:
            before, view = game.clone(), game.view()
            assert (view.seat, view.turn) == (self.seat_to_act(), self.turns)
            is_careful = rng.random() < self.skill
            action = self.greedy.choose(view) if is_careful else rng.choice(view.legal_actions())
            move, rewards = view.action_name(action).split(), game.step(action)
            if game.view().hands_played > self.hands_played:
                return before, move, rewards
            assert not any(rewards)
            self.old_melds = self.melds
            if move[0] not in ("draw", "discard", "pass"):
                self.melds = melds_of(game.view())
                changed = set(self.melds) - set(self.old_melds)
                assert all(self.oracle.is_valid(meld, self.rules) for meld in changed)
                assert all(meld.owner == self.mover for meld in self.melds[len(self.old_melds) :])
            if move[0] == "discard":
                self.mover, self.turns = self.left_of(self.mover), self.turns + 1
                assert self.turns < self.rules.max_turns
            self.seen[move[0]] += 1
            self.check_step(before, move)

    def _finish_hand(self, before, move, rewards):
        game, seats, rules = self.game, self.seats, self.rules
        if game.end_reason == "max_turns":
            assert (move[0], self.turns + 1) == ("discard", rules.max_turns)
        points, winners = self.score(before, move)
        self.totals = [a + b for a, b in zip(self.totals, points, strict=True)]
        self.hands_played += 1
        if rules.episode == "match":
            winners = self.move_on()
            self.seen["match"] += winners is not None
        is_truncated = winners is None and self.hands_played == rules.max_hands
        assert (game.points, game.totals, game.winners) == (points, self.totals, winners or [])
        assert game.is_over == (winners is not None or is_truncated)
        assert game.view().is_truncated == is_truncated
        if rules.reward == "win":
            expected = match.win_rewards(winners or [], rules.players)
        else:
            paid = dict(zip(seats, match.zero_sum([points[s] for s in seats]), strict=True))
            expected = [self.sign * paid.get(seat, 0) for seat in range(rules.players)]
        assert rewards == pytest.approx(expected, abs=1e-3)
        self.seen.update([game.end_reason, f"{len(seats)} players"])


class KalookiReferee(TableReferee):
    """This referee knows penalties and void deals."""

    sign = -1
    voids = deals_scored = 0

    def penalties(self, hands, opened, reason):
        raise NotImplementedError

    def opened(self):
        return [any(meld.owner == s for meld in self.melds) for s in range(self.rules.players)]

    def score(self, before, move):
        hands, reason = hands_of(before), self.game.end_reason
        if move[0] == "discard":
            hands[self.mover] = minus(hands[self.mover], move[1:])
        if reason in ("void", "max_turns"):
            assert hands[self.mover] and (reason == "max_turns" or before.view().stock_size < 2)
            self.voids = (self.voids + 1) % 3
            if self.voids:
                return [0] * len(hands), []
            self.seen["third void"] += 1
            winners = []
        else:
            self.voids, hands[self.mover], winners = 0, [], [self.mover]
        self.deals_scored += 1
        return self.penalties(hands, self.opened(), reason), winners
