"""Traditional rummy. docs/rummy.md gives the rules as played."""
