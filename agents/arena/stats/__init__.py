"""This package computes confidence intervals and ratings."""
