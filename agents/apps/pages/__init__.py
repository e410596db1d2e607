"""What the table in the browser and the replay page share."""

from importlib import resources


def asset(name: str, package: str = __name__) -> str:
    """A file of a package's `static` folder."""
    return (resources.files(package) / "static" / name).read_text(encoding="utf-8")
