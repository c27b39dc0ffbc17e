"""Filing new cases under the holdout and the practice cases, with no request in both."""

import json
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from gitork.authoring.attachments import Attachments
from gitork.authoring.candidate import Candidate
from gitork.authoring.likeness import request_of
from gitork.cases.case import Case, field_of, read_case, read_cases
from gitork.cases.practice import CaseList
from gitork.errors import FileError
from gitork.files import plain, replace_file
from gitork.reading.json import digest
from gitork.repo.git import Repo
from gitork.skills.discovery import Catalog
from gitork.skills.layout import HOLDOUT, PRACTICE
from gitork.tally import Tally

DEFAULT_SHARE = 0.7


@dataclass
class Filed:
    skill: str
    holdout_path: str
    practice_path: str
    sealed: bool
    total: int
    split: bool  # the source was the practice file itself
    holdout: list[Case] = field(default_factory=list)
    practice: list[Case] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)  # where each is in the source
    left_out: list[str] = field(default_factory=list)  # where, and why
    not_carried: dict[str, list[str]] = field(default_factory=dict)  # what -> ids of cases
    renamed: list[str] = field(default_factory=list)
    copied: list[str] = field(default_factory=list)
    ungraded_keys: set[str] = field(default_factory=set)

    @property
    def tally(self) -> Tally:
        parts = {"holdout": len(self.holdout), "practice": len(self.practice)}
        parts |= {"already there": len(self.repeated), "left out": len(self.left_out)}
        return Tally(self.total, parts, "cases")

    def as_json(self) -> dict[str, object]:
        return vars(self) | {
            "holdout": [case.id for case in self.holdout],
            "practice": [case.id for case in self.practice],
            "ungraded_keys": sorted(self.ungraded_keys),
        }


@dataclass(frozen=True)
class _Arrival:
    candidate: Candidate
    case: Case
    position: int | None  # among the practice cases, if it is one of them already


