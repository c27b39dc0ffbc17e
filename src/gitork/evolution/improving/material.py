"""What `improve` may work on: the practice cases that are no holdout's, and the skill's prose."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from gitork.backends.protocol import File
from gitork.cases.case_set import CaseSet, load_holdout
from gitork.cases.holdout_text import WITHHELD, HoldoutText
from gitork.cases.leaks import find_leak
from gitork.errors import FileError, OrkError
from gitork.evolution.improving.held_out import holdouts_own_text, in_the_holdout, wording
from gitork.evolution.replacements import adds_a_command
from gitork.files import exact_text
from gitork.gate.on_disk import WORK_TREE, SkillOnDisk
from gitork.reading.frontmatter import frontmatter_of
from gitork.repo.objects import Tree
from gitork.search.edits import Edit, Files
from gitork.secret_text import secret_in
from gitork.skills.content import follow_links
from gitork.skills.layout import ENTRY, HOLDOUT, PRACTICE
from gitork.text import count, shell_word

FEWEST_CASES = 3
ENOUGH_CASES = 20
CHANGES_FRONTMATTER = "would change the frontmatter"

_REFERENCE_BYTES = 200_000  # in all, since a drafter is sent them
_REFERENCE_FOLDERS = ("reference", "references")
_NOT_FOR_THE_AGENT = ("changelog", "licence", "license", "notice", "readme")
_SHORTEST_QUOTE = 20  # characters of a whole prompt or answer. A shorter one turns up by chance.
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-*|\Z)", re.DOTALL)


class TooFewCases(OrkError):
    """There are not enough practice cases to work on."""


class Material:
    """A skill as the work tree has it, less all that belongs to its holdout."""

    def __init__(self, on_disk: SkillOnDisk) -> None:
        self.skill, self._objects = on_disk.skill, on_disk.repo.objects
        self._holdouts = list(_holdouts(on_disk))
        self.practice, self.skipped, self.held_out = self._practice(on_disk)
        self.content, self.context = on_disk.content(WORK_TREE)[1], on_disk.context(WORK_TREE)
        self.entry = follow_links(self.content, ENTRY) or ENTRY
        text = exact_text(self.content.read(self.entry) or b"", self.skill.file(self.entry))
        self.files = {self.entry: text} | dict(self._references(text))

    @property
    def how_to_get_cases(self) -> str:
        return f"git ork cases draft {shell_word(self.skill.name)} --holdout 0"

    def content_with(self, files: Files) -> Tree:
        changed = {path: text for path, text in files.items() if text != self.files[path]}
        add, entry = self._objects.add_file, self.content.entry
        return self.content.edited({p: add(text.encode(), entry(p)) for p, text in changed.items()})

    def objection_to(self, edit: Edit) -> str | None:
        """Why an edit must not even be tried, if it must not."""
        if adds_a_command(edit.old, edit.new):
            return "would run a command"
        # Once another edit has taken out the text above, this would open a frontmatter.
        if edit.new.startswith("---") and not frontmatter_of(self.files[edit.path]):
            return CHANGES_FRONTMATTER
        return "quoted a case" if self._quotes_a_case(edit.new) else None

    def fit_to_send(self, text: str) -> str:
        """What a runner or a judge wrote. Either may have come across a secret, or the holdout."""
        text = without_secrets(text)
        return self._holdout_text.without_quotes(text) if self._holdouts else text

    @cached_property
    def _holdout_text(self) -> HoldoutText:
        return holdouts_own_text(self._holdouts, self.practice, self.files.values())

    def _quotes_a_case(self, text: str) -> bool:
        new = [File("", text.encode())]
        known = [File(path, each.encode()) for path, each in self.files.items()]
        if any(find_leak(cases, new, known) for cases in (self.practice, *self._holdouts)):
            return True
        said, said_before = wording(text), wording("\n".join(self.files.values()))
        return any(
            len(quote) > _SHORTEST_QUOTE and quote in said and quote not in said_before
            for case in self.practice.cases
            for quote in map(wording, (case.prompt, case.expected_output or ""))
        )

    def _practice(self, on_disk: SkillOnDisk) -> tuple[CaseSet, list[str], int]:
        """The usable cases, the faults of those that cannot be run, and how many are held out."""
        path, fix = self.skill.file(PRACTICE), self.how_to_get_cases
        if not (on_disk.repo.root / path).exists():
            raise TooFewCases(f"{self.skill.name} has no practice cases in {path}", fix)
        practice, faults = on_disk.practice()
        held = {at for holdout in self._holdouts for at in in_the_holdout(practice, holdout)}
        cases = [case for at, case in enumerate(practice.cases) if at not in held]
        held_out = len(practice.cases) - len(cases)
        if len(cases) < FEWEST_CASES:
            besides = f", besides {held_out} in its holdout" if held_out else ""
            problem = f"{self.skill.name} has {count(len(cases), 'practice case')}{besides}"
            raise TooFewCases(f"{problem}, which is too few to improve it on", fix)
        return replace(practice, cases=cases), [fault.message for fault in faults], held_out

    def _references(self, entry_text: str) -> Iterator[tuple[str, str]]:
        """The Markdown files that are there for the agent to read."""
        room = _REFERENCE_BYTES
        attached = {path for cases in (self.practice, *self._holdouts) for path in cases.files}
        for path, entry in sorted(self.content.files().items()):
            name = posixpath.basename(path)
            is_for_the_agent = path.split("/")[0] in _REFERENCE_FOLDERS or name in entry_text
            if (
                name.endswith(".md")
                and is_for_the_agent
                and not name.lower().startswith(_NOT_FOR_THE_AGENT)
                and entry.is_file
                and path not in (self.entry, *attached)
                and self._objects.size(entry.id) <= room
            ):
                file = File(path, self._objects.blob(entry.id))
                if not any(find_leak(holdout, [file]) for holdout in self._holdouts):
                    with suppress(FileError):  # it is not UTF-8
                        yield path, exact_text(file.data, path)
                        room -= len(file.data)


def without_secrets(text: str) -> str:
    """Private keys go, and each line with a secret, whose name may end the line above."""
    lines = _PRIVATE_KEY.sub(WITHHELD, text).split("\n")
    kept = []
    for above, line in pairwise(["", *lines]):
        has_secret = secret_in(line) or (secret_in(f"{above}\n{line}") and not secret_in(above))
        kept.append(WITHHELD if has_secret else line)
    return "\n".join(kept)


def _holdouts(on_disk: SkillOnDisk) -> Iterator[CaseSet]:
    """As it is on disk and as it was sealed, where those differ."""
    state = on_disk.state
    if (on_disk.repo.root / on_disk.skill.file(HOLDOUT)).exists():
        yield on_disk.holdout()
    if state.pin and state.seal and not on_disk.is_seal_intact:
        yield load_holdout(on_disk.repo, state.branch.tree, on_disk.skill, state.seal)
