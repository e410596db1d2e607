"""`best_melds` and `lay_offs` as a bridge to another referee uses them, against the oracles."""

import random
from collections import Counter
from itertools import chain

import numpy as np
import pytest

import agents
from rummy_env import Follower, Game, IllegalMove, InvalidInput, Setup
from rummy_env.display.guide import guide_for
from tests.oracles import cards, gin, indian, three_thirteen
from tests.support.games import BUILT_IN, short_match
from tests.support.guided import each_variant, position
from tests.support.scored import oracle_rules


def layout_of(view, *move, **melds):
    return view.best_melds(*move, **melds), view.lay_offs(*move, **melds)


def referee_knock(hand, melds):
    """The knocker's deadwood, if its layout is legal."""
    melded = [*chain(*melds)]
    assert all(map(cards.is_meld, melds))
    assert len(set(melded)) == len(melded)
    assert set(melded) <= set(hand)
    return cards.value(set(hand) - set(melded))


def referee_defence(hand, layout, knocked):
    """The defender's deadwood, if each lay-off is legal when it is made."""
    (melds, lay_offs), table = layout, [set(meld) for meld in knocked]
    for card, meld in lay_offs:
        assert cards.is_meld(meld)
        table[table.index(set(meld) - {card})].add(card)
    laid = {card for card, _ in lay_offs}
    assert laid <= set(hand)
    return referee_knock(set(hand) - laid, melds)


def bridged(game, player="expert"):
    """Play a match, telling each seat's follower its events one at a time. At each move that ends a
    hand, gives the mover's last view, the move, and each follower's views since that move."""
    setup = game.setup
    seats, agent = range(setup.players), agents.load(player, setup, seed=0)
    followers = [Follower(setup.game, seat, history=40, **setup.options) for seat in seats]
    told, view, action = [0 for _ in seats], None, None
    while True:
        has_ended = view is not None and game.view().hands_played > view.hands_played
        seen = [[] for _ in seats]
        for seat, follower in enumerate(followers):
            events = game.events(seat)
            for event in events[told[seat] :]:
                if event.kind == "deal" and has_ended:
                    seen[seat].append((follower.awaits, follower.view()))
                follower.see(event)
                if has_ended and event.kind in ("move", "show") and follower.awaits:
                    try:
                        seen[seat].append((follower.awaits, follower.view()))
                    except InvalidInput:
                        seen[seat].append((follower.awaits, None))
            told[seat] = len(events)
            if game.is_over:
                seen[seat].append((None, follower.view()))
        if has_ended:
            yield view, action, seen
        if game.is_over:
            return
        view = followers[game.to_move].view()
        game.step(action := agent.choose(view))


@pytest.mark.parametrize(
    ("seed", "rare"), [(5, "undercut"), pytest.param(6, "gin", marks=pytest.mark.exhaustive)]
)
def test_a_bridge_declares_legal_layouts_that_score_what_the_engine_does(seed, rare):
    met = Counter()
    game = Game("gin", seed=seed, preset="eaai", episode="match", target_score=150)
    for view, action, seen in bridged(game, "greedy"):
        if game.end_reason == "wall":
            continue
        knocker, defender = view.seat, 1 - view.seat
        kept, held = (game.final_view(seat).hand for seat in (knocker, defender))
        melds = view.best_melds(action)
        awaits, after_knock = seen[knocker][0]
        assert awaits == f"the cards that seat {defender} shows"
        assert after_knock.known[defender] == view.known[defender]
        assert after_knock.hand == kept
        for own in (after_knock, seen[knocker][-1][1], game.final_view(knocker)):
            assert layout_of(own) == layout_of(view, view.action_name(action)) == (melds, [])
        assert set(map(frozenset, melds)) in map(merged_runs, gin.knocker_layouts(kept))
        deadwood, layout = referee_knock(kept, melds), layout_of(seen[defender][-1][1])
        assert layout == layout_of(game.final_view(defender))
        open_melds = melds if deadwood else []
        defence = referee_defence(held, layout, open_melds)
        assert defence == gin.best_defence(held, list(map(frozenset, open_melds)))[0]
        margin = defence - deadwood if deadwood else defence + 25
        assert max(game.points) == (margin if margin > 0 else 25 - margin)
        met.update({"lay-off": bool(layout[1]), "gin": not deadwood, "undercut": margin <= 0})
    assert met["lay-off"] and met[rare]


