"""The one picture of the table. `table.draw_table` makes it, and `raster` turns it into pixels."""
