"""What the guides of several games share, each module building on the one before: `cards`,
`melding`, `layoffs`."""
