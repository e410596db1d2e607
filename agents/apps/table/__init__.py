"""At the table, one human plays against agents, in the browser or the terminal."""
