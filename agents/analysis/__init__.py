"""This package measures how good a policy is, without playing a tournament."""
