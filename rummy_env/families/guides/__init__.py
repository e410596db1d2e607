"""Games share these guides. `melding` builds on `cards`, and `layoffs` on `melding`."""