class Filing:
    """A skill's two files of cases. Nothing is written before `save`."""

    def __init__(self, repo: Repo, name: str) -> None:
        catalog = Catalog(repo)
        self.skill = catalog.find(name)
        self._root, self._sealed = repo.root, catalog.is_sealed(self.skill)
        self._attachments = Attachments(repo.root, self.skill)
        self._held_bytes, listed = self._read(HOLDOUT), self._read(PRACTICE)
        path = self.skill.file(PRACTICE)
        blank = CaseList(path, [], [], {"skill_name": self.skill.name})
        self._list = CaseList.parse(listed, path) if listed.strip() else blank
        self.held: list[Case] = []
        if self._held_bytes.strip():
            self.held = read_cases(self._held_bytes, self.skill.file(HOLDOUT)).cases
        self.practised = {
            position: case
            for position, item in enumerate(self._list.items)
            if (case := _readable(item))
        }
        self._items = dict(enumerate(self._list.items))
        self._lines: list[str] = []

    def file(self, candidates: list[Candidate], share: float | None) -> Filed:
        """Without a share, a sealed holdout gets nothing, since that would break its seal."""
        holdout, practice = self.skill.file(HOLDOUT), self.skill.file(PRACTICE)
        split = candidates[0].file.resolve() == (self._root / practice).resolve()
        filed = Filed(self.skill.name, holdout, practice, self._sealed, len(candidates), split)
        if split and any(each.line for each in candidates[len(self._list.items) :]):
            problem = "has a promptfoo test that stands for several cases"
            raise FileError(practice, None, problem, "move the file elsewhere, and import that")
        if share is None:
            share = 0 if self._sealed else DEFAULT_SHARE
        # The practice file shrinks as it is split, so the cases that left it still count.
        arrivals, held_before = self._arrivals(candidates, share, filed)
        held_before = len(self.held) if filed.split else held_before
        for_holdout = self._requests_for_holdout(arrivals, share, held_before)
        taken = {case.id for case in (*self.held, *self.practised.values())}
        for arrival in arrivals:
            self._place(arrival, request_of(arrival.case) in for_holdout, taken, filed)
        filed.copied = self._attachments.copies_for([*filed.holdout, *filed.practice])
        return filed

    def save(self, filed: Filed) -> None:
        """The holdout first: a kill in between leaves a case twice, and never loses one."""
        self._attachments.copy(filed.copied)
        if self._lines:
            old = self._held_bytes.decode()
            ending = "\r\n" if "\r\n" in old else "\n"
            gap = ending * bool(old and not old.endswith("\n"))
            text = old + gap + "".join(line + ending for line in self._lines)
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
        asked, met = set(map(request_of, self.held)), set()
        for index, candidate in enumerate(candidates):
            try:
                case = self._case_of(candidate, filed)
            except FileError as fault:
                lost = f" (not carried over: {', '.join(candidate.losses)})" * bool(
                    candidate.losses
                )
                filed.left_out.append(f"{candidate.place}: {fault.problem}{lost}")
                continue
            substance = _substance(case)
            position = index if filed.split else positions.get(substance)
            if filed.split and candidate.losses:
                self.practised.setdefault(index, case)
                lost = ", ".join(candidate.losses)
                filed.left_out.append(f"{candidate.place}: it stays, since it would lose {lost}")
            elif substance in held or substance in arrivals:
                filed.repeated.append(candidate.place)
                met.add(substance)
                if position is not None and (filed.split or substance in held):
                    self._items.pop(position, None)
            elif not share and request_of(case) in asked:
                problem = "it asks the same as a holdout case; add it there with --holdout 1"
                filed.left_out.append(f"{candidate.place}: {problem}")
            else:
                arrivals[substance] = _Arrival(candidate, case, position)
        return list(arrivals.values()), len(met & held)

    def _case_of(self, candidate: Candidate, filed: Filed) -> Case:
        if candidate.fault:
            raise FileError(candidate.place, None, candidate.fault)
        case = read_case(candidate.fields, candidate.place, 0, filed.ungraded_keys)
        files = [self._attachments.find(path, candidate.file) for path in case.files]
        if files == list(case.files):
            return case
        _set(candidate, "files", files)
        return read_case(candidate.fields, candidate.place, 0, set())

    def _requests_for_holdout(
        self, arrivals: list[_Arrival], share: float, held_before: int
    ) -> set[str]:
        """Cases that ask the same go the same way, and follow any that were filed before."""
        moving = {arrival.position for arrival in arrivals}
        staying = (c for at, c in self.practised.items() if at in self._items and at not in moving)
        barred, chosen = set(map(request_of, staying)), set(map(request_of, self.held))
        sizes: dict[str, int] = defaultdict(int)
        for arrival in arrivals:
            sizes[request_of(arrival.case)] += 1
        total = len(arrivals) + held_before
        wanted = int(share * total + 0.5)
        if 0 < share < 1 and total > 1:
            wanted = min(max(wanted, 1), total - 1)
        wanted -= held_before + sum(sizes[request] for request in chosen & sizes.keys())
        for request in _dealing_order(arrivals, barred | chosen):
            if sizes[request] <= wanted:
                chosen.add(request)
                wanted -= sizes[request]
        return chosen

    def _place(self, arrival: _Arrival, held: bool, taken: set[str], filed: Filed) -> None:
        candidate, case, position = arrival.candidate, arrival.case, arrival.position
        if position is not None and not (held or filed.split):
            filed.repeated.append(candidate.place)
            return
        if position is None:
            case = _with_free_id(arrival, taken, filed)
            taken.add(case.id)
        elif held:
            # The practice file's own copy moves, with any notes that it has gathered there.
            if not filed.split:
                candidate.fields, case = dict(self._items[position]), self.practised[position]
            in_use = {each.id for each in (*self.held, *filed.holdout)}
            case = _with_free_id(_Arrival(candidate, case, position), in_use, filed)
            taken.add(case.id)
            del self._items[position]
        if held:
            self._lines.append(json.dumps(candidate.fields, ensure_ascii=False))
        else:
            key = len(self._list.items) + len(filed.practice) if position is None else position
            self._items[key] = candidate.fields
        (filed.holdout if held else filed.practice).append(case)
        for loss in dict.fromkeys(candidate.losses):
            filed.not_carried.setdefault(loss, []).append(case.id)

    def _read(self, relative: str) -> bytes:
        file = self._attachments.inside(relative)
        return file.read_bytes() if file.exists() else b""


def _dealing_order(arrivals: list[_Arrival], settled: set[str]) -> list[str]:
    """A request is a hash, so this order is shuffled, and the same on every machine.

    Each kind of trigger case is spread evenly through it, so that the holdout gets both.
    """
    kinds = {request_of(each.case): each.case.should_trigger for each in arrivals}
    groups = defaultdict(list)
    for request in sorted(kinds.keys() - settled):
        groups[kinds[request]].append(request)
    places = (
        (rank / len(group), request)
        for group in groups.values()
        for rank, request in enumerate(group)
    )
    return [request for _, request in sorted(places)]


def _readable(item: object) -> Case | None:
    try:
        return read_case(item, PRACTICE, 0, set())
    except FileError:
        return None


def _substance(case: Case) -> str:
    """Indents and full-width letters count, since they can be the very thing that is tested."""
    prompt = unicodedata.normalize("NFC", plain(case.prompt)).strip()
    return digest([prompt, case.model_dump(mode="json", exclude={"id", "prompt"})])


def _with_free_id(arrival: _Arrival, taken: set[str], filed: Filed) -> Case:
    case = arrival.case
    if case.id not in taken:
        return case
    free = next(each for each in (f"{case.id}-{n}" for n in count(2)) if each not in taken)
    _set(arrival.candidate, "id", free)
    filed.renamed.append(f"{case.id} to {free}")
    return case.model_copy(update={"id": free})


def _set(candidate: Candidate, name: str, value: object) -> None:
    """Under whichever spelling of the key the case uses."""
    candidate.fields[next((key for key in candidate.fields if field_of(key) == name), name)] = value
