"""A belief says which cards the other seats hold, and samples hands that are as good as theirs."""
