"""A snapshot is refused unless compiled code can be trusted with it. Bounds checks are on."""

import copy
import json
import random

import pytest

from rummy_env import Game, InvalidInput
from rummy_env.core.game import game_from_states
from rummy_env.core.snapshot import describe, restore
from rummy_env.engine.fields import Origin, meaning_of
from tests.support.games import VARIANTS
from tests.support.hidden import hands_of, stock_of
from tests.support.options import random_game
from tests.support.players import play_on, random_style

NUMBERS = [-2, -1, 0, 1, 2, 3, 4, 5, 7, 12, 13, 14, 40, 127, 128, 32767, 2**31 - 1]
CARDS = ["none", "Jk", "Ac", "2d", "3h", "3s", "7h", "Ks", "", "Jk Jk", "4c 4d 4h", "Ac " * 300]
NONSENSE = [None, 1.5, "x", [], [[1]], {}, {"x": 1}, [0] * 300]


def moments(game, rng, stride):
    """The game now and then, and at its end; each also as some seat determinizes it."""
    style = random_style(rng)
    for _ in range(40):
        play_on(game, rng.random(), style, moves=rng.randint(1, stride))
        yield game.clone()
        yield game.view(rng.randrange(game.setup.players)).sample_world(rng.randrange(99))
        if game.is_over:
            return


def places(dtype, rng):
    """The path to each fact, with any index into each list."""
    if dtype.subdtype:
        indices = [rng.randrange(min(size, rng.choice([2, 4, 99]))) for size in dtype.shape]
        return [[*indices, *rest] for rest in places(dtype.base, rng)]
    if dtype.names in (None, ("of",)):
        return [[]]
    held = [name for name in dtype.names if dtype[name].itemsize]
    names = [name for name in held if meaning_of(dtype[name]).origin == Origin.PLAY]
    return [[name, *rest] for name in names for rest in places(dtype[name], rng)]


def put(facts, path, change):
    for step, following in zip(path, [*path[1:], None], strict=True):
        blank = {str: {}, int: []}.get(type(following), 0)
        if isinstance(step, int):
            facts.extend(copy.copy(blank) for _ in range(step + 1 - len(facts)))
        elif step not in facts:
            facts[step] = blank
        if following is None:
            facts[step] = change(facts[step])
        facts = facts[step]


def changed(old, rng, setup):
    if rng.random() < 0.05:
        return rng.choice(NONSENSE)
    if isinstance(old, str) or (old == 0 and rng.random() < 0.2):
        words = [phase.name for phase in setup._spec.phases] + [*setup.end_reasons]
        return rng.choice(rng.choice([CARDS, CARDS, words, [a.name for a in setup.actions]]))
    return rng.choice([old + 1, old - 1, int(not old), rng.choice(NUMBERS)])


def with_a_card_moved(snapshot, rng):
    """The pack stays whole, so the other checks have to notice."""
    heaps = [text.split() for text in (snapshot["discard"], snapshot["stock"], *snapshot["hands"])]
    source, target = rng.choice([heap for heap in heaps if heap]), rng.choice(heaps)
    for _ in range(rng.choice([1, 1, 1, len(source)])):
        target.insert(rng.randint(0, len(target)), source.pop(rng.randrange(len(source))))
    if rng.random() < 0.5:
        source.append(target.pop(rng.randrange(len(target))))
    discard, stock, *hands = map(" ".join, heaps)
    return snapshot | {"discard": discard, "stock": stock, "hands": hands}


def mutants(game, rng):
    """One for each fact, some with two facts changed, and some with cards moved."""
    setup, snapshot = game.setup, describe(game._states)
    public, text = setup._spec.dtypes.public, json.dumps(snapshot)
    paths = [[part, *p] for part in ("play", "match") for p in places(public[part], rng)]
    paths += [["hands", rng.randrange(setup.players)], ["discard"], ["stock"]]
    for chosen in [[path] for path in paths] + [rng.sample(paths, 2) for _ in range(10)]:
        mutant = json.loads(text)
        for path in chosen:
            put(mutant, path, lambda old: changed(old, rng, setup))
        yield mutant
    yield from (with_a_card_moved(snapshot, rng) for _ in range(10))


