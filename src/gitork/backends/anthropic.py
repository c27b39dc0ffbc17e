"""The Anthropic Messages API."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from gitork.backends import chat
from gitork.backends.endpoints import Endpoint, endpoint_of, require_sendable
from gitork.backends.http import JsonApi
from gitork.backends.model_names import publishable
from gitork.backends.protocol import CallFailed, Failure, Message, Reply, Spend
from gitork.errors import OrkError
from gitork.reading.json import describe_invalid, digest

_HOSTED_URL = "https://api.anthropic.com"
_API_VERSION = "2026-10-21"
_EXTRA_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
_OUT_OF_CREDIT = ("credit balance", "usage limits")
_MAX_TOKENS = 16_000
_BY_STOP_REASON = {
    "max_tokens": Failure.TRUNCATED,
    "model_context_window_exceeded": Failure.TRUNCATED,
    "pause_turn": Failure.TRUNCATED,
    "refusal": Failure.REFUSAL,
}
_UNSUPPORTED_IN_A_SCHEMA = ("minimum", "maximum", "minItems", "maxItems")


class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def spend(self) -> Spend:
        read = (self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens)
        return Spend(sum(filter(None, read)), self.output_tokens or 0)


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    model: str | None = None
    usage: _Usage = _Usage()


class AnthropicBackend(chat.ChatBackend):
    """A model behind the Messages API."""

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        # The two that Anthropic's own SDK sends, which is what gateways are built for.
        headers = {"authorization": f"Bearer {endpoint.key}", "anthropic-version": _API_VERSION}
        api = JsonApi(
            endpoint.address_of("/v1/messages"), headers | _extra_headers(), _OUT_OF_CREDIT
        )
        super().__init__(model, endpoint, api)
        self.label = f"anthropic:{publishable(model)}"
        self.fingerprint = digest(["anthropic", endpoint.url, model, _MAX_TOKENS, chat.FINGERPRINT])

    def _json_formats(self, schema: dict[str, Any]) -> list[dict[str, Any]]:
        return [
            {"output_config": {"format": {"type": "json_schema", "schema": _supported(schema)}}}
        ]

    async def _chat(self, system: str, messages: Sequence[Message], **options: Any) -> Reply:
        said = list(map(asdict, messages))
        body = {"model": self._model, "max_tokens": _MAX_TOKENS, "messages": said, **options}
        if system.strip():
            # Every run of a side starts with the same skill, which the API caches only on request.
            body["system"] = [
                {"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}
            ]
        return _read_reply(await self._api.post(body), self._model)


def _extra_headers() -> dict[str, str]:
    """Those that a gateway needs, from the variable that Anthropic's own clients read."""
    lines = (line.partition(":") for line in os.environ.get(_EXTRA_HEADERS, "").splitlines())
    headers = {name.strip().lower(): value.strip() for name, colon, value in lines if colon}
    require_sendable(headers, _EXTRA_HEADERS)
    return headers


def open_from(argument: str, base: Path) -> AnthropicBackend:
    if not argument:
        raise OrkError("the anthropic backend needs a model", "write it as anthropic:MODEL")
    return AnthropicBackend(argument, endpoint_of("Anthropic", _HOSTED_URL))


def _supported(schema: dict[str, Any]) -> dict[str, Any]:
    """Without bounds, which the API does not take. Whoever reads the answer checks them."""
    kept = {key: value for key, value in schema.items() if key not in _UNSUPPORTED_IN_A_SCHEMA}
    if "items" in kept:
        kept["items"] = _supported(kept["items"])
    for group in kept.keys() & {"properties", "$defs"}:
        kept[group] = {key: _supported(each) for key, each in kept[group].items()}
    return kept


def _read_reply(response: bytes, model_asked: str) -> Reply:
    try:
        message = _Message.model_validate_json(response)
    except ValidationError as error:
        problem = f"this is not a message ({describe_invalid(error)})"
        raise CallFailed(Failure.UNREADABLE, problem) from None
    spend, reason = message.usage.spend, message.stop_reason
    if reason not in ("end_turn", "stop_sequence"):
        failure = _BY_STOP_REASON.get(reason or "", Failure.UNREADABLE)
        raise CallFailed(failure, f"the stop reason is {reason or 'missing'}", spend=spend)
    text = "".join(block.text for block in message.content if block.type == "text")
    return Reply(text, publishable(message.model or model_asked), spend)
