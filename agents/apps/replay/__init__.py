"""A recorded game as one web page, with what agents make of each decision."""
