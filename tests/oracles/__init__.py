"""The oracles state the rules slowly and plainly, and import nothing from the package."""
