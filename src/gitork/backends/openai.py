"""The OpenAI chat completions API, and the local servers that speak it.

It is one endpoint, so this uses the HTTP client under the official SDK. The SDK itself would take
the default install past 80 MB and double the cost of each call.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError

from gitork.backends import chat
from gitork.backends.endpoints import endpoint_of, publishable
from gitork.backends.http_failures import failure_for_status, retry_after
from gitork.backends.protocol import CallFailed, Failure, Question, Reply, Spend
from gitork.errors import OrkError
from gitork.reading.json import describe_invalid, digest
from gitork.size_limits import TEXT_FILE_BYTES

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Response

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
    def __init__(self, model: str, base_url: str, key: str) -> None:
        self._model = model
        self._base_url = base_url
        self._headers = {"Authorization": f"Bearer {key}"} | {
            name: value
            for name, variable in _ACCOUNT_HEADERS.items()
            if (value := os.environ.get(variable, "").strip())
        }
        self._client: AsyncClient | None = None
        self.label = f"openai:{publishable(model)}"
        self.fingerprint = digest(["openai", base_url, model, chat.FINGERPRINT])

    async def answer(self, question: Question) -> Reply:
        response_format = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": question.schema},
        }
        return await self._chat(
            question.instructions, question.message, response_format=response_format
        )

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.aclose()

    async def _chat(self, system: str, user: str, **options: Any) -> Reply:
        import httpx2  # which a replay or a dry run should not pay for

        if self._client is None:
            self._client = httpx2.AsyncClient(
                headers=self._headers,
                timeout=None,
                follow_redirects=True,
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            )
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self._model, "messages": messages, **options}
        url = f"{self._base_url}/chat/completions"
        try:
            async with self._client.stream("POST", url, json=body) as response:
                data = await _whole(response)
        except httpx2.HTTPError as error:
            raise CallFailed(
                Failure.ERROR, f"no answer: {str(error) or type(error).__name__}"
            ) from None
        except UnicodeEncodeError:
            raise CallFailed(Failure.BAD_REQUEST, "the request is not valid Unicode") from None
        if not response.is_success:
            raise _rejection(response, data.decode(errors="replace"))
        return _read_reply(data, self._model)


async def _whole(response: "Response") -> bytes:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > TEXT_FILE_BYTES:
            raise CallFailed(Failure.TRUNCATED, "the reply does not end")
    return bytes(data)


def _rejection(response: "Response", text: str) -> CallFailed:
    status = response.status_code
    failure = Failure.USAGE_LIMIT if '"insufficient_quota"' in text else failure_for_status(status)
    detail = f"HTTP {status}: {text[:500]}"
    return CallFailed(failure, detail, retry_after=retry_after(response.headers))


def open_from(argument: str, base: Path) -> OpenAIBackend:
    if not argument:
        raise OrkError("the openai backend needs a model", "write it as openai:MODEL")
    return OpenAIBackend(argument, *endpoint_of("OpenAI", _HOSTED_URL))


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
