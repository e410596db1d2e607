"""This package computes ratings and sequential tests."""
