"""Code that several of the engine's test files share."""
