"""Three thirteen. docs/three_thirteen.md gives the rules as played."""
