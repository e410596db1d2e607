"""A search finds every way in which the masks let a turn end."""

from tests.support.hidden import state_bytes


def ends_of_turn(game):
    """Return a Game for each distinct end of the turn in progress. Fail at a dead end or a loop."""
    start, ends, done, path = game.view(), [], set(), set()

    def explore(position):
        key, view = state_bytes(position), position.view()
        assert key not in path, f"a loop:\n{position}"
        if key in done:
            return
        done.add(key)
        if (view.turn, view.hands_played) != (start.turn, start.hands_played):
            ends.append(position)
            return
        assert position.legal_actions(), f"a dead end:\n{position}"
        path.add(key)
        for action in position.legal_actions():
            following = position.clone()
            following.step(action)
            explore(following)
        path.remove(key)

    explore(game)
    return ends
