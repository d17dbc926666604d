"""The calls that change a memory. Imported late: they bring Dagster and the decoders."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from longtake.reports import IndexReport
from memory_schema.errors import UsageError
from memory_schema.folder import MemoryFolder
from memory_schema.ledger import Ledger
from memory_schema.settings import load_settings
from memory_schema.stores import open_stores
from orchestration.archive.devices import local_zone
from orchestration.archive.rehearsal import DryRun, problems, rehearse
from orchestration.archive.scan import is_folder, normalise
from orchestration.workspace import Progress, Request, Workspace, open_workspace

Flags = Mapping[str, Any]


def request(
    folder: MemoryFolder,
    flags: Flags,
    given: Sequence[Any],
    synced: bool,
    camera: str | None,
    use_mtime: bool,
) -> Request:
    flat = [p for each in given for p in ([each] if isinstance(each, str | os.PathLike) else each)]
    if not flat or not all(map(os.fspath, flat)):
        raise UsageError("Name at least one file, folder or URL to index.")
    tz = load_settings(folder.settings_path, {}, flags).tz
    paths = tuple(dict.fromkeys(normalise(os.fspath(path)) for path in flat))
    # A mistyped path should fail before a memory is made for it.
    for path in paths:
        is_folder(path)
    named_by = folder.manifest()["remembered"].get("pattern") if folder.exists() else None
    return Request(
        new_pattern=folder.settings(flags).pattern != named_by,
        paths=paths,
        synced=synced,
        camera=camera,
        use_mtime=use_mtime,
        tz=tz,
    )


def index(folder: MemoryFolder, flags: Flags, wanted: Request, progress: Progress) -> IndexReport:
    with open_workspace(folder, flags, progress) as workspace:
        return _run(workspace, wanted)


def dry_run(folder: MemoryFolder, flags: Flags, wanted: Request) -> DryRun:
    settings = folder.settings(flags)
    with closing(Ledger(folder.ledger_path if folder.exists() else ":memory:")) as ledger:
        scratch = ledger.scratch_copy()
    with closing(scratch):
        workspace = Workspace(folder, scratch, settings)
        workspace.request = wanted
        return rehearse(workspace)


def correct(
    folder: MemoryFolder, flags: Flags, reason: str, record: Callable[[Workspace], None]
) -> IndexReport:
    """Record the user's word, then publish what follows from it, with no inference."""
    folder.manifest()
    with open_workspace(folder, flags) as workspace:
        record(workspace)
        return _run(workspace, Request(perceive=False, reason=reason))


def _run(workspace: Workspace, wanted: Request) -> IndexReport:
    from orchestration.running import run_index

    folder, settings = workspace.folder, workspace.settings
    # A store that is out of reach should fail the run now, not after hours of inference.
    with open_stores(folder, workspace.ledger, settings) as stores:
        _ = stores.graph, stores.vectors
    lasting = {"graph", "graph_user", "vectors", "tz", "pattern"}
    folder.remember(**settings.model_dump(include=lasting, exclude_none=True))
    run_index(workspace, wanted)
    outcome, head = workspace.outcome, workspace.ledger.versions.head()
    return IndexReport.model_validate(
        {
            "version": head and head.version,
            "indexed": outcome.indexed,
            "unchanged": outcome.unchanged,
            "failed": [dict(problem) for problem in problems(workspace, "damaged")],
            "waiting": [dict(problem) for problem in problems(workspace, "waiting")],
            "tz": local_zone(workspace),
            "notes": outcome.notes,
            "offsets": outcome.offsets,
        }
    )
