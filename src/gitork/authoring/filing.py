"""Filing new cases under the holdout and the practice cases, with no request in both."""

import json
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from gitork.authoring.attachments import Attachments
from gitork.authoring.candidate import Candidate, listed
from gitork.authoring.filed import Filed
from gitork.authoring.likeness import case_shown_by, request_of
from gitork.authoring.sides import groups_for_holdout
from gitork.authoring.sources.reading import read_candidates
from gitork.authoring.sources.references import Reach
from gitork.cases.case import Case, field_of, read_case, read_cases
from gitork.cases.practice import CaseList
from gitork.errors import FileError
from gitork.files import plain, replace_file
from gitork.reading.frontmatter import Document
from gitork.reading.json import digest, read_model
from gitork.repo.git import Repo
from gitork.size_limits import CASE_BYTES, TEXT_FILE_BYTES, require_size
from gitork.skills.discovery import Catalog
from gitork.skills.layout import ENTRY, HOLDOUT, PRACTICE, SEAL
from gitork.skills.seal import Seal

DEFAULT_SHARE = 0.7

_WORDS_OF_AN_OPENING = 60
_FEWEST_WORDS_OF_AN_OPENING = 15


@dataclass(frozen=True)
class _Arrival:
    """A usable candidate that the holdout lacks."""

    candidate: Candidate
    case: Case
    position: int | None  # among the practice cases, if it is one of them already


