"""Games with several packs share work between cards. Check that against each card on its own."""

import functools
import itertools
from collections import Counter

import pytest

import agents
from rummy_env import Game
from tests.games.test_any_table import seen
from tests.games.test_packs_encoding import blocks_of, positions
from tests.oracles.observation import squash
from tests.oracles.packs_observation import CARDS

GAMES = ["rummy500", "three_thirteen", "indian", "kalooki51", "kalooki"]


def assert_cost_left_is_the_cost_afterwards(game):
    """The cost is that of the hand alone once the next seat has drawn from the stock."""
    seat, before = game.to_move, blocks_of(game.view())
    for action in game.legal_actions():
        verb, card, *_ = f"{game.setup.actions[action].name} 1".split()
        if verb != "discard":
            continue
        left = before["cost_left"][CARDS.index(card)]
        # Lay-offs and Jamaican plans are not found again without a card that is loose at no cost.
        if before["melded"][2 * len(CARDS) + CARDS.index(card)] and left == before["cost"]:
            continue
        after = game.clone()
        after.step(action)
        while not after.is_over and after.view().phase == "call":
            after.play("pass")
        if not after.is_over and "draw stock" in map(
            after.view().action_name, after.legal_actions()
        ):
            after.play("draw stock")
            if not after.is_over:
                cost = blocks_of(after.view(seat))["cost"].item()
                assert left == cost, f"{card}\n{game.view()}"


@pytest.mark.parametrize("name", GAMES)
def test_a_discard_leaves_the_cost_that_was_foreseen(name):
    for seed in range(8):
        game, greedy = Game(name, seed=seed), agents.load("greedy", name, seed=seed)
        for _ in range(40):
            if not game.is_over:
                assert_cost_left_is_the_cost_afterwards(game)
                game.step(greedy.choose(game.view()))


@pytest.mark.parametrize(
    "hand",
    [
        pytest.param("5h 6h 7h 7c Kc Kd Qs Js 2c 2d 9d 4s Ac", id="a wild card as itself"),
        pytest.param("7c 7d Jk 2h 3h 4h Kc Kd Ks 9c 9d 9s Qh", id="three wilds as a sequence"),
        pytest.param("4h 4h 4h 5h 5h 6h 3h 4c 4d Jk Qs Kd 9c", id="three copies"),
        pytest.param("7c 7d Jk 2h 3h 4h 5h 6h 2s 3s 4s 5s 6s", id="too many groups"),
    ],
)
def test_indian_discards_in_rare_hands(hand):
    hands = [hand, "Ad Ah As 8d 8d 8c 8c Jd Jd Jh Jc Ts Ts"]
    position = {"wild": "7s", "discard": "Td", "stock": "3c", "num_decks": 3}
    game = Game.from_position("indian", hands=hands, **position)
    game.play("draw stock")
    assert_cost_left_is_the_cost_afterwards(game)


def test_rummy500_discards_from_a_hand_with_too_many_arrangements():
    hand = [rank + suit for rank in "3456" for suit in "cdhs"]
    game = Game.from_position("rummy500", hands=[[*hand, "Jk"], "Kc"], discard="Qd", stock="9h")
    game.play("draw stock")
    assert_cost_left_is_the_cost_afterwards(game)


def all_spares(seat, cards):
    """Return what each choice of natural melds leaves. Melds of up to five cards are enough."""

    def is_meld(meld):
        if len({card[0] for card in meld}) == 1:
            return len(set(meld)) == len(meld) or seat.is_set(meld[:1] * 3)
        return any(sorted(run) == list(meld) for run in seat.runs_with(meld[0], len(meld)))

    @functools.cache
    def leftovers(rest):
        if not rest:
            return {()}
        found = {(rest[0], *left) for left in leftovers(rest[1:])}
        near = [card for card in rest[1:] if set(card) & set(rest[0])]
        for others in (o for size in (2, 3, 4) for o in itertools.combinations(near, size)):
            if is_meld((rest[0], *others)):
                found |= leftovers(tuple((Counter(rest[1:]) - Counter(others)).elements()))
        return found

    return leftovers(tuple(sorted(cards)))


def less(cards, card):
    return list((Counter(cards) - Counter([card])).elements())


def waits_of(seat, spare, unseen):
    """Return the outs, the value that they meld in all, and the pairs as counted greedily."""
    outs = [card for card in unseen if seat.melds_with(card, spare)]
    gain = sum(
        seat.worth({card for card in spare if seat.melds_with(card, [*less(spare, card), out])})
        for out in outs
    )

    @functools.cache
    def has_out(*pair):
        return any(seat.melds_with(out, pair) for out in set(outs))

    pairs, rest = 0, sorted(spare, key=CARDS.index)
    while True:
        partners = {c: [o for o in dict.fromkeys(less(rest, c)) if has_out(c, o)] for c in rest}
        if not (paired := [card for card in rest if partners[card]]):
            return len(outs), gain, pairs
        card = min(paired, key=lambda card: len(partners[card]))
        pairs, rest = pairs + 1, less(less(rest, card), partners[card][0])


def agrees(seat, spare, rows):
    unseen, draws = seat.naturals(seat.unseen), max(seat.unseen.total(), 1)
    pairs = waits_of(seat, spare, unseen)[2]
    for card, row in rows.items():
        outs_left, gain_left, pairs_left = waits_of(seat, less(spare, card), unseen)
        found = [row[name].item() for name in ("spare", "outs_left", "gain_left", "pairs_left")]
        expected = [int(card in spare), squash(outs_left, 8), squash(gain_left, 3 * draws)]
        if found != pytest.approx([*expected, squash(min(pairs, pairs_left), 2)]):
            return False
    return True


@pytest.mark.parametrize("name", GAMES)
def test_what_spare_cards_wait_for_is_counted_afresh_for_each_discard(name):
    checked = 0
    for seat in positions(name, 0.1, is_full=False):
        cards = seat.naturals(seat.mine + ([seat.memory.upcard] if seat.memory.upcard else []))
        goes_round = getattr(seat.rules, "ace_mode", "") == "wrap"  # The solver's runs do not.
        if len(cards) <= 14 and not goes_round:
            rows = {card: row for card, row in seen(seat.view)[0].items() if card in cards}
            spares = all_spares(seat, cards)
            least = min(map(seat.worth, spares))
            best = [spare for spare in spares if seat.worth(spare) == least]
            assert any(agrees(seat, spare, rows) for spare in best), str(seat.view)
            if (checked := checked + 1) == 12:
                break
    assert checked > 5
