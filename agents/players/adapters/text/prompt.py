"""A View as a question for a language model."""

from rummy_env import View
from rummy_env.display.rulebook import rules_in_words


def prompt_for(view: View) -> str:
    setup = view.setup
    role = f"You are seat {view.seat} of {setup.players}; seats are numbered from 0."
    if setup.sides < setup.players:
        role += f" Your partner is seat {(view.seat + setup.sides) % setup.players}."
    if setup.reward == "win":
        role += f" Only winning the {setup.episode} counts, and not by how many points."
    notation = (
        "A card is a rank (A 2 3 4 5 6 7 8 9 T J Q K) and a suit (c d h s)"
        f"{', and Jk is a joker' if 'Jk' in setup.cards else ''}. "
        "A seat's known cards are those that everyone saw it take."
    )
    moves = [view.action_name(action) for action in view.legal_actions()]
    return "\n\n".join(
        [
            f"RULES\n{rules_in_words(setup)}",
            "\n".join(["TABLE", role, notation, str(view)]),
            "\n".join(["LEGAL MOVES", *moves]),
            "Make one move; you will be asked again if your turn goes on. You may think first. "
            "End your reply with a line of the form\nMOVE: <your move>",
        ]
    )
