"""docs/indian.md gives the rules of Indian rummy as played."""
