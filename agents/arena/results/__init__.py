"""This package holds the model of results, and builds, reads, writes and prints them."""
