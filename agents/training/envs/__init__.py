"""This package holds the vector environments that learners train in, and their opponents."""
