"""This package holds the PPO learner, with its networks, rollout buffer, loss and optimiser."""
