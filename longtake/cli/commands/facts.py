"""Commands: entities, events, triples, coverage, status, frame and export."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from longtake.api.facts import ExportFormat
from longtake.cli.options import Label, SharedOptions, with_options, with_options_and_as_of
from longtake.cli.output import span_cells, table
from longtake.reports import Status
from memory_schema.errors import LongtakeError, UsageError
from memory_schema.results import CameraCoverage, EntityResult
from memory_schema.text.durations import format_duration, format_player_time
from memory_schema.text.english import counted


@with_options_and_as_of
def entities(options: SharedOptions, label: Label = None) -> None:
    """List the people and things that were seen."""

    def lines(found: list[EntityResult]) -> Iterator[str]:
        rows = [
            [
                *(
                    (entity.id, entity.name or entity.description)
                    if at == 0
                    else ("", sighting.track)
                ),
                *span_cells(sighting),
            ]
            for entity in found
            for at, sighting in enumerate(entity.sightings)
        ]
        return table(rows, "No entity was recognised.")

    options.show(options.memory().entities(label, as_of=options.as_of), lines)


@with_options_and_as_of
def events(
    options: SharedOptions,
    kind: Annotated[str | None, Option(help="Only this kind, such as enter.")] = None,
) -> None:
    """List what happened, in order of time."""
    options.show(
        options.memory().events(kind, as_of=options.as_of),
        lambda found: table(
            [[e.kind, e.description, *span_cells(e)] for e in found], "No event was recognised."
        ),
    )


@with_options_and_as_of
def triples(
    options: SharedOptions,
    predicate: Annotated[str | None, Option(help="Only this one, such as walks_with.")] = None,
) -> None:
    """List the timed attributes, actions and relations."""
    options.show(
        options.memory().triples(predicate, as_of=options.as_of),
        lambda found: table(
            [[t.description, f"{t.confidence:.2f}", *span_cells(t)] for t in found], "No triples."
        ),
    )


@with_options_and_as_of
def coverage(options: SharedOptions) -> None:
    """Show, for each camera, what is indexed and why the rest is not."""

    def lines(cameras: list[CameraCoverage]) -> Iterator[str]:
        rows = [
            [
                camera.camera,
                each.state.replace("_", " "),
                each.start or format_player_time(each.start_s),
                each.end or format_player_time(each.end_s),
                format_duration(each.end_s - each.start_s),
            ]
            for camera in cameras
            for each in camera.stretches
        ]
        return table([["camera", "state", "from", "to", "length"], *rows])

    options.show(options.memory().coverage(as_of=options.as_of), lines)


@with_options_and_as_of
def status(options: SharedOptions) -> None:
    """Show the memory's version, contents, models and stores."""

    def lines(state: Status) -> Iterator[str]:
        made = f"{state.created_at:%Y-%m-%d %H:%M} UTC"
        rows = [
            ["memory", state.memory],
            ["version", f"{state.version} of {state.newest_version}, {made}: {state.reason}"],
            ["holds", ", ".join(f"{count} {label}" for label, count in state.counts.items())],
            *(
                ["camera", f"{c.name}: {format_duration(c.indexed_s)} indexed"]
                for c in state.cameras
            ),
            *map(list, state.models.items()),
            ["graph", state.graph],
            ["vectors", state.vectors],
        ]
        return table(rows)

    options.show(options.memory().status(as_of=options.as_of), lines)


@with_options
def frame(
    options: SharedOptions,
    file: Annotated[str, Argument(help="A span's file.")],
    at_s: Annotated[float, Argument(help="A span's start_s.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .jpg or .png to write.")] = Path(
        "frame.jpg"
    ),
) -> None:
    """Save the frame that a citation points to."""
    import cv2

    if out.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError("--out must end in .jpg or .png.")
    rgb = options.memory().frame(file, at_s)
    encoded, content = cv2.imencode(out.suffix, rgb[..., ::-1])
    if not encoded:
        raise LongtakeError(f"The frame cannot be written as {out.suffix}; try .png.")
    out.write_bytes(content.tobytes())
    options.show({"file": str(out)}, lambda _: [f"Wrote {out}."])


@with_options_and_as_of
def export(
    options: SharedOptions,
    answer: Annotated[
        str | None, Argument(metavar="[ANSWER_ID]", help="Bundle its evidence.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where the bundle goes.")] = None,
    format: Annotated[ExportFormat, Option(help="Tracks, the graph, or chapters.")] = "mot",
    label: Label = None,
    camera: Annotated[str | None, Option(help="Needed if there are several.")] = None,
    file: Annotated[str | None, Option(help="The video whose chapters are wanted.")] = None,
    by_entity: Annotated[bool, Option("--by-entity", help="Number entities, not tracks.")] = False,
) -> None:
    """Write tracks, the graph or chapters to stdout; or an answer's evidence to a folder."""
    memory = options.memory()
    if answer is not None:
        bundle = memory.export_evidence(answer, out)
        wrote = f"Wrote {counted(bundle.clips, 'clip')} to {bundle.folder}."
        options.show(bundle, lambda _: [*bundle.incomplete, wrote])
        raise Exit(3 if bundle.incomplete else 0)
    if out is not None:
        raise UsageError("--out is for an answer's evidence; redirect stdout with > instead.")
    rows = memory.export(
        format, label=label, camera=camera, file=file, by_entity=by_entity, as_of=options.as_of
    )
    options.show(rows, iter)


COMMANDS = (entities, events, triples, coverage, status, frame, export)
