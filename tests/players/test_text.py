"""Playing through text, with scripted stand-ins for a language model."""

import random
import re

import pytest

import agents
from agents import TextAgent
from rummy_env import Game, IllegalMove, InvalidInput, Setup, Views
from rummy_env.display.rulebook import rules_in_words
from tests.support.games import VARIANTS

each_game = pytest.mark.parametrize(("name", "preset"), VARIANTS.values(), ids=VARIANTS)
CHATTER = [
    "{}",
    "I could pass or stop, and 9c is no use.\n\n**MOVE:** `{}`.",
    '{{"reason": "why not", "move": "{}"}}',
    "<think>MOVE: discard 2c?</think>I will {}, as it looks best.",
]


def listed(prompt):
    return prompt.split("LEGAL MOVES\n")[1].split("\n\n")[0].splitlines()


class Script:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        return self.replies.pop(0)


def gin(drawn=True):
    hands = ["4h 5h 6h 9c 9d 9h Js Qs Ks As", "7c 7d 7h 7s 8h 2c 2d 2s Ac Ad"]
    game = Game.from_position("gin", hands=hands, discard="Qd", stock="Td")
    if drawn:
        game.play("draw stock")
    return game


def long_run(name="rummy", spare="2c"):
    hands = [f"7h 8h 9h Th Jh {spare} 4d", "Ks Qs"]
    game = Game.from_position(name, hands=hands, discard="5c", stock="Kd")
    game.play("draw stock")
    return game


def play(game, agent, actions):
    for _ in range(actions):
        game.step(agent.choose(game.view()))


@pytest.mark.exhaustive_beyond("rummy")
@each_game
def test_an_experts_moves_survive_being_put_into_words(name, preset):
    game = Game(name, preset=preset, seed=1, episode="match")
    expert, rng = agents.load("expert", name, seed=0), random.Random(0)
    for _ in range(120):
        if game.is_over:
            break
        view = game.view()
        action = expert.choose(view)
        model = Script(rng.choice(CHATTER).format(view.action_name(action)))
        assert TextAgent(model).choose(view) == action
        assert len(model.prompts) == (len(view.legal_actions()) > 1)
        if model.prompts and rng.random() < 0.2:
            moves = listed(model.prompts[0])
            assert [TextAgent.read(view, m) for m in moves] == [[a] for a in view.legal_actions()]
        game.step(action)


@each_game
def test_a_prompt_names_no_card_that_the_seat_has_not_seen(name, preset):
    game, expert = Game(name, preset=preset, seed=2), agents.load("expert", name, seed=0)
    seen = [set() for _ in range(game.setup.players)]
    for _ in range(40):
        if game.is_over:
            break
        view = game.view()
        face_up = {*view.discard_pile, getattr(view, "set_aside", "")}
        face_up |= {card for meld in getattr(view, "melds", []) for card in meld.cards}
        face_up |= {card for _, cards in getattr(view, "table", []) for card in cards}
        if getattr(view, "first_out", None) is not None:  # Going out shows the whole hand.
            face_up |= set(game.hand(view.first_out))
        for seat, cards in enumerate(seen):
            cards |= face_up | set(game.hand(seat))
        meanings = {card for meld in getattr(view, "melds", []) for card in meld.stands_for}
        table = TextAgent.prompt(view).split("\nTABLE\n")[1].split("LEGAL MOVES")[0]
        assert set(view.hand) <= set(re.findall(r"\b(?:[2-9ATJQK][cdhs]|Jk)\b", table))
        assert set(re.findall(r"\b[2-9ATJQK][cdhs]\b", table)) <= seen[view.seat] | meanings
        game.step(expert.choose(view))


@each_game
def test_every_presets_rules_are_put_into_short_words(name, preset):
    for other in Setup(name, preset=preset).presets:
        hand, match = (Setup(name, preset=other, episode=e) for e in ("hand", "match"))
        assert not re.search(r"None|[{}]", rules_in_words(hand) + rules_in_words(match))
        assert 250 < len(rules_in_words(hand)) <= len(rules_in_words(match)) < 2500


