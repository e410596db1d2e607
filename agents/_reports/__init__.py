"""Results as people read them: a spreadsheet, a web page, and learning curves."""

from agents._reports.page import write_html
from agents._reports.spreadsheet import write_csv

__all__ = ["write_csv", "write_html"]
