"""docs/kalooki51.md gives the rules of kalooki 51, whose code plays European kalooki too."""
