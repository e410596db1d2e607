"""Results as people read them: tables, a spreadsheet, a web page, and learning curves."""
