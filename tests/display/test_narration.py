"""What a seat is told of the moves that it has seen."""

from rummy_env.display.narration import narrate
from tests.oracles.cards import DECK
from tests.support.guided import GIN_HANDS, position, witnessed


def steps_of(game, moves, seat):
    steps = []
    for move in moves.split(";"):
        trial = game.clone()
        trial.play(move)
        steps += [witnessed(game, action, seat) for _, action in trial.moves[len(game.moves) :]]
    return steps


def told(game, moves, seat=1):
    return narrate(steps_of(game.clone(), moves, seat))


def test_a_meld_built_in_steps_reads_as_one_and_only_the_drawer_hears_the_card():
    game = position("rummy", hands=["7h 8h 9h 2c 5d", "Ks Qd"], stock="Th")
    moves = "draw stock; meld 7h 8h 9h Th; discard 2c; draw discard"
    rest = "from the stock, melded 7♥ 8♥ 9♥ 10♥ and discarded 2♣"
    assert told(game, moves) == [(0, f"drew {rest}"), (1, "took 2♣ from the pile")]
    assert told(game, moves, seat=0)[0] == (0, f"drew 10♥ {rest}")


def test_each_step_can_be_told_alone():
    game = position("rummy", hands=["7h 8h 9h 2c", "Ks Qd"], stock="Th")
    steps = steps_of(game, "draw stock; meld 7h 8h 9h Th; discard 2c", 1)
    assert [narrate([step])[0][1] for step in steps] == [
        "drew from the stock",
        "melded 7♥ 8♥ 9♥",
        "laid off 10♥ on 7♥ 8♥ 9♥",
        "discarded 2♣ and went out",
    ]


def test_a_borrow_is_told_though_it_ends_the_hand_of_a_match():
    facts = {"table": [(0, "5h 6h 7h 8h")], "episode": "match", "preset": "online"}
    game = position("rummy", "draw stock", hands=["8c", "Kd"], stock="8d", **facts)
    assert told(game, "borrow 8h 8c 8d") == [
        (0, "borrowed 8♥ from 5♥ 6♥ 7♥ 8♥, melded 8♣ 8♦ 8♥ and went out")
    ]


def test_a_new_hand_starts_a_new_sentence():
    """The loser deals, so the seat that knocks moves again."""
    game = position("gin", hands=GIN_HANDS, discard="2h", episode="match", next_dealer="loser")
    assert [seat for seat, _ in told(game, "draw discard; knock 4d; pass")] == [0, 0]


def test_a_rebuilt_stock_is_told():
    hands = ["7h 2c", "Ks Qd"]
    pile = [card for card in DECK if card not in ("7h", "2c", "Ks", "Qd", "4d")]
    game = position("rummy", hands=hands, discard=pile, stock="4d")
    assert told(game, "draw stock; discard 2c") == [
        (0, "drew from the stock and discarded 2♣ (the pile became a new stock)")
    ]


def test_gin_tells_a_knock_from_gin():
    for top, ending in [("2h", "knocked"), ("4c", "went gin")]:
        game = position("gin", hands=GIN_HANDS, discard=top, episode="match")
        ((_, words),) = told(game, "draw discard; knock 4d")
        assert words.endswith(f"from the pile, discarded 4♦ and {ending}")


def test_rummy500_tells_a_dig_a_swap_and_a_choice_of_place():
    table = [(1, "5h 6h 7h"), (1, "9h Th Jh"), (1, "Qc Qd Jk")]
    facts = {"table": table, "discard": "8h 3d 4c", "joker_swap": True}
    game = position("rummy500", hands=["Qs 2c", "Ks"], **facts)
    assert told(game, "draw 8h; layoff 8h 1; swap Qs 2") == [
        (
            0,
            "took 3 cards down to 8♥ from the pile, laid off 8♥ on 9♥ 10♥ J♥ "
            "and swapped Q♠ for the Joker in the queens",
        )
    ]


def test_kalooki_tells_calls_but_not_passes():
    game = position("kalooki", "draw stock", "discard 7h", hands=["7h 2c", "Ks Qs", "7c 7d"])
    assert told(game, "pass; draw discard", seat=0) == [(1, "took 7♥ from the pile")]
    assert told(game, "call; refuse", seat=0)[1] == (1, "refused the call and took 7♥")
    assert told(game, "call; allow", seat=0) == [
        (2, "called 7♥"),
        (1, "let the caller have 7♥ with a penalty card and drew from the stock"),
    ]


def test_canasta_tells_red_threes_the_pile_and_a_canasta():
    hands = ["9c 9d 9s 9s 2h Jk 5s 6s", "4c 4d", "7c 7d", "8c 8d"]
    game = position("canasta", hands=hands, discard="Jc Qc 9h", stock="3d Kc")
    assert told(game, "draw stock") == [(0, "drew from the stock and laid out 1 red three")]
    assert told(game, "draw discard; meld 9c 9d 9s 9s 2h Jk") == [
        (0, "took the pile of 3 cards and melded 9♣ 9♦ 9♥ 9♠ 9♠ 2♥ Joker for a mixed canasta")
    ]
