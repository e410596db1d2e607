"""docs/canasta.md gives the rules of canasta as played."""