def use(game, rng, moves):
    """Look, determinize and play on, as a replay with an agent would."""
    for _ in range(moves):
        view = game.view(rng.randrange(game.setup.players))
        assert 0 <= view.observation.min() <= view.observation.max() <= 1
        assert str(view) and hands_of(view.sample_world(0))[view.seat] == view.hand
        if game.is_over:
            return
        action = rng.choice(game.legal_actions())
        assert game.action_name(action)
        game.step(action)


def count_refused(game, rng, moves):
    refused = 0
    for mutant in mutants(game, rng):
        try:
            states = restore(game.setup, mutant)
        except InvalidInput as error:
            assert "\n" not in str(error)
            refused += 1
        else:
            use(game_from_states(states), rng, moves)
    return refused


def assert_restored(game):
    states = restore(game.setup, json.loads(json.dumps(describe(game._states))))
    assert states.records["public"] == game._states.records["public"]
    again = game_from_states(states)
    assert (hands_of(again), stock_of(again)) == (hands_of(game), stock_of(game))


@pytest.mark.parametrize("variant", VARIANTS)
def test_whatever_play_leads_to_is_restored_whole(variant):
    rng = random.Random(0)
    for _ in range(2):
        for game in moments(random_game(variant, rng, max_turns=20), rng, stride=16):
            assert_restored(game)


def test_a_hand_of_one_card_is_restored_until_it_is_out():
    game = Game.from_position(
        "rummy", hands=["9h", "Kc"], stock="Th", table=[(0, "6h 7h 8h")], hand_size=1
    )
    for move in ("draw stock", "layoff 9h 0", "layoff Th 0"):
        game.play(move)
        assert_restored(game)
    assert game.is_over


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_changed_fact_is_refused_or_does_no_harm(variant):
    rng, (name, preset) = random.Random(1), VARIANTS[variant]
    game = Game(name, preset=preset, seed=1, episode="match")
    play_on(game, 1, moves=25)
    assert count_refused(game, rng, moves=4) > 20


@pytest.mark.parametrize(
    ("name", "path", "fact", "cause"),
    [
        ("gin", ["stock"], "", "it has .. 0 times, but the pack has 1"),
        ("gin", ["stock"], "Ac " * 300, "more cards than the pack"),
        ("gin", ["play", "to_move"], 2, "to_move must be a whole number from 0 to 1"),
        ("gin", ["play", "upcard"], "none", "upcard does not agree"),
        ("gin", ["play", "colour"], 1, "knows no fact 'colour'"),
        ("gin", ["match", "hands_played"], 1, "hands_played must be 0, not 1"),
        ("gin", ["match", "eliminated"], 1, "eliminated does not agree"),
        ("rummy", ["match", "totals"], [0, 0, 5], "totals must be a list of at most 2"),
        ("rummy", ["play", "meld_count"], 99, "meld_count must be from 0 to 17"),
        ("rummy500", ["play", "laid_count"], 1, "laid_jokers are not the jokers"),
        ("kalooki", ["play", "deal"], 40, "deal must be one of"),
        ("kalooki51", ["play", "table", "count"], 1, "a meld has 3 cards or more"),
        ("three_thirteen", ["match", "round"], 12, "round must be from 1 to 11"),
        ("indian", ["play", "set_aside"], "none", "set_aside must be a card"),
        ("canasta", ["play", "duties", "points_due"], 15, "duties before the draw"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_the_fault_is_named(name, path, fact, cause):
    game = Game(name, seed=0)
    snapshot = describe(game._states)
    put(snapshot, path, lambda _: fact)
    with pytest.raises(InvalidInput, match=f"no possible game: .*{cause}"):
        restore(game.setup, snapshot)
