"""This package holds a tournament's results, and reads, writes and prints them."""
