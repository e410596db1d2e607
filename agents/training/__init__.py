"""PPO on torch: settings, rollouts, the learner, runs and sweeps."""
