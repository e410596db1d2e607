"""This package starts, saves and resumes training runs and sweeps."""
