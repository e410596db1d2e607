"""The compiled machinery that every game shares. Nothing here knows which game it runs."""
