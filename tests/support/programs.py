"""These helpers run `program.py`, and read what it was told."""

import json
import shlex
import sys
from collections import defaultdict
from pathlib import Path

import psutil

SCRIPT = Path(__file__).with_name("program.py")


class Program:
    def __init__(self, log):
        self.log = log

    def name(self, *arguments):
        words = [sys.executable, "-I", "-S", SCRIPT, self.log, *arguments]
        return f"exec:{shlex.join(map(str, words))}"

    def entries(self, *types):
        lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [entry for entry in map(json.loads, lines) if not types or entry["type"] in types]

    def episodes(self):
        """Return the messages that each process got about each id."""
        found = defaultdict(list)
        for entry in self.entries("turn", "end"):
            found[entry["pid"], entry["id"]].append(entry)
        return list(found.values())

    def survivors(self):
        found = []
        for pid in {entry["pid"] for entry in self.entries("start", "orphan")}:
            try:
                if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    found.append(pid)
            except psutil.NoSuchProcess:
                pass
        return found
