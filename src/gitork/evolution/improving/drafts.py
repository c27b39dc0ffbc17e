"""Asking the drafter about failures, and making its replacements in the skill's files."""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

from gitork.backends.protocol import NO_MODEL, CallFailed, File, Question, Reply
from gitork.backends.quoting import quoted, quoted_file
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.cache import CallCache
from gitork.bakeoff.calls import Caller, Halted, checked, expect_cost_of
from gitork.bakeoff.panel import Role
from gitork.bakeoff.pool import Calls, Work
from gitork.evolution.improving.frontmatter import keeps_frontmatter
from gitork.evolution.improving.marks import SHOULD_NOT_TRIGGER, SHOULD_TRIGGER
from gitork.evolution.improving.material import CHANGES_FRONTMATTER, Material
from gitork.evolution.replacements import (
    Replacement,
    only_adding,
    question_about,
    read_replacements,
)
from gitork.reading.frontmatter import frontmatter_of
from gitork.reading.json import digest
from gitork.search.edits import Edit, Files
from gitork.search.needs import DraftsWanted, Failure
from gitork.text import one_line

_INSTRUCTIONS = """\
You improve a skill: a file of instructions that an AI agent follows. With it, the agent keeps \
missing the requirements in the failures below. Find why, and make a few small edits after which \
it would meet them on any request of that kind.

Give each cause its own edit, of a sentence or two that can stand alone: each edit is tested by \
itself, and is kept only if it helps. Say what to do in general terms, in the skill's own language \
and style, at the place where a reader needs it. Change or remove an instruction that leads to a \
failure, rather than adding one that contradicts it. Do not repeat what the skill says already. \
An edit that quotes a request, a requirement or an answer is thrown away.

Any other files are the skill's references, and "old" may be a passage of one of them. Any \
findings, corrections and feedback come from real use: prefer an edit that serves them too."""
_NO_FRONTMATTER = "Leave the frontmatter alone."
_ONLY_THE_DESCRIPTION = "In the frontmatter you may change the description, and nothing else."

_CHARACTERS_OF_CASES = 12_000  # for the requests and outputs of one question
_LEAST_CHARACTERS = 300
_MOST_FAILED_DRAFTS = 3  # in a row, once one has been answered
_MOST_MISCOPIES = 3  # drafts, after which a drafter that has copied no passage is asked only to add
_NO_EDITS = Reply('{"edits": []}', NO_MODEL)


