"""docs/three_thirteen.md gives the rules of three thirteen as played."""
