"""This package shows results as a web page, and training runs as learning curves."""
