"""Calls that put a question to the memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memory_schema.errors import UsageError
from reasoner.results import (
    Answer,
    Match,
)

if TYPE_CHECKING:
    pass

from longtake.api.base import AsOf, Base, Location

MAX_RESULTS = 1000


class Asking(Base):
    def ask(self, question: str, *, as_of: AsOf = None) -> Answer:
        with self._reader.open(as_of) as reasoner:
            return reasoner.ask(question)

    def ask_all(self, questions: Sequence[str], *, as_of: AsOf = None) -> list[Answer]:
        """Answer the questions against one version, as a run of the Dagster job `reasoner`."""
        from orchestration.running import run_reasoner

        with self._reader.open(as_of) as reasoner:
            version = str(reasoner.snapshot.version.version)
        return [Answer(**each) for each in run_reasoner(self._reader, list(questions), version)]

    def search(
        self,
        text: str | None = None,
        *,
        image: Location | None = None,
        limit: int = 20,
        as_of: AsOf = None,
    ) -> list[Match]:
        """Return the best matches. The list is empty when nothing is a plausible match."""
        if (text is None) == (image is None):
            raise UsageError("Give either words to search for or --image.")
        if not 1 <= limit <= MAX_RESULTS:
            raise UsageError(f"--limit must be from 1 to {MAX_RESULTS}.")
        with self._reader.open(as_of) as reasoner:
            if text is not None:
                return reasoner.search(text, limit)
            from longtake.pictures import search_by_picture

            return search_by_picture(reasoner.snapshot, Path(image or ""), limit)
