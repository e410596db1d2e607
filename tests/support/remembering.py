"""Agents that write down all that they are asked and told."""

import numpy as np


class Diary:
    """It plays its lowest legal action, which ends every game, and checks what it is promised."""

    def __init__(self):
        self.asked, self.last, self.calls, self.closed = {}, {}, [], 0

    def choose(self, view):
        self.calls.append(("choose", view.key))
        self.asked.setdefault(view.key, []).append(view)
        return view.legal_actions()[0]

    def episode_ended(self, view):
        self.calls.append(("ended", view.key))
        self.last[view.key] = view

    def close(self):
        self.closed += 1

    def check(self, episodes=None, is_finished=True):
        """Each key ended once, and was not asked about afterwards."""
        ended = set()
        for call, key in self.calls:
            assert key not in ended
            if call == "ended":
                ended.add(key)
        assert ended and all(v.is_over and not v.legal_actions() for v in self.last.values())
        assert not is_finished or ended >= set(self.asked)
        assert episodes is None or len(ended) == episodes


class BatchDiary(Diary):
    def act(self, views):
        return np.array([self.choose(view) for view in views])

    def episode_ended(self, views):
        for index in range(len(views.key)):
            super().episode_ended(views[index])


def registered(base, instances):
    """Return a subclass that lists its instances."""

    class Registered(base):
        def __init__(self):
            super().__init__()
            instances.append(self)

    return Registered