class Filing:
    """A skill's two files of cases. Nothing is written before `save`."""

    def __init__(self, repo: Repo, name: str) -> None:
        catalog = Catalog(repo)
        self.skill = catalog.find(name)
        self._root, self._sealed = repo.root, catalog.is_sealed(self.skill)
        self._reach = Reach(repo)
        self._attachments = Attachments(repo.root, self.skill, self._reach)
        self._held_bytes, practice = self._read(HOLDOUT), self._read(PRACTICE)
        lock = self._read(SEAL) if self._sealed else b""
        # Under an open seal, a case belongs in both files.
        self._is_open = bool(lock) and read_model(Seal, lock, self.skill.file(SEAL)).open
        path = self.skill.file(PRACTICE)
        blank = CaseList(path, [], [], {"skill_name": self.skill.name})
        self._list = CaseList.parse(practice, path) if practice.strip() else blank
        self.held: list[Case] = []
        if self._held_bytes.strip():
            self.held = read_cases(self._held_bytes, self.skill.file(HOLDOUT)).cases
        self.practised = {
            position: case
            for position, item in enumerate(self._list.items)
            if (case := case_shown_by(item))
        }
        self._items = dict(enumerate(self._list.items))
        self._held_ids = {case.id for case in self.held}
        self._lines: list[str] = []
        self._leaders: dict[str, str] = {}  # a request -> that of its test's first template

    def read(self, source: Path) -> list[Candidate]:
        """The cases in a file or a folder. One that hands runs the skill's text is left out."""
        entry = self._root / self.skill.file(ENTRY)
        document = Document(entry.read_bytes() if entry.is_file() else b"")
        name = document.scalar("name")
        candidates = read_candidates(source, name.value if name else self.skill.name, self._reach)
        size = sum(len(_prompt_of(candidate)) for candidate in candidates)
        require_size(size, TEXT_FILE_BYTES, f"what {source} asks")
        opening = document.text[document.body_start :].split()[:_WORDS_OF_AN_OPENING]
        if len(opening) >= _FEWEST_WORDS_OF_AN_OPENING:
            _leave_out_quotations(candidates, " ".join(opening))
        return candidates

    def file(self, candidates: list[Candidate], share: float | None) -> Filed:
        """Without a share, a sealed holdout gets nothing, since that would break its seal."""
        holdout, practice = self.skill.file(HOLDOUT), self.skill.file(PRACTICE)
        own = (self._root / practice).resolve()
        split = bool(candidates) and candidates[0].file.resolve() == own
        filed = Filed(self.skill.name, holdout, practice, self._sealed, len(candidates), split)
        if split and any(each.line for each in candidates[len(self._list.items) :]):
            problem = "has a promptfoo test that stands for several cases"
            raise FileError(practice, None, problem, "move the file elsewhere, and import that")
        if share is None:
            share = 0 if self._sealed else DEFAULT_SHARE
        # The practice file shrinks as it is split, so the cases that left it still count.
        arrivals, held_before = self._arrivals(candidates, share, filed)
        held_before = len(self.held) if filed.split else held_before
        for_holdout = self._groups_for_holdout(arrivals, share, held_before)
        taken = {case.id for case in (*self.held, *self.practised.values())}
        for arrival in arrivals:
            self._place(arrival, self._group_of(arrival.case) in for_holdout, taken, filed)
        filed.copied = self._attachments.copies_for([*filed.holdout, *filed.practice])
        return filed

    def save(self, filed: Filed) -> None:
        """The holdout first: a kill in between leaves a case twice, and never loses one."""
        self._attachments.copy(filed.copied)
        if self._lines:
            old = self._held_bytes.decode()
            ending = "\r\n" if "\r\n" in old else "\n"
            if old and not old.endswith("\n"):
                old += ending
            text = old + "".join(line + ending for line in self._lines)
            replace_file(self._root / filed.holdout_path, text)
        if (items := list(self._items.values())) != self._list.items:
            replace_file(self._root / filed.practice_path, self._list.text_with(items))

    def _arrivals(
        self, candidates: list[Candidate], share: float, filed: Filed
    ) -> tuple[list[_Arrival], int]:
        """The usable candidates that the holdout lacks, and how many it has already."""
        held = set(map(_substance, self.held))
        positions = {_substance(case): at for at, case in reversed(self.practised.items())}
        arrivals: dict[str, _Arrival] = {}
        usable = self._usable(candidates, filed)
        asked, met = set(map(self._group_of, self.held)), set()
        for index, case in usable.items():
            candidate = candidates[index]
            substance = _substance(case)
            position = index if filed.split else positions.get(substance)
            if filed.split and candidate.losses:
                self.practised.setdefault(index, case)
                lost = ", ".join(candidate.losses)
                filed.reasons.append((candidate, f"it stays, since it would lose {lost}"))
            elif substance in held or substance in arrivals:
                filed.repeated.append(candidate.place)
                met.add(substance)
                is_spare = (filed.split or substance in held) and not self._is_open
                if position is not None and is_spare:
                    self._items.pop(position, None)
            elif not share and self._group_of(case) in asked:
                problem = "it asks the same as a holdout case; add it there with --holdout 1"
                filed.reasons.append((candidate, problem))
            else:
                arrivals[substance] = _Arrival(candidate, case, position)
        return list(arrivals.values()), len(met & held)

    def _usable(self, candidates: list[Candidate], filed: Filed) -> dict[int, Case]:
        """By their places among the candidates. The others are entered as left out."""
        usable, first_requests = {}, dict[str, str]()
        for index, candidate in enumerate(candidates):
            try:
                usable[index] = self._case_of(candidate, filed)
            except FileError as fault:
                why = fault.problem
                if candidate.losses and not candidate.fault:
                    why += f" (not carried over: {', '.join(candidate.losses)})"
                filed.reasons.append((candidate, why))
                # It stays among the practice cases, so no case that asks the same may be held.
                if filed.split and (case := case_shown_by(candidate.fields)):
                    self.practised.setdefault(index, case)
                continue
            if candidate.question:
                request = request_of(usable[index])
                first = first_requests.setdefault(candidate.question, request)
                self._leaders.setdefault(request, self._leaders.get(first, first))
        return usable

    def _group_of(self, case: Case) -> str:
        """Equal for cases that ask the same, or put the same test into different templates."""
        request = request_of(case)
        return self._leaders.get(request, request)

    def _case_of(self, candidate: Candidate, filed: Filed) -> Case:
        if candidate.fault:
            raise FileError(candidate.place, None, candidate.fault)
        case = read_case(candidate.fields, candidate.place, 0, filed.ungraded_keys)
        require_size(
            len(json.dumps(candidate.fields, ensure_ascii=False)), CASE_BYTES, candidate.place
        )
        if not case.files:
            return case
        files = [self._attachments.entry_for(entry, candidate) for entry in case.files]
        key = _key_for(candidate, "files")
        moved = read_case(candidate.fields | {key: files}, candidate.place, 0, set())
        # Written in two ways, one case could be filed on both sides.
        listed = self._attachments.one_by_one(moved)
        is_plain = all(isinstance(entry, str) for entry in case.files)
        if is_plain and request_of(listed) in self._filed_requests:
            files = list(listed.files)
        if files == list(case.files):
            return case
        candidate.fields[key] = files
        return read_case(candidate.fields, candidate.place, 0, set())

    @cached_property
    def _filed_requests(self) -> set[str]:
        return set(map(request_of, [*self.held, *self.practised.values()]))

    def _groups_for_holdout(
        self, arrivals: list[_Arrival], share: float, held_before: int
    ) -> set[str]:
        """Cases that ask the same go the same way, and follow any that were filed before."""
        moving = {arrival.position for arrival in arrivals}
        staying = (c for at, c in self.practised.items() if at in self._items and at not in moving)
        return groups_for_holdout(
            [(self._group_of(each.case), each.case.should_trigger) for each in arrivals],
            share,
            held=set(map(self._group_of, self.held)),
            practised=set(map(self._group_of, staying)),
            held_before=held_before,
        )

    def _place(self, arrival: _Arrival, held: bool, taken: set[str], filed: Filed) -> None:
        candidate, case, position = arrival.candidate, arrival.case, arrival.position
        if position is not None and not (held or filed.split):
            filed.repeated.append(candidate.place)
            return
        if position is None:
            case = _with_free_id(candidate, case, taken, filed)
            taken.add(case.id)
        elif held:
            # The practice file's own copy moves, with any notes that it has gathered there.
            if not filed.split:
                candidate.fields, case = dict(self._items[position]), self.practised[position]
            case = _with_free_id(candidate, case, self._held_ids, filed)
            taken.add(case.id)
            del self._items[position]
        if held:
            self._held_ids.add(case.id)
            self._lines.append(json.dumps(candidate.fields, ensure_ascii=False))
        else:
            key = len(self._list.items) + len(filed.practice) if position is None else position
            self._items[key] = candidate.fields
        (filed.holdout if held else filed.practice).append(case)
        if candidate.lacks_template:
            filed.without_template.append(case.id)
        for loss in dict.fromkeys(candidate.losses):
            filed.not_carried.setdefault(loss, []).append(case.id)

    def _read(self, relative: str) -> bytes:
        file = self._attachments.inside(relative)
        return file.read_bytes() if file.exists() else b""


