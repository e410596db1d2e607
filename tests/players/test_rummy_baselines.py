import agents
from rummy_env import Game

RIVAL = "Ah 3d 5h 7d 9h Jh Kh 2s 6s Ts"


def turn_of(name, hand, *, rival=RIVAL, discard="Qs", stock="Ac", **options):
    game = Game.from_position("rummy", hands=[hand, rival], discard=discard, stock=stock, **options)
    agent, moves = agents.load(name, "rummy", seed=0), []
    while game.to_move == 0 and not game.is_over:
        action = agent.choose(game.view())
        moves.append(game.action_name(action))
        game.step(action)
    return game, moves


def test_greedy_plays_all_it_can_and_sheds_its_costliest_card():
    game, moves = turn_of("greedy", "4c 4d 4s 8c 9c Tc Jc Kd 2h")
    assert game.hand(0) == ["Ac", "2h"]
    assert moves[-1] == "discard Kd"


def test_greedy_chooses_between_overlapping_melds():
    game, _ = turn_of("greedy", "7c 7h 7s 8c 9c Tc 2h Kd")
    assert game.hand(0) == ["Ac", "2h"]


def test_greedy_takes_an_upcard_only_if_it_may_play_it():
    table = [(1, "5c 6c 7c")]
    _, online = turn_of("greedy", "Kd 2h 9s", discard="8c", table=table, preset="online")
    _, classic = turn_of("greedy", "Kd 2h 9s", discard="8c", table=table)
    assert online[:2] == ["draw discard", "layoff 8c 0"]
    assert classic[0] == "draw stock"


def test_expert_holds_a_meld_back_until_a_rival_is_close():
    hand = "4c 4d 4s 8c Kd 2h 6d"
    assert turn_of("expert", hand)[0].view().table == []
    assert turn_of("expert", hand, rival="Ah 3d")[0].view().table == [(0, ["4c", "4d", "4s"])]


def test_expert_goes_rummy_when_it_can():
    game, _ = turn_of("expert", "4c 4d 4s 8c 9c Tc")
    assert game.end_reason == "rummy"
