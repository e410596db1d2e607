"""Several test files share this code."""