def test_the_prompt_gives_the_rules_in_force():
    usual = TextAgent.prompt(Game("gin", seed=0).view())
    game = Game("gin", seed=0, preset="online", episode="match", gin_bonus=77, target_score=321)
    changed = TextAgent.prompt(game.view())
    assert "big gin" in usual and "big gin" not in changed
    for words in ["deadwood and 77", "reaches 321", "20 for every hand won"]:
        assert words in changed and words not in usual


def after(moves, deck, **options):
    """Seat 0's prompt in gin, once a stacked hand has had these moves."""
    game = Game("gin", decks=[deck.split()], first_dealer=1, first_upcard_offer=False, **options)
    for move in moves.split(", "):
        game.play(move)
    return TextAgent.prompt(game.view(0))


OWN, THEIRS = "4h 5h 6h Js Qs Ks 2c 3d 7d", "7c 8c 8d 8h Tc Td Th Jc Jd Jh"


def test_the_prompt_tells_oklahoma_s_stake_once_the_first_up_card_is_in_the_hand():
    doubled, single = (
        after("draw discard", f"{OWN} {held} {THEIRS} {up}", preset="oklahoma")
        for held, up in [("9d", "9s"), ("9s", "9d")]
    )
    differences = set(doubled.splitlines()) - set(single.splitlines())
    assert any("doubl" in line for line in differences)


def test_the_prompt_gives_discards_in_their_order_and_explains_lay_offs():
    for first, second in [("Jh", "7c"), ("7c", "Jh")]:
        turns = [f"draw stock, discard {card}" for card in ("2c", first, "3d", second)]
        prompt = after(", ".join([*turns, "draw stock"]), f"{OWN} 9d {THEIRS} 9s")
        assert re.search(rf"Seat 1[^\n]*discard[^\n]*{first}[^\n]*{second}", prompt)
    assert "lays off: cards that extend the knocker's melds" in prompt


def test_the_prompt_says_when_only_winning_counts():
    points, win = (
        TextAgent.prompt(Game("gin", seed=0, reward=r).view()) for r in ("points", "win")
    )
    assert "Only winning the hand counts" in win and "Only winning" not in points


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Discard TD", "discard Td"),
        ("\ufeffdiscard 10♦\ufe0f\r\n", "discard Td"),
        ("I'll discard the ten of diamonds.", "discard Td"),
        ("I discard Td as it is high, and discard 10d it is.", "discard Td"),
        ("discard as", "discard As"),
        ("I should not discard As, so I discard Td.", "discard Td"),
        ("Rather than knock Td, discard Td", "discard Td"),
        ("I keep my runs and discard Td, to draw stock next.", "discard Td"),
        ("Discard Td and knock!", "knock Td"),
        ("I knock, discarding the 10 of Diamonds", "knock Td"),
        ("MOVE: discard As\nNo, wait.\nMOVE:\n  knock with Td", "knock Td"),
        ("```\nknock Td\n```", "knock Td"),
    ],
)
def test_a_move_is_found_in_chatter(reply, move):
    view = gin().view()
    assert [view.action_name(action) for action in TextAgent.read(view, reply)] == [move]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("Draw from the stock, then discard As.", "draw stock"),
        ("I draw from the discard pile", "draw discard"),
        ("Take the up-card.", "draw discard"),
    ],
)
def test_a_draw_is_found_in_chatter(reply, move):
    view = gin(drawn=False).view()
    assert [view.action_name(action) for action in TextAgent.read(view, reply)] == [move]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "does not plainly give one move"),
        ("Hmm, a hard one.", "does not plainly give one move"),
        ("I won't discard Td.", "does not plainly give one move"),
        ("<think>discard Td", "does not plainly give one move"),
        (None, "a reply is text"),
        ("MOVE: discard Td, knock As", "several moves (discard td, knock as)"),
        ("discard Td or As", "is not plainly one move"),
        ("MOVE: fold", "unknown move 'fold'"),
        ("MOVE: discard 1x", "unknown card"),
        ("MOVE: discard 7c", "7c is not in the hand"),
        ("I might discard Td.\nMOVE: knock 4h", "22 deadwood, limit 10"),
        ("draw stock", "a card has been drawn"),
    ],
)
def test_a_bad_reply_is_told_why_and_asked_again(reply, reason):
    game, model = gin(), Script(reply, "MOVE: discard Td")
    assert game.action_name(TextAgent(model).choose(game.view())) == "discard Td"
    first, second = model.prompts
    assert second.startswith(first) and reason in second[len(first) :]


