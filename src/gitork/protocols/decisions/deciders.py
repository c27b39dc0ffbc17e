"""Who made each decision, and when."""

import calendar
import re
from typing import NamedTuple

from gitork.protocols.decisions.history import FileChange, file_changes
from gitork.protocols.decisions.layout import id_of
from gitork.protocols.decisions.record import DecisionRecord
from gitork.repo.git import Repo

_NOBODY = "gitork <gitork@invalid>"


class Decider(NamedTuple):
    """A person and a moment, as git writes them in a commit."""

    person: str
    moment: str


def deciders(repo: Repo, records: list[DecisionRecord]) -> dict[str, Decider]:
    """By path. What a record does not say itself comes from the commit that added it."""
    needs_history = any(not (record.decided_by and record.date) for record in records)
    added = _additions(repo) if needs_history else {}
    found = {}
    for record in records:
        person, moment = added.get(record.path, Decider(_NOBODY, "0 +0000"))
        if record.date:
            moment = f"{max(calendar.timegm(record.date.timetuple()), 0)} +0000"
        found[record.path] = Decider(_as_person(record.decided_by) or person, moment)
    return found


def _as_person(text: str) -> str:
    """`Ann <ann@example.com>, Bob` as one name, with the first address."""
    address = re.search(r"<([^<>\s]*@[^<>\s]*)>", text)
    name = re.sub(r"\s*<[^<>]*>|\]\([^()]*\)|[<>\[\]\"]", "", text).strip()
    return f"{name} <{address[1] if address else ''}>" if name else ""


def _additions(repo: Repo) -> dict[str, Decider]:
    """The author of each file's first commit, under whatever name it had then."""
    cut_off = repo.shallow_commits()  # there, every older file seems to be added
    added: dict[str, Decider] = {}
    for commit, (author, moment), changes in file_changes(repo):
        gone = {mark: old.path for old in changes[::-1] if old.kind == "D" for mark in _marks(old)}
        for new in (each for each in changes if each.kind == "A" and commit not in cut_off):
            was = next(filter(None, map(gone.get, _marks(new))), None)
            decider = added.get(was) if was else Decider(author, moment)
            if decider:
                added.setdefault(new.path, decider)
    return added


def _marks(file: FileChange) -> list[str]:
    """What a renamed file may keep, surest first: its text, its name but for the number, its id."""
    return [file.blob, re.sub(r"\d+", "", file.path, count=1), id_of(file.path) or file.path]
