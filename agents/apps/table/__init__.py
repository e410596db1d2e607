"""One person against agents, in the browser or the terminal."""
