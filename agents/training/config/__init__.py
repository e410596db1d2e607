"""This package declares a training run's settings, and reads and writes them."""
