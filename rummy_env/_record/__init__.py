"""Games saved as JSON lines, and replayed from them."""

from rummy_env._record.entries import GameRecord
from rummy_env._record.files import load_records, save_records

__all__ = ["GameRecord", "load_records", "save_records"]
