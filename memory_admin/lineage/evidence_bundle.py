"""Export an answer's evidence as a folder of clips, stills, a manifest and checksums."""

import json
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import cv2

from memory_admin.access.footage_lookup import CameraFootage, FootageNotFound
from memory_admin.access.lookup import at_version, stored_answer
from memory_admin.lineage.trace import trace
from memory_admin.memory_files import logged_copy, sha256_of
from memory_schema.errors import UsageError
from memory_schema.filesystem.archive_files import printable
from memory_schema.results import Result, Span
from memory_schema.snapshot import Snapshot
from ray_jobs.failures import Unreadable
from ray_jobs.media.decoder_process import DecoderProcess
from ray_jobs.media.transcoder import MAX_CLIP_S, still_frame, transcode

MAX_SPANS = 200
# A clip starts and ends this far outside its span, to give context.
_MARGIN_S = 2.0


class EvidenceBundle(Result):
    folder: str
    clips: int
    # Why evidence is missing from it, or shorter than what was cited.
    incomplete: list[str]


def write_bundle(snapshot: Snapshot, id: str, out: Path) -> EvidenceBundle:
    if not (answer := stored_answer(snapshot, id)):
        raise UsageError(f"There is no stored answer {id!r}; `ask --json` gives an answer's id.")
    then = at_version(snapshot, answer.version)
    with (
        logged_copy(snapshot.ledger, "evidence bundle", out) as folder,
        closing(DecoderProcess(snapshot.settings.decode_deadline_s)) as decoder,
    ):
        folder.mkdir(mode=0o700)
        writer = _BundleWriter(then, decoder, folder)
        spans = answer.evidence[:MAX_SPANS]
        evidence = [writer.add(f"{at:03}", span) for at, span in enumerate(spans, 1)]
        if len(answer.evidence) > MAX_SPANS:
            writer.incomplete.append(f"Only the first {MAX_SPANS} spans have clips.")
        manifest = {
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "answer": answer.model_dump(mode="json"),
            "seal": then.version.seal,
            "evidence": evidence,
            "incomplete": writer.incomplete,
            "files": {path.name: sha256_of(path) for path in sorted(folder.iterdir())},
            "trace": trace(snapshot, answer.id).model_dump(mode="json"),
        }
        (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))
        sums = [f"{sha256_of(path)}  {path.name}\n" for path in sorted(folder.iterdir())]
        (folder / "SHA256SUMS").write_text("".join(sums))
    clips = sum("clip" in each for each in evidence)
    return EvidenceBundle(folder=printable(str(out)), clips=clips, incomplete=writer.incomplete)


class _BundleWriter:
    def __init__(self, snapshot: Snapshot, decoder: DecoderProcess, folder: Path) -> None:
        self._snapshot, self._decoder, self._folder = snapshot, decoder, folder
        self._sha256_of = cache(sha256_of)
        self.incomplete: list[str] = []

    def add(self, name: str, span: Span) -> dict[str, Any]:
        entry: dict[str, Any] = {"span": span.model_dump(mode="json")}
        try:
            return entry | self._cut(name, span)
        except (FootageNotFound, Unreadable) as error:
            self.incomplete.append(f"Span {name}, of {span.file}: {str(error).rstrip('.')}.")
            return entry

    def _cut(self, name: str, span: Span) -> dict[str, Any]:
        start_s = max(span.start_s - _MARGIN_S, 0)
        end_s = min(span.end_s + _MARGIN_S, start_s + MAX_CLIP_S)
        with self._snapshot.reading():
            footage = CameraFootage(self._snapshot, span.recording)
            frame = footage.best_frame(span.start_s, span.end_s, span.tracks)
            pieces = footage.pieces(start_s, end_s)
        # A file's size and time do not prove that it is the footage that the answer came from.
        for piece in pieces:
            if not self._snapshot.ledger.source_at(
                self._sha256_of(piece.path), self._snapshot.version.version
            ):
                raise Unreadable(f"{printable(piece.path)} is not the file that was indexed")
        if end_s < span.end_s:
            self.incomplete.append(f"Span {name} is cut to its first {MAX_CLIP_S} s.")
        length_s = pieces[-1].at_s + pieces[-1].end_s - pieces[-1].start_s
        clip = self._decoder.last(transcode, pieces, min(length_s, MAX_CLIP_S))
        rgb = self._decoder.last(still_frame, frame.path, frame.at_s)
        (self._folder / f"{name}.mp4").write_bytes(clip)
        (self._folder / f"{name}.png").write_bytes(
            cv2.imencode(".png", rgb[..., ::-1])[1].tobytes()
        )
        sources = [
            piece._asdict() | {"path": printable(piece.path), "sha256": self._sha256_of(piece.path)}
            for piece in pieces
        ]
        return {
            "clip": {"file": f"{name}.mp4", "sources": sources},
            "still": {"file": f"{name}.png", **frame._asdict(), "path": printable(frame.path)},
        }
