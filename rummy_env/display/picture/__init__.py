"""`table.draw_table` draws the one picture of the table, and `raster` turns it into pixels."""
