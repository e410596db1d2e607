"""This package schedules a tournament's deals, plays them, and resumes unfinished work."""