def _leave_out_quotations(candidates: list[Candidate], opening: str) -> None:
    letters = _letters_of(opening)
    for candidate in candidates:
        if opening in " ".join(_prompt_of(candidate).split()):
            candidate.leave_out(
                "its prompt holds the skill's own text, which every version would then be "
                "given; take that out of the template"
            )
        # A file that an agent read has a number before each line.
        elif letters and letters in _letters_of(_history_of(candidate)):
            candidate.leave_out(
                "its earlier messages hold the skill's own text, which every version would then "
                "be given; take that out of them"
            )


def _history_of(candidate: Candidate) -> str:
    messages = listed(candidate.fields.get(_key_for(candidate, "earlier_messages")))
    return "".join(str(each.get("content")) for each in messages if isinstance(each, dict))


def _letters_of(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def _prompt_of(candidate: Candidate) -> str:
    return str(candidate.fields.get(_key_for(candidate, "prompt")))


def _substance(case: Case) -> str:
    """Indents and full-width letters count, since they can be the very thing that is tested."""
    prompt = unicodedata.normalize("NFC", plain(case.prompt)).strip()
    return digest([prompt, case.model_dump(mode="json", exclude={"id", "prompt"})])


def _with_free_id(candidate: Candidate, case: Case, taken: set[str], filed: Filed) -> Case:
    if case.id not in taken:
        return case
    free = next(each for each in (f"{case.id}-{n}" for n in count(2)) if each not in taken)
    candidate.fields[_key_for(candidate, "id")] = free
    filed.renamed.append(f"{case.id} to {free}")
    return case.model_copy(update={"id": free})


def _key_for(candidate: Candidate, name: str) -> str:
    """Whichever spelling of the key the case uses."""
    return next((key for key in candidate.fields if field_of(key) == name), name)
