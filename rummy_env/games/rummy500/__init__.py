"""docs/rummy500.md gives the rules of 500 rummy as played."""
