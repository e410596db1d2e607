"""This package has what people use directly: the table, replays, reports and data sets."""
