"""This advises a person who plays with real cards and types what happens.

python examples/real_cards.py gin       # Name any game. You are seat 0.
python examples/real_cards.py           # This reads the hand below, as if you typed it.

Type "undo" to take back a line. docs/following.md shows the wording that you can type.
"""

import copy
import sys
from collections.abc import Iterable

import agents
import rummy_env

SAMPLE_HAND = """\
opponent deals
my hand: 4h 5h 6h 9c 9d Js Qs 2c 3d Kd
up-card: 10d
I pass
they take the 10d and discard the 9h
I take the 9h
I discard the king of diamonds
they draw and discard 8c
I draw Ks
I knock with 3d
they show Tc Td Th 7h 7s 7d 2s 4s 5c Ac
"""


def advise(game: str, lines: Iterable[str]) -> None:
    follower = rummy_env.Follower(game, seat=0, episode="match")
    adviser, hands = agents.load("expert", follower.setup), 0
    undo_stack: list[rummy_env.Follower] = []
    print("Who deals? Type as in: seat 1 deals")
    for line in filter(None, map(str.strip, lines)):
        if line.lower() == "undo":
            follower = undo_stack.pop() if undo_stack else follower
        else:
            before = copy.copy(follower)
            try:
                follower.see(line)
            except rummy_env.InvalidInput as error:
                print(error)
                continue
            undo_stack.append(before)
        if follower.awaits:
            print(f"Now tell me {follower.awaits}.")
            continue
        view = follower.view()
        if view.hands_played > hands or view.is_over:
            print(f"The last hand's points: {view.points}. The totals: {view.totals}")
        hands = view.hands_played
        if view.legal_actions():
            melds = ", ".join(map(" ".join, view.best_melds())) or "none"
            print(f"Your melds: {melds}. I would {view.action_name(adviser.choose(view))}.")


def echo_lines(text: str) -> Iterable[str]:
    for line in text.splitlines():
        print(f"> {line}")
        yield line


if __name__ == "__main__":
    if sys.argv[1:]:
        advise(sys.argv[1], sys.stdin)
    else:
        next_deal = "I deal\nmy hand: Ac 2d 3h 4s 5c 6d 7h 8s 9c Td\nup-card: Ks"
        advise("gin", echo_lines(SAMPLE_HAND + next_deal))
