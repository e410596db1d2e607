"""The ends of hands and matches, as the scorers explain them."""

import random
import re
from collections import Counter

import agents
from rummy_env.core.game import game_at_hand_end
from tests.oracles import cards, gin
from tests.support.games import GIN_AND_RUMMY
from tests.support.guided import each_variant
from tests.support.hidden import hands_of, rearranged, state_bytes, stock_of
from tests.support.options import crowded_game, random_game
from tests.support.players import choose, random_style
from tests.support.scored import (
    all_cards,
    check_best_melds,
    checked_hand,
    scorer_for,
    showdown_of,
    tallied,
)

GAMES = 15


def endings(game, rng):
    """Play a game out. Gives, for each hand, the game after its end and the last look at it."""
    setup = game.setup
    seats = [rng.choice(["greedy", "expert", "expert", "random"]) for _ in range(setup.players)]
    players = [agents.load(name, setup, seed=0) for name in seats]
    while not game.is_over:
        before, view = game.clone(), game.view()
        action = players[view.seat].choose(view)
        game.step(action)
        if rng.random() < 0.005:
            checked_hand(game.view())
        if game.view().hands_played != view.hands_played:
            yield game, game_at_hand_end(before, action)


def check_knock(view, seats):
    knocker, defender = seats[view.to_move].hand, seats[1 - view.to_move].hand
    check_best_melds(view, knocker, view.to_move)
    melds = list(map(frozenset, knocker.melds))
    assert set().union(*melds) in [set().union(*m) for m in gin.knocker_layouts(all_cards(knocker))]
    melds *= knocker.deadwood > 0
    assert all(map(cards.is_meld, defender.melds))
    assert gin.best_defence(defender.laid_off, melds)[0] == 0
    least, _ = gin.best_defence(all_cards(defender), melds)
    assert defender.deadwood == cards.value(defender.loose) == least


def with_hidden_cards_shuffled(game, seats, rng):
    """The stock's cards and those of some seats, but for any that all know, change places."""
    hands, known, stock = hands_of(game), game.view().known, stock_of(game)
    hidden = {seat: [*(Counter(hands[seat]) - Counter(known[seat])).elements()] for seat in seats}
    pool = [card for held in [stock, *hidden.values()] for card in held]
    rng.shuffle(pool)
    for seat, held in hidden.items():
        hands[seat] = known[seat] + [pool.pop() for _ in held]
    return rearranged(game, hands, pool)


def check_showdown(frozen, rng):
    viewer = rng.randrange(frozen.setup.players)
    view, showdown = frozen.view(viewer), showdown_of(frozen, viewer)
    game, hidden = view.setup.game, []
    assert scorer_for(view).is_hand_over
    assert [sum(line.points for line in seat.lines) for seat in showdown.seats] == tallied(view)
    words = [showdown.headline, *(line.words for seat in showdown.seats for line in seat.lines)]
    assert showdown.headline.endswith(".")
    assert not re.search(r"You('s| was| is| has)|[a-z] You\b", " | ".join(words))
    for seat, (hand, _) in enumerate(showdown.seats):
        if hand is None:
            hidden.append(seat)
            continue
        assert all_cards(hand) == sorted(frozen.hand(seat))
        assert seat == viewer or all_cards(hand) == sorted(view.known[seat])
        if game in ("indian", "three_thirteen") and all_cards(hand):
            check_best_melds(view, hand, seat)
        if seat != viewer and game != "gin":
            assert hand.deadwood == view._play["result"]["shown_deadwood"][seat]
    assert viewer not in hidden
    if game == "gin" and not hidden:
        check_knock(view, showdown.seats)
    if hidden:
        assert showdown_of(with_hidden_cards_shuffled(frozen, hidden, rng), viewer) == showdown


def check_last_look(after, frozen):
    """It has the real result, and the cards of the hand that ended."""
    real, seen = after.view(0), frozen.view(0)
    for fact in ("end_reason", "points", "totals", "winners", "eliminated", "hands_played"):
        assert getattr(seen, fact) == getattr(real, fact)
    assert seen.is_over
    assert scorer_for(real).is_hand_over == after.is_over
    if after.is_over:
        assert state_bytes(frozen) == state_bytes(after)


@each_variant("gin", "rummy")
def test_showdowns_under_random_rules(name):
    seen = Counter()
    for seed in range(GAMES):
        rng = random.Random(seed)
        game = random_game(name, rng, max_turns=rng.choice([3, 60, 60, 60]))
        assert scorer_for(game.view()).goal().endswith(".")
        try:
            for after, frozen in endings(game, rng):
                check_last_look(after, frozen)
                check_showdown(frozen, rng)
                seen[frozen.end_reason] += 1
        except AssertionError as error:
            error.add_note(f"seed {seed}, {game.setup}")
            raise
    assert len(seen) > 1


@each_variant("gin", among=GIN_AND_RUMMY)
def test_showdowns_after_crowded_positions(name):
    seen = set()
    for seed in range(GAMES * 10):
        rng = random.Random(seed)
        game, style = crowded_game(name, rng), random_style(rng)
        while not game.is_over:
            game.step(choose(game.view(), style, rng))
        check_showdown(game, rng)
        seen.add(game.end_reason)
    assert len(seen) > 3
