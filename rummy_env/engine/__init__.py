"""Every game runs on this compiled machinery, which never knows which game it runs."""
