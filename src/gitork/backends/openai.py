"""The OpenAI chat completions API, and the local servers that speak it."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from gitork.backends import chat
from gitork.backends.endpoints import Endpoint, endpoint_of, require_sendable
from gitork.backends.http import JsonApi
from gitork.backends.model_names import publishable
from gitork.backends.protocol import CallFailed, Failure, Message, Reply, Spend
from gitork.errors import OrkError
from gitork.reading.json import describe_invalid, digest

_HOSTED_URL = "https://api.openai.com/v1"
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_OUT_OF_CREDIT = ('"insufficient_quota"',)
# Compatible servers pass on their models' own words for why a reply ended.
_FINISHED = ("stop", "eos", "eos_token", "end", "end_turn", "stop_sequence", "complete")
_BROKEN_OFF = ("abort", "error", "insufficient_system_resource", "network_error")
_BY_FINISH_REASON = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), Failure.TRUNCATED),
    **dict.fromkeys(("content_filter", "refusal", "safety", "sensitive"), Failure.REFUSAL),
    **dict.fromkeys(_BROKEN_OFF, Failure.ERROR),
}


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(BaseModel):
    """Reasoning that comes in a field or a part of its own is left unread."""

    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def parts(self) -> list[_Part]:
        given = self.content if isinstance(self.content, list) else [_Part(text=self.content)]
        return [*given, _Part(refusal=self.refusal)]

    @property
    def text(self) -> str:
        return "".join(p.text or "" for p in self.parts if p.type in ("text", "output_text"))


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


class OpenAIBackend(chat.ChatBackend):
    """A model behind the chat completions API."""

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        headers = {"Authorization": f"Bearer {endpoint.key}"}
        for name, variable in _ACCOUNT_HEADERS.items():
            if value := os.environ.get(variable, "").strip():
                require_sendable({name: value}, variable)
                headers[name] = value
        api = JsonApi(endpoint.address_of("/chat/completions"), headers, _OUT_OF_CREDIT)
        super().__init__(model, endpoint, api)
        self.label = f"openai:{publishable(model)}"
        self.fingerprint = digest(["openai", endpoint.url, model, chat.FINGERPRINT])

    def _json_formats(self, schema: dict[str, Any]) -> list[dict[str, Any]]:
        strict = {"name": "answer", "strict": True, "schema": schema}
        return [
            {"response_format": {"type": "json_schema", "json_schema": strict}},
            {"response_format": {"type": "json_object"}},
        ]

    async def _chat(self, system: str, messages: Sequence[Message], **options: Any) -> Reply:
        said = [{"role": "system", "content": system}, *map(asdict, messages)]
        body = {"model": self._model, "messages": said, **options}
        return _read_reply(await self._api.post(body), self._model)


def open_from(argument: str, base: Path) -> OpenAIBackend:
    if not argument:
        raise OrkError("the openai backend needs a model", "write it as openai:MODEL")
    return OpenAIBackend(argument, endpoint_of("OpenAI", _HOSTED_URL))


def _read_reply(response: bytes, model_asked: str) -> Reply:
    try:
        completion = _Completion.model_validate_json(response)
    except ValidationError as error:
        problem = f"this is not a chat completion ({describe_invalid(error)})"
        raise CallFailed(Failure.UNREADABLE, problem) from None
    usage = completion.usage or _Usage()
    spend = Spend(usage.prompt_tokens or 0, usage.completion_tokens or 0)
    choice = completion.choices[0]
    if refusal := next((part.refusal for part in choice.message.parts if part.refusal), None):
        raise CallFailed(Failure.REFUSAL, refusal, spend=spend)
    if (reason := (choice.finish_reason or "missing").lower()) not in _FINISHED:
        failure = _BY_FINISH_REASON.get(reason, Failure.UNREADABLE)
        problem = f"the finish reason is {reason}"
        raise CallFailed(failure, problem, spend=spend, is_outage=reason in _BROKEN_OFF)
    return Reply(choice.message.text, publishable(completion.model or model_asked), spend)
