"""The OpenAI chat completions API, and the local servers that speak it."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from gitork.backends import chat
from gitork.backends.endpoints import Endpoint, endpoint_of, publishable
from gitork.backends.http import JsonApi
from gitork.backends.protocol import CallFailed, Failure, Question, Reply, Spend
from gitork.errors import OrkError
from gitork.reading.json import describe_invalid, digest

_HOSTED_URL = "https://api.openai.com/v1"
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_BY_FINISH_REASON = {"length": Failure.TRUNCATED, "content_filter": Failure.REFUSAL}


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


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
    def __init__(self, model: str, endpoint: Endpoint) -> None:
        headers = {"Authorization": f"Bearer {endpoint.key}"} | {
            name: value
            for name, variable in _ACCOUNT_HEADERS.items()
            if (value := os.environ.get(variable, "").strip())
        }
        super().__init__(JsonApi(f"{endpoint.url}/chat/completions", headers))
        self._model = model
        self.label = f"openai:{publishable(model)}"
        self.fingerprint = digest(["openai", endpoint.url, model, chat.FINGERPRINT])

    async def answer(self, question: Question) -> Reply:
        response_format = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": question.schema},
        }
        return await self._chat(
            question.instructions, question.message, response_format=response_format
        )

    async def _chat(self, system: str, user: str, **options: Any) -> Reply:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self._model, "messages": messages, **options}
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
    message, reason = completion.choices[0].message, completion.choices[0].finish_reason
    if message.refusal:
        raise CallFailed(Failure.REFUSAL, message.refusal, spend=spend)
    if reason != "stop":
        failure = _BY_FINISH_REASON.get(reason or "", Failure.UNREADABLE)
        raise CallFailed(failure, f"the finish reason is {reason or 'missing'}", spend=spend)
    if not message.content or message.content.isspace():
        raise CallFailed(Failure.UNREADABLE, "the reply has no text", spend=spend)
    return Reply(message.content, publishable(completion.model or model_asked), spend)
