"""These games have one 52-card deck, a stock and a discard pile."""
