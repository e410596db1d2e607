"""This package saves games as JSON lines, and replays them."""

from rummy_env.records.entries import GameRecord
from rummy_env.records.files import load_records, save_records

__all__ = ["GameRecord", "load_records", "save_records"]
