"""`longtake entity`: the user's word on who is who. Each command makes a version."""

from collections.abc import Callable
from typing import Annotated

import typer

from longtake.cli.options import Folder, Graph, Json, Vectors
from longtake.cli.output import progress_bar, show
from longtake.memory import Memory
from longtake.reports import IndexReport

app = typer.Typer(
    help="Name, merge or split entities.", no_args_is_help=True, rich_markup_mode=None
)

Reference = Annotated[str, typer.Argument(help="An entity's id, the start of its id, or its name.")]


def _apply(correct: Callable[[], IndexReport], as_json: bool) -> None:
    with progress_bar():
        report = correct()
    show(report, as_json, lambda done: [f"The memory is at version {done.version}."])


@app.command()
def name(
    entity: Reference,
    name: str,
    memory: Folder = None,
    as_json: Json = False,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Give an entity a name, which questions may then use. An empty name removes it."""
    _apply(lambda: Memory(memory, graph=graph, vectors=vectors).name(entity, name), as_json)


@app.command()
def merge(
    entities: Annotated[list[str], typer.Argument(help="Two or more. The first keeps its id.")],
    memory: Folder = None,
    as_json: Json = False,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Say that several entities are one."""
    _apply(lambda: Memory(memory, graph=graph, vectors=vectors).merge(*entities), as_json)


@app.command()
def split(
    entity: Reference,
    tracks: Annotated[
        list[str] | None, typer.Argument(help="The tracks to move out. Default: part all.")
    ] = None,
    memory: Folder = None,
    as_json: Json = False,
    graph: Graph = None,
    vectors: Vectors = None,
) -> None:
    """Say that some of an entity's sightings are of another."""
    opened = Memory(memory, graph=graph, vectors=vectors)
    _apply(lambda: opened.split(entity, *(tracks or [])), as_json)
