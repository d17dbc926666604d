"""Requests to the vision endpoint, within what one run may spend."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic_ai import BinaryContent, NativeOutput

from orchestration.describing.replies import INSTRUCTIONS
from orchestration.workspace import Workspace
from reasoner.llm.endpoint import BadReply, Endpoint, ask_model, connect, jpeg

# Providers charge from about 100 to 1,100 tokens for a picture of this size.
_PICTURE_PX = 768
_PICTURE_TOKENS = 1100
_NOTES_TOKENS = 1500
_REPLY_TOKENS = 1200


class Spent(Exception):
    """The next request could pass the cap."""


def most_tokens(pictures: int, notes_tokens: int = _NOTES_TOKENS) -> int:
    return pictures * _PICTURE_TOKENS + notes_tokens + _REPLY_TOKENS


class Caller:
    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.settings
        endpoint = Endpoint(settings.vision, settings.vision_model, settings.vision_api_key)
        self._model = connect(endpoint, workspace.folder.path, "describe", settings.llm_timeout_s)
        self._cap = settings.vision_max_tokens
        self.name = settings.vision_model or settings.vision
        self.tokens = self.refused = 0

    def ask(
        self, prompt: str, form: Any, notes: object, frames: Mapping[int, np.ndarray] | None = None
    ) -> Any:
        """Return the reply, or None if it is still unusable after one repair."""
        text = f"Notes: {json.dumps(notes, ensure_ascii=False)}\n\n{prompt}"
        schema = json.dumps(form.model_json_schema())
        most = most_tokens(len(frames or ()), len((INSTRUCTIONS + text + schema).encode()) // 2)
        # A repair sends it all again, with the bad reply.
        with_repair = 2 * most + _REPLY_TOKENS
        if self._cap is not None and self.tokens + with_repair > self._cap:
            raise Spent
        parts: list[str | BinaryContent] = []
        for second, rgb in (frames or {}).items():
            parts += [f"Frame at {second} s:", jpeg(rgb, _PICTURE_PX)]
        try:
            result = ask_model(
                self._model,
                [*parts, text],
                NativeOutput(form),
                INSTRUCTIONS,
                _REPLY_TOKENS,
                retries=1,
            )
        except BadReply:
            self.tokens, self.refused = self.tokens + with_repair, self.refused + 1
            return None
        # A server that reports no usage is taken to have used the most.
        self.tokens += result.usage.total_tokens or most * result.usage.requests
        return result.output
