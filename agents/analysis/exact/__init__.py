"""This package computes best responses and equilibria, under rules whose whole tree is small."""
