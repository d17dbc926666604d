"""The commands that put a question to a memory."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from longtake.cli.options import Call, reads
from longtake.cli.output import answer_lines, span_cells, table
from memory_schema.errors import UsageError


@reads
def ask(
    call: Call,
    question: Annotated[str | None, Argument()] = None,
    file: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Questions, one a line, for the reasoner job."),
    ] = None,
) -> None:
    """Answer a question, with evidence.

    Example: longtake ask "How many times did someone come in?"
    """
    opened = call.memory()
    if question is not None and file is None:
        call.show(opened.ask(question, as_of=call.as_of), answer_lines)
    elif file is not None and question is None:
        try:
            lines = file.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise UsageError(f"{file} is not UTF-8; save it as UTF-8.") from None
        answers = opened.ask_all([line.strip() for line in lines if line.strip()], as_of=call.as_of)
        call.show(answers, lambda all: table([[a.question, a.text] for a in all]))
    else:
        raise UsageError("Give either a question, in quotes, or --file.")


@reads
def search(
    call: Call,
    text: Annotated[str | None, Argument(help="A description, or words that were spoken.")] = None,
    image: Annotated[Path | None, Option(metavar="FILE", help="Search with a picture.")] = None,
    limit: int = 20,
) -> None:
    """Find moments by description or by picture.

    Example: longtake search "a woman in a grey cardigan"
    """
    opened = call.memory()
    call.show(
        opened.search(text, image=image, limit=limit, as_of=call.as_of),
        lambda matches: table(
            [[f"{m.score:.2f}", m.description, *span_cells(m)] for m in matches],
            "Nothing in the indexed footage matches.",
        ),
    )


COMMANDS = (ask, search)
