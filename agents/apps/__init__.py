"""What people use: the table, replays, reports and data sets."""
