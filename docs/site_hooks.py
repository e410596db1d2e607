"""These MkDocs hooks add the README (as the first page), the changelog and the examples."""

from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

_ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: Any) -> Files:
    for name, page in [("README.md", "index.md"), ("CHANGELOG.md", "CHANGELOG.md")]:
        text = (_ROOT / name).read_text(encoding="utf-8").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text))
    for example in _ROOT.glob("examples/*.*"):
        files.append(File.generated(config, f"examples/{example.name}", abs_src_path=str(example)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return markdown.replace("](../README.md", "](index.md").replace("](../", "](")
