"""The table at the moment when a hand ends, which a match otherwise clears at once."""

from rummy_env.core.game import Game


def last_look(before: Game, action: int) -> Game:
    """The game after an action that ends a hand, with that hand's cards still lying there.

    It is for looking at: a match that would go on reads as over and truncated.
    """
    frozen = before.clone()
    public = frozen._states.records["public"]
    most_hands = public["rules"]["max_hands"].copy()
    public["rules"]["max_hands"] = public["match"]["hands_played"] + 1  # So none is dealt after it.
    frozen.step(action)
    frozen._states.records["public"]["rules"]["max_hands"] = most_hands
    frozen._look()
    return frozen
