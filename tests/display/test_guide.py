"""What must hold of every guide, over seeded play under random rules."""

import random
import re
from collections import Counter
from itertools import combinations

from rummy_env import Game, View
from rummy_env.display.narration import narrate
from rummy_env.display.words import format_card
from tests.support.games import VARIANTS
from tests.support.guided import after_offer, each_variant, guide_of, labels, witnessed
from tests.support.hidden import hands_of, rearranged, stock_of
from tests.support.options import crowded_game, random_game
from tests.support.players import Style, choose

# "9s" may be the nines.
CARD_NAME = re.compile(r"\b([A2-9TJQK][cdh]|[TJQK]s|Jk)\b")
SMALL_HAND = 5


def moments(name, seeds, share=0.05):
    """Games at some of their decisions, and at the first with each mix of kinds of action."""
    for seed in seeds:
        rng, met = random.Random(seed), set()
        if name == "rummy" and seed % 2:
            game = crowded_game(name, rng)
        else:
            game = random_game(name, rng, episode="hand", max_turns=50)
        while not game.is_over:
            view = game.view()
            kinds = frozenset(view.setup.actions[action].kind for action in view.legal_actions())
            if (view.phase, kinds) not in met or rng.random() < share:
                yield game, rng
            met.add((view.phase, kinds))
            game.step(choose(view, Style(skill=0.9), rng))


def picks_to_try(guide, rng):
    view, hand = guide.view, guide.view.hand
    picks = [[], hand, *([card] for card in hand), *(offer.cards for offer in guide.suggested())]
    picks += [guide.offer_for(action).cards for action in view.legal_actions()]
    picks += [rng.sample(hand, rng.randint(1, len(hand))) for _ in range(2)]
    if len(hand) <= SMALL_HAND:
        picks += [pick for size in range(len(hand)) for pick in combinations(hand, size)]
    for rank in {card[0] for card in hand} if view.setup.game == "canasta" else ():
        picks += combinations([card for card in hand if card[0] in (rank, "2") or card == "Jk"], 3)
    return sorted({tuple(sorted(pick)) for pick in picks})


def check_offer(game, offer):
    """Returns the actions that it makes."""
    before, trial = game.view(), after_offer(game, offer)
    after = trial.view(before.seat)
    gone = Counter(before.hand) - Counter(after.hand)
    has_new_cards = len(after.discard_pile) < len(before.discard_pile)
    assert gone <= Counter(offer.cards) if has_new_cards else gone == Counter(offer.cards)
    assert {seat for seat, _ in trial.moves[len(game.moves) :]} == {before.seat}
    if hasattr(before, "table") and offer.cards:
        assert offer.label.endswith("and go out") <= (not after.hand)
        assert offer.label.endswith("and go out") or after.hand or has_new_cards
    kind, _, number = offer.place.partition(":")
    if kind == "meld":
        assert before.table[int(number)] != after.table[int(number)]
    elif number:
        assert after.discard_pile == before.discard_pile[: int(number)]
    return [action for _, action in trial.moves[len(game.moves) :]]


def check_decision(game, rng):
    guide, legal = guide_of(game), game.legal_actions()
    reached, used, words = set(), set(), [guide.prompt()]
    for pick in picks_to_try(guide, rng):
        offers = guide.offers(rng.sample(pick, len(pick)))
        assert len(set(labels(offers))) == len(offers)
        assert bool(guide.why_not(pick)) != bool(offers)
        words += [*labels(offers), guide.why_not(pick)]
        for offer in offers:
            assert tuple(sorted(offer.cards)) == pick or (not pick and guide.view.phase == "choice")
            reached.update(check_offer(game, offer))
            used.update(() if offer.place.startswith("pile") and offer.moves[1:] else offer.cards)
    assert reached >= set(legal)
    assert guide.playable() >= used
    assert guide.playable() == used or len(guide.view.hand) > SMALL_HAND
    assert len(guide.suggested()) <= 5
    assert all(offer in guide.offers(offer.cards) for offer in guide.suggested())

    steps = [guide.offer_for(action) for action in legal]
    assert len(set(labels(steps))) == len(legal)
    assert [after_offer(game, step).moves[len(game.moves) :] for step in steps] == [
        [(game.to_move, action)] for action in legal
    ]
    assert re.fullmatch(r"[A-Z0-9][^.]+[^ ,]\.", guide.prompt())
    assert not CARD_NAME.search(" ".join(words + labels(steps)))


@each_variant("gin", "rummy")
def test_every_offer_is_legal_and_every_legal_action_is_offered(name):
    phases = set()
    for game, rng in moments(name, range(2), share=0.01):
        check_decision(game, rng)
        phases.add(game.view().phase)
    assert len(phases) >= 2


