"""A reply plays the move that was meant, or is refused."""

import pytest

import agents
from agents import TextAgent
from rummy_env import Game, IllegalMove
from tests.support.games import VARIANTS


def position(name, hand, draws=True, **options):
    game = Game.from_position(name, hands=[hand, "7c 7d 7s 8c 8d 8s 3c 3d 3s Ac"], **options)
    if draws:
        game.play("draw stock")
    return game


@pytest.fixture(scope="module")
def gin():
    return position("gin", "4h 5h 6h 9c 9d 9s Js Qs Ks As", discard="Qd", stock="2d").view()


def read(view, reply):
    return [view.action_name(action) for action in TextAgent.read(view, reply)]


# {this} is the move that is meant, and {that} another legal one.
PLAIN = [
    "MOVE: {this}\nAlternative move: {that}",
    "MOVE: {this}\nALTERNATIVE MOVE: {that}",
    "MOVE: {this}\n\nAlternatives considered:\n- {that}",
    "MOVE: {this}\nAlternatively, {that}.",
    "MOVE: {this}\nSecond-best move: {that}",
    "MOVE: {this}\nOpponent's likely move: {that}",
    "MOVE: {this}\nNext move: {that}",
    "MOVE: {this}\n\nReasoning: if I {that}, I fall behind.",
    "MOVE: {this} (not {that})",
    "MOVE: {this}\nAnswer: that is my best play.",
    "Previous move: {that}\nMOVE: {this}",
    "MOVE: {that}. No, wait. MOVE: {this}",
    "MOVE: {that}, no wait, MOVE: {this}",
    "MOVE: {that}\nActually, if I do that I fall behind.\nMOVE: {this}",
    "MOVE: {that}\nCorrected move: {this}",
    "Move: {that}\nThat has its risks.\nFinal answer: {this}",
    "Option 1\nMove: {that}\nOption 2\nMove: {this}\n\nMOVE: {this}",
    "LEGAL MOVES\n{that}\n{this}\n\nMOVE: {this}",
    "The form is MOVE: <your move>.\nMOVE: <{this}>",
    "Should I {that}? No.\r\n\r\n### **MOVE**: *{this}*\r\n",
    "So my answer is MOVE: {this}",
    "I can't win at once, so MOVE: {this}",
    "\u2192 Decision: MOVE: {this}",
    "MOVE: ~~{that}~~ {this}",
    "Thought: {that} is weak.\nAction: {this}",
    '{{"move": "{this}", "reasoning": "Next turn I can {that}"}}',
    '{{"reasoning": "MOVE: {that}? No, wait.", "Move": "{this}", "alternative_move": "{that}"}}',
    'Here it is:\n```json\n{{\n  "rejected": [{{"move": "{that}"}}],\n  "move": "{this}"\n}}\n```',
    "{{'move': '{this}', 'confidence': 'fair'}}",
    "<think>MOVE: {that}</think>\n{this}",
    "<THINKING>I will {that}.</THINKING><answer>{this}</answer>",
    "MOVE: {that}\n</think>\n\n```text\n{this}\n```",
    "The final answer is $\\boxed{{\\text{{{this}}}}}$",
    "If I {that}, I lose ground. So I will {this}.",
    "I don\u2019t want to {that}. I\u2019ll {this}. Good luck!",
    "The best move is to {this}, because it is safe.",
]
UNCLEAR = [
    "Alternative move: {that}",
    "Previous move: {that}",
    "Worst move: {that}",
    "Counter-move: {that}",
    "Opponent's MOVE: {that}",
    "For example, MOVE: {that}",
    "If he is close, MOVE: {that}",
    "MOVE: {that}?",
    "MOVE: {that} or {this}",
    "MOVE: {that} (or maybe not)",
    "MOVE: {that} if he is close, else the other",
    "MOVE: {that} would be bad",
    "MOVE: not {that}",
    "MOVE: {that}\nNo, wait.",
    "MOVE: {that}\nActually, I'll take the other one.",
    "MOVE: {that}\nThat's not right, I'll {this}.",
    "MOVE: {that}\nBetter move: {this}",
    "MOVE: {that}\nBut the other one is safer.",
    "MOVE: {this}\nor\nMOVE: {that}",
    "MOVE: {this}\nIf that is illegal, take this one.\nMOVE: {that}",
    "MOVE: {this}\nHmm. Or else:\nMOVE: {that}",
    "Move: {this}\nValue: 9\nMove: {that}\nValue: 1",
    "MOVE: {that}\nMOVE:",
    '[{{"move": "{this}", "value": 9}}, {{"move": "{that}", "value": 1}}]',
    '{{"move": null, "rejected": {{"move": "{that}"}}}}',
    '{{"reasoning": "I will {that}."}}',
    "<think>I will {that}.",
    "Should I {that}?",
    "{that}? No.",
    "I could {that}, but the other is safer.",
    "It would be a mistake to {that}.",
    "I was going to {that}.",
    "I refuse to give in and {that}.",
    "My opponent will {that}.",
    "Next turn, I will {that}.",
    "If he is close, I will {that}.",
    "I will {that} next turn.",
    "I will {that} unless he is close.",
    "I will {that}. On second thought, no.",
    "{that}. That throws the hand away.",
    "{that}: it loses.",
    "{that}, and I fall behind.",
    "{that} - too risky",
    "I'll {that}. That would cost too much, so I won't.",
    "MOVE: {that}\nNo that is too risky.",
    "Moves to avoid:\n{that}",
    "Legal moves:\n- {this}\n- {that}",
    "1. {this}\n2. {that}",
    "{this}\n\n{that}",
]


