"""Indian rummy. docs/indian.md gives the rules as played."""
