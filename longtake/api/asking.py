"""Calls that put a question to the memory."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from longtake.api.base import AsOf, Base, Location
from memory_schema.errors import UsageError
from reasoner.results import (
    Answer,
    Match,
)
from reasoner.tools.context import OnStep
from reasoner.tools.registry import Page

MAX_RESULTS = 1000


class Asking(Base):
    def ask(self, question: str, *, as_of: AsOf = None, on_step: OnStep | None = None) -> Answer:
        """`on_step` is called with each step as it happens."""
        with self._reader.open(as_of) as reasoner:
            return reasoner.ask(question, on_step)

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
        image: Location | bytes | None = None,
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
            photo = image if isinstance(image, bytes) else os.fspath(image or "")
            return reasoner.search_by_photo(photo, limit)

    def tool(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, as_of: AsOf = None
    ) -> Page:
        """Call one of the reasoner's tools."""
        with self._reader.open(as_of) as reasoner:
            return reasoner.tool(name, arguments or {})