def decisions(name, preset):
    """One for each pair of kinds of move that an expert meets: (view, its move, another)."""
    game, found = Game(name, preset=preset, seed=3, observation="none"), {}
    expert = agents.load("expert", name, seed=0)
    while not game.is_over and len(game.moves) < 80:
        view = game.view()
        action = expert.choose(view)
        for other in sorted(set(view.legal_actions()) - {action}):
            moves = view.action_name(action), view.action_name(other)
            found.setdefault(tuple(move.split()[0] for move in moves), (view, *moves))
        game.step(action)
    return found.values()


@pytest.mark.exhaustive_beyond("gin")
@pytest.mark.parametrize(("name", "preset"), VARIANTS.values(), ids=VARIANTS)
def test_only_a_move_that_is_plainly_given_is_played(name, preset):
    def outcome(view, reply):
        try:
            return read(view, reply)
        except IllegalMove:
            return None

    wrong = [
        (reply, found)
        for view, this, that in decisions(name, preset)
        for forms, expected in [(PLAIN, [this]), (UNCLEAR, None)]
        for reply in (form.format(this=this, that=that) for form in forms)
        if (found := outcome(view, reply)) != expected
    ]
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("MOVE: knock 2d\nThat leaves 1.\nAlternative move: discard Ks", "knock 2d"),
        ("If I discard Ks, I lose my run. So I will throw the 2d.", "discard 2d"),
        ('{"move": "discard 2d", "reasoning": "Next turn I can knock"}', "discard 2d"),
        ("MOVE: discard Ks. No, wait. MOVE: knock 2d", "knock 2d"),
        ("MOVE: discard Ks\nThat breaks my run.\nMOVE: knock 2d", "knock 2d"),
        ("High cards are a risk, so I will **discard Ks**.", "discard Ks"),
        ("I'll discard 2d to knock next turn.", "discard 2d"),
        ("MOVE: knock 2d (1 deadwood)\nI discard 2d, and knock with the ace left.", "knock 2d"),
        ("MOVE: discard 2d\nI'll wait for gin. This is better than a knock.", "discard 2d"),
        ('{"action": "knock", "card": "2d"}<|im_end|>', "knock 2d"),
        ("MOVE: discard(2\u2666)", "discard 2d"),
    ],
)
def test_a_gin_reply_is_read_as_it_was_meant(gin, reply, move):
    assert read(gin, reply) == [move]


@pytest.mark.parametrize(
    "reply",
    [
        "I could discard 5h, but 2d is safer.",
        "I'll discard Ks. The 2d goes, I mean.",
        "MOVE: discard Ks\nThe 2d is safer, though.",
        "MOVE: discard Ks or 2d",
        "> MOVE: discard Ks\nThat was my first idea. I go with the 2d.",
        "MOVE: discard 2d, then knock",
        "MOVE: discard 2d (knock)",
        "MOVE: discard 2d\nI knock!",
    ],
)
def test_an_unclear_gin_reply_is_refused(gin, reply):
    with pytest.raises(IllegalMove, match="only MOVE: and the move"):
        read(gin, reply)


@pytest.mark.parametrize(
    "reply",
    [
        "First my run.\nMOVE: meld 7h 8h 9h\nNow the king.\nMOVE: discard Kd",
        "Move: meld 7h 8h 9h\nFinal move: discard Kd",
        "MOVE: meld 7h 8h 9h or Th",
        "MOVE: meld 7h 8h 9h (plus Th)",
        "MOVE: meld Qd Jk Jk as a run",
        "MOVE: meld 7h 8h Jk as the 6h",
    ],
)
def test_no_part_of_a_turn_or_of_a_meld_is_dropped(reply):
    view = position("rummy500", "7h 8h 9h Th Qd Jk Jk 2c", discard="5c", stock="Kd").view()
    assert read(view, "MOVE: meld 7h 8h 9h, then discard Kd") == ["meld run 7h 8h 9h"]
    with pytest.raises(IllegalMove, match="only MOVE: and the move"):
        read(view, reply)


@pytest.mark.parametrize("reply", ["MOVE: drop Ks", "I'll drop the king.", "I drop to 20 points."])
def test_a_word_of_plain_english_does_not_give_the_hand_up(reply):
    view = Game("indian", seed=0).view()
    assert read(view, "I drop.") == ["drop"]
    with pytest.raises(IllegalMove, match="only MOVE: and the move"):
        read(view, reply)
