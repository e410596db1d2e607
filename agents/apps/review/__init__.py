"""`rummy review` reviews every player in some games, and gives text, JSON and a web page."""