def merged_runs(melds):
    """The engine declares cards in a row as one run."""
    for first in melds:
        for second in melds:
            if first != second and cards.is_run(first | second):
                return merged_runs(
                    [first | second, *(m for m in melds if m not in (first, second))]
                )
    return set(melds)


KNOCKER, DEFENDER = "4h 5h 6h 7h 9c 9d 9s Ac 2d 3s", "3h 2h 8h 9h Th Kc Kd Ks 5c 5d"


def test_the_melds_of_a_knock_leave_out_its_discard():
    view = position("gin", "draw stock", hands=[KNOCKER, DEFENDER], stock="As").view()
    assert view.best_melds() == [["4h", "5h", "6h", "7h"], ["9c", "9d", "9s"]]
    assert view.best_melds("knock 7h") == [["4h", "5h", "6h"], ["9c", "9d", "9s"]]
    with pytest.raises(IllegalMove, match="too much for a knock"):
        view.best_melds("knock 5h")


def test_a_tie_between_a_set_and_a_run_goes_to_the_fewer_lay_offs():
    hands = ["3c 3d 3h 2h 4h 9s Ts Js Qs Ks", "Ah 5h 6h 7c 8c 9d Td Jc Qc Kc"]
    game = position("gin", "draw stock", "knock Kd", hands=hands, stock="Kd")
    assert ["3c", "3d", "3h"] in game.view(0).best_melds()
    assert game.view(1).lay_offs() == []


def test_a_defender_lays_off_on_the_melds_that_the_referee_names():
    view = position("gin", hands=[KNOCKER, DEFENDER]).view(1)
    assert layout_of(view) == ([["8h", "9h", "Th"], ["Kc", "Kd", "Ks"]], [])
    melds, lay_offs = layout_of(view, against=["4h 5h 6h", ["9♣", "9♦", "9♠"]])
    assert melds == view.best_melds()
    assert lay_offs == [("3h", ["3h", "4h", "5h", "6h"]), ("2h", ["2h", "3h", "4h", "5h", "6h"])]
    assert view.lay_offs(against=["9c 9d 9s"]) == []
    assert view.lay_offs(against=["4h 5h 6h 7h", "9c 9d 9s", "Jc Jd Js"]) == []  # That is gin.


def test_any_layout_of_the_knockers_is_answered_at_the_least_deadwood():
    chains = 0
    for seed in range(150):
        rng = random.Random(seed)
        low = rng.randrange(7)
        pack = rng.sample(
            [card for card in cards.DECK if 0 <= cards.RANKS.index(card[0]) - low < 7], 20
        )
        melds, _ = rng.choice(cards.arrangements(pack[:9]))
        view = Game.from_position("gin", hands=[pack[:10], pack[10:]]).view(1)
        layout = layout_of(view, against=[sorted(meld) for meld in melds])
        assert referee_defence(view.hand, layout, melds) == gin.best_defence(view.hand, melds)[0]
        chains += len(layout[1]) > 1
    assert chains


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"against": ["4h 5h 7h"]}, "4h 5h 7h is no meld"),
        ({"against": ["4h 5h 6h", "4h 4c 4d"]}, "4h is in a meld"),
        ({"against": ["9c 9d 9h"]}, "9h is in a meld"),
        ({"against": "4h 5h 6h"}, "a list of melds"),
        ({"move": "draw stock"}, "depend on the card drawn"),
    ],
)
def test_a_layout_that_cannot_be_known_is_refused(arguments, words):
    view = position("gin", hands=[KNOCKER, DEFENDER], to_move=1).view()
    with pytest.raises((InvalidInput, IllegalMove), match=words):
        view.best_melds(**arguments)


@pytest.mark.exhaustive
def test_an_indian_declaration_is_valid_without_its_discard_and_a_loser_counts_the_least():
    game = Game("indian", seed=2, players=3, episode="match", match_format="deals", num_deals=4)
    declared = 0
    for view, action, seen in bridged(game):
        if game.end_reason != "declare":
            continue
        rules, wild, melds = (
            oracle_rules(indian.Rules, view),
            view.wild_rank,
            view.best_melds(action),
        )
        kinds = [indian.kind(meld, wild, rules) for meld in melds]
        assert sorted(chain(*melds)) == sorted(game.final_view(view.seat).hand)
        assert (kinds[0], indian.NO_MELD in kinds, indian.SET in kinds[:2]) == (indian.PURE, 0, 0)
        assert seen[view.seat][0][1].best_melds() == melds
        for seat in {0, 1, 2} - {view.seat}:
            first = next(own for _, own in seen[seat] if own)
            loose = Counter(first.hand) - Counter(chain(*first.best_melds()))
            count = sum(indian.value(card, wild) for card in loose.elements())
            assert count == indian.count(first.hand, wild, rules)
        declared += 1
    assert declared > 1


