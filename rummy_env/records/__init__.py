"""Games saved as JSON lines, and replayed from them."""

from rummy_env.records.entries import GameRecord
from rummy_env.records.files import load_records, save_records

__all__ = ["GameRecord", "load_records", "save_records"]
