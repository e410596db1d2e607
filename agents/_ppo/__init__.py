"""PPO. Playing needs only `agent`, `checkpoint`, `inputs` and `network`, which load no torch."""
