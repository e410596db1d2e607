"""This module replaces a report's page together with the replays that it links to."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from agents.apps.reports.losses import Loss, earlier_replays, replay_files, replay_folder
from agents.apps.reports.page import report_page
from agents.arena import Entrant
from agents.arena.results.model import Document
from agents.files import as_bytes, write_atomically
from rummy_env.files import put_in_place, writing


def write_report(
    page: Path,
    document: Document,
    losses: Sequence[Loss] = (),
    networks: Mapping[str, Entrant] | None = None,
    other_rules: bool = False,
) -> None:
    """Write every file as a draft first, and then move them all into place.

    Ctrl-C leaves the old report or the new one. A crash during the move leaves the new page without
    its links, and never with links to the old replays.
    """
    linked = report_page(page, document, losses)
    if not losses:
        write_atomically(page, linked)
        return
    with writing(page), tempfile.TemporaryDirectory(dir=page.parent, prefix=".report-") as scratch:
        drafts: dict[Path, Path] = {}

        def add_draft(file: Path, content: str | bytes) -> None:
            drafts[draft := Path(scratch) / str(len(drafts))] = file.resolve()
            with writing(file):
                draft.write_bytes(as_bytes(content))

        add_draft(page, report_page(page, document))
        for file, content in replay_files(page, document.seed, losses, networks or {}, other_rules):
            add_draft(file, content)
        add_draft(page, linked)
        replay_folder(page).mkdir(exist_ok=True)

        def commit() -> None:
            for draft, file in drafts.items():
                if draft.exists():
                    put_in_place(draft, file)
            for file in earlier_replays(page):
                if file.resolve() not in drafts.values():
                    file.unlink()

        try:
            commit()
        except KeyboardInterrupt:
            commit()
            raise
