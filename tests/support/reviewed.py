"""These games have a mistake that needs no judge to see."""

from rummy_env import Game, GameRecord

HOSTILE = "</script><img src=x onerror=alert(1)>\x1b[31m"
OWN, RIVAL = "As 2s 3s 7h 7d 7c 9c Tc Jc Kd", "2h 4d 6c 8s 8h 9d Ts Qh Qs Kc"


def missed_gin(names=("Ann", "Bo"), rival=RIVAL, stock="3d 5c", **options):
    """Seat 0 draws 4s and could go gin, but breaks a run. The game stops at its next turn."""
    game = Game.from_position(
        "gin", hands=[OWN, rival], discard="5h", stock=f"4s {stock}", **options
    )
    for move in ("draw stock", "discard 2s", "draw stock", "discard Kc"):
        game.play(move)
    return GameRecord(game, names)


TYPED = f"""\
seat 1 deals
seat 0 is dealt {OWN}
5h is turned up
seat 0: pass
seat 1: pass
seat 0: draw stock 4s
seat 0: discard 2s
seat 1: draw stock
seat 1: discard Kc
"""
"""This is such a hand, as seat 0 saw it."""
