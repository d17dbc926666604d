"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Folder = Annotated[
    Path | None,
    Option("--memory", metavar="DIR", help="The memory's folder. Default: .longtake"),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
AsOf = Annotated[str | None, Option(metavar="VERSION|DATE", help="Read the memory as it was then.")]
Graph = Annotated[str | None, Option(metavar="URL", help="`embedded`, or Neo4j: bolt://HOST:7687.")]
Vectors = Annotated[
    str | None, Option(metavar="URL", help="`embedded`, or Qdrant: http://HOST:6333.")
]
