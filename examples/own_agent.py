"""Write a gin player against the View, and measure it on duplicate deals."""

import agents
import rummy_env


class Hoarder(agents.Agent):
    """Plays as `greedy` does, but late in a hand knocks only with little deadwood."""

    def __init__(self) -> None:
        self.greedy = agents.load("greedy", "gin", seed=0)
        self.patient = agents.load("patient", "gin", seed=0)

    def choose(self, view: rummy_env.View) -> int:
        is_safe = view.turn < 8 or view.deadwood < 12
        return (self.greedy if is_safe else self.patient).choose(view)


result, _ = agents.evaluate("gin", [Hoarder(), "greedy"], hands=400)
low, high = result.mean_points_ci
print(f"{result.mean_points:+.1f} points a hand, 95% interval {low:+.1f} to {high:+.1f}")
