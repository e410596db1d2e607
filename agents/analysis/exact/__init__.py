"""This package computes exact best responses, under rules whose whole game tree is small."""
