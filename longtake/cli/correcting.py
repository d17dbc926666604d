"""`longtake entity`: the user's word on who is who. Each command makes a version."""

from collections.abc import Callable
from typing import Annotated

import typer

from longtake.cli.options import Call, writes
from longtake.cli.output import progress_bar
from longtake.reports import IndexReport

app = typer.Typer(
    help="Name, merge or split entities.", no_args_is_help=True, rich_markup_mode=None
)

Reference = Annotated[str, typer.Argument(help="An entity's id, the start of its id, or its name.")]


def _apply(call: Call, correct: Callable[[], IndexReport]) -> None:
    with progress_bar():
        report = correct()
    call.show(report, lambda done: [f"The memory is at version {done.version}."])


@app.command()
@writes
def name(call: Call, entity: Reference, name: str) -> None:
    """Give an entity a name, which questions may then use. An empty name removes it."""
    _apply(call, lambda: call.memory().name(entity, name))


@app.command()
@writes
def merge(
    call: Call,
    entities: Annotated[list[str], typer.Argument(help="Two or more. The first keeps its id.")],
) -> None:
    """Say that several entities are one."""
    _apply(call, lambda: call.memory().merge(*entities))


@app.command()
@writes
def split(
    call: Call,
    entity: Reference,
    tracks: Annotated[
        list[str] | None, typer.Argument(help="The tracks to move out. Default: part all.")
    ] = None,
) -> None:
    """Say that some of an entity's sightings are of another."""
    opened = call.memory()
    _apply(call, lambda: opened.split(entity, *(tracks or [])))
