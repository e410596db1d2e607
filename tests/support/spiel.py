"""Our gin and our agents, as OpenSpiel's algorithms take them."""

import pyspiel
from open_spiel.python.algorithms.best_response import BestResponsePolicy
from open_spiel.python.policy import Policy

import agents
import rummy_env


def spiel_game(rules):
    rummy_env.register_open_spiel()
    numbers = {name: -1 if value == "upcard" else value for name, value in rules.items()}
    return pyspiel.load_game("rummy_env_gin", numbers | {"sorted_deals": True})


class AsPolicy(Policy):
    def __init__(self, game, agent):
        super().__init__(game, [0, 1])
        self.agent, self.known = agents.load(agent, game.setup, other_rules=True), {}

    def action_probabilities(self, state, player_id=None):
        if (key := state.information_state_string()) not in self.known:
            (probabilities,) = self.agent.action_probabilities([state.view()])
            self.known[key] = {action: probabilities[action] for action in state.legal_actions()}
        return self.known[key]


class Unfolded:
    """A state that computes each fact and each child once, since OpenSpiel asks for them often."""

    def __init__(self, state):
        self.state, self.known = state, {}

    def __getattr__(self, name):
        def ask(*arguments):
            if (key := (name, *arguments)) not in self.known:
                answer = getattr(self.state, name)(*arguments)
                self.known[key] = Unfolded(answer) if name == "child" else answer
            return self.known[key]

        return ask


def best_response_values(game, policy):
    """OpenSpiel's `exploitability` gives their mean, but walks the tree more often."""
    root = Unfolded(game.new_initial_state())
    return [BestResponsePolicy(game, seat, policy, root).value(root) for seat in range(2)]
