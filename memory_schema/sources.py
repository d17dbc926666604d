"""Where a recording's file is now."""

import os
from typing import Literal, NamedTuple

from memory_schema.archive_paths import is_url, look_up
from memory_schema.ledger import Ledger

SourceState = Literal["present", "expired", "gone", "offline"]


class Whereabouts(NamedTuple):
    path: str
    state: SourceState


def locate(ledger: Ledger, recording: str, ask_remote: bool = False) -> Whereabouts:
    """Find a copy that still has this content. Object stores are trusted unless `ask_remote`."""
    source = ledger.recordings.get(recording)
    last_path = source.path if source else ""
    copies = sorted(ledger.files.copies(recording), key=lambda copy: copy.path != last_path)
    for copy in copies:
        if (is_url(copy.path) and not ask_remote) or look_up(copy.path) == copy:
            return Whereabouts(copy.path, "present")
    if is_url(last_path) and not ask_remote:
        return Whereabouts(last_path, "expired" if ledger.files.get(last_path) else "gone")
    if look_up(last_path):
        return Whereabouts(last_path, "expired")
    return Whereabouts(last_path, "offline" if _unmounted(ledger, last_path) else "gone")


def _unmounted(ledger: Ledger, path: str) -> bool:
    """An archive's folder that is missing or bare was unmounted; one that is in use was not."""
    roots = [root for root in ledger.files.archives() if path.startswith(root + "/")]
    if not roots or is_url(path):
        return False
    try:
        with os.scandir(min(roots, key=len)) as entries:
            return next(entries, None) is None
    except OSError:
        return True
