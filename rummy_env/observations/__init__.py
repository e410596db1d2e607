"""This package lays out each kind of observation, and encodes views in it."""
