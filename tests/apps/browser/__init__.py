"""These tests are a package, so that they share one browser and close it after the last."""
