"""500 rummy. docs/rummy500.md gives the rules as played."""
