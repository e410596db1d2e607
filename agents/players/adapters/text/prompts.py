"""This module words the parts of a question. `TextAgent` and `TextEnv` put them together."""

from rummy_env import Setup, View
from rummy_env.display.rulebook import rules_in_words


def rules(setup: Setup) -> str:
    return f"RULES\n{rules_in_words(setup)}"


def introduction(view: View) -> str:
    """Say who the reader is, and how cards are written."""
    setup = view.setup
    role = f"You are seat {view.seat} of {setup.players}; seats are numbered from 0."
    if setup.sides < setup.players:
        role += f" Your partner is seat {(view.seat + setup.sides) % setup.players}."
    if setup.reward == "win":
        role += f" Only winning the {setup.episode} counts, and not by how many points."
    return (
        f"{role}\nA card is a rank (A 2 3 4 5 6 7 8 9 T J Q K) and a suit (c d h s)"
        f"{', and Jk is a joker' if 'Jk' in setup.cards else ''}. "
        "A seat's known cards are those that everyone saw it take."
    )


def legal_moves(view: View) -> list[str]:
    return [view.action_name(action) for action in view.legal_actions()]


def question(moves: list[str]) -> str:
    """List the legal moves, and ask for one."""
    return "\n".join(["LEGAL MOVES", *moves]) + (
        "\n\nMake one move; you will be asked again if your turn goes on. You may think first. "
        "End your reply with a line of the form\nMOVE: <your move>"
    )
