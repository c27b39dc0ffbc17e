"""The OpenAI chat completions API, and the local servers that speak it."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, HttpUrl, ValidationError

from gitork.backends import inline_skill, judging
from gitork.backends.http_failures import failure_for_status, retry_after
from gitork.backends.protocol import (
    CallFailed,
    Export,
    Failure,
    Question,
    Reply,
    Spend,
    Submission,
    Task,
)
from gitork.errors import OrkError
from gitork.formats import describe_invalid, digest

if TYPE_CHECKING:
    from openai import APIStatusError, AsyncOpenAI

_HOSTED_URL = "https://api.openai.com/v1"
_BY_FINISH_REASON = {"length": Failure.TRUNCATED, "content_filter": Failure.REFUSAL}
_LOCAL_FOLDER = re.compile(r"^[/~.].*/")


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
    """The SDK's own types are built without validation, so a wrong shape would pass them."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


class OpenAIBackend:
    jobs = 8
    named_files: tuple[Path, ...] = ()

    def __init__(self, model: str, base_url: str, key: str) -> None:
        self._model = model
        self._base_url = base_url
        self._key = key
        self._client: AsyncOpenAI | None = None
        self.label = f"openai:{_publishable(model)}"
        prompts = [inline_skill.FINGERPRINT, judging.FINGERPRINT]
        self.fingerprint = digest(["openai", base_url, model, prompts])

    async def run(self, export: Export, task: Task) -> Reply:
        return await self._chat(inline_skill.skill_message(export), inline_skill.task_message(task))

    async def grade(self, submission: Submission) -> Reply:
        return await self.answer(judging.question(submission))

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
            await client.close()

    async def _chat(self, system: str, user: str, **options: Any) -> Reply:
        import openai  # most of a second, which a replay or a dry run should not pay

        if self._client is None:
            self._client = openai.AsyncOpenAI(
                api_key=self._key, base_url=self._base_url, max_retries=0, timeout=None
            )
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self._model, "messages": messages, **options}
        try:
            response = await self._client.post("/chat/completions", body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            raise _rejection(error) from None
        except openai.APIError as error:
            raise CallFailed(Failure.ERROR, f"{error} {error.__cause__ or ''}".strip()) from None
        except UnicodeEncodeError:
            raise CallFailed(Failure.BAD_REQUEST, "the request is not valid Unicode") from None
        return _read_reply(response, self._model)


def open_from(argument: str, base: Path) -> OpenAIBackend:
    if not argument:
        raise OrkError("the openai backend needs a model", "write it as openai:MODEL")
    base_url = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and not base_url:
        fix = "set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server"
        raise OrkError("there is no key for the OpenAI API", fix)
    if not (key.isascii() and key.isprintable()):
        raise OrkError("OPENAI_API_KEY holds characters that no key has", "set it again")
    base_url = base_url or _HOSTED_URL
    try:
        HttpUrl(base_url)
    except ValidationError:
        fix = "write it like http://127.0.0.1:8080/v1"
        raise OrkError("OPENAI_BASE_URL is not an http or https address", fix) from None
    # The SDK insists on a key, though a local server needs none.
    return OpenAIBackend(argument, base_url, key or "none")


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
    return Reply(message.content, _publishable(completion.model or model_asked), spend)


def _rejection(error: "APIStatusError") -> CallFailed:
    out_of_quota = "insufficient_quota" in (error.code, error.type)
    failure = Failure.USAGE_LIMIT if out_of_quota else failure_for_status(error.status_code)
    return CallFailed(failure, error.message[:500], retry_after=retry_after(error.response.headers))


def _publishable(model: str) -> str:
    """Local servers name a model by the path of its file, which must stay out of the ledger."""
    return _LOCAL_FOLDER.sub("", model.rstrip("/"))