class SearchDrafts:
    """Gets the drafts that the search asks for. The nth answer to a question is cached as such."""

    def __init__(
        self,
        drafter: Role,
        budget: Budget,
        cache: CallCache,
        material: Material,
        evidence: list[str],
    ) -> None:
        self.role, self.caller = drafter, Caller(budget, [drafter])
        self._cache, self._material, self._evidence = cache, material, evidence
        self._asked = Counter[str]()
        self._failures_left = 1
        self._has_copied_any = False  # passage of the skill, exactly
        self._miscopied_drafts = 0
        self.failures: list[str] = []
        self.has_given_up = False  # over failures that waiting will not mend
        self.dropped = Counter[str]()  # edits, by why they were never tried

    def make(self, wanted: DraftsWanted) -> Work[list[Files]]:
        """Raises Halted if the drafter cannot go on."""
        questions = [self._question(wanted.files, failures) for failures in wanted.failures]
        keys = [self._next_key(question) for question in questions]

        async def ask_all(_: object) -> list[Reply | None]:
            return await asyncio.gather(*map(self._ask, questions, keys))

        replies: list[Reply | None] = yield Calls(self.caller, ask_all, math.inf)
        self._failures_left = (
            _MOST_FAILED_DRAFTS if any(replies) else self._failures_left - len(replies)
        )
        if self._failures_left <= 0 and not self.caller.halt_reason:
            self.has_given_up = True
            self.caller.give_up("The drafter gave no usable draft.")
        if self.caller.halt_reason:
            raise Halted
        drafts = []
        for key, reply, failures in zip(keys, replies, wanted.failures, strict=True):
            if not reply:  # the search goes on without it, and must take the same way on resuming
                self._cache.put(digest([key, "failed"]), _NO_EDITS)
            replacements = read_replacements(reply or _NO_EDITS)
            drafts.append(self._revised(wanted.files, replacements, _is_about_triggers(failures)))
        return drafts

    def is_allowed(self, edit: Edit) -> bool:
        if objection := self._material.objection_to(edit):
            self.dropped[objection] += 1
        return not objection

    def _question(self, files: Files, failures: list[Failure]) -> Question:
        entry, cases = self._material.entry, dict.fromkeys(each.case for each in failures)
        room = max(_CHARACTERS_OF_CASES // (2 * len(cases)), _LEAST_CHARACTERS)
        sections = [
            *(quoted_file(File(p, text.encode()), p) for p, text in files.items() if p != entry),
            *(self._failed_case([f for f in failures if f.case == case], room) for case in cases),
            *self._evidence,
        ]
        if _is_about_triggers(failures):  # which nothing that is added to the body can mend
            return question_about(
                files[entry], f"{_INSTRUCTIONS} {_ONLY_THE_DESCRIPTION}", sections
            )
        question = question_about(files[entry], f"{_INSTRUCTIONS} {_NO_FRONTMATTER}", sections)
        cannot_copy = not self._has_copied_any and self._miscopied_drafts >= _MOST_MISCOPIES
        return only_adding(question) if cannot_copy else question

    def _failed_case(self, failures: list[Failure], room: int) -> str:
        case = self._material.practice.cases[failures[0].case]
        earlier = [message.content for message in case.earlier_messages]
        request = "\n\n".join([*earlier, case.prompt, *case.later_messages])
        parts = [quoted("request", _shortened(request, room))]
        fit_to_send = self._material.fit_to_send
        if failures[0].output:
            parts.append(quoted("output", _shortened(fit_to_send(failures[0].output), room)))
        for _, requirement, reason, _ in failures:
            why = f"\nWhy: {fit_to_send(reason)}" if reason else ""
            parts.append(
                quoted("missed", f"{_shortened(requirement, _CHARACTERS_OF_CASES // 4)}{why}")
            )
        return quoted("failure", "\n".join(parts))

    def _next_key(self, question: Question) -> str:
        asked = digest([self.role.backend.fingerprint, str(question)])
        self._asked[asked] += 1
        return digest([asked, self._asked[asked]])

    async def _ask(self, question: Question, key: str) -> Reply | None:
        if passed_over := self._cache.get(digest([key, "failed"])):
            return passed_over
        expect_cost_of(question, self.role)
        call = checked(partial(self.role.backend.answer, question), read_replacements)
        try:
            return await self.caller.answer(self.role, self._cache, key, call)
        except CallFailed as error:
            self.failures.append(one_line(f"the drafter: {error}"))
        except Halted:
            pass
        return None

    def _revised(self, files: Files, draft: list[Replacement], may_describe: bool) -> Files:
        revised, entry, has_miscopied = dict(files), self._material.entry, False
        for replacement in draft:
            changes = self._changes(revised, replacement)
            if len(changes) != 1:
                self.dropped["did not apply"] += 1
                has_miscopied = True
                continue
            self._has_copied_any |= bool(replacement.old)
            ((path, text),) = changes.items()
            if keeps_frontmatter(revised[path], text, may_describe=may_describe and path == entry):
                revised[path] = text
            else:
                self.dropped[CHANGES_FRONTMATTER] += 1
        self._miscopied_drafts += has_miscopied
        return revised

    def _changes(self, files: Files, replacement: Replacement) -> Files:
        """The new text of each file that it applies to. The skill's body comes before all else."""
        entry = self._material.entry
        text, frontmatter = files[entry], frontmatter_of(files[entry])
        if (body := replacement.made_in(text.removeprefix(frontmatter), like=text)) is not None:
            return {entry: frontmatter + body}
        made = {path: replacement.made_in(each, like=each) for path, each in files.items()}
        return {path: each for path, each in made.items() if each is not None}


def _is_about_triggers(failures: Sequence[Failure]) -> bool:
    return any(each.requirement in (SHOULD_TRIGGER, SHOULD_NOT_TRIGGER) for each in failures)


def _shortened(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]} […] {text[-room // 2 :]}"