@each_variant("gin", "rummy500", "canasta")
def test_a_hand_can_be_played_out_by_offers_alone(name):
    """The player takes what is suggested, and otherwise throws what greedy play would."""
    game, rng = Game(VARIANTS[name][0], preset=VARIANTS[name][1], seed=3), random.Random(0)
    followed = 0
    while not game.is_over:
        guide = guide_of(game)
        if offers := guide.suggested():
            followed += 1
        else:
            hint = guide.offer_for(choose(game.view(), Style(), rng))
            offers = [offer for offer in guide.offers(hint.cards) if offer.moves == hint.moves]
            offers = offers or guide.offers(hint.cards) or guide.offers(guide.view.hand[:1])
        game = after_offer(game, offers[0])
    assert followed
    assert game.end_reason not in game.setup._spec.stall_reasons


@each_variant("gin")
def test_facts_are_short_and_only_the_mover_is_offered_moves(name):
    for game, rng in moments(name, range(2)):
        seat = (game.to_move + rng.randrange(1, game.setup.players)) % game.setup.players
        guide = guide_of(game, seat)
        facts = guide.table_facts() + guide.seat_facts(game.to_move) + guide.seat_facts(seat)
        assert all(fact.isascii() and 0 < len(fact) <= 24 for fact in facts)
        assert not (guide.prompt() or guide.offers() or guide.suggested() or guide.playable())
        assert guide.why_not(guide.view.hand[:1]) == "It is not your turn."
        if hasattr(guide.view, "table"):
            assert [meld[:2] for meld in guide.table_melds()] == guide.view.table


def all_words(guide):
    view = guide.view
    return (
        [guide.table_facts(), guide.table_melds(), guide.prompt(), guide.playable()],
        [guide.seat_facts(seat) for seat in range(view.setup.players)],
        [guide.offers(), guide.suggested(), guide.why_not(view.hand[:3])],
        [guide.offers([card]) for card in view.hand],
        [guide.offer_for(action) for action in view.legal_actions()],
    )


def with_hidden_cards_shuffled(game, seat, rng):
    """Red threes stay where they are, since canasta shows them as they come."""
    view, places = game.view(seat), [*hands_of(game), stock_of(game)]
    shown = [*view.known[:seat], view.hand, *view.known[seat + 1 :], []]
    spots = []
    for place, known in zip(places, map(Counter, shown), strict=True):
        for index, card in enumerate(place):
            known[card] -= 1
            if known[card] < 0 and card not in ("3d", "3h"):
                spots.append((place, index))
    cards = [place[index] for place, index in spots]
    for (place, index), card in zip(spots, rng.sample(cards, len(cards)), strict=True):
        place[index] = card
    return rearranged(game, places[:-1], places[-1])


@each_variant("rummy")
def test_no_word_depends_on_a_hidden_card(name, monkeypatch):
    sample_world, draws = View.sample_world, 0
    for game, rng in moments(name, range(2), share=0.02):
        words = all_words(guide_of(game))
        twin = with_hidden_cards_shuffled(game, game.to_move, rng)
        with monkeypatch.context() as patch:
            patch.setattr(View, "sample_world", lambda view, _: sample_world(view, 99))
            assert all_words(guide_of(twin)) == words

        names = {game.action_name(action): action for action in game.legal_actions()}
        action = names.get("draw stock", names.get("allow"))
        if action is not None and getattr(game.view(), "recycled", []) == []:
            after = game.clone()
            after.step(action)
            rival = (game.to_move + 1) % game.setup.players
            if len(after.hand(rival)) > len(game.hand(rival)):  # A caller sees its penalty card.
                rival = (rival + 1) % game.setup.players
            twin = with_hidden_cards_shuffled(game, rival, rng)
            told = [narrate([witnessed(each.clone(), action, rival)]) for each in (game, twin)]
            assert told[0] == told[1]
            draws += stock_of(twin)[:1] != stock_of(game)[:1]
    assert draws


@each_variant("rummy")
def test_a_narration_names_each_card_that_a_mover_showed(name):
    for seed in range(2):
        rng = random.Random(seed)
        game = random_game(name, rng, episode="match", max_turns=20, max_hands=2)
        while not game.is_over:
            mover, hands, steps, shown = game.to_move, game.view().hands_played, [], Counter()
            while (game.to_move, game.view().hands_played) == (mover, hands):
                action = choose(game.view(), Style(), rng)
                held = Counter(game.hand(mover))
                shown += held - Counter(witnessed(game.clone(), action, mover)[2].hand)
                steps.append(witnessed(game, action, (mover + 1) % game.setup.players))
            told = narrate(steps)
            is_silent = name == "kalooki" and game.setup.actions[action].name == "pass"
            assert [seat for seat, _ in told] == [mover] * (not is_silent)
            for card, count in shown.items():
                assert told[0][1].count(format_card(card)) >= count
