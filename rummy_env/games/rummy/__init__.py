"""docs/rummy.md gives the rules of traditional rummy as played."""
