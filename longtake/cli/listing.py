"""The commands that read a memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from longtake.cli.options import AsOf, Folder, Graph, Json, Vectors
from longtake.cli.output import answer_lines, show, span_cells, table
from longtake.memory import Memory
from longtake.reports import Status
from memory_schema.durations import player_time, spoken_duration
from memory_schema.errors import LongtakeError, UsageError
from reasoner.results import CameraCoverage, EntityResult

Label = Annotated[str | None, Option(help="Only this label, such as person.")]


def ask(
    question: Annotated[str | None, Argument()] = None,
    file: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Questions, one a line, for the reasoner job."),
    ] = None,
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Answer a question, with evidence.

    Example: longtake ask "How many times did someone come in?"
    """
    opened = Memory(memory, graph=graph, vectors=vectors)
    if question is not None and file is None:
        show(opened.ask(question, as_of=as_of), as_json, answer_lines)
    elif file is not None and question is None:
        try:
            lines = file.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise UsageError(f"{file} is not UTF-8; save it as UTF-8.") from None
        answers = opened.ask_all([line.strip() for line in lines if line.strip()], as_of=as_of)
        show(answers, as_json, lambda all: table([[a.question, a.text] for a in all]))
    else:
        raise UsageError("Give either a question, in quotes, or --file.")


def search(
    text: Annotated[str | None, Argument(help="A description, or words that were spoken.")] = None,
    image: Annotated[Path | None, Option(metavar="FILE", help="Search with a picture.")] = None,
    limit: int = 20,
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Find moments by description or by picture.

    Example: longtake search "a woman in a grey cardigan"
    """
    opened = Memory(memory, graph=graph, vectors=vectors)
    show(
        opened.search(text, image=image, limit=limit, as_of=as_of),
        as_json,
        lambda matches: table(
            [[f"{m.score:.2f}", m.description, *span_cells(m)] for m in matches],
            "Nothing in the indexed footage matches.",
        ),
    )


def entities(
    label: Label = None,
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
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
        return table(rows, "No entities.")

    show(Memory(memory, graph=graph, vectors=vectors).entities(label, as_of=as_of), as_json, lines)


def events(
    kind: Annotated[str | None, Option(help="Only this kind, such as enter.")] = None,
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """List what happened, in order of time."""
    show(
        Memory(memory, graph=graph, vectors=vectors).events(kind, as_of=as_of),
        as_json,
        lambda found: table([[e.kind, e.description, *span_cells(e)] for e in found], "No events."),
    )


def triples(
    predicate: Annotated[str | None, Option(help="Only this one, such as walks_with.")] = None,
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """List the timed attributes, actions and relations."""
    show(
        Memory(memory, graph=graph, vectors=vectors).triples(predicate, as_of=as_of),
        as_json,
        lambda found: table(
            [[t.description, f"{t.confidence:.2f}", *span_cells(t)] for t in found], "No triples."
        ),
    )


def coverage(
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Show, for each camera, what is indexed and why the rest is not."""

    def lines(cameras: list[CameraCoverage]) -> Iterator[str]:
        rows = [
            [
                camera.camera,
                each.state.replace("_", " "),
                each.start or player_time(each.start_s),
                each.end or player_time(each.end_s),
                spoken_duration(each.end_s - each.start_s),
            ]
            for camera in cameras
            for each in camera.stretches
        ]
        return table([["camera", "state", "from", "to", "length"], *rows])

    show(Memory(memory, graph=graph, vectors=vectors).coverage(as_of=as_of), as_json, lines)


def status(
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Show the memory's version, contents, models and stores."""

    def lines(state: Status) -> Iterator[str]:
        made = f"{state.created_at:%Y-%m-%d %H:%M} UTC"
        rows = [
            ["memory", state.memory],
            ["version", f"{state.version} of {state.newest_version}, {made}: {state.reason}"],
            ["holds", ", ".join(f"{count} {label}" for label, count in state.counts.items())],
            *(
                ["camera", f"{c.name}: {spoken_duration(c.indexed_s)} indexed"]
                for c in state.cameras
            ),
            *map(list, state.models.items()),
            ["graph", state.graph],
            ["vectors", state.vectors],
        ]
        return table(rows)

    show(Memory(memory, graph=graph, vectors=vectors).status(as_of=as_of), as_json, lines)


def frame(
    file: Annotated[str, Argument(help="A span's file.")],
    at_s: Annotated[float, Argument(help="A span's start_s.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .jpg or .png to write.")] = Path(
        "frame.jpg"
    ),
    memory: Folder = None,
    as_json: Json = False,
) -> None:
    """Save the frame that a citation points to."""
    import cv2

    if out.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError("--out must end in .jpg or .png.")
    rgb = Memory(memory).frame(file, at_s)
    encoded, content = cv2.imencode(out.suffix, rgb[..., ::-1])
    if not encoded:
        raise LongtakeError(f"The frame cannot be written as {out.suffix}; try .png.")
    out.write_bytes(content.tobytes())
    show({"file": str(out)}, as_json, lambda _: [f"Wrote {out}."])


def export(
    format: Annotated[Literal["mot"], Option(help="MOTChallenge text.")] = "mot",
    label: Label = None,
    camera: Annotated[str | None, Option(help="Needed if there are several.")] = None,
    by_entity: Annotated[bool, Option("--by-entity", help="Number entities, not tracks.")] = False,
    memory: Folder = None,
    as_json: Json = False,
    as_of: AsOf = None,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Write one camera's tracks to stdout."""
    opened = Memory(memory, graph=graph, vectors=vectors)
    rows = opened.export_mot(label, camera=camera, by_entity=by_entity, as_of=as_of)
    show(rows, as_json, iter)


COMMANDS = (ask, search, entities, events, triples, coverage, status, frame, export)
