"""The one way out to a model on another server. Every request is written to calls.jsonl."""

import asyncio
import hashlib
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from anyio.from_thread import start_blocking_portal
from pydantic import SecretStr
from pydantic_ai import Agent, AgentRunResult, BinaryContent, exceptions
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.output import OutputSpec
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RunUsage

from memory_schema.errors import LongtakeError, UsageError, first_line

OutputT = TypeVar("OutputT")

CALLS = "calls.jsonl"

_ATTEMPTS = 4
_FIRST_WAIT_S = 0.5
_LONGEST_WAIT_S = 60.0
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.ModelRequestTimeout,
)


class Endpoint(NamedTuple):
    """`address` is an OpenAI-compatible URL, or PROVIDER:MODEL, which needs neither other field."""

    address: str
    model: str = ""
    key: SecretStr | None = None


class Outage(LongtakeError):
    """The endpoint could not be reached, or refused the request."""


class TooLong(Outage):
    """The prompt is more than the model's context holds."""


class BadReply(LongtakeError):
    """The model answered, but not in the form that was asked for."""


def connect(endpoint: Endpoint, folder: Path, purpose: str, timeout_s: float = 120.0) -> Model:
    """Return a model that retries passing failures, and logs its requests in the memory folder."""
    try:
        if endpoint.address.lower().startswith(("http://", "https://")):
            provider = OpenAICompatibleProvider(
                "endpoint", base_url=endpoint.address, api_key=endpoint.key
            )
            # A server of one model ignores the name.
            model: Model = OpenAIChatModel(endpoint.model or "default", provider=provider)
        else:
            model = infer_model(endpoint.address)
    except (exceptions.UserError, ImportError) as error:
        # The rest of pydantic-ai's advice is for its own callers.
        cause = first_line(error).partition(" or pass it via")[0]
        raise UsageError(f"Cannot use {endpoint.address}: {cause}") from None
    return _Logged(model, endpoint, folder / CALLS, purpose, timeout_s)


def ask_model(
    model: Model,
    prompt: str | Sequence[str | BinaryContent],
    output: OutputSpec[OutputT],
    instructions: str | None = None,
    max_tokens: int = 1000,
    retries: int = 0,
    usage: RunUsage | None = None,
) -> AgentRunResult[OutputT]:
    """Ask once. A reply that does not fit `output` is sent back up to `retries` times."""
    agent = Agent(model, output_type=output, instructions=instructions, retries=retries)

    async def run() -> AgentRunResult[OutputT]:
        async with agent:
            settings = ModelSettings(max_tokens=max_tokens, temperature=0)
            return await agent.run(prompt, model_settings=settings, usage=usage)

    try:
        # In a thread, for the caller may have an event loop running, as a notebook has.
        with start_blocking_portal() as portal:
            return portal.call(run)
    except exceptions.UnexpectedModelBehavior as error:
        cause = " ".join(str(error.__cause__ or error).split())[:300]
        raise BadReply(f"Unusable reply: {cause}") from None


def jpeg(rgb: np.ndarray, longest_px: int = 768) -> BinaryContent:
    import cv2

    scale = min(longest_px / max(rgb.shape[:2]), 1)
    small = cv2.resize(rgb[..., ::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return BinaryContent(cv2.imencode(".jpg", small)[1].tobytes(), media_type="image/jpeg")


class _Logged(WrapperModel):
    """Retries here, not in the provider's client, so that each attempt has its line in the log."""

    def __init__(
        self, model: Model, endpoint: Endpoint, log: Path, purpose: str, timeout_s: float
    ) -> None:
        super().__init__(model)
        self._endpoint, self._log, self._purpose = endpoint, log, purpose
        self._limits = ModelSettings(timeout=timeout_s, max_retries=0)

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        settings: ModelSettings = {**(model_settings or {}), **self._limits}
        attempt = 0
        while True:
            try:
                return await self._attempt(messages, settings, model_request_parameters)
            except exceptions.UnexpectedModelBehavior:
                raise
            except exceptions.ModelAPIError as error:
                attempt += 1
                if attempt == _ATTEMPTS or not isinstance(error, _PASSING):
                    raise self._outage(error) from None
                wait_s = error.retry_after or _FIRST_WAIT_S * 3 ** (attempt - 1)
                await asyncio.sleep(min(wait_s, _LONGEST_WAIT_S))

    async def _attempt(
        self, messages: list[ModelMessage], settings: ModelSettings, asked: ModelRequestParameters
    ) -> ModelResponse:
        line: dict[str, Any] = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "endpoint": self.wrapped.base_url or self._endpoint.address,
            "model": self.model_name,
            "purpose": self._purpose,
            "pictures": sum(
                isinstance(item, BinaryContent)
                for message in messages
                for part in message.parts
                if isinstance(content := getattr(part, "content", None), list)
                for item in content
            ),
            **_measure("sent", messages),
        }
        began = time.monotonic()
        # Opened first: a request that cannot be logged is not sent.
        with self._log.open("a") as log:
            try:
                reply = await self.wrapped.request(messages, settings, asked)
                line |= _measure("received", [reply]) | {
                    "input_tokens": reply.usage.input_tokens,
                    "output_tokens": reply.usage.output_tokens,
                    "outcome": "ok",
                }
                return reply
            except BaseException as error:
                status = getattr(error, "status_code", None)
                line["outcome"] = f"HTTP {status}" if status else type(error).__name__
                raise
            finally:
                log.write(json.dumps(line | {"took_s": round(time.monotonic() - began, 3)}) + "\n")

    def _outage(self, error: exceptions.ModelAPIError) -> Outage:
        cause = first_line(error)
        if self._endpoint.key:
            cause = cause.replace(self._endpoint.key.get_secret_value(), "***")
        kind, cure = Outage, "check the address, and that the server is running"
        if isinstance(error, exceptions.ModelAuthenticationError):
            cause, cure = "the key was refused", "check the API key in the environment"
        elif isinstance(error, exceptions.ModelNotFoundError):
            cure = "check the model's name, and that the URL ends in /v1"
        elif isinstance(error, exceptions.ModelContextWindowExceededError):
            kind, cure = TooLong, "lower llm_round_tokens, or give the server a longer context"
        elif isinstance(error, exceptions.ModelTimeoutError | exceptions.ModelRequestTimeout):
            cure = "if it is just slow, raise llm_timeout_s"
        elif isinstance(error, exceptions.ModelRateLimitError):
            cure = "try again later"
        elif getattr(error, "status_code", None) in (400, 422):
            cure = "if it cannot follow a JSON schema, set llm_replies to tool or text"
        return kind(f"The model at {self._endpoint.address} failed ({cause}); {cure}.")


def _measure(name: str, messages: list[ModelMessage]) -> dict[str, Any]:
    body = ModelMessagesTypeAdapter.dump_json(messages)
    return {f"{name}_bytes": len(body), f"{name}_sha256": hashlib.sha256(body).hexdigest()}
