"""The same as `rummy evaluate`."""

import sys

from agents.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
