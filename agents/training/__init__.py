"""This package trains networks with PPO on torch.

Its parts import in this order: `config` and `process_group`, `envs`, `ppo`, `run`.
"""
