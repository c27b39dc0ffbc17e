"""What the backends share that send messages to an API, with no files or tools."""

from abc import ABC, abstractmethod
from pathlib import Path

from gitork.backends import inline_skill, judging, triggering
from gitork.backends.http import JsonApi
from gitork.backends.protocol import (
    Ability,
    Export,
    Question,
    Reply,
    Submission,
    Task,
)

FINGERPRINT = [inline_skill.FINGERPRINT, judging.FINGERPRINT, triggering.FINGERPRINT]


class ChatBackend(ABC):
    """A model behind an API. It gets the skill as its system prompt."""

    jobs = 32
    named_files: tuple[Path, ...] = ()
    abilities = frozenset({Ability.COUNTS_TOKENS})

    def __init__(self, api: JsonApi) -> None:
        self._api = api

    async def run(self, export: Export, task: Task) -> Reply:
        return await self._chat(inline_skill.skill_message(export), inline_skill.task_message(task))

    async def trigger(self, export: Export, task: Task) -> Reply:
        return await triggering.by_description(self.answer, export, task)

    async def grade(self, submission: Submission) -> Reply:
        return await self.answer(judging.question(submission))

    async def close(self) -> None:
        await self._api.close()

    @abstractmethod
    async def answer(self, question: Question) -> Reply: ...

    @abstractmethod
    async def _chat(self, system: str, user: str) -> Reply: ...