def test_it_gives_up_after_so_many_attempts():
    model = Script(*["discard 7c"] * 5)
    with pytest.raises(IllegalMove, match=r"no legal move in 2 replies.*7c is not in the hand"):
        TextAgent(model, attempts=2).choose(gin().view())
    assert len(model.prompts) == 2


@pytest.mark.parametrize("name", ["rummy", "rummy500"])
def test_a_move_of_several_actions_is_asked_for_once(name):
    game, model = long_run(name), Script("Meld 7h, 8h, 9h, 10h and Jh.", "discard Kd")
    play(game, TextAgent(model), 4)
    assert game.view().table == [(0, ["7h", "8h", "9h", "Th", "Jh"])]
    assert (game.hand(0), len(model.prompts)) == (["2c", "4d"], 2)


def test_a_canasta_meld_is_one_move():
    hands = ["Ac Ad Ah Ah 2h 5c 6c", "Ks Qs"]
    game = Game.from_position("canasta", hands=hands, discard="5d", stock="Kd Qd")
    game.play("draw stock")
    play(game, TextAgent(Script("MOVE: meld Ac Ah Ah 2h")), 4)
    assert game.view().table == [(0, ["Ac", "Ah", "Ah", "2h"])]


def test_long_moves_in_interleaved_games_are_each_finished():
    games = [long_run(), long_run(), long_run(spare="3c")]
    whole = "meld 7h 8h 9h Th Jh"
    model = Script(whole, whole, "meld 7h 8h 9h Th", "discard 3c")
    agent = TextAgent(model)
    for order in (games, games[::-1], games):
        for game, action in zip(order, agent.act(Views.of([g.view() for g in order])), strict=True):
            game.step(action)
    assert [len(game.view().table[0][1]) for game in games] == [5, 5, 4]
    assert not model.replies and not agent._unfinished


def test_a_long_move_is_played_whole_or_not_at_all():
    game, model = long_run(), Script("meld 7h 8h 9h Th Jh Qh", "lay off Th on meld 0", "discard Kd")
    play(game, TextAgent(model), 1)
    assert game.view().table == []
    assert "Qh is not in the hand" in model.prompts[1] and "table is empty" in model.prompts[2]


def test_a_stand_in_with_only_the_prompt_plays_in_the_arena():
    def model(prompt):
        return f"MOVE: {listed(prompt)[0]}"

    class First(agents.Agent):
        def choose(self, view):
            return view.legal_actions()[0]

    by_text, direct = (
        agents.evaluate("gin", [player, "greedy"], hands=8)[0]
        for player in (TextAgent(model), First())
    )
    assert by_text.mean_points == direct.mean_points != 0


def test_misuse_is_refused():
    with pytest.raises(InvalidInput, match="function from a prompt"):
        TextAgent("a model's name")
    with pytest.raises(InvalidInput, match="attempts must be"):
        TextAgent(str, attempts=0)
    with pytest.raises(IllegalMove, match="not to move"):
        TextAgent.prompt(gin().view(1))
