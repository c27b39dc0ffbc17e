"""What the backends share that send messages to an API, with no files or tools."""

from abc import ABC, abstractmethod
from pathlib import Path
from types import ModuleType
from typing import Any

from gitork.backends import inline_skill, judging, triggering
from gitork.backends.protocol import (
    Ability,
    CallFailed,
    Export,
    Failure,
    Question,
    Reply,
    Submission,
    Task,
)

FINGERPRINT = [inline_skill.FINGERPRINT, judging.FINGERPRINT, triggering.FINGERPRINT]


class ChatBackend(ABC):
    jobs = 32
    named_files: tuple[Path, ...] = ()
    abilities = frozenset({Ability.COUNTS_TOKENS})

    _client: Any = None

    async def run(self, export: Export, task: Task) -> Reply:
        return await self._chat(inline_skill.skill_message(export), inline_skill.task_message(task))

    async def trigger(self, export: Export, task: Task) -> Reply:
        return await triggering.by_description(self.answer, export, task)

    async def grade(self, submission: Submission) -> Reply:
        return await self.answer(judging.question(submission))

    @abstractmethod
    async def answer(self, question: Question) -> Reply: ...

    @abstractmethod
    async def _chat(self, system: str, user: str) -> Reply: ...

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def _post(self, sdk: ModuleType, path: str, body: dict[str, Any]) -> bytes:
        """The official SDKs share this interface, and the names of their errors."""
        try:
            response: bytes = await self._client.post(path, body=body, cast_to=bytes)
        except sdk.APIStatusError as error:
            raise self._rejection(error) from None
        except sdk.APIError as error:
            raise CallFailed(Failure.ERROR, f"{error} {error.__cause__ or ''}".strip()) from None
        except UnicodeEncodeError:
            raise CallFailed(Failure.BAD_REQUEST, "the request is not valid Unicode") from None
        return response

    @abstractmethod
    def _rejection(self, error: Any) -> CallFailed: ...
