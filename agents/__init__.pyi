import rummy_env as _rummy_env

from .analysis.exact.response import BestResponse as BestResponse
from .analysis.exact.response import best_response as best_response
from .analysis.exact.response import exploitability as exploitability
from .analysis.exact.solver import solve as solve
from .analysis.moves import Analysis as Analysis
from .analysis.moves import analyze as analyze
from .analysis.reviews import Review as Review
from .analysis.reviews import review as review
from .apps.dataset import write_dataset as write_dataset
from .apps.replay.page import write_replay as write_replay
from .apps.review.players import review_players as review_players
from .arena import Difference as Difference
from .arena import Result as Result
from .arena import Standing as Standing
from .arena import Table as Table
from .arena import Tournament as Tournament
from .arena import evaluate as evaluate
from .arena import evaluate_table as evaluate_table
from .arena import tournament as tournament
from .players.adapters.text import TextAgent as TextAgent
from .players.loading import baselines as baselines
from .players.loading import load as load
from .players.mixture import mixture as mixture
from .players.search.worlds import belief as belief
from .players.search.worlds import plausible_worlds as plausible_worlds
from .players.search.worlds import world_weights as world_weights
from .players.solved.solution import Solution as Solution
from .training.envs.self_play import Rollout as Rollout
from .training.envs.self_play import SelfPlay as SelfPlay
from .training.envs.text_env import TextEnv as TextEnv
from .training.envs.vec_env import RummyVecEnv as RummyVecEnv
from .training.ppo.loading import load_network as load_network
from .training.ppo.loss import Minibatch as Minibatch
from .training.ppo.loss import ppo_loss as ppo_loss
from .training.ppo.networks import CardNetwork as CardNetwork
from .training.ppo.optimizer import Soap as Soap
from .training.ppo.policy import CardPolicy as CardPolicy
from .training.run.sweep import sweep as sweep
from .training.run.train import train as train

Agent = _rummy_env.Agent
