"""What games with one 52-card deck, a stock and a discard pile have in common."""
