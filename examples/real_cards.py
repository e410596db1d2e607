"""This advises a person who plays with real cards and types what happens.

python examples/real_cards.py gin       # Name any game. You are seat 0.
python examples/real_cards.py           # This reads the hand below, as if you typed it.

Type "undo" to take back a line. docs/events.md lists the events that you can type.
"""

import copy
import sys
from collections.abc import Iterable

import agents
import rummy_env

SAMPLE_HAND = """\
seat 1 deals
seat 0 is dealt 4h 5h 6h 9c 9d Js Qs 2c 3d Kd
Td is turned up
seat 0: pass
seat 1: draw discard
seat 1: discard 9h
seat 0: draw discard
seat 0: discard Kd
seat 1: draw stock
seat 1: discard 8c
seat 0: draw stock Ks
seat 0: knock 3d
seat 1 shows Tc Td Th 7h 7s 7d 2s 4s 5c Ac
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
        next_deal = "seat 0 deals\nseat 0 is dealt Ac 2d 3h 4s 5c 6d 7h 8s 9c Td\nKs is turned up"
        advise("gin", echo_lines(SAMPLE_HAND + next_deal))
