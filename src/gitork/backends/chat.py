"""What the backends share that send messages to an API, with no files or tools."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gitork.backends import answers, inline_skill, judging, triggering
from gitork.backends.conversation import as_messages, converse, how_to_ask
from gitork.backends.cut_prompts import CutDetector
from gitork.backends.endpoints import Endpoint
from gitork.backends.http import JsonApi, connections_that_fit
from gitork.backends.protocol import (
    API_TIMEOUT_SECONDS,
    Ability,
    CallFailed,
    Export,
    Failure,
    Message,
    Question,
    Reply,
    Route,
    Spend,
    Step,
    Submission,
    Task,
)

_SCHEMA_HEADING = "Answer with one JSON object and nothing else. It must fit this JSON schema:"
_ABOUT_THE_FORMAT = re.compile(
    r"response.format|json.(schema|object|mode)|output.config|structured.output", re.IGNORECASE
)

FINGERPRINT = [
    answers.FINGERPRINT,
    inline_skill.FINGERPRINT,
    judging.FINGERPRINT,
    triggering.FINGERPRINT,
    _SCHEMA_HEADING,
]


class ChatBackend(ABC):
    """A model behind an API. It gets the skill as its system prompt."""

    timeout = API_TIMEOUT_SECONDS
    named_files: tuple[Path, ...] = ()
    abilities = frozenset({Ability.COUNTS_TOKENS})

    def __init__(self, model: str, endpoint: Endpoint, api: JsonApi) -> None:
        self._model, self._api = model, api
        self.jobs = connections_that_fit()
        self.route: Route | None = endpoint.route_to(model)
        # The vendors refuse a prompt that is too long.
        self._cut_detector = None if endpoint.is_the_vendors else CutDetector(self._measure)
        self._refused_formats = 0
        self._needs_schema_in_prompt = False

    async def run(self, export: Export, task: Task) -> Reply:
        system = "\n\n".join([inline_skill.skill_message(export), *how_to_ask(task)])

        async def take_turn(earlier: Sequence[Step], message: str) -> Reply:
            return await self._ask(system, message, as_messages(earlier))

        return await converse(task.script, inline_skill.task_message(task), take_turn)

    async def trigger(self, export: Export, task: Task) -> Reply:
        return await triggering.by_description(self.answer, export, task)

    async def grade(self, submission: Submission) -> Reply:
        return await self.answer(judging.question(submission))

    async def answer(self, question: Question) -> Reply:
        """Asks for JSON in the strictest way that the server has not refused."""
        formats = [*self._json_formats(question.schema), {}]
        while True:
            tried, system = self._refused_formats, question.instructions
            if tried or self._needs_schema_in_prompt:
                system += f"\n\n{_SCHEMA_HEADING}\n{json.dumps(question.schema)}"
            try:
                reply = await self._ask(system, question.message, **formats[tried])
            except CallFailed as error:
                if not (formats[tried] and _refuses_the_format(error)):
                    raise
                self._refused_formats = max(self._refused_formats, tried + 1)
                continue
            reply = answers.unfenced(reply)
            # Some servers take a schema and drop it. The next try then spells it out.
            self._needs_schema_in_prompt |= not _has_required_keys(reply.text, question.schema)
            return reply

    async def close(self) -> None:
        if self._cut_detector:
            self._cut_detector.leave_event_loop()
        await self._api.close()

    async def _ask(
        self, system: str, message: str, earlier: Sequence[Message] = (), **options: Any
    ) -> Reply:
        messages = [*earlier, Message("user", message)]
        reply = await self._chat(system, messages, **options)
        user = "\n".join(each.content for each in messages)
        if self._cut_detector:
            reply = await self._cut_detector.require_whole(system, user, reply)
        text = answers.without_thoughts(reply.text)
        if text == reply.text:
            text = answers.without_unopened_thoughts(text, system + user)
        if not text.strip():
            problem = "the reply has no text, reasoning aside"
            raise CallFailed(Failure.UNREADABLE, problem, spend=reply.all_spend)
        return replace(reply, text=text)

    async def _measure(self, system: str, user: str) -> Spend:
        try:
            return (await self._chat(system, [Message("user", user)], max_tokens=1)).spend
        except CallFailed as error:
            if error.spend.tokens or error.failure is Failure.BAD_REQUEST:
                return error.spend
            raise

    @abstractmethod
    def _json_formats(self, schema: dict[str, Any]) -> list[dict[str, Any]]:
        """The options that ask this API for JSON, the strictest first."""

    @abstractmethod
    async def _chat(self, system: str, messages: Sequence[Message], **options: Any) -> Reply:
        """One request. Raises CallFailed unless the model finished its reply."""


def _refuses_the_format(error: CallFailed) -> bool:
    is_refused = error.failure in (Failure.BAD_REQUEST, Failure.ERROR)
    return is_refused and bool(_ABOUT_THE_FORMAT.search(error.detail))


def _has_required_keys(text: str, schema: dict[str, Any]) -> bool:
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(answer, dict) and answer.keys() >= set(schema.get("required", ()))
