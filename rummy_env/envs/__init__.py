"""This package offers the games through PettingZoo, Gymnasium and OpenSpiel."""
