"""This runs four of OpenSpiel's algorithms, unchanged, on our gin.

CFR+ and outcome-sampling MCCFR solve a game of six cards. IS-MCTS and regret policy gradients play
the preset `mini`.

For a run that is 100 times as long: python open_spiel_algorithms.py 100
"""

import sys
from typing import Any

import pyspiel
from open_spiel.python import rl_agent_policy, rl_environment
from open_spiel.python.algorithms import cfr, ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.pytorch import policy_gradient

import agents
import rummy_env

TINY: dict[str, Any] = {"preset": "mini", "ranks": 3, "suits": 2, "hand_size": 2, "knock_limit": 3}
TINY["max_turns"] = 2


def train_cfr(game: Any, iterations: int) -> Any:
    solver = cfr.CFRPlusSolver(game)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    return solver.average_policy()


def train_mccfr(game: Any, iterations: int) -> Any:
    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(game)
    for _ in range(iterations):
        solver.iteration()
    return solver.average_policy()


def train_policy_gradients(game: Any, hands: int) -> Any:
    env = rl_environment.Environment(game)
    sizes = game.information_state_tensor_size(), game.num_distinct_actions()
    seats = {seat: policy_gradient.PolicyGradient(seat, *sizes, "rpg") for seat in (0, 1)}
    for _ in range(hands):
        step = env.reset()
        while not step.last():
            step = env.step([seats[step.current_player()].step(step).action])
        for learner in seats.values():
            learner.step(step)
    return rl_agent_policy.JointRLAgentPolicy(game, seats, use_observation=False)


if __name__ == "__main__":
    scale = int(sys.argv[1]) if sys.argv[1:] else 1
    rummy_env.register_open_spiel()
    tiny = pyspiel.load_game("rummy_env_gin", TINY | {"sorted_deals": True})
    policies = {"CFR+": train_cfr(tiny, scale), "MCCFR": train_mccfr(tiny, 300 * scale)}
    for name, policy in {"random": "random", **policies}.items():
        print(f"{name}: exploitability {agents.exploitability(policy, 'gin', **TINY):.4f} points")

    mini = pyspiel.load_game("rummy_env_gin", {"preset": "mini", "observation": "planes"})
    searcher = ismcts.ISMCTSBot(mini, mcts.RandomRolloutEvaluator(), 10, 2 * scale)
    trained = train_policy_gradients(mini, 200 * scale)
    for name, player in {"IS-MCTS": searcher, "policy gradients": trained}.items():
        result, _ = agents.evaluate("gin", [player, "random"], hands=4 * scale, preset="mini")
        low, high = result.mean_points_ci
        print(
            f"{name}: {result.mean_points:+.1f} points ({low:+.1f} to {high:+.1f}) against random"
        )
