"""What the table says of hands, melds and calls can be checked against the score."""

import random

import pytest

from rummy_env import Game
from rummy_env.display.guide import guide_for
from rummy_env.display.narration import card_owners_after, narrate
from rummy_env.display.picture.table import draw_table
from rummy_env.display.scorer import scorer_for
from tests.oracles.cards import RANKS
from tests.support.guided import position, witnessed
from tests.support.players import Style, choose

RIVALS = ["4c 4d 4h 6c", "7c 7d 7h Qc", "4s 6s Js 7s"]


@pytest.mark.parametrize("name", ["rummy", "rummy500", "kalooki51", "canasta"])
def test_a_hand_s_caption_counts_its_unplayed_melds(name):
    view = position(name, hands=["Kc Kd Kh 9s", "4c 5d"], players=2).view(0)
    loose = 10 if name == "canasta" else 9
    scorer = scorer_for(view)
    assert scorer.caption(scorer.hand()) == f"{loose} points, {loose + 30} with melds"


def test_a_finished_canasta_says_whose_it_is():
    table = [(2, "Kc Kc Kd Kd Kh Kh Ks"), (1, "9c 9c 9d 9d 9h 9h 2s")]
    svg = draw_table(position("canasta", hands=["5s 8d", *RIVALS], table=table).view(0)).svg()
    assert ">ours, natural canasta<" in svg
    assert ">theirs, mixed canasta<" in svg


def test_only_the_caller_is_told_its_penalty_card():
    game = position(
        "kalooki", "draw stock", "discard 8d", hands=["5s 8d", *RIVALS], stock="Ks 9h Td"
    )
    game.play("call")
    (allow,) = (action for action in game.legal_actions() if game.action_name(action) == "allow")
    told = [narrate([witnessed(game.clone(), allow, seat)])[0][1] for seat in (2, 3)]
    assert told[0].startswith("let you have 8♦ with 9♥ as the penalty card")
    assert told[1].startswith("let the caller have 8♦ with a penalty card")


def test_the_cards_credited_to_a_seat_in_500_add_up_to_its_points():
    def value(card):
        return 15 if card == "Jk" or card[0] == "A" else min(RANKS.index(card[0]) + 1, 10)

    on_others_melds = 0
    for seed in range(12):
        game = Game("rummy500", seed=seed, players=5, joker_swap=True, low_ace_value=15)
        rng, card_owners = random.Random(seed), ()
        while not game.is_over:
            before, _, after = witnessed(game, choose(game.view(), Style(), rng), 0)
            card_owners = card_owners_after(card_owners, before, after)
        points = [0] * 5
        for meld, seats in zip(guide_for(after).table_melds(), card_owners, strict=True):
            for card, seat in zip(meld.cards, seats, strict=True):
                points[seat] += value(card)
                on_others_melds += seat != meld.owner
        assert points == after.tabled
    assert on_others_melds > 20