@pytest.mark.exhaustive
def test_three_thirteen_lays_off_on_the_melds_as_they_were_laid_down():
    game, laid = (
        Game("three_thirteen", seed=0, players=3, episode="match", final_layoff=True, last_round=7),
        0,
    )
    for view, action, seen in bridged(game):
        rules, wild = oracle_rules(three_thirteen.Rules, view), view.wild_rank
        shown = game.final_view(view.first_out).best_melds()
        assert shown == [meld.cards for meld in guide_for(view).table_melds()]
        assert layout_of(view, action) == layout_of(seen[view.seat][0][1])
        for seat in {0, 1, 2} - {view.first_out}:
            own, table = seen[seat][-1][1], list(map(Counter, shown))
            melds, lay_offs = layout_of(own)
            assert all(three_thirteen.is_meld(meld, wild, rules) for meld in melds)
            for card, meld in lay_offs:
                assert three_thirteen.is_meld(meld, wild, rules)
                table[table.index(Counter(meld) - Counter([card]))][card] += 1
            loose = Counter(own.hand) - Counter(chain(*melds, (card for card, _ in lay_offs)))
            penalty = sum(three_thirteen.value(card, wild, rules) for card in loose.elements())
            assert (
                penalty == game.points[seat] == three_thirteen.penalty(own.hand, rules, own.melds)
            )
            laid += len(lay_offs)
    assert laid


def test_three_thirteen_lays_off_on_the_melds_that_the_referee_names():
    facts = {"hands": ["7h 8h 3c", "6h Th Kc"], "stock": "Kd", "final_layoff": True}
    view = position("three_thirteen", "draw stock", "discard Kd", **facts).view(1)
    assert [card for card, _ in view.lay_offs(against=["7h 8h 3c"])] == ["Th", "6h"]
    assert view.lay_offs(against=["3c 7h 8h"]) == []
    with pytest.raises(InvalidInput, match="no run from low to high"):
        view.lay_offs(against=["7h 3c 8h"])
    with pytest.raises(InvalidInput, match="just the cards shown"):
        view.lay_offs(against=["7h 8h 9h"])


@each_variant("gin", among=BUILT_IN)
def test_between_hands_a_game_and_a_follower_give_the_same_view(name):
    base, preset = BUILT_IN[name]
    options = short_match(name) | {"preset": preset}
    if "target_score" in Setup(base, preset=preset).options:
        options["target_score"] = 10_000
    game = Game(base, seed=0, **options)
    with pytest.raises(InvalidInput, match="no hand has ended"):
        game.final_view(0)
    last, _, seen = next(bridged(game))
    assert not game.is_over
    for seat, views in enumerate(seen):
        (awaits, followed), final = views[-1], game.clone().final_view(seat)
        assert (awaits, str(followed)) == ("the deal", str(final))
        assert np.array_equal(followed.observation, final.observation)
        assert (final.dealer, final.key) == (last.dealer, game.view(seat).key)
        assert (final.points, final.totals) == (game.points, game.totals)
        for view in (followed, final):
            assert not (view.is_over or view.is_truncated or view.legal_actions())
            assert "the hand has ended" in str(view) and view._repr_svg_()
            with pytest.raises(InvalidInput, match="no world"):
                view.sample_world()


@each_variant("gin", among=["gin", "indian", "three_thirteen"])
def test_a_view_during_a_showdown_shows_no_guessed_card(name):
    players = 2 if name == "gin" else 3
    game = Game(name, seed=1, players=players, **short_match(name))
    view, _, seen = next(bridged(game))
    awaits, during = seen[view.seat][0]
    rivals = [seat for seat in range(players) if seat != view.seat]
    assert awaits.endswith("shows")
    assert [during.known[seat] for seat in rivals] == [view.known[seat] for seat in rivals]
    assert (during.unseen, during.totals) == (view.unseen, view.totals)
    shows = during.history[during.history[:, 0] == 9]
    earlier = view.history[view.history[:, 0] == 9]
    assert np.count_nonzero(shows[:, 1]) <= np.count_nonzero(earlier[:, 1])
